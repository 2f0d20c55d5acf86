import { existsSync, readdirSync } from 'node:fs';

/** The sorted names in a folder; none where it can't be read. */
export function namesIn(folder: string, options: { recursive?: boolean } = {}): string[] {
  try {
    // Most of the folders that are looked for don't exist, and an exception is slow.
    if (!existsSync(folder)) return [];
    return readdirSync(folder, { encoding: 'utf8', ...options }).sort();
  } catch {
    return [];
  }
}
