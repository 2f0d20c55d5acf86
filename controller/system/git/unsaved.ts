import { existsSync } from 'node:fs';
import path from 'node:path';
import { isFolder } from '../../support/files';
import { changesIn, commitOf } from './changes';
import type { Git } from './run';
import { isRepository } from './worktrees';

/** A worktree and branch that are about to be removed. Commits on `keptBranch` are not lost with them. */
export interface Leaving {
  path: string;
  branch: string | null;
  baseCommit: string;
  keptBranch: string;
}

/** What would be lost with a worktree and its branch, as far as git sees. */
export interface Unsaved {
  /** Git can't read the folder, so everything in it counts as unsaved. */
  isUnreadable: boolean;
  files: string[];
  /** Repositories and submodules inside it that hold work of their own. */
  repositories: string[];
  head: string | null;
  /** The worktree's HEAD and its branch's tip, each only if the kept branch lacks it. */
  tips: string[];
  commits: number;
}

export async function isCheckout(git: Git): Promise<boolean> {
  // Without its `.git`, git would go on to a repository further up.
  return existsSync(path.join(git.cwd, '.git')) && isRepository(git);
}

export async function findUnsaved(main: Git, leaving: Leaving): Promise<Unsaved> {
  const inside = main.at(leaving.path);
  const isReadable = await isCheckout(inside);
  const changed = isReadable ? (await changesIn(inside)).map(({ file }) => file) : [];
  const repositories = isReadable
    ? [...changed.filter((file) => file.endsWith('/')), ...(await submodulesWithWork(inside))]
    : [];
  return {
    isUnreadable: !isReadable && isFolder(leaving.path),
    files: changed.filter((file) => !file.endsWith('/')),
    repositories,
    ...((await isRepository(main)) ? await commitsOf(main, leaving) : { head: null, tips: [], commits: 0 }),
  };
}

async function commitsOf(main: Git, leaving: Leaving): Promise<Pick<Unsaved, 'head' | 'tips' | 'commits'>> {
  // `git worktree list` gives the HEAD even of a worktree whose folder was deleted.
  const listing = (await main.run(['worktree', 'list', '--porcelain'])).split('\n');
  const at = listing.indexOf(`worktree ${leaving.path}`);
  const head = (at >= 0 && /^HEAD (?!0+$)(\w+)$/.exec(listing[at + 1] ?? '')?.[1]) || null;
  const tip = leaving.branch === null ? null : await commitOf(main, `refs/heads/${leaving.branch}`);
  const kept = (await commitOf(main, `refs/heads/${leaving.keptBranch}`)) ?? leaving.baseCommit;
  const count = async (tips: string[]): Promise<number> =>
    tips.length === 0 ? 0 : Number(await main.run(['rev-list', '--count', ...tips, `^${kept}`, '--']));
  const tips: string[] = [];
  for (const commit of new Set([head, tip])) {
    if (commit !== null && commit !== kept && (await count([commit])) > 0) tips.push(commit);
  }
  return { head, tips, commits: await count(tips) };
}

/** Submodules with uncommitted or unpushed work. A worktree has its own clone of each, which is removed with it. */
async function submodulesWithWork(git: Git): Promise<string[]> {
  const links = (await git.list(['ls-files', '-z', '--stage'])).filter((entry) => entry.startsWith('160000'));
  const found: string[] = [];
  for (const folder of links.map((entry) => entry.slice(entry.indexOf('\t') + 1))) {
    const inside = git.at(path.join(git.cwd, folder));
    if (!(await isCheckout(inside))) continue;
    const unpushed = await inside.run(['rev-list', '-1', '--all', '--not', '--remotes', '--tags']);
    if (unpushed !== '' || (await changesIn(inside)).length > 0) found.push(`${folder}/`);
  }
  return found;
}
