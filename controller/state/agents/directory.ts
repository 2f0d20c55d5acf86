import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import type { Caller } from '../../../protocol/methods/define';
import { canonical } from '../../../protocol/paths';
import type { Agent } from '../../entities/agent';
import { workspaceOf } from '../../system/git/workspace';
import type { Teams } from '../teams/teams';
import type { AgentRegistry } from './registry';
import { matchAgents, resolveAgent, type Scope } from './resolver';

export interface Target {
  agent: string;
  team?: string | undefined;
}

/** Works out who is calling, and whom they mean. */
export class Directory {
  private readonly guests = new WeakMap<Caller, Agent>();

  constructor(
    private readonly registry: AgentRegistry,
    private readonly teams: Teams,
  ) {}

  /** Makes `agentOf` answer with another host's agent for this very `caller` object, and not for a copy of it. */
  admit(caller: Caller, guest: Agent): Caller {
    this.guests.set(caller, guest);
    return caller;
  }

  /** The calling agent; undefined for a person. An unknown session must not pass for one. */
  agentOf(caller: Caller): Agent | undefined {
    const agent = this.guests.get(caller) ?? this.registry.get(caller.session);
    if (agent || !caller.session) return agent;
    throw new GenieError(
      'forbidden',
      'GENIE_SESSION names an agent that was killed, or that belongs to another GENIE_HOME. If you are not that agent, unset it.',
    );
  }

  /** The workspace of `folder` where the request names one, else the caller's. */
  async workspaceOf(caller: Caller, folder?: string): Promise<string> {
    const known = folder === undefined ? this.registry.get(caller.session)?.workspace : undefined;
    if (known !== undefined) return known;
    const where = path.resolve(caller.cwd, folder ?? '.');
    const workspace = await workspaceOf(where);
    if (caller.session === undefined) this.teams.deps.settings.checkouts.noteVisit(workspace, where);
    return workspace;
  }

  /** The user's checkouts of that workspace: the one that the caller means, then the main one. */
  async checkoutsOf(caller: Caller, folder?: string): Promise<[string, ...string[]]> {
    const workspace = await this.workspaceOf(caller, folder);
    const team = this.teams.find(this.teamAround(caller) ?? '');
    const origin = team?.workspace === workspace ? team.origin : null;
    return this.teams.deps.settings.checkouts.seenFrom(
      workspace,
      origin ?? path.resolve(caller.cwd, folder ?? '.'),
    );
  }

  /** The calling agent's team, or the one in whose worktree the caller is. */
  teamAround(caller: Caller): string | undefined {
    return this.agentOf(caller)?.team ?? this.teams.deps.worktreeRows.at(canonical(caller.cwd))?.team;
  }

  async scopeOf(caller: Caller, teamName: string | undefined): Promise<Scope> {
    if (teamName !== undefined) {
      const team = this.teams.get(teamName);
      return { workspace: team.workspace, team: team.name };
    }
    return {
      workspace: await this.workspaceOf(caller),
      team: this.registry.get(caller.session)?.team ?? null,
    };
  }

  /** Like `scopeOf`, but a disbanded team still has agents to read about. */
  async scopeEverOf(caller: Caller, teamName: string | undefined): Promise<Scope> {
    if (teamName === undefined) return this.scopeOf(caller, teamName);
    const { workspace, name, phase } = await this.teams.getEver(teamName);
    return { workspace, team: name, isDisbanded: phase === 'disbanded' };
  }

  /** A killed agent is found only where no living one matches; of several with one name, the latest. */
  async find(caller: Caller, target: Target): Promise<Agent> {
    const scope = await this.scopeEverOf(caller, target.team);
    const living = this.registry.all();
    if (matchAgents(target.agent, scope, living).length === 0) {
      const killed = matchAgents(target.agent, scope, await this.registry.killed()).at(-1);
      if (killed) return killed;
    }
    return resolveAgent(target.agent, scope, living);
  }
}

export function refuseIfKilled(agent: Agent): void {
  if (agent.status !== 'killed') return;
  throw new GenieError(
    'invalid_state',
    `Agent "${agent.name}" was killed, which is final. Start a new one with 'genie spawn ${agent.role ?? agent.name}'.`,
  );
}
