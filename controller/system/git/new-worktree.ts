import { existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { derivedId } from '../../support/derived-id';
import { tipsUnder } from './base';
import { commitOf } from './changes';
import { unlockRefs } from './locks';
import { RUN_HOOK, type Git } from './run';
import { CHECKOUT_MARKER, isRepository, type NewWorktree } from './worktrees';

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
  await marked.run(['worktree', 'add', '--quiet', ...(git.guard ? ['--no-checkout'] : []), ...target]);
  if (!git.guard) return;
  // A worktree's sandbox can't be made before the worktree, so the rest of git's work is done in steps of its own.
  const inside = marked.at(worktree);
  await inside.run(['reset', '--quiet', '--hard', '--no-recurse-submodules']);
  const head = await inside.run(['rev-parse', 'HEAD']);
  await inside.run([RUN_HOOK, 'post-checkout', '0'.repeat(head.length), head, '1']);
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
