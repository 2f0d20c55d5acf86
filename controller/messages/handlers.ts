import { GenieError } from '../../protocol/errors';
import { USER } from '../../protocol/messages';
import type { Caller } from '../../protocol/methods/define';
import { refuseIfKilled, type Directory } from '../agents/directory';
import type { AgentRegistry } from '../agents/registry';
import { sameName } from '../agents/resolver';
import { LEAD_ROLE } from '../agents/rights';
import type { Message } from '../entities/message';
import type { HandlersOf } from '../rpc/handlers';
import type { AwakeClock } from '../support/clock';
import type { EventBus } from '../support/event-bus';
import { isOpen, messageView, receiptOf, type Addressee, type Mailbox } from './mailbox';
import type { PostOffice } from './post-office';

export interface MessageHandlerDependencies {
  registry: AgentRegistry;
  directory: Directory;
  mailbox: Mailbox;
  postOffice: PostOffice;
  bus: EventBus;
  clock: AwakeClock;
}

export function messageHandlers(deps: MessageHandlerDependencies): HandlersOf<'messages'> {
  const { registry, directory, mailbox, postOffice, bus, clock } = deps;

  async function addresseeOf(name: string, team: string | undefined, caller: Caller): Promise<Addressee> {
    if (!sameName(name, USER)) return directory.find(caller, { agent: name, team });
    return { workspace: (await directory.scopeOf(caller, team)).workspace };
  }

  async function messageWith(id: string): Promise<Message> {
    const message = await mailbox.find(id);
    if (message) return message;
    throw new GenieError(
      'not_found',
      `There is no message ${id}. Use the id that 'genie send --json' prints.`,
    );
  }

  return {
    async 'messages/send'({ requestId, text, to: name, team }, call) {
      if (name === undefined && (await directory.scopeOf(call.caller, team)).team === null) {
        throw new GenieError(
          'usage',
          'Say who gets it: --to <agent>, --to user, or --team <name> for its lead.',
        );
      }
      const to = await addresseeOf(name ?? LEAD_ROLE, team, call.caller);
      if ('id' in to) refuseIfKilled(to);
      return receiptOf(await postOffice.send({ id: requestId, to, body: text }, call));
    },

    async 'messages/wait'({ id, timeoutMs }, { signal }) {
      const message = await messageWith(id);
      const timeUp = new AbortController();
      const cancel = timeoutMs === undefined ? undefined : clock.after(timeoutMs, () => timeUp.abort());
      if (isOpen(message)) await bus.first(() => !isOpen(message), AbortSignal.any([signal, timeUp.signal]));
      cancel?.();
      return receiptOf(message);
    },

    async 'messages/inbox'({ agent: name, team, all, peek }, { caller }) {
      const reader = directory.agentOf(caller);
      const owner = await addresseeOf(name ?? reader?.id ?? USER, team, caller);
      const isOwn = !peek && ('id' in owner ? owner === reader : !reader);
      const read = async (): Promise<Message[]> => {
        const unread = mailbox.openFor(owner);
        // What is being typed or was handed over arrives by itself, and would be read twice.
        const shown = isOwn ? unread.filter((message) => message.sentToLaunch === null) : unread;
        if (isOwn) for (const message of shown) await mailbox.markDelivered(message);
        return all ? mailbox.historyOf(owner) : shown;
      };
      return (await ('id' in owner ? registry.exclusive(owner, read) : read())).map(messageView);
    },

    async 'messages/markRead'({ id }, { caller }) {
      const message = await messageWith(id);
      if (message.recipientId !== null || directory.agentOf(caller)) {
        throw new GenieError('forbidden', 'Only a person marks mail as read, and only mail to the user.');
      }
      if (isOpen(message)) await mailbox.markDelivered(message);
      return receiptOf(message);
    },
  };
}
