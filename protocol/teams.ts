import type { Presence } from './hosts';
import type { PullRequestView } from './pull-requests';

export type TeamPhase = 'active' | 'review' | 'done' | 'blocked' | 'disbanded';

export interface TeamView {
  id: string;
  name: string;
  phase: TeamPhase;
  /** Why it is in that phase, such as what blocks it. */
  reason: string | null;
  branch: string;
  base: string;
  /** The remote that has the base, and gets the pull request. */
  baseRemote?: string;
  worktree: string;
  /** The user's linked worktree from which it was created. */
  origin?: string | null;
  workspace: string;
  host: string;
  /** Set only where that is another host. */
  remote?: Presence;
  wish: string | null;
  /** Whether its agents' commands and its checks run in a sandbox. */
  sandboxed: boolean;
  /** Names of its agents, except killed ones. */
  members: string[];
  pr: string | null;
  pullRequest: PullRequestView | null;
  /** The base, while it has all of the team's work. */
  mergedInto?: string;
  /** Set from the time-out of one of its requests until a person acts. */
  nobodyHomeSince?: string;
}

export const NOBODY_HOME_TEXT =
  "Nobody home: a request timed out, so this team's requests are refused at once.";
