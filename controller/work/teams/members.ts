import { GenieError } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { SpawnResult } from '../../../protocol/methods/agents';
import type { Caller } from '../../../protocol/methods/define';
import type { TeamDone } from '../../../protocol/methods/teams';
import type { Directory } from '../../state/agents/directory';
import { checkLead } from '../../agents/approvals/rights';
import type { Spawner } from '../../agents/launch/spawner';
import { viewOf } from '../../state/agents/view';
import type { Team } from '../../entities/team';
import type { Call, Handlers } from '../../system/rpc/handlers';
import { isFolder } from '../../support/files';
import type { Crew } from './crew';
import type { Teams } from '../../state/teams/teams';
import { OWN, type Worktrees } from './worktrees';

export interface MembersDeps {
  teams: Teams;
  worktrees: Worktrees;
  directory: Directory;
  spawner: Spawner;
  crew: Crew;
}

/** Throws while the team is still being created, since no work may start before its worktree is ready. */
export function checkCreated(team: Team): void {
  if (team.creation === null) return;
  throw new GenieError(
    'invalid_state',
    `The team "${team.name}" is still being set up. Watch that with 'genie attach ${team.name}/setup', then try again.`,
  );
}

export async function restoreWorktree(
  { worktrees }: Pick<MembersDeps, 'worktrees'>,
  team: Team,
): Promise<void> {
  if (!isFolder(team.worktree) || worktrees.find(team, OWN)?.state !== 'ready')
    await worktrees.prepareOwn(team);
}

/** Hiring, firing and ending the work: for people, and for the team's own lead. */
export function memberHandlers(
  deps: MembersDeps,
): Pick<Handlers, 'teams/hire' | 'teams/fire' | 'teams/done'> {
  const { teams, directory, spawner, crew } = deps;

  function ledTeam(name: string | undefined, caller: Caller, what: string, usage: string): Team {
    const actor = directory.agentOf(caller);
    const meant = name ?? directory.teamAround(caller);
    if (meant === undefined) {
      throw new GenieError('usage', `Name the team: 'genie team ${usage}'. 'genie team ls' lists them.`);
    }
    const team = teams.get(meant);
    checkLead(actor, team.name, what);
    checkCreated(team);
    return team;
  }

  async function hire(
    { team: name, ...params }: ParsedParams<'teams/hire'>,
    call: Call,
  ): Promise<SpawnResult> {
    const team = ledTeam(name, call.caller, 'hire', 'hire <role> --team <team>');
    await restoreWorktree(deps, team);
    const hired = await spawner.spawn({ ...params, name: params.role, team: team.name }, call);
    if (team.phase === 'done' && team.wish === null)
      await teams.update(team, { phase: 'active', reason: null });
    return hired;
  }

  async function done({ team: name }: ParsedParams<'teams/done'>, { caller }: Call): Promise<TeamDone> {
    const team = ledTeam(name, caller, 'end the work', 'done <team>');
    if (team.wish !== null && caller.session !== undefined) {
      throw new GenieError(
        'forbidden',
        "An agent may not end a wish, which is done when its checks pass. If it can't go on, tell the person you work for.",
      );
    }
    if (team.phase !== 'done') await teams.update(team, { phase: 'done', reason: null });
    // The calling lead is not stopped: it is in the middle of a turn, and may have a report to finish.
    const others = crew.of(team).filter(({ id, status }) => id !== caller.session && status !== 'stopped');
    await crew.stop(others);
    return { team: teams.viewOf(team), stopped: others.map((agent) => agent.name) };
  }

  return {
    'teams/hire': hire,
    'teams/done': done,
    async 'teams/fire'(params, { caller }) {
      const team = ledTeam(params.team, caller, 'fire', 'fire <agent> --team <team>');
      const agent = await directory.find(caller, { agent: params.agent, team: team.name });
      if (agent.team !== team.name) {
        const members = crew.of(team).map(({ name }) => name);
        throw new GenieError(
          'not_found',
          `"${agent.name}" is not in the team "${team.name}", whose members are: ${members.join(', ') || 'none'}.`,
        );
      }
      if (agent.id === caller.session) {
        throw new GenieError('forbidden', "A lead may not fire itself. End the work with 'genie team done'.");
      }
      const [previousPane, changed] = [agent.pane, agent.status !== 'killed'];
      await crew.dismiss([agent]);
      return { agent: viewOf(agent), changed, previousPane };
    },
  };
}
