import type { Prompt } from './agents';
import type { ApprovalView } from './approvals';
import type { Presence } from './hosts';
import type { MessageView } from './messages';
import { standingOf, type PullRequestView } from './pull-requests';
import type { Concern, Credits } from './runs';
import type { TeamPhase } from './teams';
import { formatCost } from './usage';
import type { Obstacle, TeamWait } from './waiting';

export const DEFAULT_SINCE = '24h';

interface Located {
  workspace: string;
  host: string;
  /** Set only where that is another host. */
  remote?: Presence;
}

/** One thing that waits for a person. */
export interface ReportedNeed extends Located {
  /** Lasts as long as the need does. */
  id: string;
  /** `unfollowed`: pull requests can't be read until a person removes the cause. */
  kind: 'approval' | 'mail' | 'unfollowed' | Obstacle | TeamWait;
  since: string;
  team: string | null;
  teamId: string | null;
  agent: string | null;
  agentId: string | null;
  /** Who waits and for what, such as "auth/engineer needs approval". */
  title: string;
  /** What it is about. This is foreign text, and may have many lines. */
  text: string;
  /** The shell command that answers it, from any folder. The reader fills in a word in angle brackets. */
  command: string;
  /** At a usage limit: the command that forks the agent to another provider. */
  offer?: string;
  /** Set if the command works only on that host. */
  runOn?: string;
  approval?: ApprovalView;
  prompt?: Prompt;
  messageId?: string;
  pullRequestUrl?: string;
}

export interface ReportedTeam extends Located {
  id: string;
  name: string;
  phase: TeamPhase;
  /** A word or two: its phase, or `merged`. */
  outcome: string;
  /** Why it is blocked, what it is at, or how to finish without a pull request. */
  detail: string | null;
  needsYou: boolean;
  concerns: Concern[];
  credits?: Credits;
  pullRequest: PullRequestView | null;
  /** All that it has cost, also before the report's period. */
  costUsd: number;
  costIsEstimate: boolean;
  /** A provider may have used more than it has told. */
  usageIsLowerBound?: true;
  /** When its phase or its pull request last changed. */
  changedAt: string;
}

/** An agent in none of the report's teams that has worked in its period. */
export interface ReportedAgent extends Located {
  id: string;
  name: string;
  /** Its activity while it runs, else its status. */
  state: string;
  /** In the report's period. */
  costUsd: number;
  usageIsLowerBound?: true;
}

export interface Report {
  /** Oldest first, however old. */
  needsYou: ReportedNeed[];
  /** Those that need a person come first, then those with concerns, then the latest. */
  teams: ReportedTeam[];
  agents: ReportedAgent[];
  /** The sum over `teams` and `agents`. */
  costUsd: number;
  /** The part of that which was spent in the period. */
  periodCostUsd: number;
  costIsEstimate: boolean;
  usageIsLowerBound?: true;
  since: string;
  /** What the report has of these hosts is their last word. */
  unreachable: { host: string; lastSeen: string }[];
  warnings: string[];
}

/** What there is in all repositories and on all hosts, for the lists that show one repository. */
export interface Everywhere {
  /** The pending ones, oldest first. */
  approvals: (ApprovalView & { workspace: string; team: string | null })[];
  /** The user's unread mail, oldest first. */
  mail: (MessageView & { workspace: string })[];
  agents: number;
  teams: number;
}

/** `#12` */
export function pullRequestNumber({ url }: PullRequestView): string {
  return `#${url.slice(url.lastIndexOf('/') + 1)}`;
}

/** `#12 checks failing, conflict` */
export function pullRequestLine(pull: PullRequestView): string {
  return `${pullRequestNumber(pull)} ${standingOf(pull)}`;
}

/** `$4.20, of which $1.10 in this period` */
export function costLine({ costUsd, periodCostUsd, costIsEstimate, usageIsLowerBound }: Report): string {
  const whole = formatCost(costUsd, costIsEstimate, usageIsLowerBound);
  const part = formatCost(periodCostUsd, costIsEstimate, usageIsLowerBound);
  return whole === part ? whole : `${whole}, of which ${part} in this period`;
}

/** `45s`, `12m`, `3h` or `2d`. */
export function ageOf(time: string, now: number): string {
  const seconds = Math.max(0, Math.floor((now - Date.parse(time)) / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}
