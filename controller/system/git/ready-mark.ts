// An empty file in a worktree's git folder, whose time tells what was there before anybody's work.
import { statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Git } from './run';
import { ownGitFolderOf } from './workspace';

const MARK = 'genie-ready';

/** Call it when a new worktree is ready, before anybody has worked there. */
export async function markReady(git: Git): Promise<void> {
  writeFileSync(path.join(await ownGitFolderOf(git), MARK), '');
}

/** By the file system's clock, which also stamps the files. 0 if it is unknown. */
export async function readyTimeOf(git: Git): Promise<number> {
  return statSync(path.join(await ownGitFolderOf(git), MARK), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
