// Handles a force-push that removed commits from the base or the pull request, so that the team's branch does not bring them back.
import type { Team } from '../../entities/team';
import { commitFilesOf } from '../../system/git/history';
import { unlockRefs } from '../../system/git/locks';
import { trackingRef } from '../../system/git/remotes';
import type { Git } from '../../system/git/run';
import { routeOf, type Route } from './route';

const MAX_REFLOG = 200;
/** Fixed, so that every try makes the same commit. */
const STAND_IN_DATES = { GIT_AUTHOR_DATE: '@1 +0000', GIT_COMMITTER_DATE: '@1 +0000' };

/**
 * Every commit that the base is known to have been at. `seen` are those that the run has noted; the reflog of the
 * remote's branch adds those that an agent or a person has pulled.
 */
export async function earlierBases(
  git: Git,
  team: Team,
  route: Route | null,
  seen: string[],
): Promise<string[]> {
  const fetched = route ? [trackingRef(route.source, team.base)] : [];
  // A start that was never pushed has not been removed from the base.
  const known = [...(team.startsLocally ? [] : [team.baseCommit]), ...seen, ...fetched];
  if (known.length === 0) return [];
  const listings = await Promise.all([
    git.run(['rev-list', '--ignore-missing', '--no-walk', ...known, '--']),
    ...fetched.map((ref) =>
      git.run(['rev-list', '--ignore-missing', '--walk-reflogs', `-${MAX_REFLOG}`, ref, '--']),
    ),
  ]);
  return [...new Set(listings.join('\n').split('\n').filter(Boolean))];
}

/** The newest of the commits that `tip` has, and that the base had but no longer has. */
export async function removedFromBase(
  git: Git,
  team: Team,
  { tip, base, seen }: { tip: string; base: string; seen: string[] },
): Promise<string[]> {
  const notInBase = async (commits: string[]): Promise<string[]> =>
    (await git.run(['rev-list', ...commits, '--not', base, '--'])).split('\n').filter(Boolean);
  const bases = routeOf(git, team).then((route) => earlierBases(git, team, route, seen));
  const [gone, own] = await Promise.all([bases.then(notInBase), notInBase([tip])]);
  const isGone = new Set(gone);
  const shared = own.filter((commit) => isGone.has(commit));
  if (shared.length === 0) return [];
  const parents = await git.feed(['rev-list', '--no-walk', '--parents', '--stdin'], `${shared.join('\n')}\n`);
  const older = new Set(parents.split('\n').flatMap((line) => line.split(' ').slice(1)));
  return shared.filter((commit) => !older.has(commit));
}

/**
 * Makes a commit with the base's files and `removed` as its parents. Merging it undoes the
 * removed commits' changes.
 */
export function standInFor(git: Git, base: string, removed: string[]): Promise<string> {
  const parents = removed.flatMap((commit) => ['-p', commit]);
  const args = ['commit-tree', '--no-gpg-sign', ...parents, '-m', 'The base after its force-push'];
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

/**
 * The same after a force-push to the pull request, whose commit is `pushed`. Without a message, the team has added
 * nothing to that. Unlike a transplant, this gives genie no leave to push over anything.
 */
export async function moveOntoPushed(
  git: Git,
  team: Team,
  { tip, pushed, message }: { tip: string; pushed: string; message: string | null },
): Promise<void> {
  const branch = `refs/heads/${team.branch}`;
  const commit = message === null ? pushed : await commitFilesOf(git, tip, [pushed], message);
  await keepPushedOver(git, team, tip);
  await unlockRefs(git, [branch]);
  await git.run(['update-ref', '-m', 'genie: onto the force-pushed pull request', branch, commit, tip]);
}

export async function keepPushedOver(git: Git, { name }: Team, tip: string): Promise<void> {
  const kept = `refs/genie/rescue/${name}/pushed-over-${tip.slice(0, 8)}`;
  await unlockRefs(git, [kept]);
  await git.run(['update-ref', kept, tip]);
}

/** Whether `commit` was on the team's branch before a transplant. */
export async function wasReplaced(git: Git, team: Team, commit: string): Promise<boolean> {
  return (await git.run(['for-each-ref', '--contains', commit, `${replacedRefs(team)}*`])) !== '';
}

function replacedRefs({ name }: Team): string {
  return `refs/genie/rescue/${name}/replaced-`;
}
