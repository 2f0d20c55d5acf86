import type { Agent } from '../../entities/agent';
import type { AgentRegistry } from '../../state/agents/registry';
import type { EventBus } from '../../support/event-bus';
import type { AgentLifecycle } from '../launch/lifecycle';

export interface TranscriptKeeperDependencies {
  registry: AgentRegistry;
  lifecycle: Pick<AgentLifecycle, 'keepConversation'>;
  bus: EventBus;
}

/** Keeps each conversation as its turns end, since a reboot can leave an agent down for long without a stop. */
export class TranscriptKeeper {
  private readonly closing = new AbortController();

  constructor(private readonly deps: TranscriptKeeperDependencies) {}

  start(): void {
    const { registry, bus } = this.deps;
    bus.subscribe((event) => {
      if (event.type === 'turn' && event.turn.state === 'ended') this.keep(registry.get(event.turn.agentId));
    }, this.closing.signal);
    for (const agent of registry.all()) this.keep(agent);
  }

  close(): void {
    this.closing.abort();
  }

  private keep(agent: Agent | undefined): void {
    if (agent) void this.deps.lifecycle.keepConversation(agent);
  }
}
