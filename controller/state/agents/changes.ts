import type { Agent } from '../../entities/agent';
import type { EventBus } from '../../support/event-bus';
import type { AgentRegistry } from './registry';

/** Visits every living agent now, and each again when it or its mail changes. One that was killed comes as its id alone. */
export function watchAgentsAndMail(
  { bus, registry }: { bus: EventBus; registry: AgentRegistry },
  visit: (agent: Agent | undefined, id: string) => void,
  signal: AbortSignal,
): void {
  bus.subscribe((event) => {
    if (event.type === 'agent') visit(registry.get(event.agent.id), event.agent.id);
    if (event.type !== 'message') return;
    const recipient = registry.named(event.workspace, event.message.to);
    if (recipient) visit(recipient, recipient.id);
  }, signal);
  for (const agent of registry.all()) visit(agent, agent.id);
}
