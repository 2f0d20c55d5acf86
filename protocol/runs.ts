import type { Activity, AgentStatus } from './agents';
import type { Presence } from './hosts';
import type { TeamPhase } from './teams';

export const DISPATCH_MODES = ['auto', 'lead'] as const;
export type DispatchMode = (typeof DISPATCH_MODES)[number];

/** From the best to the worst. */
export const VERDICTS = ['SHIP', 'FIX-FIRST', 'BLOCKED'] as const;
export type ReviewVerdict = (typeof VERDICTS)[number];

export type TaskState = 'waiting' | 'ready' | 'working' | 'validating' | 'merged' | 'blocked' | 'skipped';

export interface TaskView {
  id: string;
  title: string;
  state: TaskState;
  agent: string | null;
  /** How many times it has been validated. */
  attempts: number;
  dependsOn: string[];
  /** What it waits for, does now, or is blocked by. */
  detail: string | null;
  /** It is ready, and the lead or a person has to start it. */
  awaitsStart?: true;
}

export interface ReviewView {
  role: string;
  agent: string | null;
  commit: string;
  verdict: ReviewVerdict | null;
  notes: string | null;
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
  /** What the team as a whole is at. */
  activity: string | null;
  /** It has passed its review, and the lead or a person has to open the pull request. */
  awaitsPr?: true;
  title: string | null;
  branch: string;
  groups: TaskView[];
  /** Repairs after a review or a failed final check. */
  fixes: TaskView[];
  reviews: ReviewView[];
  pr: string | null;
}

/** The last validation of a group, a fix, or the team's work as a whole. */
export interface Check {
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
  tasks: { id: string; validation: string | null; summary: string | null; check: Check | null }[];
  /** Of all groups together, with the base merged in. */
  finalCheck: Check | null;
}

/** Begins the last line of a blocked wish's `reason`, which names commands. */
export const REMEDY_OPENING = 'Remove the cause, then run';

/** The `source` of a wish's agents. */
export const WISH_SOURCE = 'wish';

/** A team that was marked done early keeps its groups' last states, though nobody is at them any more. */
export function isCutOff({ state }: TaskView, phase: TeamPhase): boolean {
  return phase === 'done' && state !== 'merged' && state !== 'skipped';
}
