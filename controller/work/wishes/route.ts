import type { Team } from '../../entities/team';
import { Remotes, trackingRef, type Remote } from '../../system/git/remotes';
import type { Git } from '../../system/git/run';

/** The way of a team's work: from the base, and through the push back to it. In a fork, the remotes differ. */
export interface Route {
  /** It has the base, and gets the pull request. */
  source: Remote;
  /** It gets the push. */
  destination: Remote;
}

/** Null without a remote. Until there is a pull request, the destination follows the user's settings. */
export async function routeOf(git: Git, team: Team): Promise<Route | null> {
  const remotes = await Remotes.of(git);
  const source = remotes.find(team.baseRemote) ?? remotes.usual();
  if (!source) return null;
  const destination =
    team.pr === null
      ? await remotes.destinationOf(team.branch, team.base, source)
      : (remotes.find(team.pushRemote) ?? source);
  return { source, destination };
}

/** The refs that track the team's base and its pushed branch. */
export function trackedBy({ base, branch }: Team, { source, destination }: Route): string[] {
  return [trackingRef(source, base), trackingRef(destination, branch)];
}
