import { rmdirSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { canonical } from '../../../protocol/paths';
import { endProcessTree } from '../processes/tree';
import { derivedId } from '../../support/derived-id';
import { namesIn } from '../../support/folders';
import { runProgram } from '../../support/programs';
import { commitOf } from './changes';
import { deleteRef } from './locks';
import type { Git } from './run';
import { gitFoldersOf } from './workspace';

/**
 * An environment variable that marks `git worktree add`, so that it can be found and ended if
 * it outlives the controller.
 */
export const CHECKOUT_MARKER = 'GENIE_CHECKOUT';
const CHECKOUT_GRACE_MS = 2000;

/** Keeps a folder of refs that a sandbox has open, which git would remove on packing them. No ref has such a name. */
export const KEEP_FILE = 'genie+keep.lock';
/** Ends the name of a branch that has a folder to itself. */
export const OWN_FOLDER_SUFFIX = '/work';

/** A worktree on a new branch, or on a detached HEAD. Git cannot add two at once, so callers take turns per repository. */
export interface NewWorktree {
  worktree: string;
  branch: string | null;
  baseCommit: string;
}

/** Takes back `addWorktree`, however far it got. The branch stays if it has moved. */
export async function undoWorktree(git: Git, { worktree, branch, baseCommit }: NewWorktree): Promise<void> {
  const isUnmoved =
    branch !== null &&
    (await isRepository(git)) &&
    (await commitOf(git, `refs/heads/${branch}`)) === baseCommit;
  await removeWorktree(git, worktree, isUnmoved ? branch : null);
}

/** Removes a worktree, whatever it holds and however much of it is left, and a branch with it. */
export async function removeWorktree(
  git: Git,
  worktree: string,
  branch: string | null = null,
): Promise<void> {
  const marker = `${CHECKOUT_MARKER}=${derivedId(worktree)}`;
  await endProcessTree({ pid: null, marker }, { graceMs: CHECKOUT_GRACE_MS });
  await removeFolder(worktree);
  if (await isRepository(git)) {
    await forgetHalfMade(git, worktree);
    // Not `worktree prune`, which would also forget the user's own worktrees on a disk that is unplugged.
    const listing = await git.run(['worktree', 'list', '--porcelain']);
    if (listing.includes(`worktree ${worktree}\n`)) {
      await git.run(['worktree', 'remove', '--force', '--force', '--', worktree]);
    }
    // A branch that is checked out in another worktree is not deleted.
    const isInUse = listing
      .split('\n\n')
      .some(
        (entry) =>
          !entry.startsWith(`worktree ${worktree}\n`) &&
          entry.split('\n').includes(`branch refs/heads/${branch ?? ''}`),
      );
    if (branch !== null && !isInUse) await deleteBranch(git, branch);
  }
  try {
    rmdirSync(path.dirname(worktree));
  } catch {
    // The parent folder still holds other worktrees.
  }
}

async function deleteBranch(git: Git, branch: string): Promise<void> {
  if (branch.includes('+') && branch.endsWith(OWN_FOLDER_SUFFIX)) {
    const { commonDir } = await gitFoldersOf(git);
    await rm(path.join(commonDir, 'refs/heads', path.dirname(branch), KEEP_FILE), { force: true });
  }
  await deleteRef(git, `refs/heads/${branch}`);
}

/**
 * Removes the half-written record that a killed `worktree add` leaves, which makes every
 * `git worktree` command fail.
 */
async function forgetHalfMade(git: Git, worktree: string): Promise<void> {
  const records = path.join((await gitFoldersOf(git)).commonDir, 'worktrees');
  for (const name of namesIn(records)) {
    const record = path.join(records, name);
    const read = (file: string): Promise<string> => readFile(path.join(record, file), 'utf8').catch(() => '');
    const isOurs =
      path.resolve(record, (await read('gitdir')).trim()) === path.join(canonical(worktree), '.git');
    if (isOurs && (await read('commondir')) === '') await removeFolder(record);
  }
}

async function removeFolder(folder: string): Promise<void> {
  const options = { recursive: true, force: true, maxRetries: 3 };
  try {
    await rm(folder, options);
  } catch {
    // Some package managers leave read-only folders.
    await runProgram('chmod', ['-R', 'u+rwX', folder]).catch(() => undefined);
    await rm(folder, options);
  }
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
