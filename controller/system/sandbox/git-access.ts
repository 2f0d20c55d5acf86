import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import type { SandboxCheckout } from '../../domain/sandbox';
import { isWithin } from '../../support/files';
import { namesIn } from '../../support/folders';
import { configOf } from '../git/config';
import { lfsFolderOf } from '../git/lfs';
import { GitError, type Git } from '../git/run';
import { gitFoldersOf } from '../git/workspace';

/** Git takes programs to run from these, or finds a repository by them. A person's own git would run those programs. */
const CONFIGURATION = [
  'config',
  'config.worktree',
  'commondir',
  'gitdir',
  'hooks',
  'info',
  'modules',
  'git-crypt',
];
/** Refs change only by way of git outside the sandbox, which would follow a link here. */
const REFS = ['HEAD', 'logs', 'refs', 'reftable'];

export interface GitAccess extends SandboxCheckout {
  commonDir: string;
  write: string[];
  readOnly: string[];
  /** The file that lists what the user has git ignore everywhere. */
  excludesFile: string;
}

interface GitRequest {
  movesBranch: boolean;
  isAgent: boolean | undefined;
  /** The sandbox's branch so far. It keeps that while HEAD is detached, as in a rebase. */
  lastBranch: string | null;
}

/** What a sandbox gets of the repository. Null outside git. */
export async function gitAccess(
  git: Git,
  { movesBranch, isAgent, lastBranch }: GitRequest,
): Promise<GitAccess | null> {
  const root = await git.run(['rev-parse', '--show-toplevel']).catch((error: unknown) => {
    if (error instanceof GitError && error.failure === 'not_a_repository') return null;
    throw error;
  });
  if (root === null) return null;
  const { gitDir, commonDir } = await gitFoldersOf(git.at(root));
  const [branch, lfs, excludes] = await Promise.all([
    git.ask(['symbolic-ref', '--quiet', 'HEAD']),
    lfsFolderOf(git.at(root)),
    (await configOf(git)).has('core.excludesfile')
      ? git.ask(['config', '--path', 'core.excludesFile'])
      : null,
  ]);
  // Hooks edit the files that genie's git hands them, and a set-up clones submodules, all in a worktree's git folder.
  const isOwnOpen = !isAgent && gitDir !== commonDir;
  const closed = isOwnOpen ? closedIn(gitDir) : allOf(commonDir, root);
  const settings = git.env.XDG_CONFIG_HOME ?? path.join(git.env.HOME ?? homedir(), '.config');
  return {
    root,
    gitDir,
    commonDir,
    branch: branch ?? lastBranch,
    movesBranch,
    lfs,
    excludesFile: excludes ?? path.join(settings, 'git/ignore'),
    write: isOwnOpen ? [gitDir] : [],
    readOnly: [...new Set([path.join(root, '.git'), ...closed])].filter(existsSync),
  };
}

function closedIn(gitDir: string): string[] {
  // A sandbox can only protect what exists.
  writeFileSync(path.join(gitDir, 'config.worktree'), '', { flag: 'a' });
  for (const name of ['logs', 'refs']) mkdirSync(path.join(gitDir, name), { recursive: true });
  return [...CONFIGURATION, ...REFS].map((name) => path.join(gitDir, name));
}

/** Claude Code would open the shared git folder to a worktree. A bare repository may hold the worktree itself. */
function allOf(commonDir: string, root: string): string[] {
  if (!isWithin(commonDir, root)) return [commonDir];
  return namesIn(commonDir)
    .map((name) => path.join(commonDir, name))
    .filter((entry) => !isWithin(entry, root));
}
