import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { namesIn } from '../../support/folders';
import { GitError, type Git } from '../git/run';
import { gitFoldersOf } from '../git/workspace';
import { KEEP_FILE } from '../git/worktrees';

/** Git takes programs to run from these, or finds a repository by them. A person's own git would run those programs. */
const CONFIGURATION = ['config', 'config.worktree', 'commondir', 'gitdir', 'hooks', 'info', 'modules'];
/** In a main checkout, what belongs to other branches and worktrees. */
const OF_OTHERS = ['refs', 'logs/refs', 'packed-refs', 'worktrees'];

export interface GitAccess {
  /** The top of the checkout. */
  root: string;
  commonDir: string;
  write: string[];
  readOnly: string[];
  /** The file that lists what the user has git ignore everywhere. */
  excludesFile: string;
}

/** What a command must write to commit in this checkout. Null outside git. Without `movesBranch`, no branch can move. */
export async function gitAccess(
  git: Git,
  { movesBranch }: { movesBranch: boolean },
): Promise<GitAccess | null> {
  const root = await git.run(['rev-parse', '--show-toplevel']).catch((error: unknown) => {
    if (error instanceof GitError && error.failure === 'not_a_repository') return null;
    throw error;
  });
  if (root === null) return null;
  const { gitDir, commonDir } = await gitFoldersOf(git.at(root));
  const shared = (...names: string[]): string[] => names.map((name) => path.join(commonDir, name));
  const own = (names: string[]): string[] => names.map((name) => path.join(gitDir, name));
  // A sandbox can only open or protect what exists.
  for (const folder of shared('lfs', 'logs/refs')) mkdirSync(folder, { recursive: true });
  writeFileSync(path.join(gitDir, 'config.worktree'), '', { flag: 'a' });

  const ref = movesBranch ? await git.ask(['symbolic-ref', '--quiet', 'HEAD']) : null;
  const branch = ref === null ? { write: [], readOnly: [] } : branchAccess(commonDir, ref);
  const dotGit = path.join(root, '.git');
  const readOnly = [
    ...(dotGit === gitDir ? [] : [dotGit]),
    ...own(gitDir === commonDir ? [...CONFIGURATION, ...OF_OTHERS] : CONFIGURATION),
    // Commits only add loose objects, so the packs, which hold most of the history, are safe from a slip.
    ...shared('objects/pack', 'objects/info'),
    ...branch.readOnly,
  ];
  const write = [gitDir, ...shared('objects', 'lfs', 'rr-cache'), ...branch.write];
  const excludesFile =
    (await git.ask(['config', '--path', 'core.excludesFile'])) ??
    path.join(git.env.XDG_CONFIG_HOME ?? path.join(git.env.HOME ?? homedir(), '.config'), 'git/ignore');
  return {
    root,
    commonDir,
    excludesFile,
    write: write.filter(existsSync),
    readOnly: readOnly.filter(existsSync),
  };
}

/**
 * Git moves a branch by renaming a file, so the branch's whole folder must be open. Other branches in that folder are
 * kept by their reflogs: git moves no branch whose reflog it can't write.
 */
function branchAccess(commonDir: string, ref: string): Pick<GitAccess, 'write' | 'readOnly'> {
  const table = path.join(commonDir, 'reftable');
  if (existsSync(table)) return { write: [table], readOnly: [] };
  const [refs, logs] = [
    path.join(commonDir, path.dirname(ref)),
    path.join(commonDir, 'logs', path.dirname(ref)),
  ];
  for (const folder of [refs, logs]) mkdirSync(folder, { recursive: true });
  if (ref.startsWith('refs/heads/team/')) writeFileSync(path.join(refs, KEEP_FILE), '');
  const others = namesIn(logs).filter((name) => name !== path.basename(ref) && !name.startsWith('.'));
  return { write: [refs, logs], readOnly: others.map((name) => path.join(logs, name)) };
}
