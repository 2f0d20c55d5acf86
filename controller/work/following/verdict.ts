import type { ChecksState } from '../../../protocol/pull-requests';
import { isRed, type Check } from '../../domain/pull-request';

// These times are by GitHub's clock, which stamps the checks, and goes on while this machine sleeps.

/** GitHub shows a check up to a minute after the push or the job that starts it. */
export const SETTLE_MS = 60_000;
/** How long a commit goes without any check before it is taken to get none. */
export const GRACE_MS = 90_000;
/** How long a check that the commit before had is waited for. A filter on paths may leave it out for good. */
export const MISSING_MS = 180_000;
/** How long after all other checks a required one may appear, before a person is told of it. */
export const OVERDUE_MS = 600_000;

export interface Evidence {
  checks: Pick<Check, 'name' | 'result' | 'endedAt'>[];
  /** Since when the commit is the head. */
  since: number;
  /** The names of the checks that the base's rules demand. */
  required: string[];
  earlierNames: string[];
  /** GitHub starts no workflow for a pull request in conflict. */
  hasConflict: boolean;
}

export interface Verdict {
  state: ChecksState;
  /** How soon time alone will change it. */
  changesInMs: number | null;
  /** The required checks that have not reported, long after all others. */
  overdue?: string[];
}

export function verdictOn(
  { checks, since, required, earlierNames, hasConflict }: Evidence,
  now: number,
): Verdict {
  if (checks.some(isRed)) return { state: 'failing', changesInMs: null };
  const isMissing = (wanted: string): boolean => !checks.some(({ name }) => name === wanted);
  // A skipped check has proved nothing.
  const isEmpty = checks.every(({ result }) => result === 'skipped');
  const absent = required.filter(isMissing);
  if (checks.some(({ result }) => result === 'pending') || (hasConflict && (isEmpty || absent.length > 0)))
    return { state: 'pending', changesInMs: null };
  // An app stamps its own checks, and its clock may be far ahead.
  const ends = checks.map(({ endedAt }) => Date.parse(endedAt ?? '')).filter((end) => end <= now + SETTLE_MS);
  const patience = earlierNames.some(isMissing) ? MISSING_MS : isEmpty ? GRACE_MS : SETTLE_MS;
  const left = Math.max(since, ...ends) + (absent.length > 0 ? OVERDUE_MS : patience) - now;
  if (left > 0) return { state: 'pending', changesInMs: left };
  if (absent.length > 0) return { state: 'pending', changesInMs: null, overdue: absent };
  return { state: isEmpty ? 'none' : 'passing', changesInMs: null };
}
