// A force-push has removed commits from the base. The team's branch still has them, and must not bring them back.
import type { Team } from '../entities/team';
import { commitOf } from '../git/changes';
import { commitFilesOf, isAncestor } from '../git/history';
import { unlockRefs } from '../git/locks';
import type { Git } from '../git/run';

/** Fixed, so that every try makes the same commit. */
const STAND_IN_DATES = { GIT_AUTHOR_DATE: '@1 +0000', GIT_COMMITTER_DATE: '@1 +0000' };

/** The last commit of the base that `tip` builds on, if the base no longer has it. `seen` is where the base has been. */
export async function removedFromBase(
  git: Git,
  team: Team,
  { tip, base, seen }: { tip: string; base: string; seen: string[] },
): Promise<string | null> {
  for (const earlier of [team.baseCommit, ...seen].reverse()) {
    if (earlier === base || !(await commitOf(git, earlier))) continue;
    const shared = await git.ask(['merge-base', earlier, tip]);
    if (shared !== null && !(await isAncestor(git, shared, base))) return shared;
  }
  return null;
}

/** The base's files as a child of `removed`. Merging it undoes what was removed, and conflicts as any merge does. */
export function standInFor(git: Git, base: string, removed: string): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', '-p', removed, '-m', 'The base after its force-push'];
  return git.with(STAND_IN_DATES).run([...args, `${base}^{tree}`]);
}

/**
 * Makes the team's branch one commit on top of the base, with the files that it has once the stand-in is merged.
 * No checkout has to change. The former tip is kept.
 */
export async function transplant(
  git: Git,
  team: Team,
  { tip, base, message }: { tip: string; base: string; message: string },
): Promise<void> {
  const [branch, kept] = [`refs/heads/${team.branch}`, `${replacedRefs(team)}${tip.slice(0, 8)}`];
  const commit = await commitFilesOf(git, tip, [base], message);
  await unlockRefs(git, [kept, branch]);
  await git.run(['update-ref', kept, tip]);
  await git.run(['update-ref', '-m', 'genie: onto the force-pushed base', branch, commit, tip]);
}

/** Whether `commit` was on the team's branch before a transplant. */
export async function wasReplaced(git: Git, team: Team, commit: string): Promise<boolean> {
  return (await git.run(['for-each-ref', '--contains', commit, `${replacedRefs(team)}*`])) !== '';
}

function replacedRefs({ name }: Team): string {
  return `refs/genie/rescue/${name}/replaced-`;
}
