import type { Launcher } from '../../agents/launch/launcher';
import { leadStarter } from './leads';
import type { AgentLifecycle } from '../../agents/launch/lifecycle';
import type { SettingsReader } from '../../config/settings/reader';
import type { Roles } from '../../config/roles/roles';
import type { AgentLogs } from '../../state/agents/agent-logs';
import type { Log } from '../../support/log';
import { TeamCreator, type CreatorDeps } from './creator';
import { Crew } from './crew';
import { Disbander } from './disbander';
import { LoneTeams } from './lone-teams';
import { Setup, type SetupDeps } from './setup';
import { Trash } from './trash';
import { Worktrees, type WorktreesDeps } from './worktrees';

/** The services that act on teams and need to start or stop agents to do so. */
export interface Teamwork {
  crew: Crew;
  trash: Trash;
  worktrees: Worktrees;
  creator: TeamCreator;
  disbander: Disbander;
  loneTeams: LoneTeams;
}

type TeamworkDeps = Omit<SetupDeps & WorktreesDeps, 'crew' | 'setup' | 'trash'> &
  Pick<CreatorDeps, 'grantTrust' | 'setBudget'> & {
    lifecycle: AgentLifecycle;
    launcher: Launcher;
    roles: Roles;
    settings: SettingsReader;
    log: Log;
    logs: AgentLogs;
  };

export function openTeamwork(deps: TeamworkDeps): Teamwork {
  const { paths, log, bus, settings, roles, registry, lifecycle, launcher, spawner } = deps;
  const { teams, worktreeRows, grantTrust, setBudget } = deps;
  const crew = new Crew({ registry, lifecycle });
  const trash = new Trash({ paths, teams, log });
  const worktrees = new Worktrees({
    trash,
    paths,
    teams,
    worktreeRows,
    crew,
    setup: new Setup({ teams, worktreeRows, registry, spawner, bus, crew }),
  });
  const creator = new TeamCreator({
    teams,
    worktrees,
    crew,
    grantTrust,
    setBudget,
    ...leadStarter({ spawner, launcher, settings, roles }),
    environmentFor: (caller, env) => spawner.environmentFor(caller, env),
  });
  const disbander = new Disbander({ teams, worktrees, worktreeRows, crew, log });
  const loneTeams = new LoneTeams({ teams, worktrees, crew, disbander, registry, logs: deps.logs, log });
  return { crew, trash, worktrees, creator, disbander, loneTeams };
}
