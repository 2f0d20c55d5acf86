import { createHash } from 'node:crypto';
import type { GreenOutcome } from '../../protocol/pull-requests';
import type { TeamStatus } from '../../protocol/runs';
import { hasEnded } from '../domain/run';
import type { Handlers } from '../system/rpc/handlers';
import { outcomeOf } from '../work/following/green';
import type { Services } from './services';

/** No event tells that a setting has changed, or that a failure has lasted. */
const RECONSIDER_MS = 10_000;

type Wrapped = Pick<Handlers, 'runs/status' | 'teams/list'>;

/** The wait for a green pull request, and a fresh look at GitHub before `plain` answers. */
export function followingHandlers(
  { follower, engine, lookup, teams, directory, bus }: Services,
  plain: Wrapped,
): Wrapped & Pick<Handlers, 'runs/green'> {
  return {
    async 'runs/status'(params, call) {
      if (params.fresh) await follower.refresh([await lookup.teamToShow(call.caller, params.team)]);
      return plain['runs/status'](params, call);
    },

    async 'teams/list'(params, call) {
      if (params.fresh) {
        const here = params.all ? null : await directory.workspaceOf(call.caller);
        await follower.refresh(teams.all().filter(({ workspace }) => here === null || workspace === here));
      }
      return plain['teams/list'](params, call);
    },

    async 'runs/green'({ team: name, digest: known }, { caller, signal }) {
      const team = await lookup.teamToShow(caller, name);
      const standing = (): { status: TeamStatus; outcome: GreenOutcome | null; digest: string } => {
        const [status, run] = [engine.statusOf(team), engine.runOf(team)?.run];
        const isAtWork = run !== undefined && !hasEnded(run);
        const outcome = outcomeOf(status, { isAtWork, ...follower.healthOf(team) });
        return {
          status,
          outcome,
          digest: createHash('sha256').update(JSON.stringify(status)).digest('base64'),
        };
      };
      const hasNews = (): boolean => {
        const { outcome, digest } = standing();
        return outcome !== null || digest !== known;
      };
      return follower.attending(team, known === undefined, async () => {
        do {
          if (!hasNews())
            await bus.first(
              (event) => event.workspace === team.workspace && hasNews(),
              signal,
              RECONSIDER_MS,
            );
          await follower.settled(team);
        } while (!hasNews() && !signal.aborted);
        return {
          ...standing(),
          ...(team.phase === 'disbanded' && { status: await engine.lastingStatusOf(team) }),
        };
      });
    },
  };
}
