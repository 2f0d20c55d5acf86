import { LEAD_ROLE } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import type { SettingsReader } from '../../config/settings/reader';
import type { SandboxPolicy } from '../../domain/sandbox';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import { placesOf, policyOf } from '../../state/sandboxes/places';
import type { Sandboxes } from '../../state/sandboxes/sandboxes';
import type { WorktreeRows } from '../../state/teams/worktree-rows';
import { isFolder, isWithin } from '../../support/files';
import type { Environment } from '../../support/programs';
import { hookVariables } from '../../system/git/hook-redirect';
import { gitWritableFolders } from '../../system/git/writable';
import { removePlaceholders } from '../../support/placeholders';
import type { AgentRules } from '../approvals/agent-rules';
import { denyRulesFor } from '../approvals/scratch';
import type { Driver, Launch } from '../driver/driver';
import { paneEnvironment } from './environment';
import { identityOf } from './identity';
import { restoreTranscript } from './kept-transcript';
import type { NativeTeams } from './native-teams/native-teams';
import { rosterText } from './native-teams/roster';
import { checkNotOpenElsewhere } from './open-elsewhere';
import { isResumable } from './resumable';
import { restoreSubfolder } from './subfolder';

const LAST_SCREEN_LINES = 200;

export interface LauncherDependencies {
  paths: GeniePaths;
  registry: AgentRegistry;
  files: LaunchFiles;
  driver: Pick<Driver, 'check' | 'start' | 'resume' | 'stop' | 'terminal'>;
  settings: SettingsReader;
  rules: AgentRules;
  sandboxes: Sandboxes;
  worktreeRows: WorktreeRows;
  nativeTeams: NativeTeams;
}

/** Opens and clears away the process of an agent's current launch. */
export class Launcher {
  constructor(private readonly deps: LauncherDependencies) {}

  /** Throws for whatever would keep such an agent from starting. */
  async check(
    agent: Pick<Agent, 'provider' | 'workspace' | 'cwd'> & Partial<Pick<Agent, 'options'>>,
    env: Environment,
  ): Promise<void> {
    if (!isFolder(agent.cwd)) {
      throw new GenieError(
        'invalid_folder',
        `The working folder ${agent.cwd} does not exist, or is no folder. Create it, then try again.`,
      );
    }
    await this.deps.driver.check(agent, env);
    if (agent.options?.sandbox) await this.deps.sandboxes.checkUnlessKnown(env);
  }

  /** Call it before `check` for an agent that has run before. */
  restoreFolder(agent: Agent): void {
    const worktree = this.deps.worktreeRows.at(agent.cwd);
    if (worktree) restoreSubfolder(agent, worktree.path);
  }

  checkRoom(workspace: string): void {
    const { maxRunning } = this.deps.settings.forWorkspace(workspace).settings.agents;
    if (this.deps.registry.running().length >= maxRunning) {
      throw new GenieError(
        'limit_exceeded',
        `No more than ${maxRunning} agents may run at once. Stop one, or raise agents.maxRunning.`,
        { limit: 'agents.maxRunning' },
      );
    }
  }

  async open(agent: LockedAgent): Promise<void> {
    const { registry, files, driver, rules } = this.deps;
    if (agent.launch > 1) this.restoreFolder(agent);
    await this.check(agent, files.environmentOf(agent));
    // Its user knows this conversation from outside, and may have opened it again.
    if (agent.options.isAdopted && agent.launch > 1 && agent.session !== null) {
      const conversation = { session: agent.session, cwd: agent.cwd };
      await checkNotOpenElsewhere(providerOf(agent.provider), conversation, files.environmentOf(agent));
    }
    const launch = await this.launchOf(agent);
    // Also records what the guard needs while no controller runs.
    rules.of(agent);
    const transcript = await restoreTranscript(agent, files.folderOf(agent));
    const { pane, pid, session } = (await isResumable(transcript, providerOf(agent.provider).logFormat))
      ? await driver.resume(agent, launch)
      : await driver.start(agent, launch);
    await registry.update(agent, { pane, pid, session });
  }

  /** What its terminal shows, or the screen kept from before when there is none to read. */
  async lastScreen(agent: Agent): Promise<string | null> {
    const screen = await this.deps.driver.terminal?.read(agent, LAST_SCREEN_LINES).catch(() => '');
    return screen?.trim() ? screen : agent.lastScreen;
  }

  /** Ends the agent's whole process tree. */
  async clear(agent: LockedAgent, graceMs: number, pid: number | null = agent.pid): Promise<void> {
    const { paths, registry, driver } = this.deps;
    // A process with an imported agent's id is the other home's.
    if (agent.isImported) return;
    await driver.stop(agent, { pid, graceMs });
    const policy = agent.options.sandbox && policyOf(paths, agent.id);
    if (!policy) return;
    // Another agent's sandbox may be using them, and then removes them itself.
    const others = registry.running().filter(({ id, options }) => id !== agent.id && options.sandbox);
    if (others.some(({ cwd }) => isWithin(agent.cwd, cwd))) return;
    const isLast = others.every(({ workspace }) => workspace !== agent.workspace);
    removePlaceholders(agent.cwd, isLast ? policy.commonDir : null, policy.settingsNames);
  }

  private async launchOf(agent: Agent): Promise<Launch> {
    const { paths, registry, files, worktreeRows, nativeTeams } = this.deps;
    const env = paneEnvironment(agent, files.environmentOf(agent), paths);
    const worktree = worktreeRows.at(agent.cwd);
    if (worktree) env.GENIE_PORT_BASE = String(worktree.portBase);
    if (worktree) Object.assign(env, hookVariables(agent.workspace, env));
    if (agent.options.sandbox) env.GENIE_WATCHED_CHANNEL = placesOf(paths, agent.id).channel;
    // A planner's git must not write the index of the user's checkout, nor start a pager, which runs commands.
    if (agent.options.planning)
      Object.assign(env, { GENIE_PLANNER: '1', GIT_OPTIONAL_LOCKS: '0', GIT_PAGER: 'cat' });
    const { text, promptMode, skills } = files.briefingOf(agent);
    const agents = registry.all();
    return {
      env,
      identity: identityOf(agent, agents, `${text}\n${rosterText(agent, agents)}`),
      promptMode,
      skills,
      denyRules: this.deps.rules.of(agent).deny,
      writableFolders: await gitWritableFolders(agent.cwd, env),
      sandbox: await this.sandboxOf(agent, env),
      nativeTeam: nativeTeams.admit(agent, env),
    };
  }

  private async sandboxOf(agent: Agent, env: Environment): Promise<SandboxPolicy | undefined> {
    const { id: owner, workspace, cwd, role, options } = agent;
    if (!options.sandbox) return undefined;
    // Only work that has passed its checks reaches a wish's branch, on which its lead sits.
    const movesBranch = !(role === LEAD_ROLE && options.grants);
    const deny = denyRulesFor(agent, this.deps.rules.of(agent).deny);
    const { bridge, files } = providerOf(agent.provider);
    const after = [...(options.ancestors ?? []), ...(options.forkOf ? [options.forkOf.source.id] : [])];
    const request = {
      owner,
      workspace,
      checkouts: options.checkouts,
      cwd,
      env,
      movesBranch,
      deny,
      isReadOnly: options.readOnly,
      isAgent: true,
      readsSettings: bridge && files && { names: files.settings, after },
    };
    return (await this.deps.sandboxes.prepare(request)).policy;
  }
}
