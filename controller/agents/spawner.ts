import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import path from 'node:path';
import type { PermissionMode } from '../../protocol/agents';
import { GenieError } from '../../protocol/errors';
import { MAX_NAME_LENGTH } from '../../protocol/limits';
import { USER } from '../../protocol/messages';
import type { ParsedParams } from '../../protocol/methods';
import type { SpawnResult } from '../../protocol/methods/agents';
import type { Caller } from '../../protocol/methods/define';
import { Agent, type LaunchOptions } from '../entities/agent';
import { workspaceOf } from '../git/workspace';
import { checkBody, RESERVED_SENDERS } from '../messages/envelope';
import type { Mailbox } from '../messages/mailbox';
import { checkOptions, providers } from '../providers/providers';
import { findRole, listRoles, type Role } from '../roles/roles';
import type { Call } from '../rpc/handlers';
import type { SettingsReader } from '../settings/reader';
import type { Settings } from '../settings/schema';
import { isFolder } from '../support/files';
import { checkName, suggestion } from '../support/names';
import type { Environment } from '../support/programs';
import { KeyedQueue } from '../support/serial';
import type { Teams } from '../teams/teams';
import { checkColor } from '../tmux/color';
import type { Directory } from './directory';
import { environmentOf } from './environment';
import type { LaunchFiles } from './launch-files';
import type { Launcher } from './launcher';
import { NOT_STARTED } from './progress';
import type { AgentRegistry } from './registry';
import { sameName } from './resolver';
import type { Rights } from './rights';
import { viewOf } from './view';

/** `command` is what a shell runs first. */
export type SpawnRequest = ParsedParams<'agents/spawn'> & { command?: string; readOnly?: boolean };

export interface SpawnerDependencies {
  registry: AgentRegistry;
  directory: Directory;
  rights: Rights;
  launcher: Launcher;
  files: LaunchFiles;
  teams: Teams;
  mailbox: Mailbox;
  settings: SettingsReader;
}

/** Turns a request into a row and a pane, or into an error and nothing. */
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

  /** An agent's children get its own stored environment: what it sends could name other programs. */
  async environmentFor(caller: Caller, sent: Environment): Promise<Environment> {
    const parent = this.deps.directory.agentOf(caller);
    return parent ? this.deps.files.environmentOf(parent) : environmentOf(caller, sent);
  }

  private async create(id: string, params: SpawnRequest, { caller, signal }: Call): Promise<SpawnResult> {
    const { registry, directory, rights, launcher, files } = this.deps;
    const parent = directory.agentOf(caller);
    const { agent, warnings } = await this.describe(id, params, caller, parent);
    const env = await this.environmentFor(caller, params.env);
    await launcher.check(agent, env);
    if (parent) await rights.checkChild({ agent: parent, requestId: id, signal }, agent);

    return registry.exclusive(agent, async () => {
      try {
        files.saveEnvironment(agent, env);
        await this.queue.run('names', () => {
          launcher.checkRoom(agent.workspace);
          agent.name = this.freeName(agent);
          return registry.add(agent);
        });
        await launcher.open(agent);
        return { agent: viewOf(agent), message: await this.sendPrompt(agent, params, caller), warnings };
      } catch (error) {
        await launcher.clear(agent, 0).catch(() => undefined);
        await registry.remove(agent);
        files.remove(agent);
        throw error;
      }
    });
  }

  /** The first prompt is mail like any other, and shares the agent's id so that a retry sends it once. */
  private async sendPrompt(agent: Agent, { prompt }: SpawnRequest, caller: Caller): Promise<string | null> {
    if (prompt === undefined) return null;
    const from = this.deps.directory.agentOf(caller) ?? USER;
    return (await this.deps.mailbox.post({ id: agent.id, from, to: agent, body: prompt, mode: 'typed' })).id;
  }

  private async describe(
    id: string,
    params: SpawnRequest,
    caller: Caller,
    parent: Agent | undefined,
  ): Promise<{ agent: Agent; warnings: string[] }> {
    const { teams, registry, directory } = this.deps;
    checkName('agent', params.name);
    const role = params.role === undefined ? findRole(params.name) : requireRole(params.role);
    const teamName = params.team ?? parent?.team ?? undefined;
    const team = teamName === undefined ? undefined : teams.get(teamName);
    const cwd = realFolder(path.resolve(caller.cwd, params.cwd ?? team?.worktree ?? '.'));
    const workspace =
      team?.workspace ??
      (params.cwd === undefined ? await directory.workspaceOf(caller) : await workspaceOf(cwd));
    const { settings, warnings } = this.deps.settings.forWorkspace(workspace);
    const provider = providers[params.provider ?? settings.agents.defaults.provider];
    const options = optionsOf(params, caller, settings, parent);
    checkOptions(provider, options);
    if (params.prompt !== undefined) checkBody(params.prompt, provider.name);

    const now = new Date();
    const row: Pick<Agent, keyof Agent> = {
      id,
      host: registry.host,
      workspace,
      name: params.name,
      role: role?.name ?? null,
      team: team?.name ?? null,
      parentId: parent?.id ?? null,
      source: params.source ?? null,
      provider: provider.name,
      model: options.model ?? null,
      cwd,
      options,
      status: 'running',
      statusDetail: null,
      progress: options.command === undefined ? NOT_STARTED : { ...NOT_STARTED, turn: 'running' },
      since: now,
      readout: { tokens: 0, costUsd: null, action: null, budgetWarning: null },
      launch: 1,
      crashes: 0,
      pane: null,
      pid: null,
      session: null,
      transcript: null,
      lastScreen: null,
      createdAt: now,
    };
    const plain = `"${params.name}" is no role, so it starts as a plain agent.${suggestRole(params.name)}`;
    return {
      agent: Object.assign(new Agent(), row),
      warnings: role || !provider.converses ? warnings : [...warnings, plain],
    };
  }

  private freeName({ name, workspace }: Agent): string {
    const neighbours = this.deps.registry.all().filter((other) => other.workspace === workspace);
    const taken = [...RESERVED_SENDERS, ...neighbours.map((other) => other.name)];
    let candidate = name;
    for (let number = 2; taken.some((other) => sameName(other, candidate)); number++) {
      candidate = `${name.slice(0, MAX_NAME_LENGTH - `-${number}`.length)}-${number}`;
    }
    return candidate;
  }
}

