import { randomUUID } from 'node:crypto';
import type { Caller } from '../../../protocol/methods/define';
import type { Agent } from '../../entities/agent';
import type { Directory, Target } from '../../state/agents/directory';
import type { HandlersOf } from '../../system/rpc/handlers';
import { checkForced, type Rewinder } from './rewinder';
import { checkAllowed, checkMayRewind, subjectsOf, type RightsDependencies } from './rights';

interface Dependencies extends RightsDependencies {
  directory: Directory;
  rewinder: Rewinder;
}

export function rewindHandlers(deps: Dependencies): HandlersOf<'rewinds'> {
  const { directory, rewinder } = deps;

  async function find(target: Target, caller: Caller): Promise<Agent> {
    const agent = await directory.find(caller, target);
    checkMayRewind(deps, directory.agentOf(caller), agent);
    return agent;
  }

  return {
    'rewinds/preview': async ({ to, ...target }, { caller }) =>
      (await rewinder.plan(await find(target, caller), to)).plan,

    async 'rewinds/run'({ requestId, to, force, ...target }, { caller, signal }) {
      const agent = await find(target, caller);
      const id = requestId ?? randomUUID();
      const earlier = await rewinder.resultOf(agent, id);
      if (earlier) return earlier;
      const planned = await rewinder.plan(agent, to);
      const overruled = force ? planned.objections : [];
      const actor = directory.agentOf(caller);
      checkForced(planned, overruled);
      if (actor) await checkAllowed(deps, { agent: actor, requestId, signal }, agent, planned);
      return rewinder.run(agent, {
        id,
        to: planned.checkpoint.id,
        overruled,
        cleared: actor && subjectsOf(planned),
      });
    },
  };
}
