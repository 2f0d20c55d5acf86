// Finds what a worktree's git folder names, also when the worktree's own folder is gone.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { namesIn } from '../../support/folders';
import { inertGit } from './inert';
import { GitError, type Git } from './run';
import { filesUnder, RAW, statOf, under } from './trash/folders';
import { gitFoldersOf } from './workspace';

/** Where a sandbox's own stash shows among the worktree's refs. */
export const STASH_REF = 'refs/worktree/stash';
/** These name the branch that a rebase will move when it ends. */
export const REBASED_BRANCH = ['rebase-merge/head-name', 'rebase-apply/head-name'];

const ID = /\b(?:[0-9a-f]{40}|[0-9a-f]{64})\b/g;
const STASHES = /^(rebase-(merge|apply)\/autostash|MERGE_AUTOSTASH|(logs\/)?refs\/worktree\/stash)$/;
/** Git reads the index itself. What was fetched is the remote's, and genie's records name no objects. */
const SKIPPED = /^(index|sharedindex\..*|FETCH_HEAD|genie-[^/]*\.json|modules|genie-versions)$/;
const MAX_READ_BYTES = 64 * 2 ** 20;

/** Each reads the repository's settings once. */
const inert = new WeakMap<Git, Git>();

/** One line of a reflog. */
export interface Move {
  to: string;
  subject: string;
}

export interface Named {
  /** Objects of any kind that the repository has. */
  ids: string[];
  commits: string[];
  stashes: string[];
  /** Of HEAD and of the branch, each newest first. */
  reflogs: Move[][];
}

/** The git folder that the repository has for a worktree. */
export async function recordOf(main: Git, worktree: string): Promise<string | null> {
  const records = path.join((await gitFoldersOf(main)).commonDir, 'worktrees');
  const dotGit = path.join(canonical(worktree), '.git');
  const isOurs = (record: string): boolean => path.resolve(record, textIn(record, 'gitdir')) === dotGit;
  return (
    namesIn(records)
      .map((name) => path.join(records, name))
      .find(isOurs) ?? null
  );
}

/** Git on one of the repository's git folders, wherever that is now. It looks at no checkout and starts no program. */
export async function inGitFolder(main: Git, gitDir: string): Promise<Git> {
  const { commonDir } = await gitFoldersOf(main);
  const git = inert.get(main) ?? inertGit(main.cwd);
  inert.set(main, git);
  return git.with({ GIT_DIR: gitDir, GIT_COMMON_DIR: commonDir, GIT_WORK_TREE: main.cwd });
}

/** The branch that is checked out there, or is being rebased. */
export async function branchIn(main: Git, gitDir: string): Promise<string | null> {
  const head = await orNothing((await inGitFolder(main, gitDir)).run(['symbolic-ref', '--quiet', 'HEAD']));
  const refs = [head, ...REBASED_BRANCH.map((file) => textIn(gitDir, file))];
  return refs.flatMap((ref) => /^refs\/heads\/(.+)$/.exec(ref)?.[1] ?? [])[0] ?? null;
}

/** Every id in every file counts, so that the state of any git command, present or future, is covered. */
export async function namedBy(main: Git, gitDir: string | null, branch: string | null): Promise<Named> {
  const { commonDir } = await gitFoldersOf(main);
  const git = await inGitFolder(main, gitDir ?? commonDir);
  const [found, stashes] = [new Set<string>(), new Set<string>()];
  for (const [file, stats] of gitDir === null ? [] : await filesUnder(gitDir, (name) => SKIPPED.test(name))) {
    if (gitDir === null || SKIPPED.test(file) || !stats.isFile() || stats.size > MAX_READ_BYTES) continue;
    for (const id of readFileSync(under(gitDir, file), RAW).match(ID) ?? []) {
      found.add(id);
      if (STASHES.test(file)) stashes.add(id);
    }
  }
  // Git is asked as well, since it may keep its refs in binary tables.
  const [own, ...reflogs] = await Promise.all([
    gitDir === null
      ? ''
      : orNothing(
          git.run([
            'for-each-ref',
            '--format=%(objectname)',
            'refs/worktree',
            'refs/bisect',
            'refs/rewritten',
          ]),
        ),
    gitDir === null ? [] : reflogOf(git, 'HEAD'),
    branch === null ? [] : reflogOf(await inGitFolder(main, commonDir), `refs/heads/${branch}`),
  ]);
  for (const id of [...(own.match(ID) ?? []), ...reflogs.flat().map(({ to }) => to)]) found.add(id);
  const lines = await (
    await inGitFolder(main, commonDir)
  ).feed(['cat-file', '--batch-check'], [...found].map((id) => `${id}\n`).join(''));
  const objects = lines
    .split('\n')
    .map((line) => line.split(' '))
    .filter((words) => words.length === 3);
  const commits = objects.flatMap(([id = '', type]) => (type === 'commit' ? [id] : []));
  return {
    ids: objects.map(([id = '']) => id),
    commits,
    stashes: commits.filter((id) => stashes.has(id)),
    reflogs,
  };
}

async function reflogOf(git: Git, ref: string): Promise<Move[]> {
  const log = await orNothing(
    git.run(['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', ref, '--']),
  );
  return [...log.matchAll(/^(\w+) (.*)$/gm)].map(([, to = '', subject = '']) => ({ to, subject }));
}

/** Git fails on a ref that is unborn, detached or half-written. */
function orNothing(output: Promise<string>): Promise<string> {
  return output.catch((error: unknown) => {
    if (error instanceof GitError && error.failure !== 'timed_out') return '';
    throw error;
  });
}

function textIn(folder: string, name: string): string {
  const file = path.join(folder, name);
  return statOf(file)?.isFile() ? readFileSync(file, 'utf8').replace(/[\r\n]+$/, '') : '';
}
