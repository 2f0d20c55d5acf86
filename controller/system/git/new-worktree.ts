import { existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { derivedId } from '../../support/derived-id';
import { findProgram } from '../../support/programs';
import { tipsUnder } from './base';
import { commitOf } from './changes';
import { configOf, type GitConfig } from './config';
import { linkCryptKeys } from './crypt';
import { hooksFolderOf } from './hook-files';
import { fillLargeFiles } from './lfs';
import { unlockRefs } from './locks';
import { Git, RUN_HOOK, type GitCall } from './run';
import { addSubmodules } from './submodules/follow';
import { noteCheckout } from './trash/times';
import { ownGitFolderOf } from './workspace';
import { CHECKOUT_MARKER, isRepository, type NewWorktree } from './worktrees';

/** With this, git does not copy the main checkout's patterns, and a worktree without patterns is complete. */
const NOT_SPARSE = 'core.sparseCheckout=false';
const SPARSE_SETTINGS = ['core.sparsecheckout', 'core.sparsecheckoutcone', 'index.sparse'];

/** Throws if the name clashes. Branches are files, so `a` and `a/b` clash, and on macOS so do `a` and `A`. */
export async function checkBranchIsFree(git: Git, branch: string): Promise<void> {
  const wanted = `${branch.toLowerCase()}/`;
  for (const ref of (await tipsUnder(git, ['refs/heads/'])).keys()) {
    const other = ref.slice('refs/heads/'.length);
    const taken = `${other.toLowerCase()}/`;
    if (!taken.startsWith(wanted) && !wanted.startsWith(taken)) continue;
    throw new GenieError(
      'already_exists',
      taken === wanted
        ? `The branch ${other} already exists in ${git.cwd}. Choose another name, or rename that branch.`
        : `Git cannot have a branch ${branch} beside the branch ${other} in ${git.cwd}. Rename that one with 'git branch -m'.`,
    );
  }
}

export async function addWorktree(git: Git, { worktree, branch, baseCommit }: NewWorktree): Promise<void> {
  mkdirSync(path.dirname(worktree), { recursive: true });
  let target = ['--detach', '--', worktree, baseCommit];
  if (branch !== null) {
    await unlockRefs(git, [`refs/heads/${branch}`]);
    // An interrupted attempt may have created the branch already.
    const exists = (await commitOf(git, `refs/heads/${branch}`)) !== null;
    target = exists ? ['--', worktree, branch] : ['--no-track', '-b', branch, '--', worktree, baseCommit];
  }
  const marked = git.with({ [CHECKOUT_MARKER]: derivedId(worktree) });
  // The files come in a step of their own: a filter may need a key, or the worktree's sandbox, first.
  const [config] = await Promise.all([
    configOf(git),
    marked
      .with({ GIT_CONFIG_PARAMETERS: `'${NOT_SPARSE}'` })
      .run(['worktree', 'add', '--quiet', '--no-checkout', ...target]),
  ]);
  const inside = marked.at(worktree);
  await widen(inside, config);
  await linkCryptKeys(inside);
  // Zero stands for one worker for each processor.
  const workers = config.has('checkout.workers') ? '' : "'checkout.workers=0'";
  await inside.with({ GIT_CONFIG_PARAMETERS: workers }).run(['reset', '--quiet', '--hard']);
  await fillLargeFiles(inside);
  await addSubmodules(inside);
  await announceCheckout(git, inside).finally(() => noteCheckout(inside));
}

/** A new worktree gets a copy of the settings that are the main checkout's alone, which may make it sparse. */
async function widen(git: Git, config: GitConfig): Promise<void> {
  if (!config.has('extensions.worktreeconfig')) return;
  const file = path.join(await ownGitFolderOf(git), 'config.worktree');
  for (const key of SPARSE_SETTINGS.filter((name) => config.has(name)))
    await git.run(['config', '--file', file, key, 'false']);
}

export async function checkoutHookOf(main: Git): Promise<string | null> {
  return findProgram(path.join(await hooksFolderOf(main), 'post-checkout'), undefined);
}

/** Runs the main checkout's `post-checkout` hook in the worktree, as `git worktree add` would. */
async function announceCheckout(main: Git, inside: Git): Promise<void> {
  const hook = await checkoutHookOf(main);
  if (hook === null) return;
  const head = await inside.run(['rev-parse', 'HEAD']);
  const args = ['0'.repeat(head.length), head, '1'];
  if (inside.guard) {
    await inside.run([RUN_HOOK, 'post-checkout', ...args]);
    return;
  }
  // Like git, `sh -c` also runs a script that lacks a first line with `#!`.
  const words: GitCall['words'] = ['/bin/sh', '-c', '"$0" "$@"', hook, ...args];
  const [cwd, env, own] = inside.parts();
  await new Git(cwd, env, own, { admit: (call) => Promise.resolve({ ...call, words }) }).run([
    'post-checkout',
  ]);
}

/** Whether git finished checking it out, and somebody has changed or committed something there since. */
export async function holdsWork(git: Git, { worktree, baseCommit }: NewWorktree): Promise<boolean> {
  const inside = git.at(worktree);
  if (!existsSync(path.join(worktree, '.git')) || !(await isRepository(inside))) return false;
  // Git writes the index last, so without one the checkout is unfinished.
  if (!existsSync(path.resolve(worktree, await inside.run(['rev-parse', '--git-path', 'index']))))
    return false;
  const changes = await inside.run(['status', '--porcelain', '--ignored', '--untracked-files=normal']);
  // Deleted files alone are not work: an interrupted removal leaves those.
  return /^(?! D ).+/m.test(changes) || (await inside.run(['rev-parse', 'HEAD'])) !== baseCommit;
}
