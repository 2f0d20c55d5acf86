import { messageOf } from '../../../protocol/errors';
import { visible } from '../../../protocol/text';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { AgentLifecycle } from '../launch/lifecycle';
import { isAtRest } from '../../state/agents/progress';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Tracker } from '../pane/tracker';
import type { Agent } from '../../entities/agent';
import type { Message } from '../../entities/message';
import { providers } from '../../providers/providers';
import type { AwakeClock, Cancel } from '../../support/clock';
import { isPassing } from '../../system/store/outage';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { enveloped } from '../../state/messages/envelope';
import type { Mailbox } from '../../state/messages/mailbox';
import { isInTranscript, type Receipts } from './receipts';
import { chooseRoute } from './route';
import type { Typist } from '../pane/typist';

/** Some obstacles, such as a draft, go away without any event. */
const RETRY_MS = 1000;
const SETTLE_MS = 50;
/** Mail that still stands in the input box after this has lost its Enter. */
const LOST_ENTER_MS = 2000;
/** How long an agent may rest, after mail was sent to it, without confirming it. */
const RECEIPT_DEADLINE_MS = 30_000;

export interface CourierDependencies {
  registry: AgentRegistry;
  mailbox: Mailbox;
  tracker: Tracker;
  lifecycle: AgentLifecycle;
  files: LaunchFiles;
  typist: Typist;
  receipts: Receipts;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** Takes each agent's mail to it, one message at a time: the next goes when the last is confirmed. */
export class Courier {
  private readonly retries = new Map<string, Cancel>();
  /** Since when a sent message's recipient has rested without confirming it. */
  private readonly unconfirmedSince = new WeakMap<Message, number>();
  /** Commands that have had their Enter, in case the database is away when that is to be stored. */
  private readonly entered = new WeakSet<Message>();
  private readonly sought = new WeakSet<Message>();
  private readonly closing = new AbortController();

  constructor(private readonly deps: CourierDependencies) {}

