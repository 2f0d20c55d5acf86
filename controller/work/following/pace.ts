// When to ask GitHub again. All of an account's pull requests share one request, which costs one of its 5,000
// points an hour. So the quiet pace costs 1.2% of the limit, and the pace of running checks 4.8%.

const SECOND = 1000;
const MINUTE = 60 * SECOND;
export const QUIET_MS = MINUTE;
const DORMANT_MS = 2 * MINUTE;
const MAX_RETRY_MS = 2 * MINUTE;
/** After this many refusals in a row, about half a minute's worth, a wait for the checks gives up. */
export const STUCK_AFTER = 4;
/** After this long, a head that is not genie's push is believed: someone has put the branch back. */
export const MAX_LAG_MS = 10 * MINUTE;
/** GitHub takes seconds to say whether a branch can be merged. After this long, a person is told. */
export const MAX_UNKNOWN_MS = 10 * MINUTE;
/** How often checks that the sign-in may not read are asked for. Each refusal counts against the limit. */
export const BARRED_MS = 10 * MINUTE;

export interface Situation {
  /** Since anything last changed. */
  quietForMs: number;
  /** GitHub has yet to show a push, or to say whether it can be merged. */
  isCatchingUp: boolean;
  hasPendingChecks: boolean;
  /** When time alone will change the verdict on the checks. */
  verdictInMs: number | null;
}

export function nextLookIn({ quietForMs, isCatchingUp, hasPendingChecks, verdictInMs }: Situation): number {
  const paces = [
    DORMANT_MS,
    quietForMs < 15 * MINUTE && QUIET_MS,
    isCatchingUp && quietForMs < 30 * SECOND && 5 * SECOND,
    (isCatchingUp || hasPendingChecks) && quietForMs < 10 * MINUTE && 15 * SECOND,
    quietForMs < MINUTE && 20 * SECOND,
    // GitHub's clock is known to the second.
    verdictInMs !== null && verdictInMs + SECOND,
  ];
  return Math.min(...paces.filter((pace) => pace !== false));
}

/** After this many failures in a row. */
export function retryIn(failures: number): number {
  return Math.min(5 * SECOND * 2 ** (failures - 1), MAX_RETRY_MS);
}

/** GitHub's summary of a commit's checks can stay behind, so unfinished ones are also read, ever more seldom. */
export function isRecheckDue(readAgoMs: number, quietForMs: number): boolean {
  return readAgoMs >= Math.max(MINUTE, quietForMs / 2);
}

const ASK_COST_MS = 15 * SECOND;
const ASK_BURST = 120;

/**
 * Rations the looks that commands such as `status` ask for, so that a script's loop can't use up the limit.
 * `paidUntil` starts at 0. Returns its next value, or null if this one is refused.
 */
export function afterAsking(paidUntil: number, now: number): number | null {
  const next = Math.max(paidUntil, now) + ASK_COST_MS;
  return next - now > ASK_BURST * ASK_COST_MS ? null : next;
}
