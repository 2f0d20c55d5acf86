import { existsSync, readFileSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { isFolder } from '../../support/files';
import { checkFolder, Git, GitError } from './run';

/** A checkout's own folder in the repository, and the one that all worktrees share. */
interface GitFolders {
  gitDir: string;
  commonDir: string;
}

interface Location {
  workspace: string;
  /** Set for a linked worktree. */
  linked?: GitFolders;
}

/** Caches the location of each folder whose `.git` is a file. An entry holds while that file's text is unchanged. */
const followed = new Map<string, { link: string; checkout: Location }>();

/** The real path of the repository's main checkout; of the repository if it is bare; outside git, of the folder. */
export async function workspaceOf(cwd: string): Promise<string> {
  return (await checkoutOf(cwd)).workspace;
}

/** Set if the checkout around `cwd` is a linked worktree. */
export async function linkedFoldersOf(cwd: string): Promise<GitFolders | undefined> {
  return (await checkoutOf(cwd)).linked;
}

export async function gitFoldersOf(git: Git): Promise<GitFolders> {
  const gitDir = realpathSync.native(await ownGitFolderOf(git));
  const pointer = path.join(gitDir, 'commondir');
  if (!existsSync(pointer)) return { gitDir, commonDir: gitDir };
  const common = path.resolve(gitDir, readFileSync(pointer, 'utf8').replace(/[\r\n]+$/, ''));
  return { gitDir, commonDir: realpathSync.native(common) };
}

/** A checkout's own folder in the repository. From the top of a checkout, it is found without running git. */
export async function ownGitFolderOf(git: Git): Promise<string> {
  const dotGit = path.resolve(git.cwd, '.git');
  if (isRepository(dotGit)) return dotGit;
  const link = existsSync(dotGit) && !isFolder(dotGit) ? readFileSync(dotGit, 'utf8') : '';
  const target = /^gitdir: (.+)/.exec(link)?.[1];
  const folder = target && path.resolve(realpathSync.native(git.cwd), target);
  return folder && isFolder(folder) ? folder : git.run(['rev-parse', '--absolute-git-dir']);
}

/**
 * Finds the checkout around `cwd`. Every command calls this, so it walks up itself and runs
 * git only for a `.git` file.
 */
async function checkoutOf(cwd: string): Promise<Location> {
  checkFolder(cwd);
  const start = realpathSync.native(cwd);
  for (let folder = start; ; folder = path.dirname(folder)) {
    const dotGit = path.join(folder, '.git');
    if (isRepository(dotGit)) return { workspace: folder };
    if (existsSync(dotGit) && !isFolder(dotGit)) return follow(folder, readFileSync(dotGit, 'utf8'));
    if (path.basename(folder) !== '.git' && isRepository(folder)) return { workspace: folder };
    if (folder === path.dirname(folder)) return { workspace: start };
  }
}

function isRepository(folder: string): boolean {
  return ['HEAD', 'objects', 'refs'].every((name) => existsSync(path.join(folder, name)));
}

async function follow(folder: string, link: string): Promise<Location> {
  const known = followed.get(folder);
  if (known?.link === link) return known.checkout;
  const git = new Git(folder);
  try {
    const { gitDir, commonDir } = await gitFoldersOf(git);
    // The two folders are the same for a submodule, which is a workspace of its own.
    const checkout: Location =
      gitDir === commonDir
        ? { workspace: folder }
        : { workspace: await workspaceOwning(git, commonDir), linked: { gitDir, commonDir } };
    followed.set(folder, { link, checkout });
    return checkout;
  } catch (error) {
    // The repository that it links to is gone.
    if (error instanceof GitError && error.failure === 'not_a_repository') return { workspace: folder };
    throw error;
  }
}

async function workspaceOwning(git: Git, commonDir: string): Promise<string> {
  const parent = path.dirname(commonDir);
  if (path.basename(commonDir) === '.git') return parent;
  const configured = await git.ask(['config', '--file', path.join(commonDir, 'config'), 'core.worktree']);
  if (configured) return path.resolve(commonDir, configured);
  // A bare repository is often kept in a folder whose `.git` file points at it.
  const pointedAt = await git
    .run(['rev-parse', '--resolve-git-dir', path.join(parent, '.git')])
    .catch(() => null);
  return pointedAt === commonDir ? parent : commonDir;
}
