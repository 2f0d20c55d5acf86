import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { ProviderName } from '../../protocol/agents';
import { GenieError } from '../../protocol/errors';
import type { ParsedParams } from '../../protocol/methods';
import type { SpawnResult } from '../../protocol/methods/agents';
import type { Caller } from '../../protocol/methods/define';
import type { TeamCreated } from '../../protocol/methods/teams';
import { Team } from '../entities/team';
import { isBranchName, resolveBase, type Base } from '../git/base';
import { Git } from '../git/run';
import { checkBranchIsFree } from '../git/worktrees';
import type { Call } from '../rpc/handlers';
import { checkName } from '../support/names';
import type { Environment } from '../support/programs';
import { KeyedQueue } from '../support/serial';
import { mirrorFile, nameKey, repositoryFolder } from './places';
import type { Teams } from './teams';

export interface LeadRequest {
  workspace: string;
  provider?: ProviderName;
  env: Environment;
  call: Call;
}

export interface CreatorDeps {
  teams: Teams;
  grantTrust: (workspace: string, call: Call) => Promise<unknown>;
  /** The environment that git and the lead get. An agent's own could name other programs. */
  environmentFor: (caller: Caller, sent: Environment) => Promise<Environment>;
  /** Throws if tmux or the provider is missing. */
  checkLead: (request: LeadRequest) => Promise<void>;
  spawnLead: (team: Team, request: LeadRequest) => Promise<SpawnResult>;
}

type CreateParams = ParsedParams<'teams/create'>;

/** `team create`: checks all that it can, then makes the branch, the worktree and the lead, or none of them. */
export class TeamCreator {
  private readonly names = new KeyedQueue();
  private readonly repositories = new KeyedQueue();
  /** By team id, for a request that is sent again. */
  private readonly replies = new Map<string, TeamCreated>();
  /** Teams whose worktree is being made; they already claim their repository's folder. */
  private readonly planned = new Set<Team>();
  /** By workspace. Creations that waited for the same turn share one fetch, and offline one deadline. */
  private readonly lastBase = new Map<string, { asked: string | undefined; at: number; base: Base }>();

  constructor(private readonly deps: CreatorDeps) {}

  async create(params: CreateParams, workspace: string, call: Call): Promise<TeamCreated> {
    checkName('team', params.name);
    const env = await this.deps.environmentFor(call.caller, params.env);
    const request = { workspace, provider: params.provider, env, call };
    return this.names.run(nameKey(params.name), () => {
      const team = this.deps.teams.find(params.name);
      if (!team) return this.createNew(params, request);
      if (team.requestId === params.requestId)
        return this.replies.get(team.id) ?? this.finish(team, params, request, []);
      throw new GenieError(
        'already_exists',
        `The team "${team.name}" already exists, in ${team.workspace}. Choose another name.`,
      );
    });
  }

  private async createNew(params: CreateParams, request: LeadRequest): Promise<TeamCreated> {
    const { teams, checkLead, grantTrust } = this.deps;
    const { settings } = teams.deps;
    const { workspace } = request;
    const git = new Git(workspace, request.env);
    const branch = `team/${params.name}`;
    const requestedAt = performance.now();
    if (!(await isBranchName(git, branch))) {
      throw new GenieError(
        'invalid_name',
        `"${params.name}" is not a valid team name, because git refuses the branch ${branch}. Leave out "..", and a final "." or ".lock".`,
      );
    }
    const asked = params.base ?? settings.forWorkspace(workspace).settings.teams.base;
    if (params.spawn) await checkLead(request);

    const { team, base } = await this.repositories.run(workspace, async () => {
      await checkBranchIsFree(git, branch);
      const base = await this.baseFor(git, asked, requestedAt);
      const team = this.plan(params, workspace, branch, base);
      this.planned.add(team);
      try {
        if (params.trust) await grantTrust(workspace, request.call);
        await teams.add(team, git);
      } finally {
        this.planned.delete(team);
      }
      return { team, base };
    });
    try {
      return await this.finish(team, params, request, [
        ...base.warnings,
        ...settings.forWorkspace(workspace).warnings,
      ]);
    } catch (error) {
      await this.repositories.run(workspace, () => teams.discard(team, git));
      throw error;
    }
  }

  private async baseFor(git: Git, asked: string | undefined, requestedAt: number): Promise<Base> {
    const last = this.lastBase.get(git.cwd);
    if (last && last.asked === asked && last.at > requestedAt) return last.base;
    const at = performance.now();
    const base = await resolveBase(git, asked);
    this.lastBase.set(git.cwd, { asked, at, base });
    return base;
  }

  private plan({ name, requestId }: CreateParams, workspace: string, branch: string, base: Base): Team {
    const { teams } = this.deps;
    const { store, paths, host } = teams.deps;
    const worktree = path.join(repositoryFolder(paths, workspace, [...teams.all(), ...this.planned]), name);
    const obstacle = [worktree, mirrorFile(paths, name)].find((place) => existsSync(place));
    if (obstacle) {
      throw new GenieError(
        'already_exists',
        `${obstacle} is in the way of the team "${name}". Move it, or choose another name.`,
      );
    }
    return store.db.manager.create(Team, {
      id: randomUUID(),
      host,
      workspace,
      name,
      phase: 'active',
      worktree,
      branch,
      base: base.branch,
      baseCommit: base.commit,
      ready: false,
      requestId: requestId ?? null,
      createdAt: new Date(),
    });
  }

  /** After a restart, a repeated request arrives here too, and its team may have its lead already. */
  private async finish(
    team: Team,
    params: CreateParams,
    request: LeadRequest,
    warnings: string[],
  ): Promise<TeamCreated> {
    const { teams, spawnLead } = this.deps;
    const needsLead = params.spawn && teams.viewOf(team).members.length === 0;
    const lead = needsLead ? await spawnLead(team, request) : undefined;
    teams.announce(team);
    const reply = {
      team: teams.viewOf(team),
      lead: lead?.agent ?? null,
      warnings: [...new Set([...warnings, ...(lead?.warnings ?? [])])],
    };
    this.replies.set(team.id, reply);
    return reply;
  }
}
