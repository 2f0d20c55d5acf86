/** One run of a provider's hook. */
export interface HookCall {
  agentId: string;
  launch: number;
  payload: unknown;
  /** When the provider fired it, in epoch milliseconds. */
  at: number;
  /** It comes from the spool, so nobody reads the reply. */
  replayed: boolean;
  /** Aborts when the hook goes away. That of a replayed call is aborted from the start. */
  signal: AbortSignal;
  /** Answers with nothing at once, so that the provider goes on while the call is handled. */
  release: () => Promise<void>;
  /** Tells the hook that its answer is on the way, so that its patience starts anew. */
  hold?: (() => void) | undefined;
}

/** Its result is JSON for the provider's stdout, or undefined for none. */
export type HookHandler = (call: HookCall) => Promise<unknown>;

/** The hook's own process, which waits for the answer. */
export type WaitingHook = Pick<HookCall, 'signal' | 'release' | 'hold'>;

export const NOBODY_WAITS: WaitingHook = { signal: AbortSignal.abort(), release: () => Promise.resolve() };
