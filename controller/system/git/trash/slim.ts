// Deletes from an entry what can be made again. Nobody waits for this, and it is safe to repeat.
import { rmdirSync, rmSync, unlinkSync, type Stats } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { isFolder, readJson } from '../../../support/files';
import { isPlaceholder } from '../../../support/placeholders';
import { someOf } from '../changes';
import { inGitFolder } from '../named';
import { Git } from '../run';
import { isRepository } from '../worktrees';
import { partsOf, saveEntry, type Entry } from './entries';
import { filesUnder, slicer, statOf, textOf, under, type RawPath } from './folders';
import { indexOf, isBlob, type Tracked } from './tracked';

/** A restore holds each file that it writes again in memory. */
const MAX_DROPPED_BYTES = 64 * 2 ** 20;

export async function slim(entry: Entry, signal: AbortSignal): Promise<void> {
  const parts = partsOf(entry.folder);
  const files = await filesUnder(parts.files);
  // A process that nobody stopped may have written on after the survey.
  const isLate = (stats: Stats): boolean =>
    Math.min(stats.ctimeMs, stats.mtimeMs) > entry.removedAt + 1 && !isPlaceholder(stats);
  const late = new Set([...files].flatMap(([file, stats]) => (isLate(stats) ? [file] : [])));
  if (late.size > 0) entry.unsaved ??= someOf([...late].map(textOf));

  const spare = new Set(z.array(z.string()).safeParse(readJson(parts.spare)).data);
  // With unsaved work, the tracked files stay, so that the entry is of use even without its repository.
  const tracked = entry.unsaved === null ? await trackedIn(entry) : new Map<RawPath, Tracked>();
  entry.lacksSetup ||= spare.size > 0;
  entry.lacksTracked ||= tracked.size > 0;
  saveEntry(entry);

  const folders = new Set<RawPath>();
  const pause = slicer();
  for (const [file, stats] of files) {
    if (signal.aborted) return;
    const isSpare =
      spare.has(file) || (await isAsTracked(under(parts.files, file), stats, tracked.get(file)));
    if (isSpare && !late.has(file) && tries(() => unlinkSync(under(parts.files, file)))) {
      for (let folder = path.dirname(file); folder !== '.'; folder = path.dirname(folder))
        folders.add(folder);
    }
    await pause();
  }
  for (const folder of [...folders].sort().reverse()) {
    tries(() => rmdirSync(under(parts.files, folder)));
    await pause();
  }
  rmSync(parts.spare, { force: true });
  saveEntry({ ...entry, state: 'kept', bytes: await bytesIn(entry.folder) });
}

async function trackedIn({ workspace, folder }: Entry): Promise<Map<RawPath, Tracked>> {
  const [main, { git }] = [new Git(workspace), partsOf(folder)];
  const isReadable = isFolder(workspace) && statOf(path.join(git, 'index')) && (await isRepository(main));
  const index = isReadable ? await indexOf(await inGitFolder(main, git)).catch(() => null) : null;
  return index ?? new Map();
}

/** Whether writing the blob to a new file gives the same file. */
async function isAsTracked(file: Buffer, stats: Stats, tracked: Tracked | undefined): Promise<boolean> {
  if (!tracked || tracked.isSkipped || !stats.isFile() || stats.size > MAX_DROPPED_BYTES) return false;
  const modes = tracked.mode === '100755' ? [0o755, 0o775] : tracked.mode === '100644' ? [0o644, 0o664] : [];
  return modes.includes(stats.mode & 0o7777) && isBlob(file, stats, tracked.id);
}

/** What deleting the folder frees. A file with another name elsewhere frees nothing. */
async function bytesIn(folder: string): Promise<number> {
  let bytes = 0;
  for (const { blocks, nlink } of (await filesUnder(folder)).values()) if (nlink === 1) bytes += blocks * 512;
  return bytes;
}

/** What is read-only, or a folder that is not empty, simply stays. */
function tries(removal: () => void): boolean {
  try {
    removal();
    return true;
  } catch {
    return false;
  }
}
