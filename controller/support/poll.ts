import type { AwakeClock } from './clock';

const LONGEST_PAUSE_MS = 40;

/** Probes, ever less often, until the result is the wanted one. Null once the time is up. */
export async function pollUntil<Result>(
  clock: AwakeClock,
  probe: () => Promise<Result>,
  isReached: (result: Result) => boolean,
  deadlineMs: number,
): Promise<Result | null> {
  for (const start = clock.now(); ;) {
    const result = await probe();
    const waitedMs = clock.now() - start;
    if (isReached(result)) return result;
    if (waitedMs >= deadlineMs) return null;
    await clock.sleep(Math.min(1 + waitedMs / 10, LONGEST_PAUSE_MS));
  }
}

export interface Watch<Value> {
  read: () => Promise<Value>;
  isFinal: (value: Value) => boolean;
  /** Resolves when the value may have changed, or when `signal` aborts. */
  nextChange: (signal: AbortSignal) => Promise<unknown>;
}

/** Reads until `isFinal`, again after each change. Gives the last reading on an abort or a time-out. */
export async function watchUntil<Value>(
  clock: AwakeClock,
  { read, isFinal, nextChange }: Watch<Value>,
  signal: AbortSignal,
  timeoutMs?: number,
): Promise<Value> {
  const over = new AbortController();
  const cancel = timeoutMs === undefined ? undefined : clock.after(timeoutMs, () => over.abort());
  const waiting = AbortSignal.any([signal, over.signal]);
  try {
    for (;;) {
      // Listens before it reads, so that no change falls between the two.
      const change = nextChange(waiting);
      const value = await read();
      if (isFinal(value) || waiting.aborted) return value;
      await change;
    }
  } finally {
    cancel?.();
    over.abort();
  }
}
