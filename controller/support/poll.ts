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