function optionsOf(
  params: SpawnRequest,
  caller: Caller,
  settings: Settings,
  parent: Agent | undefined,
): LaunchOptions {
  if (params.color !== undefined) checkColor(params.color);
  const { defaults } = settings.agents;
  const provider = params.provider ?? defaults.provider;
  const inherited = parent?.options.permissionMode ?? defaults.permissionMode;
  // A mode that was not asked for by name must not keep a provider that lacks it from starting.
  const defaultMode = inherited && providers[provider].modes.includes(inherited) ? inherited : undefined;
  return {
    // One provider's model means nothing to another.
    model: params.model ?? (provider === defaults.provider ? defaults.model : undefined),
    permissionMode: modeOf(params) ?? defaultMode,
    extraArgs: params.extraArgs ?? [],
    autoResume: params.autoResume ?? true,
    layout: params.layout,
    color: params.color,
    newWindow: params.newWindow ?? caller.kind === 'editor',
    window: params.window,
    session: params.session,
    command: params.command,
    readOnly: params.readOnly,
    ancestors: parent && [parent.id, ...(parent.options.ancestors ?? [])],
  };
}

function modeOf({ planMode, permissionMode }: SpawnRequest): PermissionMode | undefined {
  if (planMode && permissionMode !== undefined && permissionMode !== 'plan') {
    throw new GenieError(
      'usage',
      `--plan-mode and --permission-mode ${permissionMode} disagree. Give one of them.`,
    );
  }
  return planMode ? 'plan' : permissionMode;
}

function requireRole(name: string): Role {
  const role = findRole(name);
  if (role) return role;
  const known = listRoles().map((other) => other.name);
  throw new GenieError(
    'not_found',
    `There is no role "${name}".${suggestRole(name)} The roles are ${known.join(', ')}.`,
  );
}

function suggestRole(name: string): string {
  return suggestion(
    name,
    listRoles().map((role) => role.name),
  );
}

/** Providers key their trust on the real path. One that is missing is reported by the launcher's check. */
function realFolder(folder: string): string {
  return isFolder(folder) ? realpathSync.native(folder) : folder;
}
