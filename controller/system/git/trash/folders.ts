// Moves, copies, walks and deletes whole folders, whatever their files' names and modes.
import { chmodSync, lstatSync, readdirSync, renameSync, type Stats } from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { GenieError, messageOf } from '../../../../protocol/errors';
import { oneLine } from '../../../../protocol/text';
import { runProgram } from '../../../support/programs';

const SLICE_MS = 10;

/** A path with one character for each byte, so that a name that is not UTF-8 survives. */
export type RawPath = string;
export const RAW = 'latin1';

export function rawOf(text: string): RawPath {
  return Buffer.from(text).toString(RAW);
}

export function textOf(file: RawPath): string {
  return Buffer.from(file, RAW).toString();
}

/** The path of a file under `top`, for the functions of `fs`. */
export function under(top: string, file: RawPath): Buffer {
  return Buffer.concat([Buffer.from(`${top}/`), Buffer.from(file, RAW)]);
}

/** Follows no link at the end of the path. Undefined where nothing can be seen. */
export function statOf(file: string | Buffer): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Gives a function to await in a long loop, which now and then lets the controller's other work run. */
export function slicer(): () => Promise<void> | undefined {
  let began = performance.now();
  return () => {
    if (performance.now() - began < SLICE_MS) return undefined;
    return setImmediate().then(() => void (began = performance.now()));
  };
}

/** All under `top` but folders, without following links. A folder that can't be read is given as if it were a file. */
export async function filesUnder(
  top: string,
  skips: (folder: RawPath) => boolean = () => false,
): Promise<Map<RawPath, Stats>> {
  const files = new Map<RawPath, Stats>();
  const pause = slicer();
  const found = statOf(top);
  const folders: [RawPath, Stats][] = found?.isDirectory() ? [['', found]] : [];
  for (const [folder, itself] of folders) {
    try {
      for (const name of readdirSync(under(top, folder), RAW)) {
        const file = folder + name;
        const stats = lstatSync(under(top, file), { throwIfNoEntry: false });
        if (stats && !stats.isDirectory()) files.set(file, stats);
        else if (stats && !skips(file)) folders.push([`${file}/`, stats]);
        const paused = pause();
        if (paused) await paused;
      }
    } catch {
      files.set(folder || './', itself);
    }
  }
  return files;
}

/**
 * Renames `from`. To reach another disk, it is renamed to `aside` on its own disk and copied from there, so that a
 * repeated call can finish after a kill. With a null `from`, it only does that.
 */
export async function moveFolder(from: string | null, to: string, aside: string): Promise<void> {
  if (from !== null && statOf(from) && !statOf(to) && !statOf(aside)) {
    const found = lstatSync(from);
    // A folder that moves to another parent must be writable itself.
    if (found.isDirectory() && (found.mode & 0o700) !== 0o700) chmodSync(from, found.mode | 0o700);
    try {
      renameSync(from, to);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
      renameSync(from, aside);
    }
  }
  if (!statOf(aside)) return;
  if (!statOf(to)) {
    const draft = `${to}.part`;
    await removeFolder(draft);
    await copyFolder(aside, draft);
    await runProgram('sync', ['-f', path.dirname(to)]);
    renameSync(draft, to);
  }
  await removeFolder(aside);
}

/** Node's own recursive `mkdir` never returns where a parent exists but takes no folder, as in /proc. */
export async function makeFolder(folder: string): Promise<void> {
  await runProgram('mkdir', ['-p', folder]).catch((error: unknown) => {
    const reason = messageOf(error).trim().split(': ').at(-1) ?? '';
    throw new GenieError(
      'invalid_folder',
      `Could not make the folder ${oneLine(folder, 500)} (${oneLine(reason, 200)}). Choose another.`,
    );
  });
}

/** `to` must not exist, unless `from` ends in `/.`. */
export async function copyFolder(from: string, to: string): Promise<void> {
  await runProgram('cp', ['-a', from, to]).catch((error: unknown) => {
    throw new GenieError(
      'invalid_state',
      `Could not copy ${from}, which is unchanged. Check its permissions and the free space, then try again. ${oneLine(messageOf(error), 600)}`,
    );
  });
}

export async function removeFolder(folder: string): Promise<void> {
  if (!statOf(folder)) return;
  await runProgram('rm', ['-rf', folder]).catch(async () => {
    // Some package managers leave read-only folders.
    await runProgram('chmod', ['-R', 'u+rwX', folder]).catch(() => undefined);
    await runProgram('rm', ['-rf', folder]);
  });
}
