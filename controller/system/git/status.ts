import { lstatSync } from 'node:fs';
import path from 'node:path';
import { isPlaceholder } from '../../support/placeholders';
import type { Git } from './run';

export interface Change {
  /** The two letters of `git status --short`. */
  status: string;
  /** From the top of the worktree. A repository inside it ends in a slash. */
  file: string;
}

/** All that `git status` can show, whatever the user has set it to hide. */
export async function statusOf(git: Git): Promise<Change[]> {
  const flags = ['--porcelain', '-z', '-uall', '--no-renames', '--ignore-submodules=none'];
  const entries = await git.list(['status', ...flags]);
  return entries
    .map((entry) => ({ status: entry.slice(0, 2), file: entry.slice(3) }))
    .filter((change) => !isOfSandbox(git, change));
}

function isOfSandbox(git: Git, change: Change): boolean {
  if (!isUntracked(change) || !/(^|\/)\./.test(change.file)) return false;
  const found = lstatSync(path.join(git.cwd, change.file), { throwIfNoEntry: false });
  // It may be gone already. A name that is not UTF-8 can't be looked up.
  if (!found) return !change.file.includes('\ufffd');
  return isPlaceholder(found);
}

export function isUnmerged({ status }: Change): boolean {
  return /U|AA|DD/.test(status);
}

export function isUntracked({ status }: Change): boolean {
  return status === '??';
}
