import { LEAD_ROLE } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import { TEAM, USER, type Receipt } from '../../../protocol/messages';
import type { Caller } from '../../../protocol/methods/define';
import { refuseIfKilled, type Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import { watchUntil, type Watch } from '../../support/poll';
import type { Chat } from './chat/chat';
import { chatTeamOf } from './chat/handlers';
import type { Message } from '../../entities/message';
import type { HandlersOf } from '../../system/rpc/handlers';
import type { AwakeClock } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import { sameName } from '../../support/names';
import type { Teams } from '../../state/teams/teams';
import { isOpen, messageView, receiptOf, type Addressee, type Mailbox } from '../../state/messages/mailbox';
import type { Courier } from './courier';
import { refuseExtras, type PostOffice } from './post-office';
import { refuseIfSpent } from './spent';

/** How long `send --now` waits to tell that its message has arrived. */
const URGENT_PATIENCE_MS = 5000;

export interface MessageHandlerDependencies {
  registry: AgentRegistry;
  directory: Directory;
  mailbox: Mailbox;
  postOffice: PostOffice;
  courier: Courier;
  teams: Teams;
  chat: Chat;
  bus: EventBus;
  clock: AwakeClock;
}

export function messageHandlers(deps: MessageHandlerDependencies): HandlersOf<'messages'> {
  const { registry, directory, mailbox, postOffice, courier, chat, bus, clock } = deps;

  async function addresseeOf(name: string, team: string | undefined, caller: Caller): Promise<Addressee> {
    if (!sameName(name, USER)) return directory.find(caller, { agent: name, team });
    return { workspace: (await directory.scopeOf(caller, team)).workspace };
  }

  /**
   * The address of the caller's lead. It includes the team's name, or a team without a lead
   * would match another team's.
   */
  function leadOf(caller: Caller, teamName: string | undefined): string {
    const team =
      teamName === undefined ? (directory.teamAround(caller) ?? null) : deps.teams.get(teamName).name;
    const sender = directory.agentOf(caller);
    // A lead reports to the person.
    if (sender?.role === LEAD_ROLE && sender.team === team) return USER;
    if (team !== null && registry.all().some((agent) => agent.team === team && agent.role === LEAD_ROLE))
      return `${team}/${LEAD_ROLE}`;
    throw new GenieError(
      'usage',
      team === null
        ? 'Say who gets it: --to <agent>, --to user, or --team <name> for its lead.'
        : `The team "${team}" has no lead. Say who gets it: --to <agent> or --to user.`,
    );
  }

  async function messageWith(id: string): Promise<Message> {
    const message = await mailbox.find(id);
    if (message) return message;
    throw new GenieError(
      'not_found',
      `There is no message ${id}. Use the id that 'genie send --json' prints.`,
    );
  }

  async function receiptFor(id: string): Promise<Receipt> {
    const broadcast = mailbox.findOpen(id) ? null : await chat.find(id);
    return broadcast ? chat.receiptOf(broadcast) : receiptOf(await messageWith(id));
  }

  /** Waits until the message has arrived or failed, or the time is up. */
  function settled(id: string, timeoutMs: number | undefined, signal: AbortSignal): Promise<Receipt> {
    const watch: Watch<Receipt> = {
      read: () => receiptFor(id),
      isFinal: (receipt) => !isOpen(receipt),
      nextChange: (over) => bus.first((event) => event.type === 'message' && !isOpen(event.message), over),
    };
    return watchUntil(clock, watch, signal, timeoutMs);
  }

  /** Returns the owner's unread mail, which is delivered by that. */
  async function read(owner: Addressee): Promise<Message[]> {
    if ('id' in owner) return registry.exclusive(owner, (locked) => courier.readInbox(locked));
    const unread = mailbox.unreadFor(owner);
    for (const message of unread) await mailbox.markRead(message);
    return unread;
  }

  return {
    async 'messages/send'(params, call) {
      const { requestId, text, to: name, team } = params;
      if (sameName(TEAM, name ?? null)) {
        refuseExtras(params, "a team's chat");
        const from = directory.agentOf(call.caller);
        const audience = await chatTeamOf(deps, call.caller, team);
        return chat.receiptOf(await chat.post({ id: requestId, team: audience, from, body: text }));
      }
      const to = await addresseeOf(name ?? leadOf(call.caller, team), team, call.caller);
      if ('id' in to) {
        refuseIfKilled(to);
        refuseIfSpent(to);
      }
      // The files of a repeated request may be gone by now.
      const earlier = requestId && params.files ? await mailbox.find(requestId) : null;
      const message = earlier ?? (await postOffice.send(await postOffice.write(params, to, call), call));
      const isDue = message.isUrgent && 'id' in to && to.status === 'running';
      return isDue ? settled(message.id, URGENT_PATIENCE_MS, call.signal) : receiptOf(message);
    },

    'messages/wait': ({ id, timeoutMs }, { signal }) => settled(id, timeoutMs, signal),

    async 'messages/inbox'({ agent: name, team, all, peek }, { caller }) {
      const reader = directory.agentOf(caller);
      const owner = await addresseeOf(name ?? reader?.id ?? USER, team, caller);
      const isOwn = !peek && ('id' in owner ? owner === reader : !reader);
      const unread = isOwn ? await read(owner) : mailbox.unreadFor(owner);
      return (all ? await mailbox.historyOf(owner) : unread).map(messageView);
    },

    async 'messages/markRead'({ id }, { caller }) {
      const message = await messageWith(id);
      if (message.recipientId !== null || directory.agentOf(caller)) {
        throw new GenieError('forbidden', 'Only a person marks mail as read, and only mail to the user.');
      }
      if (isOpen(message)) await mailbox.markRead(message);
      return receiptOf(message);
    },
  };
}
