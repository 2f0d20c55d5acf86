import type { Team } from '../../entities/team';
import { FETCH_DEADLINE_MS, remoteOf } from '../../system/git/base';
import { isAncestor } from '../../system/git/history';
import { unlockRefs } from '../../system/git/locks';
import type { Git } from '../../system/git/run';
import type { Teams } from '../../state/teams/teams';
import { wasReplaced } from './rewritten-base';

export function isPartOf(git: Git, team: Team, commit: string): Promise<boolean> {
  return isAncestor(git, commit, `refs/heads/${team.branch}`);
}

/** Fetches a branch and gives its commit, or the last known one if the fetch fails. Null if none is known. */
async function fetched(
  teams: Teams,
  git: Git,
  team: Team,
  remote: string,
  branch: string,
): Promise<string | null> {
  const tracking = `refs/remotes/${remote}/${branch}`;
  const fetch = [
    'fetch',
    '--quiet',
    '--no-tags',
    '--no-write-fetch-head',
    remote,
    `+refs/heads/${branch}:${tracking}`,
  ];
  await teams.repositories
    .run(team.workspace, async () => {
      await unlockRefs(git, [tracking]);
      await git.run(fetch, FETCH_DEADLINE_MS);
    })
    .catch(() => undefined);
  return git.ask(['rev-parse', '--verify', '--quiet', tracking]);
}

/**
 * The base's latest commit. If there is a remote it comes from there, since the local base
 * may hold unpushed commits.
 */
export async function freshBase(teams: Teams, git: Git, team: Team): Promise<string> {
  const remote = await remoteOf(git);
  const commit = remote
    ? await fetched(teams, git, team, remote, team.base)
    : await git.ask(['rev-parse', '--verify', '--quiet', `refs/heads/${team.base}`]);
  return commit ?? team.baseCommit;
}

/** What others have pushed to the team's pull request, if the team's branch lacks it. */
export async function pushedByOthers(teams: Teams, git: Git, team: Team): Promise<string | null> {
  const remote = team.pr === null ? undefined : await remoteOf(git);
  const commit = remote && (await fetched(teams, git, team, remote, team.branch));
  return !commit || (await isPartOf(git, team, commit)) || (await wasReplaced(git, team, commit))
    ? null
    : commit;
}
