import { readFileSync } from 'node:fs';
import path from 'node:path';
import { unlockWorktree } from '../../../system/git/locks';
import type { Git } from '../../../system/git/run';
import { stageContents } from '../../../system/git/scratch';
import { ownWorkIn } from '../../../system/git/setup-edits';
import { currentRecord } from '../../../system/git/setup-output';
import { pastHalfWritten } from './half-written';

/** Merges `commit`, and returns the files that conflict. Those are left unresolved. */
export async function mergeInto(git: Git, commit: string, options: string[] = []): Promise<string[]> {
  await unlockWorktree(git);
  try {
    const plain = ['--quiet', '--ff', '--no-edit', '--no-verify', '--no-rerere-autoupdate'];
    await pastHalfWritten(git, commit, () => git.run(['merge', ...plain, ...options, commit]));
    return [];
  } catch (error) {
    const files = await git.list(['diff', '--name-only', '--diff-filter=U', '-z']);
    if (files.length === 0) throw error;
    return files;
  }
}

/**
 * Stages the conflicted text files, since their markers show whether they are resolved. A binary or deleted
 * file has no markers, so it stays unmerged until its agent stages it.
 */
export async function stageMarkedConflicts(git: Git): Promise<void> {
  await unlockWorktree(git);
  const status = await git.run(['status', '--porcelain', '-z', '--untracked-files=no', '--no-renames']);
  const changedOnBothSides = status
    .split('\0')
    .flatMap((entry) => /^(?:UU|AA) (.+)$/s.exec(entry)?.[1] ?? []);
  const marked = changedOnBothSides.filter((file) => isText(path.join(git.cwd, file)));
  if (marked.length === 0) return;
  // Stage them without the set-up's edits, which must never reach the object store.
  const { contents } = await ownWorkIn(git, await currentRecord(git));
  await stageContents(git, new Map([...contents].filter(([file]) => marked.includes(file))));
  const plain = marked.filter((file) => !contents.has(file));
  if (plain.length > 0) await git.run(['--literal-pathspecs', 'add', '--', ...plain]);
}

function isText(file: string): boolean {
  try {
    return !readFileSync(file).includes(0);
  } catch {
    return false;
  }
}
