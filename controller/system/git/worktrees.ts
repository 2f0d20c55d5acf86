import { existsSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { endProcessTree } from '../processes/tree';
import { derivedId } from '../../support/derived-id';
import { deleteRef } from './locks';
import type { Git } from './run';

/**
 * An environment variable that marks `git worktree add`, so that it can be found and ended if
 * it outlives the controller.
 */
export const CHECKOUT_MARKER = 'GENIE_CHECKOUT';
const CHECKOUT_GRACE_MS = 2000;

/** A worktree on a new branch, or on a detached HEAD. Git cannot add two at once, so callers take turns per repository. */
export interface NewWorktree {
  worktree: string;
  branch: string | null;
  baseCommit: string;
}

/** Ends a checkout that has outlived its controller. */
export async function endCheckout(worktree: string): Promise<void> {
  const marker = `${CHECKOUT_MARKER}=${derivedId(worktree)}`;
  await endProcessTree({ pid: null, marker }, { graceMs: CHECKOUT_GRACE_MS });
}

/** A branch that is checked out in some worktree stays. */
export async function deleteUnusedBranch(git: Git, branch: string): Promise<void> {
  const listing = await git.run(['worktree', 'list', '--porcelain']);
  if (listing.split('\n').includes(`branch refs/heads/${branch}`)) return;
  await deleteRef(git, `refs/heads/${branch}`);
}

export async function isCheckout(git: Git): Promise<boolean> {
  // Without its `.git`, git would go on to a repository further up.
  return existsSync(path.join(git.cwd, '.git')) && isRepository(git);
}

export async function isRepository(git: Git): Promise<boolean> {
  try {
    await git.run(['rev-parse', '--git-dir']);
    return true;
  } catch (error) {
    if (error instanceof GenieError && ['not_a_repository', 'invalid_folder'].includes(error.code))
      return false;
    throw error;
  }
}
