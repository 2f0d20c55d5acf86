// Finds a checkout's repository and those inside it. An agent may have written their settings, and their `.git`.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../../protocol/errors';
import { canonical } from '../../../../protocol/paths';
import { oneLine } from '../../../../protocol/text';
import { isWithin, readIfFile } from '../../../support/files';
import { linkedGitFolder, notLinked } from '../linked';
import { checkFolder, Git, NO_HOOKS } from '../run';
import { rawPath, shownPath, statsOf } from './paths';

export interface Repository {
  /** As in `RepositoryState`. */
  folder: string;
  top: string;
  gitDir: string;
  commonDir: string;
  link: string | null;
  /** It starts no hook or monitor, and fetches nothing. Give it only commands that run no filter. */
  git: Git;
}

/** The top of the checkout around a folder; null outside git. */
export function topOf(folder: string): string | null {
  for (let top = canonical(folder); ; top = path.dirname(top)) {
    if (foundAt(top, '')) return top;
    if (top === path.dirname(top)) return null;
  }
}

export function requireTop(folder: string): string {
  checkFolder(folder);
  const top = topOf(folder);
  if (top !== null) return top;
  throw new GenieError(
    'not_a_repository',
    `${oneLine(folder, 500)} is not in a git repository, so it has no checkpoints. Create one with 'git init'.`,
  );
}

export function repositoryAt(top: string): Repository {
  const found = foundAt(top, '');
  if (!found) throw notLinked(top, top);
  const { gitDir, commonDir, link } = found;
  // A `.git` that leads to another checkout's folder would have a restore move that checkout's HEAD.
  const isOwn =
    gitDir === commonDir
      ? link === null || path.basename(gitDir) !== '.git'
      : linkedGitFolder(top, commonDir) === gitDir;
  if (!isOwn) throw notLinked(top, path.dirname(commonDir));
  return found;
}

/** A submodule or a clone in the checkout. It is `foreign` if it belongs elsewhere, as another worktree does. */
export function nestedAt(outer: Repository, folder: string): Repository | 'foreign' | null {
  // A program can't be started in a folder whose name is not UTF-8.
  if (rawPath(shownPath(folder)) !== folder) return 'foreign';
  const found = foundAt(path.resolve(outer.top, shownPath(folder)), folder);
  if (!found) return null;
  const { gitDir, commonDir, top } = found;
  const isEmbedded = gitDir === path.join(top, '.git');
  const isModule = isWithin(outer.top, gitDir)
    ? gitDir.includes('/.git/modules/')
    : isWithin(path.join(outer.gitDir, 'modules'), gitDir);
  return gitDir === commonDir && (isEmbedded || isModule) ? found : 'foreign';
}

export async function headOf({ git }: Repository): Promise<{ head: string | null; branch: string | null }> {
  const answer = await git.ask(['rev-parse', '--revs-only', 'HEAD', '--symbolic-full-name', 'HEAD']);
  const [head, name = ''] = answer?.split('\n') ?? [];
  if (head && name.startsWith('refs/')) return { head, branch: name };
  return { head: head?.length ? head : null, branch: await git.ask(['symbolic-ref', '--quiet', 'HEAD']) };
}

function foundAt(top: string, folder: string): Repository | null {
  const dotGit = path.join(top, '.git');
  const stats = statsOf(dotGit);
  if (!stats) return null;
  const link = stats.isFile() ? readFileSync(dotGit, 'utf8') : null;
  const gitDir = canonical(path.resolve(top, /^gitdir: (.+)/.exec(link ?? '')?.[1] ?? '.git'));
  if (!existsSync(path.join(gitDir, 'HEAD'))) return null;
  const commonDir = canonical(path.resolve(gitDir, readIfFile(path.join(gitDir, 'commondir')).trimEnd()));
  const git = new Git(top, process.env, {
    GIT_DIR: gitDir,
    GIT_WORK_TREE: top,
    GIT_ALLOW_PROTOCOL: 'none',
    GIT_CONFIG_PARAMETERS: `'${NO_HOOKS}' 'core.fsmonitor='`,
  });
  return { folder, top, gitDir, commonDir, link, git };
}
