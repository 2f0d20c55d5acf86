// What `team revise --ci` hands an agent: the same as a round would, without waiting for a rerun.
import { GenieError } from '../../../../protocol/errors';
import { oneLine } from '../../../../protocol/text';
import { isRed } from '../../../domain/pull-request';
import type { Run } from '../../../domain/run';
import type { Team } from '../../../entities/team';
import type { Teams } from '../../../state/teams/teams';
import type { Follower } from '../../following/follower';
import { Calls } from './calls';
import { findingsFor } from './evidence';
import { blameFor, keyOf, triage } from './red-checks';

/** Null if the round under way has all of them already. */
export async function failedChecksFor(
  { teams, follower }: { teams: Teams; follower: Follower },
  team: Team,
  runNow: () => Run | undefined,
): Promise<string | null> {
  const pull = await follower.look(team);
  const unread = team.prReading?.unread;
  if (unread?.kind === 'error') throw new GenieError('gh_failed', unread.message);
  const calls = new Calls(follower.clientOf(team), pull);
  const { unapproved } = triage(pull, []);
  const red = pull.checks.filter((check) => isRed(check) && !unapproved.includes(check));
  if (red.length === 0)
    throw new GenieError(
      'invalid_state',
      `No check of ${pull.url} has failed, so there is nothing to revise.`,
    );
  const base = await calls.baseChecks(pull.base.commit);
  const own = red.filter((check) => blameFor(check, base, pull.readAt) !== 'base');
  if (own.length === 0) {
    const names = oneLine(red.map(({ name }) => name).join(', '), 200);
    throw new GenieError(
      'invalid_state',
      `${pull.base.branch} fails the same checks: ${names}. Mend it there, or say what to change with 'genie team revise ${team.name} "<text>"'.`,
    );
  }
  const { text } = await findingsFor({ teams, team, pull, calls }, { checks: own, threads: [], reviews: [] });
  const taken = runNow()?.rounds?.current?.checks ?? [];
  return own.every((check) => taken.includes(keyOf(pull.head.commit, check))) ? null : text;
}
