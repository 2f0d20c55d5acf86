import { messageOf } from '../../protocol/errors';
import { visible } from '../../protocol/text';
import type { LaunchFiles } from '../agents/launch-files';
import type { Lifecycle } from '../agents/lifecycle';
import { isAtRest } from '../agents/progress';
import type { AgentRegistry } from '../agents/registry';
import type { Tracker } from '../agents/tracker';
import { tagOf } from '../agents/view';
import type { Agent } from '../entities/agent';
import type { Message } from '../entities/message';
import { providers } from '../providers/providers';
import type { AwakeClock, Cancel } from '../support/clock';
import type { EventBus } from '../support/event-bus';
import { fileIncludes } from '../support/files';
import type { Log } from '../support/log';
import type { Tmux } from '../tmux/tmux';
import { enveloped, receiptMark } from './envelope';
import type { Mailbox } from './mailbox';
import { chooseRoute } from './route';

/** Some obstacles, such as a draft, go away without any event. */
const RETRY_MS = 1000;
const SETTLE_MS = 50;
/** How long an agent may rest, after mail was sent to it, without confirming it. */
const RECEIPT_DEADLINE_MS = 30_000;

export interface CourierDependencies {
  registry: AgentRegistry;
  mailbox: Mailbox;
  tracker: Tracker;
  lifecycle: Lifecycle;
  files: LaunchFiles;
  tmux: Tmux;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** Takes each agent's mail to it, one message at a time: the next goes when the last is confirmed. */
export class Courier {
  private readonly retries = new Map<string, Cancel>();
  /** Since when a sent message's recipient has rested without confirming it. */
  private readonly unconfirmedSince = new WeakMap<Message, number>();
  private readonly closing = new AbortController();

  constructor(private readonly deps: CourierDependencies) {}

  async start(): Promise<void> {
    const { bus, registry, mailbox } = this.deps;
    bus.subscribe((event) => {
      if (event.type === 'agent') void this.deliverTo(event.agent.id);
    }, this.closing.signal);
    const known = await Promise.all(mailbox.recipients().map((id) => registry.lookUp(id)));
    for (const agent of known) if (agent) void this.deliverTo(agent.id);
  }

  close(): void {
    this.closing.abort();
    for (const cancel of this.retries.values()) cancel();
  }

  /** Moves the agent's mail as far as it can go now. Never rejects. */
  async deliverTo(agentId: string): Promise<void> {
    const { registry, mailbox, log } = this.deps;
    if (this.closing.signal.aborted || !mailbox.recipients().includes(agentId)) return;
    try {
      const agent = await registry.lookUp(agentId);
      if (agent) await registry.exclusive(agent, () => this.advance(agent));
    } catch (error) {
      log.error(`Could not deliver mail to ${agentId}`, messageOf(error));
      this.retryIn(agentId, RETRY_MS);
    }
  }

  /** The provider has taken `prompt`: any mail in it is delivered. Callers hold the agent's lock. */
  async confirm(agent: Agent, prompt: string): Promise<void> {
    for (const message of this.deps.mailbox.openFor(agent)) {
      if (message.state === 'sent' && prompt.includes(receiptMark(message)))
        await this.markDelivered(message);
    }
    void this.deliverTo(agent.id);
  }

  private async advance(agent: Agent): Promise<void> {
    const { mailbox } = this.deps;
    this.retries.get(agent.id)?.();
    this.retries.delete(agent.id);
    for (let [first] = mailbox.openFor(agent); first; [first] = mailbox.openFor(agent)) {
      const waitsFor =
        first.state === 'sent' ? await this.followUp(agent, first) : await this.dispatch(agent, first);
      if (waitsFor === null) continue;
      for (const message of mailbox.openFor(agent).filter(({ state }) => state === 'queued')) {
        await mailbox.update(message, {
          detail: `Waiting for ${message === first ? waitsFor : 'earlier mail'}.`,
        });
      }
      if (agent.status === 'running' && !this.retries.has(agent.id)) this.retryIn(agent.id, RETRY_MS);
      return;
    }
  }

