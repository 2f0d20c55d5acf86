import type { Diff } from '../../../protocol/checkpoints';
import type { ChangedFile } from '../../../protocol/review';
import { plural, visible } from '../../../protocol/text';
import { someOf } from '../../system/git/changes';
import type { Git } from '../../system/git/run';

const MAX_PATCH_LENGTH = 4 * 1024 * 1024;
const FILES_AT_ONCE = 100;

/** Changed files, and the arguments with which `git diff` compares them. */
export interface Comparison {
  git: Git;
  sides: string[];
  /** Their paths start at `folder`. */
  files: ChangedFile[];
  /** A submodule, with a final slash. */
  folder?: string;
}

/** Whether the reader may see the content of a file, given from the top of the checkout. */
export type MayRead = (file: string) => boolean;

export async function patchOf(comparisons: Comparison[], mayRead: MayRead): Promise<Omit<Diff, 'folder'>> {
  const all: ChangedFile[] = [];
  const [closed, unnamed]: [string[], string[]] = [[], []];
  let [patch, cut] = ['', 0];
  for (const { git, sides, files, folder = '' } of comparisons) {
    const shown: ChangedFile[] = [];
    for (const file of files) {
      const [path, basePath] = [folder + file.path, folder + file.basePath];
      all.push({ ...file, path, basePath });
      if (!mayRead(path) || !mayRead(basePath)) closed.push(path);
      else if (path.includes('\ufffd')) unnamed.push(path);
      else shown.push(file);
    }
    for (let at = 0; at < shown.length; at += FILES_AT_ONCE) {
      const slice = shown.slice(at, at + FILES_AT_ONCE);
      if (patch.length > MAX_PATCH_LENGTH) cut += slice.length;
      else patch += await git.output([...diffCommand(folder), ...sides, '--', ...slice.flatMap(pathspecsOf)]);
    }
  }
  const warnings = [
    closed.length > 0 && `You may not read ${someOf(closed)}, so the patch leaves that out.`,
    unnamed.length > 0 && `The patch leaves out what has no name in UTF-8: ${someOf(unnamed)}.`,
    cut > 0 && `The patch is too long, and leaves out the last ${plural(cut, 'file')}.`,
  ].filter((warning) => warning !== false);
  // A change of line endings would not show otherwise.
  return { files: all, patch: visible(patch.replaceAll('\r', '\\x0d')), warnings };
}

/** It runs no program of the user's, and shows a large file as binary. */
function diffCommand(folder: string): string[] {
  const settings = ['core.quotePath=false', 'core.bigFileThreshold=2m'].flatMap((one) => ['-c', one]);
  const flags = ['--no-ext-diff', '--no-textconv', '--find-renames', '--ignore-submodules'];
  return [...settings, 'diff', ...flags, `--src-prefix=a/${folder}`, `--dst-prefix=b/${folder}`];
}

/** A plain name would also stand for all that is in a folder of that name, on the other side. */
function pathspecsOf({ path, basePath }: ChangedFile): string[] {
  return [...new Set([path, basePath])].map((file) => `:(glob)${file.replace(/[\\*?[]|.$/gsu, '\\$&')}`);
}
