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
  return entries.map((entry) => ({ status: entry.slice(0, 2), file: entry.slice(3) }));
}

export function isUnmerged({ status }: Change): boolean {
  return /U|AA|DD/.test(status);
}

export function isUntracked({ status }: Change): boolean {
  return status === '??';
}
