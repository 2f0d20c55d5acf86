import type { WishFile } from './wishes';

/** The `source` of an agent that writes a wish. */
export const PLANNER_SOURCE = 'planner';

/** The providers whose every call genie sees before it runs, as it must to keep a planner to its wish. */
export const PLANNER_PROVIDERS = ['claude', 'codex'] as const;

/** The MCP tools that a planner may use, and the only ones that it is offered. */
export const PLANNER_TOOLS = ['wish_check', 'wish_ls', 'send', 'blocked', 'done'];

/** `waiting`: the planner has asked the person, or was interrupted. `stuck`: genie has stopped sending it back. */
export type PlanState = 'drafting' | 'waiting' | 'ready' | 'stuck';

export interface PlanView extends WishFile {
  state: PlanState;
  /** The address of the issue that it is made from. */
  issue: string | null;
}

export interface PlanStatus extends Omit<PlanView, 'state'> {
  /** `stopped`: the planner has ended before the plan was ready. */
  state: PlanState | 'stopped';
  /** The planner's name. */
  planner: string;
  /** How it stands, and what the person can do next. */
  message: string;
}
