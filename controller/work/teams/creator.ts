import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { ProviderName } from '../../../protocol/agents';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { SpawnResult } from '../../../protocol/methods/agents';
import type { Caller } from '../../../protocol/methods/define';
import type { TeamCreated } from '../../../protocol/methods/teams';
import { canonical } from '../../../protocol/paths';
import type { Choices } from '../../entities/agent';
import { Team } from '../../entities/team';
import { isBranchName, resolveBase, type Base } from '../../system/git/base';
import { watchingHooksPath } from '../../system/git/hook-files';
import { Git } from '../../system/git/run';
import { checkBranchIsFree } from '../../system/git/new-worktree';
import { unattendedCall, type Call } from '../../system/rpc/handlers';
import { checkName, nameKey } from '../../support/names';
import type { Environment } from '../../support/programs';
import { KeyedQueue } from '../../support/serial';
import { adviceFor } from './advice';
import type { Crew } from './crew';
import { mirrorFile, repositoryFolder } from '../../state/teams/places';
import { checkLiving, type Teams } from '../../state/teams/teams';
import type { LocalStart } from './starting-point';
import { OWN, type Worktrees } from './worktrees';

export interface LeadRequest {
  workspace: string;
  provider?: ProviderName;
  env: Environment;
  call: Call;
}

export interface CreatorDeps {
  teams: Teams;
  worktrees: Worktrees;
  crew: Pick<Crew, 'of' | 'dismiss'>;
  grantTrust: (
    workspace: string,
    call: Call,
    shown: Pick<CreateParams, 'repo' | 'fingerprint'>,
  ) => Promise<unknown>;
  /**
   * The environment for git and the lead. One that an agent sends is not trusted, since it
   * could name other programs.
   */
  environmentFor: (caller: Caller, sent: Environment) => Promise<Environment>;
  /** Throws if tmux or the provider is missing. */
  checkLead: (request: LeadRequest, isSandboxed: boolean) => Promise<void>;
  /** Throws if the lead's provider lacks one of them. */
  choicesFor: (request: LeadRequest, asked: Choices) => Team['choices'];
  setBudget: (team: Team, limits: NonNullable<CreateParams['budget']>) => Promise<void>;
  /** Spawns the lead. A repeated call for the same team spawns no second one. */
  spawnLead: (team: Team, request: LeadRequest & { runsWish: boolean }) => Promise<SpawnResult>;
}

type CreateParams = ParsedParams<'teams/create'> & { local?: LocalStart | undefined };
/** Starts the one agent of a team without a lead. */
type Join = () => Promise<SpawnResult>;

/**
 * Carries out `team create`: it checks first, then makes the branch, a ready worktree and the lead.
 * A failure undoes them all.
 */
export class TeamCreator {
  private readonly names = new KeyedQueue();
  /** The reply for each team id, kept to answer a request that is sent again. */
  private readonly replies = new Map<string, TeamCreated>();
  /** Teams whose worktree is being made; they already claim their repository's folder. */
  private readonly planned = new Set<Team>();
  /** The last base resolved in each workspace. Creations that were queued together share one fetch, or one time-out. */
  private readonly lastBase = new Map<string, { asked: string | undefined; at: number; base: Base }>();

  private isClosed = false;

  constructor(private readonly deps: CreatorDeps) {}

  /** Goes on with the creations that a kill interrupted after their worktree was made. */
  start(): void {
    const { teams } = this.deps;
    for (const team of teams.all()) {
      const { creation } = team;
      if (!creation) continue;
      const call = unattendedCall(creation.caller);
      void this.names.run(nameKey(team.name), async () => {
        try {
          const env = teams.environmentOf(team);
          const request = { workspace: team.workspace, provider: creation.params.provider, env, call };
          await this.finish(team, { ...creation.params, env }, request, []);
        } catch (error) {
          await this.giveUp(team, error);
        }
      });
    }
  }

