import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import { shellQuote } from '../../../protocol/text';
import type { AgentRules } from '../approvals/agent-rules';
import type { Agent } from '../../entities/agent';
import { gitWritableFolders } from '../../system/git/workspace';
import type { NativeTeams } from './native-teams/native-teams';
import { rosterText } from './native-teams/roster';
import { endProcessTree } from '../../system/processes/tree';
import { programOf, providers } from '../../providers/providers';
import type { SettingsReader } from '../../config/settings/reader';
import { isFolder } from '../../support/files';
import type { Environment } from '../../support/programs';
import type { WorktreeRows } from '../../state/teams/worktree-rows';
import type { Tmux } from '../../tmux/tmux';
import type { Placement } from '../../tmux/types';
import { isResumable } from './resumable';
import { markerOf, paneEnvironment } from './environment';
import { identityOf } from './identity';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { AgentRegistry } from '../../state/agents/registry';
import { tagOf } from '../../state/agents/view';

const LAST_SCREEN_LINES = 200;

/** Opens and clears away the process of an agent's current launch. Callers hold the agent's lock. */
export class Launcher {
  constructor(
    private readonly paths: GeniePaths,
    private readonly registry: AgentRegistry,
    private readonly files: LaunchFiles,
    private readonly tmux: Tmux,
    private readonly settings: SettingsReader,
    private readonly rules: AgentRules,
    private readonly worktrees: WorktreeRows,
    private readonly nativeTeams: NativeTeams,
  ) {}

  /** Throws for whatever would keep such an agent from starting. Returns the program to run. */
  async check(agent: Pick<Agent, 'provider' | 'workspace' | 'cwd'>, env: Environment): Promise<string> {
    if (!isFolder(agent.cwd)) {
      throw new GenieError(
        'invalid_folder',
        `The working folder ${agent.cwd} does not exist, or is no folder. Create it, then try again.`,
      );
    }
    await this.tmux.require(env.PATH);
    return programOf(providers[agent.provider], this.settings.forWorkspace(agent.workspace).settings, env);
  }

  checkRoom(workspace: string): void {
    const { maxRunning } = this.settings.forWorkspace(workspace).settings.agents;
    if (this.registry.running().length >= maxRunning) {
      throw new GenieError(
        'limit_exceeded',
        `No more than ${maxRunning} agents may run at once. Stop one, or raise agents.maxRunning.`,
        { limit: 'agents.maxRunning' },
      );
    }
  }

  async open(agent: Agent, prompt: string | null = null): Promise<void> {
    const inherited = this.files.environmentOf(agent);
    const program = await this.check(agent, inherited);
    const env = paneEnvironment(agent, inherited, this.paths);
    const worktree = this.worktrees.at(agent.cwd);
    if (worktree) env.GENIE_PORT_BASE = String(worktree.portBase);
    const { text, promptMode, skills } = this.files.briefingOf(agent);
    const agents = this.registry.all();
    const provider = providers[agent.provider];
    const plan = provider.planLaunch({
      agent,
      env,
      resumes: await isResumable(agent.transcript, provider.logFormat),
      identity: identityOf(agent, agents, `${text}\n${rosterText(agent, agents)}`),
      promptMode,
      skills,
      folder: this.files.folderOf(agent),
      hookCommand: `${shellQuote(this.paths.hookShim)} ${agent.id} ${agent.launch}`,
      genie: path.join(this.paths.bin, 'genie'),
      trusted: this.settings.trust(agent.workspace).state === 'trusted',
      writableFolders: await gitWritableFolders(agent.cwd),
      nativeTeam: this.nativeTeams.admit(agent, env),
    });
    // Also records what the guard needs while no controller runs.
    this.rules.of(agent);
    const argv = this.files.write(agent, plan.files, env, [
      program,
      ...(prompt === null ? [] : [prompt]),
      ...plan.args,
    ]);
    const pane = await this.tmux.open({
      tag: tagOf(agent),
      argv,
      cwd: agent.cwd,
      placement: placementOf(agent),
    });
    await this.registry.update(agent, { pane: pane.id, pid: pane.pid, session: plan.session });
  }

  /** The pane's text, or the screen kept from before when there is no pane to read. */
  async lastScreen(agent: Agent): Promise<string | null> {
    const screen = await this.tmux.history(tagOf(agent), LAST_SCREEN_LINES).catch(() => '');
    return screen.trim() === '' ? agent.lastScreen : screen;
  }

  /** Ends the agent's whole process tree and closes its pane. */
  async clear(agent: Agent, graceMs: number, pid: number | null = agent.pid): Promise<void> {
    await endProcessTree({ pid, marker: markerOf(agent) }, { graceMs });
    await this.tmux.close(tagOf(agent));
  }
}

function placementOf({ workspace, team, name, options }: Agent): Placement {
  const ownWindow = options.newWindow ?? false;
  return {
    workspace,
    session: options.session,
    window: options.window ?? (ownWindow ? name : (team ?? 'genie')),
    ownWindow,
    layout: options.layout ?? 'mosaic',
    title: name,
    color: options.color,
  };
}
