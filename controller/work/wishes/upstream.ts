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

export interface Pushed {
  commit: string;
  /** After a force-push: the newest commit that it has removed, and that the team's branch still has. */
  dropped: string | null;
}

/** What others have pushed to the team's pull request, if the team's branch is yet to take it in. */
export async function pushedByOthers(teams: Teams, git: Git, team: Team): Promise<Pushed | null> {
  const route = team.pr === null ? null : await routeOf(git, team);
  const commit = route && (await pushedTip(teams, git, team, route.destination));
  if (!commit) return null;
  const dropped = await droppedBy(git, team, commit);
  if (dropped !== null) return { commit, dropped };
  if (!(await isPartOf(git, team, commit)))
    return (await wasReplaced(git, team, commit)) ? null : { commit, dropped };
  await noteTakenIn(teams, team, commit);
  return null;
}

/** The latest commit of the pull request that the team's branch is known to have had. */
export function lastSeenOf({ prPushed, prNotes }: Team): string | null {
  return prNotes?.takenIn?.after === prPushed ? prNotes.takenIn.commit : prPushed;
}

export async function noteTakenIn(teams: Teams, team: Team, commit: string): Promise<void> {
  if (lastSeenOf(team) === commit) return;
  await teams.update(team, { prNotes: { ...team.prNotes, takenIn: { commit, after: team.prPushed } } });
}

/** The commit that the remote had, if the remote at `commit` no longer has it and the team's branch does. */
export async function droppedBy(git: Git, team: Team, commit: string): Promise<string | null> {
  const seen = lastSeenOf(team);
  if (seen === null || seen === commit || (await commitOf(git, seen)) === null) return null;
  return (await isPartOf(git, team, seen)) && !(await isAncestor(git, seen, commit)) ? seen : null;
}

/** Whether the team's branch has commits that were never in its pull request, whose `head` need not be fetched. */
export async function hasUnpushed(git: Git, team: Team, head: string): Promise<boolean> {
  const range = [`refs/heads/${team.branch}`, '--not', head, lastSeenOf(team) ?? head];
  return (await git.run(['rev-list', '-1', '--ignore-missing', ...range, '--'])) !== '';
}
