import type { Prompt, ProviderName } from './agents';

/** In every reply of a `sessions` verb, failures too. */
export const VERSIONED = { schema_version: 1 };

export const WATCH_STATES = ['idle', 'working', 'done', 'needs-you', 'stalled'] as const;
export type WatchState = (typeof WATCH_STATES)[number];
/** An agent's activity, with `starting` shown as `working`. */
export type SessionStatus = Exclude<WatchState, 'stalled'>;

export interface SessionView {
  link: string;
  id: string;
  title: string;
  agent: ProviderName;
  /** Set only for another host's. */
  host?: string;
  status: SessionStatus;
  transcript?: string;
}

/** The reply of `spawn`, `send` and `run`. All but `target` and `status` depend on how far the turn has come. */
export interface TurnReport {
  target: string;
  status: SessionStatus;
  /** The turn did not finish, so the status is `idle`. */
  interrupted?: true;
  transcript?: string;
  /** The transcript's line count before the text went in, and once it holds the reply. */
  cursor?: number;
  cursor_end?: number;
  reply?: string;
  prompt?: Prompt;
  exit_code?: number;
  screen?: string;
}

export interface SessionEvent {
  link: string;
  status: WatchState;
  title: string;
  /** Set only for another host's. */
  host?: string;
  snapshot?: true;
  prompt?: Prompt;
  transcript?: string;
  cursor_end?: number;
  evidence?: string;
}
