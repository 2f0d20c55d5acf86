import { lstatSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { GitError, type Git } from '../../../system/git/run';
import { withSetupAside } from '../../../system/git/setup-aside';

/** A full disk cuts a file off at the end of a block. */
const BLOCK_BYTES = 512;

/** The files that git refused to overwrite in a merge. Empty for any other error. */
export function filesInTheWay(error: unknown): string[] {
  if (!(error instanceof GitError) || !error.run.stderr.includes('would be overwritten')) return [];
  return [...error.run.stderr.matchAll(/^\t(.+)$/gm)].flatMap(([, file]) => file ?? []);
}

/**
 * Runs a merge of `commit`, clearing what blocks it but is nobody's work: the set-up's edits, and
 * files of an interrupted try.
 */
export function pastHalfWritten<T>(git: Git, commit: string, merge: () => Promise<T>): Promise<T> {
  return withSetupAside(git, commit, () => pastEarlierTry(git, commit, merge));
}

/**
 * A merge that a crash or a full disk cut short leaves files that block its next try. This deletes them and
 * merges again. Nothing is lost, because each is all or the start of a file in `commit`.
 */
async function pastEarlierTry<T>(git: Git, commit: string, merge: () => Promise<T>): Promise<T> {
  try {
    return await merge();
  } catch (error) {
    if (filesInTheWay(error).length === 0) throw error;
  }
  const incoming = await git.list([
    'diff',
    '--name-only',
    '--no-renames',
    '--diff-filter=d',
    '-z',
    `HEAD...${commit}`,
  ]);
  const changed = new Set(await git.list(['ls-files', '--others', '--modified', '-z']));
  for (const name of incoming.filter((file) => changed.has(file))) {
    if (await isHalfWritten(git, commit, name)) rmSync(path.join(git.cwd, name));
  }
  return merge();
}

async function isHalfWritten(git: Git, commit: string, name: string): Promise<boolean> {
  const file = path.join(git.cwd, name);
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  const found = readFileSync(file);
  const whole = await git.run(['rev-parse', `${commit}:${name}`]);
  if ((await git.run(['hash-object', '--', name])) === whole) return true;
  if (found.length % BLOCK_BYTES !== 0) return false;
  // The cut may have fallen inside a character.
  const start = found.toString().replace(/\ufffd$/, '');
  return `${await git.run(['cat-file', '--filters', `${commit}:${name}`])}\n`.startsWith(start);
}
