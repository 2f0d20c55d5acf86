import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { USER } from '../../../protocol/messages';
import type { SpawnResult } from '../../../protocol/methods/agents';
import type { Caller, Warnings } from '../../../protocol/methods/define';
import type { GeniePaths } from '../../../protocol/paths';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { checkBody, RESERVED_SENDERS } from '../../state/messages/envelope';
import type { Mailbox } from '../../state/messages/mailbox';
import { withInstalledDefault } from '../../providers/installed';
import { checkCanJoinSandbox, checkOptions, providerOf } from '../../providers/providers';
import { briefingFor, type Briefing } from '../../state/agents/briefing';
import type { Role, Roles } from '../../config/roles/roles';
import type { Call } from '../../system/rpc/handlers';
import type { SettingsReader } from '../../config/settings/reader';
import { isFolder } from '../../support/files';
import { checkName, freeName, sameName, suggestion } from '../../support/names';
import type { Environment } from '../../support/programs';
import { KeyedQueue } from '../../support/serial';
import { payersAfter } from '../../state/teams/payers';
import type { Teams } from '../../state/teams/teams';
import type { Directory } from '../../state/agents/directory';
import { environmentOf } from './environment';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { Launcher } from './launcher';
import { optionsOf, type SpawnRequest } from './options';
import { newAgent } from './new-agent';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Tracker } from '../activity/tracker';
import type { Rights } from '../approvals/rights';
import { viewOf } from '../../state/agents/view';

export type { SpawnRequest };

/** All that a new agent starts with. */
export interface Draft {
  agent: Agent;
  env: Environment;
  briefing: Briefing;
}

export interface SpawnerDependencies {
  paths: GeniePaths;
  roles: Roles;
  registry: AgentRegistry;
  directory: Directory;
  rights: Rights;
  launcher: Launcher;
  tracker: Pick<Tracker, 'note'>;
  files: LaunchFiles;
  teams: Teams;
  mailbox: Mailbox;
  settings: SettingsReader;
}

/** Starts a new agent: it stores the row and opens the pane or, on a failure, leaves neither behind. */
export class Spawner {
  private readonly queue = new KeyedQueue();

  constructor(private readonly deps: SpawnerDependencies) {}

  spawn(params: SpawnRequest, call: Call): Promise<SpawnResult> {
    const id = params.requestId ?? randomUUID();
    return this.queue.run(id, async () => {
      const earlier = await this.deps.registry.lookUp(id);
      if (!earlier) return this.create(id, params, call);
      return {
        agent: viewOf(earlier),
        message: await this.sendPrompt(earlier, params, call.caller),
        warnings: [],
      };
    });
  }

  /**
   * The environment for a new agent. A child gets its parent's stored one, because an agent
   * could send a PATH that names other programs. A parent on another host has none stored here.
   */
  async environmentFor(caller: Caller, sent: Environment): Promise<Environment> {
    const parent = this.deps.directory.agentOf(caller);
    return parent?.host === this.deps.registry.host
      ? this.deps.files.environmentOf(parent)
      : environmentOf(caller, sent);
  }

  private async create(id: string, params: SpawnRequest, call: Call): Promise<SpawnResult> {
    const draft = await this.draft(id, params, call);
    await this.checkRights(draft, params.prompt, call);
    let message: string | null = null;
    const agent = await this.start(draft, async () => {
      message = await this.sendPrompt(draft.agent, params, call.caller);
    });
    return { agent: viewOf(agent), message, warnings: draft.warnings };
  }

  /** Works out the agent that a request asks for, and throws if that could not start. */
  async draft(id: string, params: SpawnRequest, { caller }: Call): Promise<Draft & Warnings> {
    const { paths, directory, launcher } = this.deps;
    const env = await this.environmentFor(caller, params.env);
    const parent = directory.agentOf(caller);
    const { agent, role, warnings } = await this.describe(id, { ...params, env }, caller, parent);
    const { briefing, ...read } = briefingFor({
      agent,
      role,
      skill: params.skill,
      env,
      genieHome: paths.home,
      mainCheckout: this.deps.settings.checkouts.mainOf(agent.workspace),
    });
    await launcher.check(agent, env);
    return { agent, env, briefing, warnings: [...warnings, ...read.warnings] };
  }

  /** Where an agent asks, returns once its child is within its rights, or has been approved. */
  async checkRights({ agent }: Draft, prompt: string | undefined, { caller, signal }: Call): Promise<void> {
    const parent = this.deps.directory.agentOf(caller);
    if (parent)
      await this.deps.rights.checkChild({ agent: parent, requestId: agent.id, signal }, agent, prompt);
  }

  /** A taken name gets a number. If `onStarted` fails, the agent is taken back too. */
  start({ agent, env, briefing }: Draft, onStarted?: () => Promise<unknown>): Promise<Agent> {
    const { registry, launcher, files } = this.deps;
    return registry.exclusive(agent, async (locked) => {
      try {
        files.saveEnvironment(agent, env);
        files.saveBriefing(agent, briefing);
        await this.queue.run('names', () => {
          launcher.checkRoom(agent.workspace);
          agent.name = freeName(agent.name, (name) => this.isTaken(name, agent.workspace));
          return registry.add(locked);
        });
        await launcher.open(locked);
        if (agent.options.command !== undefined) await this.deps.tracker.note(locked, 'command-started');
        await onStarted?.();
        return agent;
      } catch (error) {
        await launcher.clear(locked, 0).catch(() => undefined);
        await registry.remove(locked);
        files.remove(agent);
        throw error;
      }
    });
  }