  /** Returns what the message waits for, or null when its state has moved on. */
  private async dispatch(agent: Agent, message: Message): Promise<string | null> {
    const { mailbox, tracker, files, tmux } = this.deps;
    if (agent.status === 'killed') return this.fail(message, `Agent "${agent.name}" was killed.`);
    if (agent.progress.hold) return 'a budget to be raised';
    if (agent.status === 'suspended') return this.wake(agent, message);
    if (agent.status !== 'running') return `'genie resume ${agent.name}'`;
    if (agent.pane === null) return 'the agent to start';

    const provider = providers[agent.provider];
    const { screen, seen } = await tracker.look(agent);
    const sideChannel = provider.sideChannel(agent, files.environmentOf(agent));
    const atRest = isAtRest(agent.progress);
    const route = chooseRoute({
      booted: agent.progress.booted,
      atRest,
      seen,
      viewerIdleMs: screen.viewerIdleMs,
      hasSideChannel: sideChannel !== null,
      prefersKeys: message.senderId === null && provider.survivesPaste(message.body),
    });
    if (route.by === 'waiting') {
      if (atRest && seen.state === 'busy') this.retryIn(agent.id, SETTLE_MS);
      return route.for;
    }

    // Stored first: should the controller die now, the message is reported rather than doubled.
    await mailbox.update(message, { state: 'sent', detail: null, sentToLaunch: agent.launch });
    const text = provider.converses ? enveloped(message) : visible(message.body);
    if (route.by === 'side-channel') await sideChannel?.(text);
    else await tmux.paste(tagOf(agent), provider.forPaste(text), { submit: true });
    if (!provider.converses) await this.markDelivered(message);
    else this.unconfirmedSince.set(message, this.deps.clock.now());
    return provider.converses ? 'its receipt' : null;
  }

  /** A sent message is never sent to the same process again; to a later one, only if the transcript lacks it. */
  private async followUp(agent: Agent, message: Message): Promise<string | null> {
    const { mailbox, clock } = this.deps;
    const isSameProcess =
      agent.status === 'running' && agent.pane !== null && agent.launch === message.sentToLaunch;
    if (isSameProcess) {
      const since = isAtRest(agent.progress)
        ? (this.unconfirmedSince.get(message) ?? clock.now())
        : clock.now();
      this.unconfirmedSince.set(message, since);
      if (clock.now() - since < RECEIPT_DEADLINE_MS) return 'its receipt';
    }
    if (agent.transcript && (await fileIncludes(agent.transcript, receiptMark(message)))) {
      await this.markDelivered(message);
    } else if (isSameProcess) {
      await this.fail(
        message,
        `Agent "${agent.name}" did not confirm it. See 'genie read ${agent.name} --screen'.`,
      );
    } else {
      await mailbox.update(message, { state: 'queued' });
    }
    return null;
  }

  private async wake(agent: Agent, message: Message): Promise<string | null> {
    try {
      await this.deps.lifecycle.resume(agent);
      return 'the agent to start';
    } catch (error) {
      return this.fail(message, `Agent "${agent.name}" could not be woken. ${messageOf(error)}`);
    }
  }

  private markDelivered(message: Message): Promise<void> {
    return this.deps.mailbox.update(message, { state: 'delivered', detail: null, deliveredAt: new Date() });
  }

  private async fail(message: Message, detail: string): Promise<null> {
    await this.deps.mailbox.update(message, { state: 'failed', detail });
    return null;
  }

  private retryIn(agentId: string, delayMs: number): void {
    this.retries.get(agentId)?.();
    if (this.closing.signal.aborted) return;
    this.retries.set(
      agentId,
      this.deps.clock.after(delayMs, () => void this.deliverTo(agentId)),
    );
  }
}
