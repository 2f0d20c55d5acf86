import { coalesce } from '../../../protocol/coalesce';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { Log } from '../../support/log';
import { Timers } from '../../support/timers';
import { isPassing } from '../../system/store/outage';
import type { Tracker } from '../activity/tracker';
import type { AgentProcess, Driver, DriverEvent, Exit } from '../driver/driver';
import { isProcessOf } from '../driver/processes';
import type { Launcher } from '../launch/launcher';
import type { AgentLifecycle } from '../launch/lifecycle';
import { MAX_RESUMES, responseTo } from './exit-response';

const RETRY_MS = 2000;

export interface SupervisorDependencies {
  registry: AgentRegistry;
  lifecycle: AgentLifecycle;
  launcher: Launcher;
  files: LaunchFiles;
  tracker: Pick<Tracker, 'noteExit'>;
  driver: Pick<Driver, 'subscribe' | 'processes' | 'discard'>;
  clock: AwakeClock;
  log: Log;
  /** Called before an agent that died in the middle of a turn is resumed; perhaps twice for one death. */
  onTurnCut: (agent: Agent) => Promise<void>;
}

/** Keeps rows and processes in step: adopts the living, resumes the dead, and clears away what is left over. */
export class Supervisor {
  /** Agents that wait out a back-off, by the launch that died. */
  private readonly backOffs: Timers<string>;
  private cancelRetry: Cancel | undefined;
  private isClosed = false;

  constructor(private readonly deps: SupervisorDependencies) {
    this.backOffs = new Timers(deps.clock);
  }

  async start(): Promise<void> {
    const { driver, files, registry } = this.deps;
    driver.subscribe((event) => {
      if (event.type === 'processes') void this.reconcile();
      if (event.type === 'unfit') this.turnAway(event).catch(this.reconcile);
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
    this.backOffs.close();
  }

  private readonly reconcile = coalesce(async () => {
    if (this.isClosed) return;
    const { driver, registry, clock, log } = this.deps;
    this.cancelRetry?.();
    try {
      // This throws when the driver can't tell, which says nothing about the agents.
      const processes = await driver.processes();
      const running = registry.running();
      const unsettled = running.filter((agent) => !processes.some((process) => isInStep(agent, process)));
      const leftOver = processes.filter((process) => !running.some((agent) => isProcessOf(agent, process)));
      await Promise.all([
        ...unsettled.map((agent) => registry.exclusive(agent, (locked) => this.settle(locked))),
        ...leftOver.map((process) => this.clearAway(process)),
      ]);
    } catch (error) {
      log.error('Could not match agents with their panes', messageOf(error));
      this.cancelRetry = clock.after(RETRY_MS, () => void this.reconcile());
    }
  });

  /** Looks again under the agent's lock: a spawn or a stop may have been under way. */
  private async settle(agent: LockedAgent): Promise<void> {
    const { driver, registry } = this.deps;
    if (agent.status !== 'running' || this.backOffs.has(launchKey(agent)) || this.isClosed) return;
    const process = (await driver.processes()).find((one) => isProcessOf(agent, one));
    if (process && !process.exit) await registry.update(agent, { pane: process.pane, pid: process.pid });
    else await this.handleExit(agent, process?.exit ?? { exitCode: null, signal: null });
  }

  private async turnAway({
    agentId,
    launch,
    reason,
  }: Extract<DriverEvent, { type: 'unfit' }>): Promise<void> {
    const { registry, lifecycle } = this.deps;
    const agent = registry.get(agentId);
    if (!agent) return;
    await registry.exclusive(agent, async (locked) => {
      if (agent.status === 'running' && agent.launch === launch)
        await lifecycle.retire(locked, 'failed', reason);
    });
  }

  private async handleExit(agent: LockedAgent, exit: Exit): Promise<void> {
    const { tracker, lifecycle, launcher, log, onTurnCut } = this.deps;
    const response = responseTo(agent, providerOf(agent.provider).converses, exit);
    if (response.action === 'retire') return lifecycle.retire(agent, response.status, response.detail);

    log.info(`${agent.name} died (${JSON.stringify(exit)}); resuming in ${response.delayMs} ms`);
    if (agent.progress.turn === 'running') await onTurnCut(agent);
    const { pid } = agent;
    await tracker.noteExit(agent, { lastScreen: await launcher.lastScreen(agent) });
    await launcher.clear(agent, 0, pid);
    if (response.delayMs === 0) await this.resume(agent, agent.crashes + 1);
    else this.resumeIn(agent, agent.crashes + 1, response.delayMs);
  }

  private resumeIn(agent: Agent, crashes: number, delayMs: number): void {
    const { registry, launcher } = this.deps;
    const { launch } = agent;
    const resumeLater = async (locked: LockedAgent): Promise<void> => {
      if (agent.status !== 'running' || agent.launch !== launch) return;
      // An earlier attempt may have started a process and then failed to store that, so any such
      // process is ended first.
      await launcher.clear(locked, 0);
      await this.resume(locked, crashes);
    };
    this.backOffs.set(
      launchKey(agent),
      delayMs,
      () => void registry.exclusive(agent, resumeLater).catch(this.reconcile),
    );
  }

  private async resume(agent: LockedAgent, crashes: number): Promise<void> {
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

  /** Finishes a stop or kill that was cut short. A process that this database never knew is left alone. */
  private async clearAway(process: AgentProcess): Promise<void> {
    const { registry, launcher, driver } = this.deps;
    const agent = await registry.lookUp(process.agentId);
    if (!agent) return;
    await registry.exclusive(agent, async (locked) => {
      if (agent.status !== 'running') await launcher.clear(locked, 0);
      if (agent.status !== 'running' || !isProcessOf(agent, process)) await driver.discard(process);
    });
  }
}

function isInStep(agent: Agent, process: AgentProcess): boolean {
  return (
    isProcessOf(agent, process) && !process.exit && process.pane === agent.pane && process.pid === agent.pid
  );
}

function launchKey({ id, launch }: Agent): string {
  return `${id} ${launch}`;
}
