import type { AgentStatus } from '../../../protocol/agents';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Agent } from '../../entities/agent';
import { isFolder } from '../../support/files';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { refuseIfKilled } from '../../state/agents/directory';
import type { LaunchFiles } from '../../state/agents/launch-files';
import { hasTranscript, keepTranscript } from './kept-transcript';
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
  /** Not the agent's lock, because copying a long transcript must delay no hook. */
  private readonly keeping = new KeyedQueue();

  constructor(
    private readonly registry: AgentRegistry,
    private readonly launcher: Launcher,
    private readonly tracker: Pick<Tracker, 'note' | 'noteExit'>,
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

  /**
   * Returns false when the agent is running already: a conversation is never opened twice.
   * With `fresh`, an agent whose conversation is gone starts a new one.
   */
  async resume(agent: LockedAgent, { fresh = false } = {}): Promise<boolean> {
    refuseIfKilled(agent);
    if (agent.status === 'running') return false;
    if (agent.options.rewinding)
      throw new GenieError('invalid_state', `"${agent.name}" is being rewound. Try again in a moment.`);
    this.launcher.checkRoom(agent.workspace);
    this.launcher.restoreFolder(agent);
    await this.launcher.check(agent, this.files.environmentOf(agent));
    await this.launcher.clear(agent, 0);
    if (fresh && this.hasLostConversation(agent)) await this.tracker.note(agent, 'conversation-dropped');
    const { status, statusDetail, isImported } = agent;
    const { absences } = agent.options;
    try {
      await this.launchAgain(agent, { status: 'running', statusDetail: null, isImported: false, crashes: 0 });
    } catch (error) {
      await this.registry.update(agent, {
        status,
        statusDetail,
        isImported,
        options: { ...agent.options, absences },
      });
      throw error;
    }
    return true;
  }

  /** A conversation that was cut short before its first reply is not lost: its mail is sent again. */
  hasLostConversation(agent: Agent): boolean {
    const { hasReplied, turn } = agent.progress;
    const hadOne = agent.transcript !== null && (hasReplied ?? turn === 'ended');
    return hadOne && !hasTranscript(agent, this.files.folderOf(agent));
  }

  canResume(agent: Agent): boolean {
    return isFolder(agent.cwd) && !this.hasLostConversation(agent);
  }

  /** Keeps what a resume needs. Never rejects. */
  keepConversation(agent: Agent): Promise<void> {
    return this.keeping
      .run(agent.id, async () => {
        if (agent.status !== 'killed') await keepTranscript(agent, this.files.folderOf(agent));
      })
      .catch((error: unknown) =>
        this.log.error(`Could not keep the transcript of ${agent.name}`, messageOf(error)),
      );
  }

  async launchAgain(agent: LockedAgent, changes: Partial<Agent> = {}): Promise<void> {
    if (this.hasLostConversation(agent)) throw conversationGone(agent);
    const now = Date.now();
    const absences = agent.options.absences?.map(({ from, to = now }) => ({ from, to }));
    const options = { ...agent.options, resumedAt: now, absences };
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
    await this.noteAbsence(agent);
    // For a killed agent this only waits, so that no copy that is under way brings its folder back.
    await this.keepConversation(agent);
    if (status === 'killed') this.files.remove(agent);
  }

  /** Only once its process has gone, which may log a last response as it ends. */
  private async noteAbsence(agent: LockedAgent): Promise<void> {
    const { isAdopted, absences = [] } = agent.options;
    if (!isAdopted || absences.some(({ to }) => to === undefined)) return;
    const options = { ...agent.options, absences: [...absences, { from: Date.now() }] };
    await this.registry.update(agent, { options });
  }
}

function conversationGone({ name, transcript }: Agent): GenieError {
  return new GenieError(
    'invalid_state',
    `The conversation of "${name}" is gone: ${transcript ?? ''} no longer exists, and genie has no copy. ` +
      `Put that file back, or start a new conversation with 'genie resume ${name} --fresh'.`,
    { isConversationGone: true },
  );
}
