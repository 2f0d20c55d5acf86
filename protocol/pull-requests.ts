export type PullRequestState = 'open' | 'merged' | 'closed';

/** `none`: no check has appeared in the time that GitHub takes to start them, or all were skipped. */
export type ChecksState = 'pending' | 'passing' | 'failing' | 'none';

/** Why a pull request is not being read. `off` is the setting `pullRequests.follow`. */
export interface Unread {
  kind: 'offline' | 'signed-out' | 'rate-limited' | 'error' | 'off';
  /** The cause and the remedy, in whole sentences. */
  message: string;
  /** Set for `rate-limited`: when genie asks again. */
  until?: string;
}

/** What genie knows of a team's pull request. */
export interface PullRequestView {
  url: string;
  state: PullRequestState;
  /** Of the commit that genie pushed last, or a later one. Never `passing` or `none` while `unread` is set. */
  checks: ChecksState;
  /** False for a conflict with the base. Null while that is not known. */
  mergeable: boolean | null;
  /** The repository demands that the branch be up to date, and it is not. */
  behind: boolean;
  /** How many review threads are not resolved. */
  unresolved: number;
  /** The names of the first few checks that failed. */
  failed: string[];
  draft: boolean;
  /** When GitHub last answered, or null if it never has. No event tells of a reading that changed nothing else. */
  readAt: string | null;
  unread: Unread | null;
  /** Why genie can't go on without a person. */
  needsYou: string | null;
}

/** How `--wait --until green` ends. The first three kinds are successes. */
export interface GreenOutcome {
  kind:
    'green' | 'merged' | 'no_checks' | 'needs_you' | 'closed' | 'no_pull_request' | 'blocked' | 'disbanded';
  message: string;
}

/** Whether GitHub has said that the branch needs nothing from its base. */
export function fitsBase({ mergeable, behind }: PullRequestView): boolean {
  return mergeable === true && !behind;
}

/** Vouches for nothing that can't be read again now. */
export function asUnread(pull: PullRequestView, unread: Unread): PullRequestView {
  const { state, checks, mergeable } = pull;
  if (state !== 'open') return pull;
  return {
    ...pull,
    unread,
    checks: checks === 'failing' ? checks : 'pending',
    mergeable: mergeable ? null : mergeable,
  };
}

const UNREAD: Record<Unread['kind'], string> = {
  offline: 'offline',
  'signed-out': 'signed out',
  'rate-limited': 'rate-limited',
  error: "can't be read",
  off: 'not followed',
};

const CHECKS: Record<ChecksState, string> = {
  pending: 'checks pending',
  passing: 'checks passing',
  failing: 'checks failing',
  none: 'no checks',
};

/** A few words, such as "checks failing, conflict, 2 unresolved". */
export function standingOf(pull: PullRequestView): string {
  const { state, checks, mergeable, behind, unresolved, draft, unread, needsYou } = pull;
  if (state !== 'open') return state;
  return [
    needsYou !== null && 'needs you',
    unread && UNREAD[unread.kind],
    draft && 'draft',
    (!unread || checks === 'failing') && CHECKS[checks],
    mergeable === false && 'conflict',
    behind && 'behind its base',
    unresolved > 0 && `${unresolved} unresolved`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** GitHub takes 256, and "Draft: " may have to go before it. */
export const MAX_TITLE_LENGTH = 240;
