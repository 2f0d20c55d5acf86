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
  phase: TeamPhase;
  /** Why it is blocked, and what to do; or how to finish, where no pull request could be opened. */
  reason: string | null;
  /** What the team as a whole is at. */
  activity: string | null;
  title: string | null;
  branch: string;
  groups: TaskView[];
  /** Repairs after a review or a failed final check. */
  fixes: TaskView[];
  reviews: ReviewView[];
  pr: string | null;
}

/** The `source` of a wish's agents. */
export const WISH_SOURCE = 'wish';
