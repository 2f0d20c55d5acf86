// A killed git leaves lock files that block every later write. This clears them, but only for what genie writes.
import { lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { canonical } from '../../../protocol/paths';
import type { ProcessEntry } from '../processes/entry';
import { listProcesses } from '../processes/table';
import { isWithin } from '../../support/files';
import { GitError, type Git } from './run';
import { gitFoldersOf } from './workspace';

/** A younger lock is never removed: its holder may be a program with git built in, which shows as no git process. */
const MIN_AGE_MS = 3000;
const PATIENCE_MS = 10_000;
const POLL_MS = 100;

const WORKTREE_LOCK = /^(index|[A-Z_]+)\.lock$/;
const REFTABLE_LOCK = 'reftable/tables.list.lock';
const GIT = /^(\/.*?\/)?git(-[a-z-]+)?( |$)/;
/** Git commands that take no lock, and that a pager or an editor may keep running for hours. */
const READER = /^(\/.*?\/)?git( -[cC] \S+| --\S+)*[ -](log|show|blame|cat-file|\S+--daemon)( |$)/;

/** Clears abandoned locks on these refs, given by their full names. Call it before writing them. */
export async function unlockRefs(git: Git, refs: string[], patienceMs = PATIENCE_MS): Promise<void> {
  const { commonDir } = await gitFoldersOf(git);
  await unlockShared(
    git,
    commonDir,
    refs.map((ref) => `${ref}.lock`),
    patienceMs,
  );
}

/** Deletes a ref. That also rewrites `packed-refs`, so abandoned locks on both are cleared first. */
export async function deleteRef(git: Git, ref: string): Promise<void> {
  const { commonDir } = await gitFoldersOf(git);
  await unlockShared(git, commonDir, ['packed-refs.lock', 'packed-refs.new', `${ref}.lock`], PATIENCE_MS);
  await git.run(['update-ref', '--no-deref', '-d', ref]);
}

/** Clears abandoned locks in a worktree that genie made. Call it before writing its index, HEAD or team branch. */
export async function unlockWorktree(git: Git, patienceMs = PATIENCE_MS): Promise<void> {
  const { gitDir, commonDir } = await gitFoldersOf(git);
  if (gitDir === commonDir) return;
  for (const name of [...readdirSync(gitDir).filter((file) => WORKTREE_LOCK.test(file)), REFTABLE_LOCK])
    await outlast(git, path.join(gitDir, name), () => Promise.resolve([git.cwd, commonDir]), patienceMs);
  const branch = /^ref: (refs\/heads\/team\/.+)/.exec(readFileSync(path.join(gitDir, 'HEAD'), 'utf8'))?.[1];
  await unlockShared(git, commonDir, branch ? [`${branch}.lock`] : [], patienceMs);
}

/** Waits for the lock on a checkout's index, and clears it if it is abandoned. */
export function unlockIndex(git: Git, checkout: string, lock: string): Promise<void> {
  return outlast(git, lock, () => Promise.resolve([checkout, git.cwd]), PATIENCE_MS);
}

/** Clears abandoned locks in the git folder that all worktrees share. A git in any worktree may hold them. */
async function unlockShared(git: Git, commonDir: string, names: string[], patienceMs: number): Promise<void> {
  for (const name of [...names, REFTABLE_LOCK])
    await outlast(git, path.join(commonDir, name), () => checkoutsOf(git, commonDir), patienceMs);
}

/**
 * Waits until the lock is gone, and removes it if it is abandoned. A lock file does not name its holder, so
 * it counts as abandoned only when every git that was running in `places` has ended.
 */
async function outlast(
  git: Git,
  lock: string,
  places: () => Promise<string[]>,
  patienceMs: number,
): Promise<void> {
  const found = stampOf(lock);
  if (!found) return;
  const began = performance.now();
  const folders = (await places()).map(canonical);
  let holders = (await listProcesses()).filter((entry) => mayHoldLock(entry, folders));
  // Stop if the lock has been replaced: the new one has a live holder, and git deals with that.
  while (stampOf(lock)?.identity === found.identity) {
    const waited = performance.now() - began;
    const isOld = Math.max(waited, Date.now() - found.time) >= MIN_AGE_MS;
    if (isOld && holders.length === 0) {
      rmSync(lock, { force: true });
      return;
    }
    if (isOld && waited >= patienceMs) throw stillLocked(git, lock, holders);
    await sleep(POLL_MS);
    const running = new Set((await listProcesses()).map(({ pid, started }) => `${pid} ${started}`));
    holders = holders.filter(({ pid, started }) => running.has(`${pid} ${started}`));
  }
}

/** Whether the process is a git that may write in one of `places`. A git whose folder is unknown counts. */
export function mayHoldLock(entry: Pick<ProcessEntry, 'command' | 'folder'>, places: string[]): boolean {
  const command = entry.command();
  if (!GIT.test(command) || READER.test(command)) return false;
  const folder = entry.folder();
  return folder === null || places.some((place) => isWithin(place, folder));
}

function stampOf(lock: string): { identity: string; time: number } | null {
  try {
    const { ino, ctimeMs, mtimeMs } = lstatSync(lock);
    return { identity: `${ino} ${ctimeMs}`, time: mtimeMs };
  } catch {
    // The lock is missing, or one of its parent folders is a file.
    return null;
  }
}

async function checkoutsOf(git: Git, commonDir: string): Promise<string[]> {
  const listing = await git.run(['worktree', 'list', '--porcelain']);
  return [git.cwd, commonDir, ...(listing.match(/(?<=^worktree ).+/gm) ?? [])];
}

function stillLocked(git: Git, lock: string, holders: ProcessEntry[]): GitError {
  const pids = holders.map(({ pid }) => pid).join(', ');
  return new GitError(
    'locked',
    `Git can't write in ${git.cwd}: ${lock} exists, and git (process ${pids}) may still be using it. Let that finish or end it, then try again.`,
    { args: [], status: null, stderr: '' },
  );
}
