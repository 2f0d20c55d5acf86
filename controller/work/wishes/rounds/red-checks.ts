// What to do about each check that is red.
import { isRed, type Check, type PullRequestSnapshot } from '../../../domain/pull-request';
import type { Rerun } from '../../../domain/rounds';

/** How long a check may still show its old result after GitHub has accepted a rerun. */
const RERUN_LAG_MS = 300_000;
/** How long a failure waits for other checks, so that one round gets them all. A job can be queued for an hour. */
const GATHERING_MS = 120_000;
/** How long it waits for the end of its workflow, without which there is no rerun. A job can await approval for days. */
const WORKFLOW_PATIENCE_MS = 1_200_000;
/** How long it waits for the same check on the base. */
const BASE_PATIENCE_MS = 900_000;

type Checked = Pick<PullRequestSnapshot, 'checks' | 'readAt'>;

export interface Triage {
  /** They wait for a maintainer. */
  unapproved: Check[];
  /** Their workflow is to be repeated. */
  toRerun: Check[];
  /** It is too early to tell. */
  undecided: Check[];
  failed: Check[];
}

/** The base's checks at its tip, and at the commit that the pull request has merged in. */
export interface BaseChecks {
  tip: Check[];
  mergedIn: Check[];
}

/** `mended`: the base had the failure, and no longer has it. */
export type Blame = 'own' | 'base' | 'mended' | 'unknown';

export function triage({ checks, readAt }: Checked, reruns: Rerun[]): Triage {
  const isOthersPending = checks.some(({ result }) => result === 'pending');
  function kindOf({ id, result, actions, endedAt }: Check): keyof Triage {
    if (result === 'action-required') return 'unapproved';
    if (actions) {
      const rerun = reruns.find(({ run }) => run === actions.run);
      const isOld = rerun?.state !== 'refused' && rerun?.checks.includes(id);
      if (!actions.isOver)
        return isWithin(WORKFLOW_PATIENCE_MS, isOld ? rerun?.at : endedAt, readAt) ? 'undecided' : 'failed';
      if (actions.attempt === 1 && (!rerun || rerun.state === 'due')) return 'toRerun';
      if (isOld && isWithin(RERUN_LAG_MS, rerun?.at, readAt)) return 'undecided';
    }
    return isOthersPending && isWithin(GATHERING_MS, endedAt, readAt) ? 'undecided' : 'failed';
  }
  const sorted: Triage = { unapproved: [], toRerun: [], undecided: [], failed: [] };
  for (const check of checks.filter(isRed)) sorted[kindOf(check)].push(check);
  return sorted;
}

export function blameFor(check: Check, base: BaseChecks, readAt: string): Blame {
  const [now, before] = [base.tip, base.mergedIn].map(
    (checks) => checks.find((other) => nameOf(other) === nameOf(check))?.result,
  );
  // On a base, a cancelled check was mostly overtaken by the next commit.
  const hasFailed = (result: typeof now): boolean => result === 'failed' || result === 'timed-out';
  if (hasFailed(now)) return 'base';
  if (hasFailed(before)) return now === 'passed' ? 'mended' : 'base';
  const isAwaited = now === 'pending' && before !== 'passed';
  return isAwaited && isWithin(BASE_PATIENCE_MS, check.endedAt, readAt) ? 'unknown' : 'own';
}

/** The same for every attempt of a check on one commit. */
export function keyOf(head: string, check: Check): string {
  return `${head} ${nameOf(check)}`;
}

/** Jobs of different workflows may share a name. */
function nameOf({ name, actions }: Check): string {
  return actions ? `${actions.workflow}/${name}` : name;
}

function isWithin(ms: number, since: string | null | undefined, now: string): boolean {
  return Date.parse(now) - Date.parse(since ?? '') < ms;
}
