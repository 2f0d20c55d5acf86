// Finds a repository's checkouts from git's own files, without running git: every hook needs them.
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { isFolder, readIfFile } from '../../support/files';
import { namesIn } from '../../support/folders';
import { linkedGitFolder } from './linked';

/** The git folder of a workspace, which is that workspace, its `.git`, or where its `.git` file points. */
export function commonFolderOf(workspace: string): string {
  const dotGit = path.join(workspace, '.git');
  const found = statSync(dotGit, { throwIfNoEntry: false });
  if (!found) return workspace;
  if (found.isDirectory()) return dotGit;
  return canonical(path.resolve(workspace, /^gitdir: (.+)/.exec(readIfFile(dotGit))?.[1] ?? '.git'));
}

/** Whether the workspace is a repository without files of its own. */
export function isBare(workspace: string): boolean {
  const common = commonFolderOf(workspace);
  if (common === workspace) return ['HEAD', 'objects'].every((name) => existsSync(path.join(common, name)));
  return ['config', 'config.worktree'].some((name) =>
    /^\s*bare\s*=\s*true\s*$/im.test(readIfFile(path.join(common, name))),
  );
}

/** The top of the checkout that `folder` is in. A sandbox may leave an empty `.git` folder, which is none. */
export function checkoutTop(folder: string): string | null {
  const dotGit = path.join(folder, '.git');
  if (isFolder(dotGit) ? namesIn(dotGit).length > 0 : existsSync(dotGit)) return folder;
  return folder === path.dirname(folder) ? null : checkoutTop(path.dirname(folder));
}

/** Whether the checkout has patterns for a sparse checkout, which git keeps even when it no longer uses them. */
export function mayBeSparse(checkout: string): boolean {
  return existsSync(path.join(commonFolderOf(checkout), 'info/sparse-checkout'));
}

/** The linked worktrees that still exist, oldest first. */
export function linkedWorktrees(common: string): string[] {
  const records = path.join(common, 'worktrees');
  return namesIn(records)
    .map((name) => {
      const record = path.join(records, name);
      const top = path.dirname(path.resolve(record, readIfFile(path.join(record, 'gitdir')).trimEnd()));
      // Git writes this file once, when it adds the worktree.
      const madeAt = statSync(path.join(record, 'commondir'), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      return { top: canonical(top), madeAt };
    })
    .filter(({ top }) => linkedGitFolder(top, common) !== null)
    .sort((one, other) => one.madeAt - other.madeAt)
    .map(({ top }) => top);
}

/** The branch that a git folder's HEAD names. */
export function branchIn(gitFolder: string): string | undefined {
  return /^ref: refs\/heads\/(.+)/.exec(readIfFile(path.join(gitFolder, 'HEAD')))?.[1];
}

/** A branch as people name it: `main`, or `origin/main`. */
export function shortRef(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes)\//, '');
}
