import { createHash } from 'node:crypto';
import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import type { Team } from '../../entities/team';
import type { Worktree } from '../../entities/worktree';
import type { Removal } from '../../system/git/trash/put';
import { nameKey } from '../../support/names';

export function mirrorFile(paths: GeniePaths, name: string): string {
  return path.join(paths.home, 'teams', `${name}.json`);
}

/** The folder for a repository's worktrees: its own name, plus a suffix if another repository has that. */
export function repositoryFolder(paths: GeniePaths, workspace: string, teams: Team[]): string {
  const sibling = teams.find((team) => team.workspace === workspace);
  if (sibling) return path.dirname(sibling.worktree);
  const folder = path.join(paths.worktrees, path.basename(workspace, '.git') || 'repository');
  const isTaken = teams.some((team) => nameKey(path.dirname(team.worktree)) === nameKey(folder));
  return isTaken ? `${folder}-${createHash('sha256').update(workspace).digest('hex').slice(0, 8)}` : folder;
}

/** One of the team's worktrees, by default its own, as it is about to be removed. Its branch stays. */
export function removalOf(
  paths: GeniePaths,
  team: Team,
  { label, path: folder, branch }: Pick<Worktree, 'label' | 'path' | 'branch'> = {
    label: '',
    path: team.worktree,
    branch: team.branch,
  },
): Removal {
  const { baseCommit, branch: keptBranch } = team;
  return {
    trash: paths.trash,
    team,
    label,
    key: null,
    path: folder,
    branch,
    deletesBranch: false,
    baseCommit,
    keptBranch,
  };
}
