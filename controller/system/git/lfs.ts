import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { namesIn } from '../../support/folders';
import { readConfig, type GitConfig } from './programs';
import { CONFINED, type Git } from './run';
import { gitFoldersOf } from './workspace';

/** The folder in which Git LFS keeps the repository's files. It is made, since a sandbox can only open what exists. */
export async function lfsFolderOf(git: Git, commonDir: string): Promise<string> {
  const folder = path.resolve(commonDir, (await git.ask(['config', 'lfs.storage'])) || 'lfs');
  mkdirSync(folder, { recursive: true });
  return folder;
}

/**
 * A user who downloads large files only on demand gets pointers from each checkout, also for the files that they have.
 * This puts those in, and downloads nothing.
 */
export async function fillLargeFiles(git: Git): Promise<void> {
  const [{ config }, { commonDir }] = await Promise.all([readConfig(git), gitFoldersOf(git)]);
  const store = path.resolve(commonDir, config.get('lfs.storage') ?? 'lfs', 'objects');
  if (leavesPointers(config, git.env) && namesIn(store).length > 0)
    await git.with({ [CONFINED]: '1' }).run(['lfs', 'checkout']);
}

export function leavesPointers(config: GitConfig, env: NodeJS.ProcessEnv): boolean {
  const filter = config.get('filter.lfs.process') ?? config.get('filter.lfs.smudge');
  if (!filter) return false;
  return (
    filter.includes('--skip') ||
    /^(1|true|on|yes)$/i.test(env.GIT_LFS_SKIP_SMUDGE ?? '') ||
    ['lfs.fetchinclude', 'lfs.fetchexclude'].some((key) => config.has(key))
  );
}
