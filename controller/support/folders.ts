import { readdirSync } from 'node:fs';

/** The sorted names in a folder; none where it can't be read. */
export function namesIn(folder: string, options: { recursive?: boolean } = {}): string[] {
  try {
    return readdirSync(folder, { encoding: 'utf8', ...options }).sort();
  } catch {
    return [];
  }
}
