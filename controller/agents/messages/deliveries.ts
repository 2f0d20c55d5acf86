import { messageOf } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import { visible } from '../../../protocol/text';
import type { Agent } from '../../entities/agent';
import type { Message } from '../../entities/message';
import { providerOf } from '../../providers/providers';
import { isAtRest } from '../../state/agents/progress';
import type { LockedAgent } from '../../state/agents/registry';
import { bodyWithFiles, copiesOf, lostCopyOf } from '../../state/messages/attachments';
import { enveloped } from '../../state/messages/envelope';
import type { Mailbox } from '../../state/messages/mailbox';
import type { AwakeClock } from '../../support/clock';
import { feed } from '../../support/machine';
import { isPassing } from '../../system/store/outage';
import type { Driver, Prompt, Route } from '../driver/driver';
import type { AgentLifecycle } from '../launch/lifecycle';
import {
  NOT_WATCHED,
  stepDelivery,
  type Delivery,
  type DeliveryEffect,
  type DeliveryEvent,
  type ReceiptWatch,
  type Recipient,
} from './delivery';
import { fateOf } from './transcript-search';

export interface DeliveriesDependencies {
  paths: GeniePaths;
  mailbox: Pick<Mailbox, 'update'>;
  driver: Pick<Driver, 'prompt' | 'resubmit' | 'hasRefused' | 'findInBox' | 'clearBox'>;
  lifecycle: Pick<AgentLifecycle, 'resume'>;
  clock: AwakeClock;
}

/** One event of one message, with all that follows from it. */
interface Attempt {
  agent: LockedAgent;
  message: Message;
  route?: Extract<Route, { isOpen: true }>;
  retryMs?: number;
}

export function recipientOf({ name, status, pane, launch, hold, progress, options }: Agent): Recipient {
  return {
    name,
    // Mail must not wake it, nor reach it, before its rewind is over.
    status: options.rewinding && status !== 'killed' ? 'stopped' : status,
    launch: pane === null ? null : launch,
    isHeld: hold !== null,
    isInTurn: progress.turn === 'running',
    isAtRest: isAtRest(progress),
  };
}

/** Runs the delivery machine of each message: stores its state, and carries out its effects. */
export class Deliveries {
  private readonly watches = new WeakMap<Message, ReceiptWatch>();

  constructor(private readonly deps: DeliveriesDependencies) {}

  /** Whether the agent has turned down a message that was sent. */
  isRefused(agent: LockedAgent, message: Message): boolean {
    const { driver, paths } = this.deps;
    return (
      message.state === 'sent' && (driver.hasRefused?.(agent, promptOf(paths, agent, message).text) ?? false)
    );
  }

  /** If the message now waits, returns when to try it again. */
  async feed(agent: LockedAgent, message: Message, event: DeliveryEvent): Promise<number | undefined> {
    const { mailbox, clock } = this.deps;
    const attempt: Attempt = { agent, message };
    const state = (): Delivery => ({
      kind: kindOf(agent, message),
      state: message.state,
      launch: message.sentToLaunch,
      detail: message.detail,
      watch: this.watches.get(message) ?? NOT_WATCHED,
    });
    const store = (next: Delivery): Promise<void> => {
      this.watches.set(message, next.watch);
      return mailbox.update(agent, message, {
        state: next.state,
        detail: next.detail,
        sentToLaunch: next.launch,
      });
    };
    await feed(
      { state, step: stepDelivery, store, perform: (effect) => this.perform(attempt, effect) },
      event,
      clock,
    );
    return attempt.retryMs;
  }

  private async perform(attempt: Attempt, effect: DeliveryEffect): Promise<DeliveryEvent | undefined> {
    const { driver, paths } = this.deps;
    const { agent, message } = attempt;
    const prompt = (): Prompt => promptOf(paths, agent, message);
    switch (effect.type) {
      case 'find-route': {
        const lost = lostCopyOf(paths, message);
        if (lost) return { type: 'file-lost', name: lost.name };
        const route = await driver.prompt(agent, prompt());
        if (!route.isOpen) return { type: 'route-closed', waitsFor: route.waitsFor, isBrief: route.isBrief };
        attempt.route = route;
        return { type: 'route-open', launch: agent.launch, needsPaste: route.paste !== undefined };
      }
      case 'paste':
        return { type: 'paste-ended', outcome: (await attempt.route?.paste?.()) ?? 'disturbed' };
      case 'send':
        await attempt.route?.send();
        return { type: 'submitted' };
      case 'resubmit':
        return {
          type: (await driver.resubmit?.(agent, prompt().text)) ? 'submitted' : 'not-in-box',
        };
      case 'search-transcript':
        if (this.isRefused(agent, message)) return { type: 'refused' };
        return { type: 'searched', fate: await fateOf(agent, message), to: recipientOf(agent) };
      case 'look-in-box': {
        const content = (await driver.findInBox?.(agent, prompt().text)) ?? 'nothing';
        return { type: 'box-seen', content, to: recipientOf(agent) };
      }
      case 'clear-box':
        return {
          type: 'box-cleared',
          isCleared: (await driver.clearBox?.(agent, prompt().text)) ?? false,
        };
      case 'wake':
        return this.wake(agent);
      case 'wait':
        attempt.retryMs = effect.retryMs;
        return undefined;
    }
  }

  private async wake(agent: LockedAgent): Promise<DeliveryEvent> {
    try {
      await this.deps.lifecycle.resume(agent);
      return { type: 'woken' };
    } catch (error) {
      if (isPassing(error)) throw error;
      return { type: 'not-woken', name: agent.name, why: messageOf(error) };
    }
  }
}

function kindOf({ provider }: Agent, { mode }: Message): Delivery['kind'] {
  if (mode === 'aside') return 'passive';
  return mode === 'raw' || !providerOf(provider).converses ? 'command' : 'prompt';
}

function promptOf(paths: GeniePaths, agent: Agent, message: Message): Prompt {
  const wasPasted = message.state === 'pasted' && message.sentToLaunch === agent.launch;
  if (kindOf(agent, message) === 'command')
    return { text: visible(message.body).trimStart(), images: [], kind: 'command', wasPasted };
  // The first prompt, which has the agent's id, is its task whoever wrote it.
  const isUsers = message.senderId === null || message.id === agent.id;
  const kind = isUsers ? 'user' : message.mode === 'typed' ? 'typed' : 'peer';
  const images = copiesOf(paths, message).flatMap(({ isImage, path }) => (isImage ? [path] : []));
  const { id, sender, mode } = message;
  return {
    text: enveloped({ id, sender, mode, body: bodyWithFiles(paths, message) }),
    images,
    kind,
    wasPasted,
  };
}
