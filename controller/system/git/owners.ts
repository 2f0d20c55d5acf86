// A new worktree takes what no commit holds, such as a submodule's objects, from the checkouts that a person works in.
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { linkedWorktrees } from './checkouts';
import { linkedGitFolder } from './linked';
import type { Git } from './run';
import { gitFoldersOf, workspaceOf } from './workspace';

export interface OwnersCheckout {
  top: string;
  gitDir: string;
}

/** The main checkout, then the user's own worktrees. Genie's are left out: they are all in one folder. */
export async function ownersCheckouts(worktree: Git): Promise<[OwnersCheckout, ...OwnersCheckout[]]> {
  const { commonDir } = await gitFoldersOf(worktree);
  const ours = path.dirname(canonical(worktree.cwd));
  const linked = linkedWorktrees(commonDir).flatMap((top) => {
    const gitDir = path.dirname(top) === ours ? null : linkedGitFolder(top, commonDir);
    return gitDir === null ? [] : [{ top, gitDir }];
  });
  return [{ top: await workspaceOf(worktree.cwd), gitDir: commonDir }, ...linked];
}
