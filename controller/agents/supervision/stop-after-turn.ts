import type { Agent } from '../../entities/agent';
import type { Mailbox } from '../../state/messages/mailbox';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { watchAgentsAndMail } from '../../state/agents/changes';
import type { AgentLifecycle } from '../launch/lifecycle';
import { isAtRest } from '../../state/agents/progress';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';

export interface StopAfterTurnDependencies {
  registry: AgentRegistry;
  lifecycle: AgentLifecycle;
  mailbox: Mailbox;
  bus: EventBus;
  log: Log;
}

/** Stops agents once their turn is over. The intent is in the row, so it outlives the controller. */
export class StopAfterTurn {
  private readonly closing = new AbortController();

  constructor(private readonly deps: StopAfterTurnDependencies) {}

  start(): void {
    watchAgentsAndMail(this.deps, (agent) => this.review(agent), this.closing.signal);
  }

  close(): void {
    this.closing.abort();
  }

  /** Mail that is on its way still gets its turn first. */
  async stopAfterTurn(agent: Agent): Promise<void> {
    await this.deps.registry.exclusive(agent, (locked) => this.mark(locked, true));
    this.review(agent);
  }

  /** Takes back `stopAfterTurn`, for an agent that has been given more to do. */
  keep(agent: Agent): Promise<void> {
    return this.deps.registry.exclusive(agent, (locked) => this.mark(locked, undefined));
  }

  private review(agent: Agent | undefined): void {
    const { registry, lifecycle, log } = this.deps;
    if (!agent || !this.isDue(agent)) return;
    registry
      .exclusive(agent, async (locked) => {
        if (!this.isDue(agent)) return;
        if (agent.status === 'running') await lifecycle.retire(locked, 'stopped', 'It signalled done.');
        await this.mark(locked, undefined);
      })
      .catch((error: unknown) => log.error(`Could not stop ${agent.name}`, error));
  }

  private isDue(agent: Agent): boolean {
    if (!agent.options.leaving) return false;
    if (agent.status !== 'running') return true;
    return isAtRest(agent.progress) && this.deps.mailbox.openFor(agent).length === 0;
  }

  private mark(agent: LockedAgent, leaving: true | undefined): Promise<void> {
    return this.deps.registry.update(agent, { options: { ...agent.options, leaving } });
  }
}
