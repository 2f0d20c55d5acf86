import path from 'node:path';
import { namesIn } from '../../support/folders';
import { readConfig, type GitConfig } from './programs';
import { CONFINED, type Git } from './run';
import { gitFoldersOf } from './workspace';

export async function lfsFolderOf(git: Git): Promise<string> {
  const [{ commonDir }, storage] = await Promise.all([gitFoldersOf(git), git.ask(['config', 'lfs.storage'])]);
  return path.resolve(commonDir, storage || 'lfs');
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
  const { config } = await readConfig(git);
  if (leavesPointers(config, git.env) && namesIn(await lfsStoreOf(git)).length > 0)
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