  isTaken(name: string, workspace: string): boolean {
    const neighbours = this.deps.registry.all().filter((other) => other.workspace === workspace);
    return [...RESERVED_SENDERS, ...neighbours.map((other) => other.name)].some((other) =>
      sameName(other, name),
    );
  }

  checkNameIsFree(name: string, workspace: string): void {
    checkName('agent', name);
    if (this.isTaken(name, workspace))
      throw new GenieError('already_exists', `The name "${name}" is taken. Choose another.`);
  }

  /** The first prompt is mail like any other, and shares the agent's id so that a retry sends it once. */
  private async sendPrompt(agent: Agent, { prompt }: SpawnRequest, caller: Caller): Promise<string | null> {
    if (prompt === undefined) return null;
    const from = this.deps.directory.agentOf(caller) ?? USER;
    const letter = { id: agent.id, from, to: agent, body: prompt, mode: 'typed' } as const;
    return (await this.deps.mailbox.post(letter)).id;
  }

  private async describe(
    id: string,
    params: SpawnRequest,
    caller: Caller,
    parent: Agent | undefined,
  ): Promise<{ agent: Agent; role: Role | undefined; warnings: string[] }> {
    const { teams, roles, registry, directory } = this.deps;
    checkName('agent', params.name);
    const teamName = params.team ?? (params.isAdopted ? null : parent?.team) ?? undefined;
    const given = teamName === undefined ? undefined : teams.get(teamName);
    const folder = (team: Team | undefined): string =>
      realFolder(path.resolve(caller.cwd, params.cwd ?? team?.worktree ?? '.'));
    const workspace =
      given?.workspace ??
      (params.cwd === undefined
        ? await directory.workspaceOf(caller)
        : await directory.workspaceOf(caller, folder(undefined)));
    const role = roles.find(workspace, params.name, params.role);
    const mayJoin = params.team === undefined && !params.isAdopted;
    const team = (mayJoin ? this.teamOfProfile(workspace, role) : undefined) ?? given;
    const cwd = folder(team);
    const read = this.deps.settings.forWorkspace(workspace);
    const settings = withInstalledDefault(read, params.env);
    const checkouts = this.checkoutsFor(workspace, [caller.cwd, cwd], team, parent);
    const overruled = this.deps.settings.overruledIn(workspace, checkouts);
    const warnings = [...read.warnings, ...overruled, ...(role?.warnings ?? [])];
    const provider = providerOf(
      params.provider ?? role?.profile.provider ?? settings.agents.defaults.provider,
    );
    const options = optionsOf({ params, caller, provider, role, settings, parent, team });
    if (checkouts.length > 0) options.checkouts = checkouts;
    options.paidBy = payersAfter(teams, [parent], team);
    checkOptions(provider, options);
    if (parent?.options.sandbox ?? team?.isSandboxed) checkCanJoinSandbox(provider);
    if (params.prompt !== undefined) checkBody(params.prompt, provider.name);

    const agent = newAgent({
      id,
      host: registry.host,
      workspace,
      name: params.name,
      role: role?.name ?? null,
      team: team?.name ?? null,
      parentId: parent?.id ?? null,
      source: params.source ?? null,
      provider: provider.name,
      cwd,
      options,
    });
    const plain = `"${params.name}" is no role, so it starts as a plain agent.${suggestion(params.name, roles.names(workspace))}`;
    return {
      role,
      agent,
      warnings: role || !provider.converses || params.isAdopted ? warnings : [...warnings, plain],
    };
  }

  /** The user's linked worktrees whose deny rules bind a new agent. */
  private checkoutsFor(workspace: string, folders: string[], team?: Team, parent?: Agent): string[] {
    const all = [
      ...folders.flatMap((folder) => this.deps.settings.checkouts.seenFrom(workspace, folder)),
      ...(team?.origin ? [team.origin] : []),
      ...(parent?.workspace === workspace ? (parent.options.checkouts ?? []) : []),
    ];
    return [...new Set(all)].filter((checkout) => checkout !== workspace);
  }

  private teamOfProfile(workspace: string, role: Role | undefined): Team | undefined {
    const name = role?.profile.team;
    if (!role || name === undefined) return undefined;
    const team = this.deps.teams.find(name);
    if (team?.workspace === workspace && team.phase !== 'disbanded') return this.deps.teams.get(name);
    throw new GenieError(
      'not_found',
      `The profile of "${role.personas.at(-1) ?? role.name}" names the team "${name}", which this workspace does not have. Run 'genie team create ${name}', or name another team (--team).`,
    );
  }
}

/** Providers key their trust on the real path. One that is missing is reported by the launcher's check. */
function realFolder(folder: string): string {
  return isFolder(folder) ? realpathSync.native(folder) : folder;
}
