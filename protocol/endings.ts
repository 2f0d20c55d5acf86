// How the CLI and the editor both word the end of a team.
import type { TeamLeft } from './methods/agents';
import type { CleanedTeam } from './methods/runs';

export function fateOfBranch(
  branch: string,
  fate: { isBranchKept: boolean; isBranchDeleted?: boolean },
): string {
  if (fate.isBranchKept) return `Its branch ${branch} is kept.`;
  return fate.isBranchDeleted
    ? `Its branch ${branch} had no commits of its own, and is deleted.`
    : `Its branch ${branch} was not found, so no branch was deleted.`;
}

export function fateOfTeam({ name, worktree, branch, holds }: TeamLeft): string {
  if (holds !== null)
    return `Its team "${name}" is done, and is kept for ${holds}: see ${worktree}, on the branch ${branch ?? ''}.`;
  return `Its team "${name}" had no unmerged work, and is disbanded.${branch === null ? '' : ` ${fateOfBranch(branch, { isBranchKept: true })}`}`;
}

export function howMerged({ pr, mergedInto }: CleanedTeam): string {
  return pr === null ? `merged into ${mergedInto}` : `${pr} is merged`;
}

/** A sentence for each merged team that takes agents with it. */
export function agentsGoingWith(teams: CleanedTeam[]): string[] {
  return teams
    .filter(({ agents }) => agents.length > 0)
    .map(({ name, agents }) => `Removing team "${name}" ends its agents for good: ${agents.join(', ')}.`);
}