  /** Does not wait for creations under way: a set-up may take very long, and the next controller finishes them. */
  close(): void {
    this.isClosed = true;
  }

  async create(params: CreateParams, workspace: string, call: Call, join?: Join): Promise<TeamCreated> {
    const { teams } = this.deps;
    checkName('team', params.name);
    const env = await this.deps.environmentFor(call.caller, params.env);
    const request = { workspace, provider: params.provider, env, call };
    const key = nameKey(params.name);
    const rival = teams.find(params.name);
    // Refuse a taken name at once. In the queue, this request would first wait for the other team's set-up.
    if (rival && rival.requestId !== params.requestId) throw nameTaken(rival);
    return this.names.run(key, async () => {
      const team = await teams.endings.run(key, () => teams.find(params.name));
      if (team && team.requestId !== params.requestId) throw nameTaken(team);
      if (team) return this.replies.get(team.id) ?? this.finish(team, params, request, [], join);
      const leaving = teams.disbanding().find(({ name }) => nameKey(name) === key);
      if (!leaving) return this.createNew(params, request, join);
      throw new GenieError(
        'already_exists',
        `The team "${leaving.name}" is not yet fully disbanded. Finish that with 'genie team disband ${leaving.name}'.`,
      );
    });
  }

  /** Throws what `create` would, if the name is taken or git refuses it. */
  async checkFree(name: string, workspace: string, caller: Caller, sent: Environment): Promise<void> {
    const { teams, environmentFor } = this.deps;
    const rival = teams.find(name);
    if (rival) throw nameTaken(rival);
    const git = new Git(teams.deps.settings.checkouts.mainOf(workspace), await environmentFor(caller, sent));
    await checkBranchName(git, name);
    await checkBranchIsFree(git, branchOf(name));
  }

  private async createNew(params: CreateParams, request: LeadRequest, join?: Join): Promise<TeamCreated> {
    const { teams, checkLead, grantTrust } = this.deps;
    const { settings } = teams.deps;
    const { workspace } = request;
    const git = new Git(settings.checkouts.mainOf(workspace), request.env);
    const origin = this.originOf(params, request);
    // Throws while a file is broken, since the team would go without its rules.
    settings.denyRules(workspace, origin === null ? [] : [origin]);
    const branch = branchOf(params.name);
    const requestedAt = performance.now();
    await checkBranchName(git, params.name);
    const asked = params.base ?? settings.forWorkspace(workspace).settings.teams.base;
    const choices = this.deps.choicesFor(request, params);
    if (params.spawn) await checkLead(request, params.sandbox ?? false);

    const { team, base } = await teams.repositories.run(workspace, async () => {
      await checkBranchIsFree(git, branch);
      const base = await this.startFor(git, asked, params.local, requestedAt);
      const team = Object.assign(this.plan(params, request, branch, base), { origin, choices });
      this.planned.add(team);
      try {
        if (params.trust) await grantTrust(workspace, request.call, params);
        await teams.add(team, request.env);
      } finally {
        this.planned.delete(team);
      }
      return { team, base };
    });
    try {
      return await this.finish(team, params, request, base.warnings, join);
    } catch (error) {
      await this.undo(team);
      throw error;
    }
  }

  /** The user's linked worktree that the request comes from. A team that is made from within another shares its one. */
  private originOf({ repo }: CreateParams, { workspace, call }: LeadRequest): string | null {
    const { teams } = this.deps;
    const { settings, worktreeRows } = teams.deps;
    const folder = canonical(path.resolve(call.caller.cwd, repo ?? '.'));
    const around = teams.find(worktreeRows.at(folder)?.team ?? '');
    return settings.checkouts.linkedAround(workspace, around?.origin ?? folder);
  }

