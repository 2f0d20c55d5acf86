import type { AgentStatus } from '../../../protocol/agents';
import type { Agent } from '../../entities/agent';
import type { Log } from '../../support/log';
import { refuseIfKilled } from '../../state/agents/directory';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { Launcher } from './launcher';
import type { Tracker } from '../activity/tracker';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';

/** How long a provider gets to save its conversation and exit. */
const STOP_GRACE_MS = 5000;
const KILL_GRACE_MS = 500;

/**
 * An agent's moves between statuses. Each stores the new status before it acts, so that a controller
 * killed halfway finds what was meant and finishes it.
 */
export class AgentLifecycle {
  constructor(
    private readonly registry: AgentRegistry,
    private readonly launcher: Launcher,
    private readonly tracker: Pick<Tracker, 'noteExit'>,
    private readonly files: LaunchFiles,
    private readonly log: Log,
  ) {}

  /** Returns false when the agent had no process to stop. */
  async stop(agent: LockedAgent): Promise<boolean> {
    refuseIfKilled(agent);
    if (agent.status === 'stopped' || agent.status === 'failed') return false;
    await this.retire(agent, 'stopped', null);
    return true;
  }

  async kill(agent: LockedAgent): Promise<boolean> {
    if (agent.status === 'killed') return false;
    await this.retire(agent, 'killed', null);
    return true;
  }

  /** Returns false when the agent is running already: a conversation is never opened twice. */
  async resume(agent: LockedAgent): Promise<boolean> {
    refuseIfKilled(agent);
    if (agent.status === 'running') return false;
    this.launcher.checkRoom(agent.workspace);
    await this.launcher.check(agent, this.files.environmentOf(agent));
    await this.launcher.clear(agent, 0);
    const { status, statusDetail, isImported } = agent;
    try {
      await this.launchAgain(agent, { status: 'running', statusDetail: null, isImported: false, crashes: 0 });
    } catch (error) {
      await this.registry.update(agent, { status, statusDetail, isImported });
      throw error;
    }
    return true;
  }

  async launchAgain(agent: LockedAgent, changes: Partial<Agent> = {}): Promise<void> {
    const options = { ...agent.options, resumedAt: Date.now() };
    await this.registry.update(agent, { ...changes, options, launch: agent.launch + 1 });
    await this.launcher.open(agent);
    this.log.info(`Resumed ${agent.name} in pane ${agent.pane ?? ''}`);
  }

  async retire(
    agent: LockedAgent,
    status: Exclude<AgentStatus, 'running'>,
    statusDetail: string | null,
  ): Promise<void> {
    const { pid } = agent;
    const lastScreen = await this.launcher.lastScreen(agent);
    await this.tracker.noteExit(agent, { status, statusDetail, lastScreen });
    this.log.info(`${agent.name} is ${status}${statusDetail ? `: ${statusDetail}` : ''}`);
    await this.launcher.clear(agent, status === 'killed' ? KILL_GRACE_MS : STOP_GRACE_MS, pid);
    if (status === 'killed') this.files.remove(agent);
  }
}
