// Finds work in a worktree's submodules. It has its own clone of each, which is removed with it.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { isFolder } from '../../support/files';
import { namesIn } from '../../support/folders';
import { inertGit } from './inert';
import { linksIn } from './links';
import type { Git } from './run';
import { statusOf } from './status';
import { statOf } from './trash/folders';
import { timesIn } from './trash/times';
import { isCheckout } from './worktrees';

/** The submodules, at any depth, that have uncommitted changes, or files though they are not checked out. */
export async function submodulesWithChanges(git: Git): Promise<string[]> {
  const found: string[] = [];
  for (const { folder } of await linksIn(git)) {
    const inside = git.at(path.join(git.cwd, folder));
    if (!statOf(inside.cwd)?.isDirectory()) continue;
    const hasChanges = (await isCheckout(inside))
      ? (await statusOf(inside)).length > 0 || (await submodulesWithChanges(inside)).length > 0
      : namesIn(inside.cwd).length > 0;
    if (hasChanges) found.push(`${folder}/`);
  }
  return found;
}

/**
 * The submodules, checked out or not, with commits that neither a remote nor the main checkout's clone has. Each is
 * given by its name, which is its folder unless it was moved.
 */
export async function submodulesWithCommits(gitDir: string, commonDir: string): Promise<string[]> {
  const { checkedOutAt } = timesIn(gitDir);
  const found: string[] = [];
  for (const module of modulesIn(gitDir, 'modules')) {
    const [own, main] = [path.join(gitDir, module), path.join(commonDir, module)];
    const isInMain = isFolder(path.join(main, 'objects'));
    const known = isInMain ? (await gitOn(main).run(['rev-list', '--no-walk', '--all'])).split('\n') : [];
    // A tag that came with the clone is the remote's, though no branch of it may lead there.
    const packed = path.join(own, 'packed-refs');
    if ((statOf(packed)?.ctimeMs ?? Infinity) < checkedOutAt)
      known.push(...(readFileSync(packed, 'utf8').match(/^\w{40,}/gm) ?? []));
    const alternates = isInMain ? JSON.stringify(path.join(main, 'objects')) : '';
    const unpushed = await gitOn(own)
      .with({ GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates })
      .feed(
        ['rev-list', '-1', '--ignore-missing', '--all', '--reflog', '--stdin', '--not', '--remotes'],
        known
          .filter(Boolean)
          .map((id) => `^${id}\n`)
          .join(''),
      );
    if (unpushed !== '') found.push(`${module.slice('modules/'.length).replaceAll('/modules/', '/')}/`);
  }
  return found;
}

/** The git folders under `folder`, from `gitDir`. A submodule's name may have slashes. */
function modulesIn(gitDir: string, folder: string): string[] {
  return namesIn(path.join(gitDir, folder)).flatMap((name) => {
    const module = path.join(folder, name);
    if (!statOf(path.join(gitDir, module))?.isDirectory()) return [];
    return statOf(path.join(gitDir, module, 'HEAD'))?.isFile()
      ? [module, ...modulesIn(gitDir, path.join(module, 'modules'))]
      : modulesIn(gitDir, module);
  });
}

/** Its settings name a checkout that may be gone, so another is named here. */
function gitOn(gitDir: string): Git {
  return inertGit(path.sep).with({ GIT_DIR: gitDir, GIT_WORK_TREE: path.sep });
}
