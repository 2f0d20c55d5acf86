import path from 'node:path';
import { namesIn } from '../../support/folders';
import { configOf, type GitConfig } from './config';
import { CONFINED, type Git } from './run';
import { gitFoldersOf } from './workspace';

export async function lfsFolderOf(git: Git): Promise<string> {
  const [{ commonDir }, config] = await Promise.all([gitFoldersOf(git), configOf(git)]);
  return path.resolve(commonDir, config.get('lfs.storage') || 'lfs');
}

/** Where Git LFS keeps the contents of the repository's large files. */
export async function lfsStoreOf(git: Git): Promise<string> {
  return path.join(await lfsFolderOf(git), 'objects');
}

/**
 * A user who downloads large files only on demand gets pointers from each checkout, also for the files that they have.
 * This puts those in, and downloads nothing.
 */
export async function fillLargeFiles(git: Git): Promise<void> {
  if (leavesPointers(await configOf(git), git.env) && namesIn(await lfsStoreOf(git)).length > 0)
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
