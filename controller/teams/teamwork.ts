import type { Launcher } from '../agents/launcher';
import { leadStarter } from '../agents/leads';
import type { Lifecycle } from '../agents/lifecycle';
import type { Roles } from '../roles/roles';
import type { Log } from '../support/log';
import { TeamCreator, type CreatorDeps } from './creator';
import { Crew } from './crew';
import { Disbander } from './disbander';
import { Setup, type SetupDeps } from './setup';
import { Worktrees, type WorktreesDeps } from './worktrees';

/** What acts on teams, and needs agents for it. */
export interface Teamwork {
  crew: Crew;
  worktrees: Worktrees;
  creator: TeamCreator;
  disbander: Disbander;
}

type TeamworkDeps = Omit<SetupDeps & WorktreesDeps, 'crew' | 'setup'> &
  Pick<CreatorDeps, 'grantTrust' | 'setBudget'> & {
    lifecycle: Lifecycle;
    launcher: Launcher;
    roles: Roles;
    log: Log;
  };

export function openTeamwork(deps: TeamworkDeps): Teamwork {
  const crew = new Crew(deps);
  const worktrees = new Worktrees({ ...deps, crew, setup: new Setup({ ...deps, crew }) });
  const parts = { ...deps, crew, worktrees };
  const creator = new TeamCreator({
    ...parts,
    ...leadStarter(deps),
    environmentFor: (caller, env) => deps.spawner.environmentFor(caller, env),
  });
  return { crew, worktrees, creator, disbander: new Disbander(parts) };
}
