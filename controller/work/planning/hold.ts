import { GenieError } from '../../../protocol/errors';
import { canonical } from '../../../protocol/paths';
import { shellQuote } from '../../../protocol/text';
import type { Directory } from '../../state/agents/directory';
import { readIfReadable } from '../../support/files';
import type { Handlers } from '../../system/rpc/handlers';
import { findWish } from '../wishes/files';
import type { Planners } from './planners';

/**
 * Wraps `teams/create`. Only a person starts a planner's wish: an approval would not do, since a rule, a time-out or
 * another agent can give one. The planner's work ends there.
 */
export function holdingPlans(
  { directory, planners }: { directory: Directory; planners: Planners },
  create: Handlers['teams/create'],
): Handlers['teams/create'] {
  return async (params, call) => {
    if (params.wish === undefined) return create(params, call);
    const { caller } = call;
    const file = canonical(
      findWish(await directory.checkoutsOf(caller, params.repo), caller.cwd, params.wish).file,
    );
    const unfinished = await planners.unfinished();
    if (directory.agentOf(caller)) {
      const text = readIfReadable(file);
      // A copy of the plan is as unseen as the plan.
      const author = unfinished.find(({ options }) => readIfReadable(options.planning.file) === text);
      if (!author) return create(params, call);
      throw new GenieError(
        'forbidden',
        `An agent may not start the wish "${author.options.planning.slug}": a planner wrote it, and a person must read it first. Ask the person you work for to start it.`,
      );
    }

    const authors = unfinished.filter(({ options }) => options.planning.file === file);
    const busy = authors.find((planner) => planners.isAtWork(planner));
    if (busy) {
      throw new GenieError(
        'invalid_state',
        `${busy.name} is still writing this wish. Wait until it is ready, or end that with 'genie stop ${shellQuote(busy.name)}'.`,
      );
    }
    const created = await create(params, call);
    for (const planner of authors) await planners.dismiss(planner);
    return created;
  };
}
