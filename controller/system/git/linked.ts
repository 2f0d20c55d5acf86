// Checks that a worktree's git files, which an agent could write, lead git nowhere else.
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { shellQuote } from '../../../protocol/text';
import { GitError } from './run';

/** The worktree's own git folder, if its `.git` and the repository's record of it point at each other. */
export function linkedGitFolder(worktree: string, commonDir: string): string | null {
  const dotGit = path.join(canonical(worktree), '.git');
  const gitDir = pointedAt(dotGit, 'gitdir: ');
  if (gitDir === null || path.dirname(gitDir) !== path.join(commonDir, 'worktrees')) return null;
  const isMutual =
    pointedAt(path.join(gitDir, 'gitdir')) === dotGit &&
    pointedAt(path.join(gitDir, 'commondir')) === commonDir;
  return isMutual ? gitDir : null;
}

export function notLinked(worktree: string, workspace: string): GitError {
  return new GitError(
    'not_a_repository',
    `The .git of ${worktree} no longer leads to its repository, so genie runs no git there. Remove that .git, then run: git -C ${shellQuote(workspace)} worktree repair`,
    { args: [], status: null, stderr: '' },
  );
}

/** Git writes its messages and logs through a symbolic link, wherever that leads. It makes no such links itself. */
export function removeLinks(gitDir: string): void {
  for (const folder of [gitDir, path.join(gitDir, 'logs')].filter(existsSync)) {
    if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (entry.isSymbolicLink()) rmSync(path.join(folder, entry.name), { force: true });
    }
  }
}

function pointedAt(file: string, prefix = ''): string | null {
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return null;
  const text = readFileSync(file, 'utf8').replace(/[\r\n]+$/, '');
  return text.startsWith(prefix)
    ? canonical(path.resolve(path.dirname(file), text.slice(prefix.length)))
    : null;
}
