import type { TeamView } from '../../../protocol/teams';
import type { Team } from '../../entities/team';
import { pullRequestOf } from './pull-request-view';

export function teamView(team: Team, living: string[]): TeamView {
  const { id, name, phase, reason, branch, base, worktree, workspace, host, wish, pr } = team;
  const members = phase === 'disbanded' ? [] : living;
  return {
    id,
    name,
    phase,
    reason,
    branch,
    base,
    ...(team.baseRemote && { baseRemote: team.baseRemote.name }),
    worktree,
    ...(team.origin && { origin: team.origin }),
    workspace,
    host,
    wish,
    sandboxed: team.isSandboxed,
    members,
    pr,
    pullRequest: pullRequestOf(team),
    ...(team.mergedInto && { mergedInto: team.mergedInto }),
    ...nobodyHomeOf(team),
  };
}

/** For the team's view and status. It is left out once the team has ended, when nothing is asked any more. */
export function nobodyHomeOf({ phase, nobodyHomeSince }: Team): Pick<TeamView, 'nobodyHomeSince'> {
  const hasEnded = phase === 'done' || phase === 'disbanded';
  return nobodyHomeSince && !hasEnded ? { nobodyHomeSince: nobodyHomeSince.toISOString() } : {};
}
