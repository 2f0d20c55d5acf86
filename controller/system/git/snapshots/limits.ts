import { foldersOf } from './paths';

const MB = 1024 * 1024;

export const SNAPSHOT_LIMITS = {
  fileBytes: 25 * MB,
  /** Of new content in one snapshot. Past it, the limit for a file is lowered in that checkout. */
  newBytes: 512 * MB,
  /** In each repository. */
  untrackedFiles: 10_000,
  /** What must be left on the disk afterwards. */
  freeBytes: 256 * MB,
  /** For one git command. */
  deadlineMs: 120_000,
};

export type SnapshotLimits = typeof SNAPSHOT_LIMITS;

/** The highest limit for a file, up to `limit`, under which files of these sizes fit the budget. */
export function sizeLimitFor(sizes: number[], limit: number, budget: number): number {
  let sum = 0;
  for (const size of Float64Array.from(sizes).sort()) {
    if (size > limit) break;
    sum += size;
    if (sum > budget) return size - 1;
  }
  return limit;
}

/** Leaves out the fullest folders until few enough files are left. The top folder is the empty string. */
export function withoutCrowds(files: string[], limit: number): { files: string[]; crowded: string[] } {
  const crowded: string[] = [];
  let rest = files;
  while (rest.length > limit) {
    const folder = fullestFolder(rest);
    crowded.push(folder);
    rest = rest.filter((file) => !file.startsWith(folder));
  }
  return { files: rest, crowded };
}

/** Goes down from the top for as long as one folder holds most of the files. */
function fullestFolder(files: string[]): string {
  const counts = new Map<string, number>();
  for (const file of files)
    for (const folder of foldersOf(file)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const byCount = [...counts].sort(([one, many], [other, more]) => more - many || one.length - other.length);
  const atTop = files.filter((file) => !file.includes('/')).length;
  let [fullest, most] = byCount[0] ?? ['', 0];
  if (atTop > most) return '';
  for (const [folder, count] of byCount) {
    if (folder.startsWith(fullest) && count * 2 > most) [fullest, most] = [folder, count];
  }
  return fullest;
}