  async start(): Promise<void> {
    const { bus, registry, mailbox } = this.deps;
    bus.subscribe((event) => {
      if (event.type === 'agent') void this.deliverTo(event.agent.id);
      if (event.type === 'message') this.noticeNew(event.message.id);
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

  /** Whoever posts a message need not also set it on its way. */
  private noticeNew(messageId: string): void {
    const message = this.deps.mailbox.findOpen(messageId);
    const isNew = message?.state === 'queued' && message.detail === null && message.sentToLaunch === null;
    if (isNew && message.recipientId) void this.deliverTo(message.recipientId);
  }

  private async advance(agent: Agent): Promise<void> {
    const { mailbox } = this.deps;
    this.retries.get(agent.id)?.();
    this.retries.delete(agent.id);
    // The audit may put earlier mail back in the queue, and that must be sent before newer mail.
    await this.deps.receipts.audit(agent);
    if (agent.status === 'killed')
      for (const message of mailbox.passiveChatFor(agent))
        await this.fail(message, `Agent "${agent.name}" was killed.`);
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
    const { mailbox, tracker, files, typist } = this.deps;
    if (agent.status === 'killed') return this.fail(message, `Agent "${agent.name}" was killed.`);
    if (agent.progress.hold) return 'a budget to be raised';
    if (agent.status === 'suspended') return this.wake(agent, message);
    if (agent.status !== 'running') return `${agent.name} to be resumed`;
    if (agent.pane === null) return 'the agent to start';

    const provider = providers[agent.provider];
    const isCommand = message.mode === 'raw' || !provider.converses;
    const text = isCommand ? visible(message.body).trimStart() : enveloped(message);
    const look = await tracker.look(agent);
    const { screen, seen } = look;
    const sideChannel = isCommand ? null : provider.sideChannel(agent, files.environmentOf(agent));
    // A dialog, or the controller's death, came between an earlier paste and its Enter.
    const wasPasted = message.sentToLaunch === agent.launch && seen.inputBox !== 'empty';
    const isInBox = wasPasted && typist.finds(agent, look, text);
    const atRest = isAtRest(agent.progress);
    const route = chooseRoute({
      booted: agent.progress.booted,
      atRest,
      seen: isInBox ? { ...seen, inputBox: 'empty' } : seen,
      viewerIdleMs: screen.viewerIdleMs,
      hasSideChannel: sideChannel !== null && !wasPasted,
      prefersKeys:
        (message.senderId === null || ['typed', 'raw'].includes(message.mode)) &&
        provider.survivesPaste(message.body),
    });
    if (route.by === 'waiting') {
      if (atRest && seen.state === 'busy') this.retryIn(agent.id, SETTLE_MS);
      return route.for;
    }

    const mustPaste = route.by === 'keys' && !isInBox;
    if (mustPaste) await mailbox.update(message, { sentToLaunch: agent.launch });
    const pasted = mustPaste ? await typist.paste(agent, text) : 'in-box';
    if (pasted === 'disturbed') return 'the input box to be free';
    // Stored first: should the controller die now, the message is not sent twice.
    await mailbox.update(message, { state: 'sent', detail: null, sentToLaunch: agent.launch });
    this.unconfirmedSince.set(message, this.deps.clock.now());
    // The paste has not shown yet. Pasting again could double it, so it gets its Enter later if it does show.
    if (pasted === 'unseen') return 'its receipt';
    await (route.by === 'keys' ? typist.submit(agent) : sideChannel?.(text));
    if (!isCommand) return 'its receipt';
    // No hook confirms a command, so it counts as delivered once Enter is pressed.
    this.entered.add(message);
    await mailbox.markDelivered(message);
    return null;
  }

  /** A sent message is never sent to the same process again; to a later one, only if the transcript lacks it. */
  private async followUp(agent: Agent, message: Message): Promise<string | null> {
    const { mailbox, tracker, typist, clock } = this.deps;
    const isSameProcess = agent.pane !== null && agent.launch === message.sentToLaunch;
    if (isSameProcess && !this.entered.has(message)) {
      const since = isAtRest(agent.progress)
        ? (this.unconfirmedSince.get(message) ?? clock.now())
        : clock.now();
      this.unconfirmedSince.set(message, since);
      if (clock.now() - since >= LOST_ENTER_MS) {
        // Look in the transcript once, early: the confirming hook may have been lost, and later mail
        // should not wait out the deadline.
        const isFirstLook = !this.sought.has(message);
        this.sought.add(message);
        if (isFirstLook && (await isInTranscript(agent, message))) {
          await mailbox.markDelivered(message);
          return null;
        }
        const look = await tracker.look(agent);
        const isUntouched =
          look.seen.state === 'resting' && (look.screen.viewerIdleMs ?? Infinity) >= LOST_ENTER_MS;
        if (isUntouched && typist.finds(agent, look, enveloped(message))) await typist.submit(agent);
      }
      if (clock.now() - since < RECEIPT_DEADLINE_MS) return 'its receipt';
    }
    if (this.entered.has(message) || (await isInTranscript(agent, message))) {
      await mailbox.markDelivered(message);
    } else if (isSameProcess) {
      await this.fail(
        message,
        `Agent "${agent.name}" did not confirm it. See 'genie read ${agent.name} --screen'.`,
      );
    } else {
      await mailbox.update(message, { state: 'queued', sentToLaunch: null });
    }
    return null;
  }

  private async wake(agent: Agent, message: Message): Promise<string | null> {
    try {
      await this.deps.lifecycle.resume(agent);
      return 'the agent to start';
    } catch (error) {
      if (isPassing(error)) throw error;
      return this.fail(message, `Agent "${agent.name}" could not be woken. ${messageOf(error)}`);
    }
  }

  private async fail(message: Message, detail: string): Promise<null> {
    await this.deps.mailbox.fail(message, detail);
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
