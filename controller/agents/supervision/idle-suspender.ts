import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { SettingsReader } from '../../config/settings/reader';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { Log } from '../../support/log';
import type { AgentProcess, Driver } from '../driver/driver';
import { isProcessOf } from '../driver/processes';
import type { AgentLifecycle } from '../launch/lifecycle';
import { isUnoccupied } from '../../state/agents/progress';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';

/** A round reads the settings anew, which is how a changed time-out applies without a restart. */
const ROUND_MS = 2000;
/** After resting this long, an agent counts as stable and its earlier crashes are forgotten. */
const STABLE_MS = 60_000;
/** A planner that rests has finished, or waits for a person, whose mail wakes it. */
const PLANNER_REST_MS = 60_000;

export interface IdleSuspenderDependencies {
  registry: AgentRegistry;
  lifecycle: AgentLifecycle;
  driver: Pick<Driver, 'subscribe' | 'processes' | 'observe'>;
  settings: SettingsReader;
  clock: AwakeClock;
  log: Log;
  hasOpenMail: (agent: Agent) => boolean;
}

/** Suspends agents that have rested for `agents.idleTimeout` with nobody attached. */
export class IdleSuspender {
  /**
   * When each resting agent began to rest, by its id. `since` is copied from its row, so a
   * turn between two rounds is noticed.
   */
  private rests = new Map<string, { since: Date; start: number }>();
  private viewed: AgentProcess[] = [];
  private cancelRound: Cancel | undefined;

  constructor(private readonly deps: IdleSuspenderDependencies) {}

  start(): void {
    this.deps.driver.subscribe((event) => {
      if (event.type === 'processes') void this.readViewers();
    });
    void this.readViewers();
    this.round();
  }

  close(): void {
    this.cancelRound?.();
  }

  private async readViewers(): Promise<void> {
    const processes = await this.deps.driver.processes().catch(() => null);
    if (processes) this.viewed = processes.filter(({ isViewed }) => isViewed);
  }

  private round(): void {
    const { registry, clock, log } = this.deps;
    this.cancelRound = clock.after(ROUND_MS, () => this.round());
    const now = clock.now();
    const before = this.rests;
    const timeouts = new Map<string, number>();
    this.rests = new Map();
    for (const agent of registry.running().filter((candidate) => this.isResting(candidate))) {
      const known = before.get(agent.id);
      const rest = known?.since === agent.since ? known : { since: agent.since, start: now };
      this.rests.set(agent.id, rest);
      const timeoutMs = timeouts.get(agent.workspace) ?? this.idleTimeoutMs(agent.workspace);
      timeouts.set(agent.workspace, timeoutMs);
      const limitMs = agent.options.planning ? Math.min(timeoutMs, PLANNER_REST_MS) : timeoutMs;
      // A scheduled job would never fire in a suspended agent.
      const isDue = now - rest.start >= limitMs && !agent.progress.hasScheduledJobs;
      if (!isDue && !(agent.crashes > 0 && now - rest.start >= STABLE_MS)) continue;
      registry
        .exclusive(agent, (locked) =>
          isDue ? this.suspend(locked, rest.since) : registry.update(locked, { crashes: 0 }),
        )
        .catch((error: unknown) => log.error(`Could not suspend ${agent.name}`, error));
    }
  }

  private isResting(agent: Agent): boolean {
    const isUnused =
      !this.viewed.some((process) => isProcessOf(agent, process)) && !this.deps.hasOpenMail(agent);
    return providerOf(agent.provider).converses && isUnoccupied(agent) && isUnused;
  }

  private idleTimeoutMs(workspace: string): number {
    return (this.deps.settings.ifReadable(workspace)?.agents.idleTimeout ?? 0) * 1000 || Infinity;
  }

  private async suspend(agent: LockedAgent, since: Date): Promise<void> {
    const { driver, lifecycle } = this.deps;
    if (agent.since !== since || !this.isResting(agent)) return;
    const seen = await driver.observe(agent);
    if (seen.state === 'resting' && !seen.mayHaveDraft) {
      await lifecycle.retire(agent, 'suspended', 'It was idle; mail wakes it.');
    } else {
      this.rests.delete(agent.id);
    }
  }
}
