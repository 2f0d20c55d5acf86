import { existsSync } from 'node:fs';
import path from 'node:path';
import { isFolder } from '../../support/files';
import { changesIn, commitOf } from './changes';
import { inGitFolder, namedBy, recordOf } from './named';
import type { Git } from './run';
import { straysAmong, type Strays } from './strays';
import { submodulesWithChanges, submodulesWithCommits } from './submodule-work';
import { gitFoldersOf } from './workspace';
import { isCheckout, isRepository } from './worktrees';

/** A worktree and branch that are about to be removed. Commits on `keptBranch` are not lost with them. */
export interface Leaving {
  path: string;
  branch: string | null;
  baseCommit: string;
  keptBranch: string;
  /** Genie tries merges there, and those that it gave up are nobody's work. */
  isForChecks?: boolean;
}

interface History extends Strays {
  head: string | null;
  /** The commits of the worktree's HEAD and branch that the kept branch lacks. */
  commits: number;
  /** Those of `--autostash`, and of a sandbox's own stash. */
  stashes: number;
}

/** What exists only in a worktree and its branch, as far as git sees. */
export interface Unsaved extends History {
  /** Git can't read the folder, so everything in it counts as unsaved. */
  isUnreadable: boolean;
  files: string[];
  /** Repositories and submodules inside it that hold work of their own. */
  repositories: string[];
}

const NO_HISTORY: History = { head: null, commits: 0, stashes: 0, strays: 0, abandoned: 0 };

export async function findUnsaved(main: Git, leaving: Leaving): Promise<Unsaved> {
  const inside = main.at(leaving.path);
  const [isReadable, hasRepository] = await Promise.all([isCheckout(inside), isRepository(main)]);
  const gitDir = hasRepository ? await recordOf(main, leaving.path) : null;
  // Git writes the index last. Without one, it would call every file both deleted and new.
  const hasIndex = gitDir === null || existsSync(path.join(gitDir, 'index'));
  const [changes, staged, edited, committed, history] = await Promise.all([
    isReadable && hasIndex ? changesIn(inside) : [],
    !isReadable && hasIndex && gitDir !== null ? stagedIn(main, gitDir) : [],
    isReadable && hasIndex ? submodulesWithChanges(inside) : [],
    gitDir === null ? [] : submodulesWithCommits(gitDir, (await gitFoldersOf(main)).commonDir),
    hasRepository ? historyOf(main, leaving, gitDir) : NO_HISTORY,
  ]);
  const changed = [...changes.map(({ file }) => file), ...staged];
  return {
    isUnreadable: !isReadable && isFolder(leaving.path),
    files: changed.filter((file) => !file.endsWith('/')),
    repositories: [...new Set([...changed.filter((file) => file.endsWith('/')), ...edited, ...committed])],
    ...history,
  };
}

/** The index outlives a folder that was deleted. */
async function stagedIn(main: Git, gitDir: string): Promise<string[]> {
  const git = await inGitFolder(main, gitDir);
  const isBorn = (await commitOf(git, 'HEAD')) !== null;
  return git.list(isBorn ? ['diff-index', '--cached', '--name-only', '-z', 'HEAD'] : ['ls-files', '-z']);
}

async function historyOf(main: Git, leaving: Leaving, gitDir: string | null): Promise<History> {
  const { branch, baseCommit, keptBranch } = leaving;
  // The kept branch's reflog stays with it.
  const going = branch === keptBranch ? null : branch;
  const [head, tip, keptTip, named] = await Promise.all([
    gitDir === null ? null : commitOf(await inGitFolder(main, gitDir), 'HEAD').catch(() => null),
    going === null ? null : commitOf(main, `refs/heads/${going}`),
    commitOf(main, `refs/heads/${keptBranch}`),
    namedBy(main, gitDir, going),
  ]);
  const kept = keptTip ?? baseCommit;
  const tips = [head, tip].flatMap((commit) => (commit === null || commit === kept ? [] : [commit]));
  const commits =
    tips.length === 0 ? 0 : Number(await main.run(['rev-list', '--count', ...tips, `^${kept}`, '--']));
  if (leaving.isForChecks)
    named.commits = named.reflogs
      .flat()
      .flatMap(({ to, subject }) => (/^commit( \(amend\))?:/.test(subject) ? [to] : []));
  const strays = await straysAmong(main, named, { branch: going, baseCommit, kept: [kept, ...tips] });
  return { head, commits, stashes: named.stashes.length, ...strays };
}
