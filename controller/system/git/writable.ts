import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { isFolder } from '../../support/files';
import { lfsFolderOf } from './lfs';
import { Git } from './run';
import { linkedFoldersOf } from './workspace';

/**
 * The folders that an agent in its provider's own sandbox must write to in order to commit in a linked worktree.
 * Config and hooks are left out.
 */
export async function gitWritableFolders(cwd: string, env?: NodeJS.ProcessEnv): Promise<string[]> {
  const linked = await linkedFoldersOf(cwd);
  if (!linked) return [];
  const { gitDir, commonDir } = linked;
  const shared = ['objects', 'refs', 'logs', 'reftable', 'rr-cache'].map((name) =>
    path.join(commonDir, name),
  );
  const lfs = await lfsFolderOf(new Git(cwd, env));
  // A sandbox can only open what exists.
  mkdirSync(lfs, { recursive: true });
  return [...shared, lfs, gitDir].filter(isFolder);
}
