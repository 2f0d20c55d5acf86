import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

export interface WaitOptions {
  /** Milliseconds before giving up. */
  timeout?: number;
  /** Milliseconds between probes. */
  interval?: number;
  /** Gathers more context for the failure message; runs only on failure. */
  explain?: () => string | Promise<string>;
}

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/** Resolves with the probe's first truthy value. A probe that throws counts as "not yet". */
export async function waitFor<T>(
  description: string,
  probe: () => T | Promise<T>,
  { timeout = 60_000, interval = 50, explain }: WaitOptions = {},
): Promise<Truthy<T>> {
  const deadline = Date.now() + timeout;
  let last = 'The probe never returned.';
  let timer: NodeJS.Timeout | undefined;
  const expired = new Promise<never>((_, reject) => (timer = setTimeout(reject, timeout)));
  expired.catch(() => {});
  try {
    do {
      try {
        const value = await Promise.race([probe(), expired]);
        if (value) return value as Truthy<T>;
        last = `Last value: ${inspect(value)}`;
      } catch (error) {
        if (error === undefined) break;
        last = `Last error: ${error instanceof Error ? error.message : inspect(error)}`;
      }
      await sleep(interval);
    } while (Date.now() < deadline);
  } finally {
    clearTimeout(timer);
  }
  const context = await Promise.resolve()
    .then(explain)
    .catch((error) => `No further context: ${error}`);
  throw new Error(
    [`Timed out after ${timeout} ms waiting for ${description}.`, last, context].filter(Boolean).join('\n'),
  );
}
