import { messageOf } from '../../../protocol/errors';
import type { AgentEvent } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import type { Message } from '../../entities/message';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import { enveloped, receiptMark } from '../../state/messages/envelope';
import type { Mailbox } from '../../state/messages/mailbox';
import type { AwakeClock } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { Timers } from '../../support/timers';
import type { Answer, Report } from '../driver/driver';
import { recipientOf, type Deliveries } from './deliveries';
import { DELIVERY_TIMINGS, type Cutter } from './delivery';
import { INTERRUPT_TIMINGS, type Interrupter } from './interrupter';

/** Both providers cut a hook's longer text, or move it to a file. */
const MAX_CONTEXT_BYTES = 8000;

export interface CourierDependencies {
  registry: AgentRegistry;
  mailbox: Mailbox;
  deliveries: Deliveries;
  interrupter: Pick<Interrupter, 'step'>;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** Decides which of an agent's messages moves when. They go one at a time: the next when the last is confirmed. */
export class Courier {
  private readonly retries: Timers<string>;
  /** Since when urgent mail has tried to end the turn in its way. */
  private readonly interruptingSince = new WeakMap<Message, number>();

  constructor(private readonly deps: CourierDependencies) {
    this.retries = new Timers(deps.clock);
  }

  start(): void {
    const { bus, mailbox } = this.deps;
    bus.subscribe((event) => {
      if (event.type === 'agent') void this.deliverTo(event.agent.id);
      if (event.type === 'message') this.noticeNew(event.message.id);
    });
    for (const agentId of mailbox.recipients()) void this.deliverTo(agentId);
  }

  close(): void {
    this.retries.close();
  }

  /** Moves the agent's mail as far as it can go now. Never rejects. */
  async deliverTo(agentId: string): Promise<void> {
    const { registry, mailbox, log } = this.deps;
    if (this.retries.isClosed || !mailbox.recipients().includes(agentId)) return;
    try {
      // A living agent's lock is asked for at once, ahead of those who would stop it for having no mail.
      const agent = registry.get(agentId) ?? (await registry.lookUp(agentId));
      if (agent) await registry.exclusive(agent, (locked) => this.advance(locked));
    } catch (error) {
      log.error(`Could not deliver mail to ${agentId}`, messageOf(error));
      this.retryIn(agentId, DELIVERY_TIMINGS.retryMs);
    }
  }

  /** Takes the receipts from what an agent has reported. */
  async onEvents(agent: LockedAgent, events: AgentEvent[]): Promise<void> {
    const { mailbox, deliveries } = this.deps;
    for (const event of events) {
      if (event.type === 'prompt') {
        for (const message of mailbox
          .unsettledFor(agent)
          .filter((one) => one.mode !== 'aside' && event.text.includes(receiptMark(one))))
          await deliveries.feed(agent, message, { type: 'receipt' });
      } else if (event.type === 'turn-ended' || event.type === 'turn-failed') {
        const isCut = event.type === 'turn-ended' && event.interrupted;
        for (const message of mailbox.unsettledFor(agent))
          await deliveries.feed(
            agent,
            message,
            isCut ? { type: 'interrupted', by: this.cutterOf(agent) } : { type: 'turn-ended' },
          );
      }
    }
  }

  hasPassiveChat(agent: Agent): boolean {
    return this.deps.mailbox.passiveChatFor(agent).length > 0;
  }

  /** Returns the report's answer, if it can carry passive chat and there is some. */
  async carryChat({ agent, addContext, signal }: Report): Promise<Answer> {
    const { registry, mailbox, deliveries } = this.deps;
    if (!this.hasPassiveChat(agent)) return undefined;
    return registry.exclusive(agent, async (locked) => {
      for (const message of mailbox.passiveChatFor(agent)) await this.due(locked, message);
      if (!addContext || signal.aborted) return undefined;
      const texts: string[] = [];
      for (const message of mailbox.passiveChatFor(agent).filter(({ state }) => state === 'queued')) {
        const text = contextOf(message);
        if (Buffer.byteLength([...texts, text].join('\n\n')) > MAX_CONTEXT_BYTES) break;
        await deliveries.feed(locked, message, { type: 'carried', launch: agent.launch });
        texts.push(text);
      }
      return texts.length > 0 ? addContext(texts.join('\n\n')) : undefined;
    });
  }

  /**
   * Hands an agent its own inbox. Mail that was pasted or sent is left out, because the agent would read it twice.
   * So is mail with files, which only a prompt can carry.
   */
  async readInbox(agent: LockedAgent): Promise<Message[]> {
    const unsent = this.deps.mailbox
      .unreadFor(agent)
      .filter(({ state, files }) => state === 'queued' && !files);
    for (const message of unsent) await this.deps.deliveries.feed(agent, message, { type: 'read' });
    return unsent;
  }

