import type { Activity, AgentStatus, ProviderName } from './agents';
import type { Presence } from './hosts';
import type { PullRequestView } from './pull-requests';
import type { ChangedFile } from './review';
import type { SandboxRefusal } from './sandbox';
import type { TeamPhase } from './teams';

export const DISPATCH_MODES = ['auto', 'lead'] as const;
export type DispatchMode = (typeof DISPATCH_MODES)[number];

/** From the best to the worst. */
export const VERDICTS = ['SHIP', 'FIX-FIRST', 'BLOCKED'] as const;
export type ReviewVerdict = (typeof VERDICTS)[number];

export type TaskState = 'waiting' | 'ready' | 'working' | 'validating' | 'merged' | 'blocked' | 'skipped';

export type CheckResult = 'passed' | 'failed';

/** One check of a group. Null where it has not run to its end. */
export interface CheckView {
  command: string;
  /** On the commit that the group started from. */
  before: CheckResult | null;
  /** On its work, merged with the team's. */
  after: CheckResult | null;
}

/** Every check of the wish, on the team's work as a whole with the base merged in. */
export interface FinalCheck {
  commit: string;
  passed: boolean;
  checks: { command: string; result: CheckResult | null }[];
}

/** Something that the checks and the review do not vouch for. */
export interface Concern {
  kind: 'tests-changed' | 'no-change' | 'unchecked' | 'skipped' | 'left-out' | 'denied';
  /** The id of a group or a fix; null for the wish as a whole. */
  group: string | null;
  text: string;
  /** The rest of `text`, if that opens with the name of its group or fix. */
  afterName?: string;
  files: string[];
}

/** The argument of an editor command whose lens or button stands under one group. */
export interface GroupTarget {
  teamId: string;
  group: string;
}

export interface TaskView {
  id: string;
  title: string;
  state: TaskState;
  agent: string | null;
  /** That of its agent or, until it has one, the one that the wish names. */
  provider?: ProviderName;
  /** How many times it has been validated. */
  attempts: number;
  dependsOn: string[];
  /** What it waits for, does now, or is blocked by. */
  detail: string | null;
  /** Empty for a fix, which must pass those of every merged group. */
  checks: CheckView[];
  /** Why its last `done` was sent back without a validation's failure, while its agent answers that. */
  objection?: string;
  /** It is ready and has a free place, and the lead or a person has to start it. */
  awaitsStart?: true;
  /** Its agent waits for a person, and `detail` says with what. */
  needsYou?: true;
  /** Those of its files that are held back, if there are any. */
  heldFiles?: string[];
}

export interface ReviewView {
  role: string;
  agent: string | null;
  provider?: ProviderName;
  commit: string;
  verdict: ReviewVerdict | null;
  notes: string | null;
}

/** The programs whose work is merged, and those that gave a verdict, by their full names. */
export interface Credits {
  builtBy: string[];
  reviewedBy: string[];
}

/** What a team has that its base lacks. */
export interface TeamChanges {
  base: string;
  /** Newest first. */
  commits: { id: string; subject: string }[];
  /** Committed or not. */
  files: ChangedFile[];
  uncommitted: string[];
}

/** Where a team stands on its way from wish to pull request. */
export interface TeamStatus {
  team: string;
  /** Both are set only for another host's team. */
  host?: string;
  remote?: Presence;
  phase: TeamPhase;
  /** Why it is blocked, and what to do; or how to finish, where no pull request could be opened. */
  reason: string | null;
  /** Set while it is blocked: `reason` without the commands that get it going again. */
  cause?: string;
  /** What the team as a whole is at. */
  activity: string | null;
  /** The review has said SHIP, and its pull request is not open yet. */
  passedReview?: true;
  /** It has passed its review, and the lead or a person has to open the pull request. */
  awaitsPr?: true;
  /** Set from the time-out of one of its requests until a person acts. */
  nobodyHomeSince?: string;
  title: string | null;
  branch: string;
  /** Whether its agents' commands and its checks run in a sandbox. */
  sandboxed: boolean;
  /** Set while it is blocked because the sandbox made a check fail. */
  refused?: SandboxRefusal[];
  /** Set while it is blocked until `team continue` gives a commit message. */
  needsMessage?: true;
  concerns: Concern[];
  /** Files that are not merged or pushed, for a secret or their size, unless a person lets them through. */
  heldFiles: string[];
  groups: TaskView[];
  /** Repairs after a review or a failed final check. */
  fixes: TaskView[];
  reviews: ReviewView[];
  /** Set once some work is merged. */
  credits?: Credits;
  /** Null until it has run on the branch as it is now. */
  finalCheck: FinalCheck | null;
  pr: string | null;
  pullRequest: PullRequestView | null;
  /** The base, while it has all of the team's work. */
  mergedInto?: string;
  /** For a team without a wish. It is read from git, so no event has it. */
  changes?: TeamChanges;
}

/** The last validation of a group, a fix, or the team's work as a whole. */
export interface CheckLog {
  passed: boolean;
  /** Each command, with the end of what it printed. */
  output: string;
  at: string;
}

/** From `at` until its next mark, the agent was in this state. */
export interface ActivityMark {
  agentId: string;
  agent: string;
  at: string;
  state: Activity | Exclude<AgentStatus, 'running'>;
}

/** What is too large for every `run` event. */
export interface RunDetails {
  tasks: { id: string; summary: string | null; check: CheckLog | null }[];
  finalCheck: CheckLog | null;
}

/** The `source` of a wish's agents. */
export const WISH_SOURCE = 'wish';

/** What a check shows. Only one that failed before the work and passes with it proves the work. */
export function evidenceOf({ before, after }: CheckView): string {
  if (after === null) return before === null ? 'not run' : `${before} before`;
  if (after === 'failed') return before === 'passed' ? 'passed before, fails now' : 'fails';
  if (before === null) return 'passes now, not run before';
  return before === 'failed' ? 'failed before, passes now' : 'passed before too';
}

/** `Built by Claude Code and OpenCode, reviewed by Gemini CLI`; null where one program did it all. */
export function mixOf(credits: Credits | undefined): string | null {
  if (!credits || new Set([...credits.builtBy, ...credits.reviewedBy]).size < 2) return null;
  const list = new Intl.ListFormat('en-GB');
  const { builtBy, reviewedBy } = credits;
  return `Built by ${list.format(builtBy)}${reviewedBy.length > 0 ? `, reviewed by ${list.format(reviewedBy)}` : ''}`;
}

export function isProof({ before, after }: CheckView): boolean {
  return before === 'failed' && after === 'passed';
}

/** Whether the checks of this group pass only with tests that were changed. */
export function hasChangedTests(concerns: Concern[], id: string): boolean {
  return concerns.some(({ kind, group }) => kind === 'tests-changed' && group === id);
}

/** A team that was marked done early keeps its groups' last states, though nobody is at them any more. */
export function isCutOff({ state }: TaskView, phase: TeamPhase): boolean {
  return phase === 'done' && state !== 'merged' && state !== 'skipped';
}
