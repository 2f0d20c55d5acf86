import type { KeepAwake } from '../../system/processes/keep-awake';
import type { EventBus } from '../../support/event-bus';
import { activityOf } from '../../state/agents/progress';
import type { AgentRegistry } from '../../state/agents/registry';

/** Keeps the machine awake for as long as an agent works. */
export class Wakefulness {
  private readonly closing = new AbortController();

  constructor(
    private readonly deps: { registry: Pick<AgentRegistry, 'running'>; bus: EventBus },
    private readonly keepAwake: Pick<KeepAwake, 'set'>,
  ) {}

  start(): void {
    this.deps.bus.subscribe(({ type }) => {
      if (type === 'agent') this.review();
    }, this.closing.signal);
    // Check once now, because an agent that is in a long command when the controller starts causes no event.
    this.review();
  }

  close(): void {
    this.closing.abort();
    this.keepAwake.set(false);
  }

  private review(): void {
    const running = this.deps.registry.running();
    this.keepAwake.set(running.some((agent) => activityOf(agent) === 'working'));
  }
}