  /** Whoever posts a message need not also set it on its way. */
  private noticeNew(messageId: string): void {
    const message = this.deps.mailbox.findOpen(messageId);
    if (message?.state === 'queued' && message.detail === null && message.recipientId)
      void this.deliverTo(message.recipientId);
  }

  private async advance(agent: LockedAgent): Promise<void> {
    const { mailbox, deliveries } = this.deps;
    this.retries.cancel(agent.id);
    if (await this.makeWay(agent)) return;
    // Confirmed mail that turns out to be lost goes back in the queue, and must be sent before newer mail.
    for (const message of mailbox.unsettledFor(agent)) {
      if (!['confirmed', 'withdrawn'].includes(message.state) && agent.status !== 'killed') continue;
      const retryMs = await this.due(agent, message);
      if (retryMs === undefined) continue;
      this.retryIn(agent.id, retryMs);
      if (message.state === 'confirmed') return;
    }
    for (let [first] = mailbox.openFor(agent); first; [first] = mailbox.openFor(agent)) {
      const retryMs = await this.due(agent, first);
      if (retryMs === undefined) continue;
      for (const later of mailbox.openFor(agent).slice(1))
        await deliveries.feed(agent, later, { type: 'behind' });
      // An agent that is not running changes only with an event.
      if (agent.status === 'running') this.retryIn(agent.id, retryMs);
      return;
    }
  }

  /** Interrupts the turn that stands in the way of urgent mail. Returns whether all mail must wait for its end. */
  private async makeWay(agent: LockedAgent): Promise<boolean> {
    const { mailbox, deliveries, interrupter, clock } = this.deps;
    if (!mailbox.openFor(agent).some(({ isUrgent }) => isUrgent)) return false;
    // An interruption makes Claude Code turn down the mail in its own queue.
    for (const message of mailbox.openFor(agent).filter((one) => deliveries.isRefused(agent, one)))
      await deliveries.feed(agent, message, { type: 'refused' });
    const urgent = this.unsentUrgentFor(agent);
    if (!urgent || agent.hold) return false;
    const since = this.interruptingSince.get(urgent) ?? clock.now();
    // What does not take the key, such as an editor in a shell, must not get it for ever.
    if (clock.now() - since >= INTERRUPT_TIMINGS.deadlineMs) return false;
    const step = await interrupter.step(agent);
    if (step === 'under-way') this.interruptingSince.set(urgent, since);
    else this.interruptingSince.delete(urgent);
    if (step === 'no-turn') return false;
    const waitsFor = step === 'blocked' ? 'a dialog to be answered' : 'the turn to be interrupted';
    await deliveries.feed(agent, urgent, { type: 'route-closed', waitsFor, isBrief: false });
    this.retryIn(agent.id, DELIVERY_TIMINGS.retryMs);
    return true;
  }

  private unsentUrgentFor(agent: Agent): Message | undefined {
    return this.deps.mailbox.openFor(agent).find(({ isUrgent, state }) => isUrgent && state !== 'sent');
  }

  private cutterOf(agent: Agent): Cutter {
    if (agent.hold) return 'budget';
    return this.unsentUrgentFor(agent) ? 'urgent-mail' : 'person';
  }

  private due(agent: LockedAgent, message: Message): Promise<number | undefined> {
    return this.deps.deliveries.feed(agent, message, { type: 'due', to: recipientOf(agent) });
  }

  private retryIn(agentId: string, delayMs: number): void {
    const isHurried = (agent: Agent | undefined): boolean =>
      agent !== undefined &&
      this.deps.mailbox
        .openFor(agent)
        .some(
          ({ isUrgent, createdAt }) =>
            isUrgent && Date.now() - createdAt.getTime() < DELIVERY_TIMINGS.hurryMs,
        );
    const inMs = isHurried(this.deps.registry.get(agentId)) ? DELIVERY_TIMINGS.hurriedRetryMs : delayMs;
    this.retries.set(agentId, inMs, () => void this.deliverTo(agentId));
  }
}

function contextOf(message: Message): string {
  const whole = enveloped(message);
  if (Buffer.byteLength(whole) <= MAX_CONTEXT_BYTES) return whole;
  const beginning = Array.from(whole.slice(0, 1000)).slice(0, 500).join('');
  return `${beginning}…\n(It has ${message.body.length} characters. \`genie chat\` shows all of it.)`;
}
