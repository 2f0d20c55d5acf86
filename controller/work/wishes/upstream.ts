// What the remotes have now. A fetch that fails throws, so that nothing is taken for current that is not.
import { setTimeout as pause } from 'node:timers/promises';
import { GenieError } from '../../../protocol/errors';
import type { Team } from '../../entities/team';
import { commitOf } from '../../system/git/changes';
import { isAncestor } from '../../system/git/history';
import { idOf, Remotes, trackingRef, type Remote, type RemoteUrl } from '../../system/git/remotes';
import { GitError, type Git } from '../../system/git/run';
import { fetchBranches, isMissingBranch, reaching } from '../../system/git/transfer';
import type { Teams } from '../../state/teams/teams';
import { wasReplaced } from './rewritten-base';
import { routeOf } from './route';

const FETCH_DEADLINE_MS = 120_000;
const RETRY_PAUSES_MS = [500, 2000];

export function isPartOf(git: Git, team: Team, commit: string): Promise<boolean> {
  return isAncestor(git, commit, `refs/heads/${team.branch}`);
}

/** Fetches a branch and gives its commit. Null if the remote has no such branch. */
async function fetched(
  teams: Teams,
  git: Git,
  team: Team,
  { remote, url, branch }: { remote: Remote; url: RemoteUrl; branch: string },
): Promise<string | null> {
  const there = await reaching(git, remote, url);
  for (let attempt = 0; ; attempt++) {
    try {
      return await teams.repositories.run(team.workspace, async () => {
        await fetchBranches(there, remote, [branch], FETCH_DEADLINE_MS);
        return git.run(['rev-parse', '--verify', trackingRef(remote, branch)]);
      });
    } catch (error) {
      if (isMissingBranch(error)) return null;
      if (!(error instanceof GitError)) throw error;
      const wait = RETRY_PAUSES_MS[attempt];
      if (wait === undefined || error.failure === 'timed_out') {
        throw new GenieError(
          'git_failed',
          `Could not fetch ${branch} from ${remote.name}, and genie does not go on with what may be behind. ${error.message} ` +
            `Try again from a terminal in which 'git fetch ${remote.via}' works.`,
        );
      }
      await pause(wait);
    }
  }
}

/** The base's latest commit. It comes from the remote that has it, since the local base may hold unpushed commits. */
export async function freshBase(teams: Teams, git: Git, team: Team): Promise<string> {
  const remotes = await Remotes.of(git);
  const from = (remote: Remote): Promise<string | null> =>
    fetched(teams, git, team, { remote, url: remote.url, branch: team.base });
  const known = remotes.find(team.baseRemote) ?? (team.pr === null ? undefined : remotes.usual());
  if (known) {
    const commit = await from(known);
    if (commit !== null) return commit;
    throw new GenieError(
      'invalid_state',
      `${known.name} no longer has ${team.base}, the base of ${team.branch}. Push that branch again, or make a new team from another base.`,
    );
  }

  // The team started from a local branch, or was stored without its remote. It keeps the one that has its start.
  const found: { remote: Remote; commit: string; hasStart: boolean }[] = [];
  for (const remote of await remotes.sourcesOf(team.base)) {
    const commit = found.some(({ hasStart }) => hasStart) ? null : await from(remote);
    if (commit) found.push({ remote, commit, hasStart: await isAncestor(git, team.baseCommit, commit) });
  }
  const best = found.find(({ hasStart }) => hasStart) ?? found[0];
  if (best) await teams.update(team, { baseRemote: idOf(best.remote) });
  return best?.commit ?? (await commitOf(git, `refs/heads/${team.base}`)) ?? team.baseCommit;
}

/** Where the remote that gets the push has the team's branch now. */
export function pushedTip(teams: Teams, git: Git, team: Team, remote: Remote): Promise<string | null> {
  return fetched(teams, git, team, { remote, url: remote.pushUrl, branch: team.branch });
}

/** What others have pushed to the team's pull request, if the team's branch lacks it. */
export async function pushedByOthers(teams: Teams, git: Git, team: Team): Promise<string | null> {
  const route = team.pr === null ? null : await routeOf(git, team);
  const commit = route && (await pushedTip(teams, git, team, route.destination));
  return !commit || (await isPartOf(git, team, commit)) || (await wasReplaced(git, team, commit))
    ? null
    : commit;
}
