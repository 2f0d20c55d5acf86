import { coalesce } from '../../../protocol/coalesce';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Agent } from '../../entities/agent';
import { providers } from '../../providers/providers';
import type { AwakeClock, Cancel } from '../../support/clock';
import { isPassing } from '../../system/store/outage';
import type { Log } from '../../support/log';
import type { Tmux } from '../../tmux/tmux';
import type { Pane } from '../../tmux/types';
import { MAX_RESUMES, verdictOn } from './exit-cause';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { Launcher } from '../launch/launcher';
import type { AgentLifecycle } from '../launch/lifecycle';
import { afterExit } from '../../state/agents/progress';
import type { AgentRegistry } from '../../state/agents/registry';
import { agentIdIn, tagOf } from '../../state/agents/view';

const RETRY_MS = 2000;

export interface SupervisorDependencies {
  registry: AgentRegistry;
  lifecycle: AgentLifecycle;
  launcher: Launcher;
  files: LaunchFiles;
  tmux: Tmux;
  clock: AwakeClock;
  log: Log;
  /** Called before an agent that died in the middle of a turn is resumed; perhaps twice for one death. */
  onTurnCut: (agent: Agent) => Promise<void>;
}

/** Keeps rows and panes in step: adopts the living, resumes the dead, and clears away what is left over. */
export class Supervisor {
  /** Agents that wait out a back-off, by the tag of the launch that died. */
  private readonly backOffs = new Map<string, Cancel>();
  private cancelRetry: Cancel | undefined;
  private isClosed = false;

  constructor(private readonly deps: SupervisorDependencies) {}

  async start(): Promise<void> {
    const { tmux, files, registry } = this.deps;
    tmux.subscribe((event) => {
      if (event.type === 'panes') void this.reconcile();
    });
    await this.reconcile();
    for (const id of files.ids().filter((known) => !registry.get(known))) {
      const killed = await registry.lookUp(id);
      if (killed) files.remove(killed);
    }
  }

  close(): void {
    this.isClosed = true;
    this.cancelRetry?.();
    for (const cancel of this.backOffs.values()) cancel();
  }

  private readonly reconcile = coalesce(async () => {
    if (this.isClosed) return;
    const { tmux, registry, clock, log } = this.deps;
    this.cancelRetry?.();
    try {
      // This throws when tmux can't be reached, which says nothing about the agents.
      const panes = new Map((await tmux.panes()).map((pane) => [pane.tag, pane]));
      const running = new Map(registry.running().map((agent) => [tagOf(agent), agent]));
      const unsettled = [...running].filter(([tag, agent]) => !isInStep(agent, panes.get(tag)));
      const leftOver = [...panes.values()].filter((pane) => !running.has(pane.tag));
      await Promise.all([
        ...unsettled.map(([, agent]) => registry.exclusive(agent, () => this.settle(agent))),
        ...leftOver.map((pane) => this.clearAway(pane)),
      ]);
    } catch (error) {
      log.error('Could not match agents with their panes', messageOf(error));
      this.cancelRetry = clock.after(RETRY_MS, () => void this.reconcile());
    }
  });

  /** Looks again under the agent's lock: a spawn or a stop may have been under way. */
  private async settle(agent: Agent): Promise<void> {
    const { tmux, registry } = this.deps;
    if (agent.status !== 'running' || this.backOffs.has(tagOf(agent)) || this.isClosed) return;
    const pane = (await tmux.panes()).find(({ tag }) => tag === tagOf(agent));
    if (pane && !pane.dead) await registry.update(agent, { pane: pane.id, pid: pane.pid });
    else await this.handleExit(agent, pane);
  }

  private async handleExit(agent: Agent, pane: Pane | undefined): Promise<void> {
    const { registry, lifecycle, launcher, log, onTurnCut } = this.deps;
    const exit = { exitCode: pane?.exitCode ?? null, signal: pane?.signal ?? null };
    const verdict = verdictOn(agent, providers[agent.provider].converses, exit);
    if (verdict.action === 'retire') return lifecycle.retire(agent, verdict.status, verdict.detail);

    log.info(`${agent.name} died (${JSON.stringify(exit)}); resuming in ${verdict.delayMs} ms`);
    if (agent.progress.turn === 'running') await onTurnCut(agent);
    const { pid } = agent;
    const lastScreen = await launcher.lastScreen(agent);
    await registry.update(agent, { lastScreen, progress: afterExit(agent.progress), pane: null, pid: null });
    await launcher.clear(agent, 0, pid);
    if (verdict.delayMs === 0) await this.resume(agent, agent.crashes + 1);
    else this.resumeIn(agent, agent.crashes + 1, verdict.delayMs);
  }

  private resumeIn(agent: Agent, crashes: number, delayMs: number): void {
    const { registry, launcher, clock } = this.deps;
    const tag = tagOf(agent);
    const resumeLater = async (): Promise<void> => {
      this.backOffs.delete(tag);
      if (agent.status !== 'running' || tagOf(agent) !== tag) return;
      // An earlier attempt may have started a process and then failed to store that, so any such
      // process is ended first.
      await launcher.clear(agent, 0);
      await this.resume(agent, crashes);
    };
    this.backOffs.set(
      tag,
      clock.after(delayMs, () => void registry.exclusive(agent, resumeLater).catch(this.reconcile)),
    );
  }

  private async resume(agent: Agent, crashes: number): Promise<void> {
    const { lifecycle } = this.deps;
    try {
      await lifecycle.launchAgain(agent, { crashes });
    } catch (error) {
      // A tmux that dies under the launch counts as one more crash.
      const hasLostTmux = error instanceof GenieError && error.code === 'tmux_failed';
      if (isPassing(error)) this.resumeIn(agent, crashes, RETRY_MS);
      else if (hasLostTmux && crashes < MAX_RESUMES) this.resumeIn(agent, crashes + 1, RETRY_MS);
      else await lifecycle.retire(agent, 'failed', `It could not be resumed. ${messageOf(error)}`);
    }
  }

  /** Finishes a stop or kill that was cut short. A pane that this database never knew is left alone. */
  private async clearAway(pane: Pane): Promise<void> {
    const { registry, launcher, tmux } = this.deps;
    const agent = await registry.lookUp(agentIdIn(pane.tag));
    if (!agent) return;
    await registry.exclusive(agent, async () => {
      if (agent.status !== 'running') await launcher.clear(agent, 0);
      if (agent.status !== 'running' || tagOf(agent) !== pane.tag) await tmux.close(pane.tag);
    });
  }
}

function isInStep(agent: Agent, pane: Pane | undefined): boolean {
  return pane !== undefined && !pane.dead && pane.id === agent.pane && pane.pid === agent.pid;
}
