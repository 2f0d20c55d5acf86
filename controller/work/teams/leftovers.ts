import type { Team } from '../../entities/team';
import { commitOf } from '../../system/git/changes';
import { deleteRef } from '../../system/git/locks';
import { baseRefsOf, hasOwnWork, hasWorkOf } from '../../system/git/merged';
import type { Git } from '../../system/git/run';
import { isRepository } from '../../system/git/worktrees';

/** `idle` is a branch without commits of its own. `into` is the ref of the base that has its work. */
export type BranchState = { name: 'gone' | 'idle' | 'unmerged' } | { name: 'merged'; into: string };

export async function branchStateOf(git: Git, team: Team): Promise<BranchState> {
  const tip = (await isRepository(git)) ? await commitOf(git, `refs/heads/${team.branch}`) : null;
  if (tip === null) return { name: 'gone' };
  // A fork's work may all be from before its start.
  if (!team.merges && !(await hasOwnWork(git, team, tip))) return { name: 'idle' };
  for (const into of await baseRefsOf(git, team))
    if (await hasWorkOf(git, team, { tip, base: into })) return { name: 'merged', into };
  return { name: 'unmerged' };
}

/** Deletes a disbanded team's branch if it has no commits of its own, since it would only block the team's name. */
export async function dropIdleBranch(git: Git, team: Team): Promise<void> {
  const ref = `refs/heads/${team.branch}`;
  const tip = (await isRepository(git)) ? await commitOf(git, ref) : null;
  if (tip === null || (await hasOwnWork(git, team, tip))) return;
  const [listing, holders] = await Promise.all([
    git.run(['worktree', 'list', '--porcelain']),
    git.run(['for-each-ref', '--count=2', '--format=%(refname)', '--contains', tip]),
  ]);
  // The branch that it was cut from may have been deleted or rewritten since.
  const isOnlyHolder = holders === ref;
  if (!isOnlyHolder && !listing.split('\n').includes(`branch ${ref}`)) await deleteRef(git, ref);
}

export async function hasBranch(git: Git, team: Team): Promise<boolean> {
  return (await isRepository(git)) && (await commitOf(git, `refs/heads/${team.branch}`)) !== null;
}
