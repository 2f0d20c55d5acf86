import type { ChecksState, PullRequestState, Unread } from '../../protocol/pull-requests';

// Every name, summary and body here was written by someone on GitHub, and is untrusted.

export interface PullRequestAddress {
  host: string;
  /** Of the repository that gets the pull request. */
  owner: string;
  name: string;
  number: number;
}

/** `skipped` and `neutral` don't count against a commit. GitHub reports some time-outs as `cancelled`. */
export type CheckOutcome =
  'pending' | 'passed' | 'skipped' | 'neutral' | 'failed' | 'timed-out' | 'cancelled' | 'action-required';

/** The latest attempt of a check run or a commit status, or a workflow that has no job to show. */
export interface Check {
  /** Such as `run:12`, `status:34` or `workflow:56:1`. Each attempt has a new one. */
  id: string;
  name: string;
  result: CheckOutcome;
  /** Set if GitHub Actions runs it. A run can be repeated only once it is over. */
  actions: { run: number; job: number | null; attempt: number; workflow: string; isOver: boolean } | null;
  url: string | null;
  summary: string;
  endedAt: string | null;
}

export interface Author {
  /** A bot's ends in `[bot]`, so that no person's is taken for it. A deleted account is `ghost`. */
  login: string;
  isBot: boolean;
  /** Such as `OWNER`, `MEMBER` or `NONE`. It does not tell whether they may write. */
  association: string;
}

export interface Comment {
  /** The id in GraphQL. */
  id: string;
  /** The id in REST. */
  number: number | null;
  author: Author;
  /** Whether the account that gh is signed in to wrote it: the user, or genie for them. */
  isOwn: boolean;
  /** Set in a thread, if the review that it came with was dismissed. */
  isDismissed?: true;
  body: string;
  url: string;
  createdAt: string;
}

export interface Thread {
  /** The id in GraphQL. */
  id: string;
  isResolved: boolean;
  isOutdated: boolean;
  file: string;
  /** For an outdated thread, the line that it was written on. Null for a whole file. */
  line: number | null;
  diffHunk: string;
  /** Oldest first. */
  comments: Comment[];
}

/** One that was submitted. */
export interface Review extends Comment {
  verdict: 'approved' | 'changes-requested' | 'commented' | 'dismissed';
  commit: string | null;
}

/** A pull request as GitHub showed it at one time. */
export interface PullRequestSnapshot {
  url: string;
  address: PullRequestAddress;
  /** The id in GraphQL. */
  id: string;
  state: PullRequestState;
  isDraft: boolean;
  head: { branch: string; commit: string };
  /** `commit` is the branch's tip now. */
  base: { branch: string; commit: string };
  /** GitHub does not show genie's last push yet. The checks and `mergeable` then say nothing. */
  isLagging: boolean;
  /** False for a conflict. Null while GitHub works it out. */
  mergeable: boolean | null;
  /** The repository demands that the branch be up to date, and it is not. */
  isBehind: boolean;
  /** Of the head commit. Empty, and `pending`, if the sign-in may not read them. */
  checks: Check[];
  checksState: ChecksState;
  /** These three are whole, and oldest first. `comments` is the conversation. */
  threads: Thread[];
  reviews: Review[];
  comments: Comment[];
  /** By GitHub's clock. */
  readAt: string;
}

/** What a team's row keeps of the last reading. */
export interface PullRequestReading {
  url: string;
  state: PullRequestState;
  checks: ChecksState;
  mergeable: boolean | null;
  behind: boolean;
  /** What GitHub has owed for so long that a person should look. */
  overdue: string | null;
  unresolved: number;
  failed: string[];
  draft: boolean;
  readAt: string | null;
  unread: Unread | null;
  /** The head commit, and since when by GitHub's clock it is known to be that. */
  head: { commit: string; since: string } | null;
  /** Genie's last push that GitHub had caught up with. */
  pushed: string | null;
  /** The names of the checks on the head commit, and on the last one before it that had any. */
  names: string[];
  earlierNames: string[];
}

export function isRed({ result }: Pick<Check, 'result'>): boolean {
  return !['pending', 'passed', 'skipped', 'neutral'].includes(result);
}

/** Null unless it is a pull request's URL. */
export function addressOf(url: string): PullRequestAddress | null {
  const [, host, owner, name, number] = /^https?:\/\/([^/]+)\/([^/]+)\/([^/]+)\/pull\/(\d+)$/.exec(url) ?? [];
  return host && owner && name ? { host, owner, name, number: Number(number) } : null;
}

/** The start of the REST paths of its repository. */
export function repositoryPath({ owner, name }: PullRequestAddress): string {
  return `repos/${owner}/${name}`;
}

export function firstReading(url: string): PullRequestReading {
  return {
    url,
    state: 'open',
    checks: 'pending',
    mergeable: null,
    behind: false,
    overdue: null,
    unresolved: 0,
    failed: [],
    draft: false,
    readAt: null,
    unread: null,
    head: null,
    pushed: null,
    names: [],
    earlierNames: [],
  };
}
