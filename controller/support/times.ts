export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** Null for no time, and for one whose ISO form Postgres would refuse. */
export function storableTime(iso: string): Date | null {
  const time = new Date(iso);
  return time.getUTCFullYear() >= 1 && time.getUTCFullYear() <= 9999 ? time : null;
}

/** Waits for `task`, but no longer than this. Returns whether it finished; if not, it goes on. */
export async function within(patienceMs: number, task: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const expired = new Promise<boolean>(
    (resolve) => (timer = setTimeout(resolve, Math.max(0, patienceMs), false)),
  );
  try {
    return await Promise.race([task.then(() => true), expired]);
  } finally {
    clearTimeout(timer);
  }
}

/** The present time, for a file's name. */
export function timeStamp(): string {
  return new Date().toISOString().replaceAll(':', '');
}
