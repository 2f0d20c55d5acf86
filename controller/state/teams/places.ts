import { createHash } from 'node:crypto';
import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import type { Team } from '../../entities/team';
import type { Worktree } from '../../entities/worktree';
import type { Shelter } from '../../system/git/rescue';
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

/** Where a worktree's work is saved. The id keeps apart the worktrees that had one name in turn. */
export function shelterOf(paths: GeniePaths, { id, team, label }: Worktree): Shelter {
  const name = [label, id.slice(0, 8)].filter(Boolean).join('-');
  return { ref: `refs/genie/rescue/${team}/${name}`, folder: path.join(paths.rescue, team, name) };
}
