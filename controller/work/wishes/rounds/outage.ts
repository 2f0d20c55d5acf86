// Work on an open pull request that an outage has blocked goes on by itself.
import { GenieError } from '../../../../protocol/errors';
import type { Outage } from '../../../domain/rounds';
import type { Run } from '../../../domain/run';

const MAX_RETRIES = 10;
/** Each pause is this much longer than the last. GitHub's API may answer while git still fails. */
const PAUSE_STEP_MS = 30_000;
const SERVER =
  /(HTTP|returned error:|status code:) (5\d\d|429)|rate limit|internal server error|something went wrong/i;
const NETWORK =
  /(could not|couldn't|failed to|unable to) (resolve (host|proxy)|connect)|error connecting to|dial (tcp|unix)|connection (refused|reset|closed)|network is unreachable|no route to host|time(d )?out|did not end in time|no answer within|hung up|\bEOF\b|broken pipe/i;

/** Whether git or gh failed in a way that passes. */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof GenieError) || !['git_failed', 'gh_failed'].includes(error.code)) return false;
  return error.details.bySandbox === undefined && (SERVER.test(error.message) || NETWORK.test(error.message));
}

export function outageAfter(earlier: Outage | null | undefined, cause: string): Outage {
  const { retries = 0, retriedAt = null } = earlier ?? {};
  const next =
    retries < MAX_RETRIES
      ? 'Genie tries again by itself when GitHub answers.'
      : `Genie has tried again ${retries} times.`;
  return { blocker: `${cause} ${next}`, retries, retriedAt };
}

/** `now` is by GitHub's clock. */
export function isRetryDue({ blocker, rounds }: Run, now: string): boolean {
  const outage = rounds?.outage;
  if (outage?.blocker !== blocker || outage.retries >= MAX_RETRIES) return false;
  return Date.parse(now) - Date.parse(outage.retriedAt ?? now) >= outage.retries * PAUSE_STEP_MS;
}
