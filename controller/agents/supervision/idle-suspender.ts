import type { Agent } from '../../entities/agent';
import { providers } from '../../providers/providers';
import type { SettingsReader } from '../../config/settings/reader';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { Log } from '../../support/log';
import type { Tmux } from '../../tmux/tmux';
import type { AgentLifecycle } from '../launch/lifecycle';
import { activityOf } from '../../state/agents/progress';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Tracker } from '../pane/tracker';
import { tagOf } from '../../state/agents/view';

/** A round reads the settings anew, which is how a changed time-out applies without a restart. */
const ROUND_MS = 2000;
/** After resting this long, an agent counts as stable and its earlier crashes are forgotten. */
const STABLE_MS = 60_000;

export interface IdleSuspenderDependencies {
  registry: AgentRegistry;
  lifecycle: AgentLifecycle;
  tracker: Tracker;
  tmux: Tmux;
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
  private viewed = new Set<string>();
  private cancelRound: Cancel | undefined;

  constructor(private readonly deps: IdleSuspenderDependencies) {}

  start(): void {
    this.deps.tmux.subscribe((event) => {
      if (event.type === 'panes') void this.readViewers();
    });
    void this.readViewers();
    this.round();
  }

  close(): void {
    this.cancelRound?.();
  }

  private async readViewers(): Promise<void> {
    const panes = await this.deps.tmux.panes().catch(() => null);
    if (panes) this.viewed = new Set(panes.filter((pane) => pane.viewers > 0).map((pane) => pane.tag));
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
      const isDue = now - rest.start >= timeoutMs;
      if (!isDue && !(agent.crashes > 0 && now - rest.start >= STABLE_MS)) continue;
      registry
        .exclusive(agent, () =>
          isDue ? this.suspend(agent, rest.since) : registry.update(agent, { crashes: 0 }),
        )
        .catch((error: unknown) => log.error(`Could not suspend ${agent.name}`, error));
    }
  }

  private isResting(agent: Agent): boolean {
    const activity = activityOf(agent.progress);
    const isUnused = !this.viewed.has(tagOf(agent)) && !this.deps.hasOpenMail(agent);
    return providers[agent.provider].converses && (activity === 'idle' || activity === 'done') && isUnused;
  }

  private idleTimeoutMs(workspace: string): number {
    return (this.deps.settings.ifReadable(workspace)?.agents.idleTimeout ?? 0) * 1000 || Infinity;
  }

  private async suspend(agent: Agent, since: Date): Promise<void> {
    const { tracker, lifecycle } = this.deps;
    if (agent.since !== since || !this.isResting(agent)) return;
    const { seen } = await tracker.look(agent);
    // A half-typed draft would be lost.
    if (seen.state === 'resting' && seen.inputBox === 'empty') {
      await lifecycle.retire(agent, 'suspended', 'It was idle; mail wakes it.');
    } else {
      this.rests.delete(agent.id);
    }
  }
}
