// How the CLI and the editor both word the end of a team.
import type { TeamLeft } from './methods/agents';
import type { TeamMerged } from './methods/merging';
import type { CleanedTeam } from './methods/runs';
import { oneLine, plural } from './text';

export function fateOfBranch(
  branch: string,
  fate: { isBranchKept: boolean; isBranchDeleted?: boolean; team?: { mergedInto?: string } },
): string {
  const into = fate.team?.mergedInto;
  if (fate.isBranchKept && into) return `Its work is merged into ${into}, and its branch ${branch} is kept.`;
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

export function newsOfMerge({ outcome, branch, base, commit, files, conflicts, agent }: TeamMerged): string {
  if (outcome === 'already-merged') return `${base} already has all the work of ${branch}.`;
  if (outcome === 'handed-over')
    return `Nothing was merged. ${agent ?? ''} now resolves the conflict with ${base} in ${oneLine(conflicts.join(', '), 300)}. Merge again when it is done.`;
  const how = {
    'fast-forward': 'by a fast-forward to',
    merge: 'with the merge commit',
    squash: 'squashed as',
  }[outcome];
  return `Merged ${branch} into ${base}, ${how} ${commit.slice(0, 8)}: ${plural(files.length, 'file')} changed.`;
}