  /** Takes back a team whose creation has failed. */
  undo(team: Team, { mayHoldWork = false } = {}): Promise<void> {
    const { teams, worktrees, crew } = this.deps;
    return teams.endings.run(nameKey(team.name), async () => {
      if (team.phase === 'disbanded' || this.isClosed) return;
      await crew.dismiss(crew.of(team));
      for (const { label } of worktrees.of(team)) {
        if (label !== OWN || mayHoldWork) await worktrees.remove(team, label);
      }
      await teams.repositories.run(team.workspace, () => teams.discard(team));
    });
  }

  /**
   * Undoes a creation that could not be resumed. The worktree's work is saved, since somebody
   * may have used it meanwhile.
   */
  private async giveUp(team: Team, cause: unknown): Promise<void> {
    const { log } = this.deps.teams.deps;
    log.info(`Could not finish creating the team ${team.name}: ${messageOf(cause)}`);
    await this.undo(team, { mayHoldWork: true }).catch((error: unknown) =>
      log.error(`Could not undo the team ${team.name}`, error),
    );
  }

  private async startFor(
    git: Git,
    asked: string | undefined,
    local: LocalStart | undefined,
    requestedAt: number,
  ): Promise<Base> {
    if (!local) return this.baseFor(git, asked, requestedAt);
    const { branch, commit, warnings } = local;
    if (branch !== null) return { branch, commit, remote: null, warnings };
    return { ...(await this.baseFor(git, asked, requestedAt)), commit, warnings };
  }

  private async baseFor(git: Git, asked: string | undefined, requestedAt: number): Promise<Base> {
    const last = this.lastBase.get(git.cwd);
    if (last && last.asked === asked && last.at > requestedAt) return last.base;
    const at = performance.now();
    const base = await resolveBase(git, asked);
    this.lastBase.set(git.cwd, { asked, at, base });
    return base;
  }

  private plan(params: CreateParams, { workspace, call }: LeadRequest, branch: string, base: Base): Team {
    const { name, requestId } = params;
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
      origin: null,
      name,
      phase: 'active',
      reason: null,
      wish: null,
      pr: null,
      prReading: null,
      prPushed: null,
      prNeed: null,
      prNotes: null,
      worktree,
      branch,
      base: base.branch,
      baseCommit: base.commit,
      startsLocally: params.local !== undefined,
      baseRemote: base.remote,
      pushRemote: null,
      isSandboxed: params.sandbox ?? false,
      isSolo: false,
      stranded: null,
      merges: null,
      mergedInto: null,
      ready: false,
      creation: { params: { ...params, env: {} }, caller: call.caller },
      rescued: null,
      nobodyHomeSince: null,
      refusals: null,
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
    join?: Join,
  ): Promise<TeamCreated> {
    const { teams, worktrees, spawnLead } = this.deps;
    if (params.budget && team.creation) await this.deps.setBudget(team, params.budget);
    const changed = await watchingHooksPath(teams.gitOf(team), () => worktrees.prepareOwn(team));
    const advice = [...changed, ...(await adviceFor(teams, team))];
    checkLiving(team);
    const first = params.spawn
      ? await spawnLead(team, { ...request, runsWish: params.wish !== undefined })
      : await join?.();
    await teams.update(team, { creation: null, isSolo: team.isSolo || join !== undefined });
    const reply = {
      team: teams.viewOf(team),
      lead: (params.spawn && first?.agent) || null,
      warnings: [...new Set([...warnings, ...advice, ...(first?.warnings ?? [])])],
    };
    this.replies.set(team.id, reply);
    return reply;
  }
}

function branchOf(name: string): string {
  return `team/${name}`;
}

async function checkBranchName(git: Git, name: string): Promise<void> {
  if (await isBranchName(git, branchOf(name))) return;
  throw new GenieError(
    'invalid_name',
    `"${name}" is not a valid team name, because git refuses the branch ${branchOf(name)}. Leave out "..", and a final "." or ".lock".`,
  );
}

function nameTaken({ name, workspace }: Team): GenieError {
  return new GenieError(
    'already_exists',
    `The team "${name}" already exists, in ${workspace}. Choose another name.`,
  );
}
