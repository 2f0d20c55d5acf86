import { randomUUID } from 'node:crypto';
import { LEAD_ROLE } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import type { GenieEvent } from '../../../protocol/events';
import { atHost } from '../../../protocol/hosts';
import { TEAM, USER, type Receipt } from '../../../protocol/messages';
import type { ParsedParams } from '../../../protocol/methods';
import { refuseExtras } from '../../agents/messages/post-office';
import { refuseIfKilled } from '../../state/agents/directory';
import { shellCall } from '../../agents/approvals/rights';
import { objectionTo } from '../../agents/approvals/policy';
import type { Agent } from '../../entities/agent';
import { Message } from '../../entities/message';
import { isOpen, messageView, receiptOf } from '../../state/messages/mailbox';
import { providerOf } from '../../providers/providers';
import type { Call, HandlersOf } from '../../system/rpc/handlers';
import { sameName } from '../../support/names';
import { offerChat } from './chat-offer';
import { outlookOf, type FleetContext } from './context';
import { oldestFirst } from './listings';
import { asOffer, keepKnown } from './offers';
import { readUntil } from './read-until';
import { refusalBy } from './roster';
import { addJob } from './wire';

/** How long `send` waits to hear whether the other host takes the message. It is on its way either way. */
const INTAKE_PATIENCE_MS = 10_000;

const isMail = ({ type }: GenieEvent): boolean => type === 'message';

/** Mail for another host's agent is a row first, as any mail is, and a job tells that host to take it in. */
export function mailHandlers(fleet: FleetContext): Omit<HandlersOf<'messages'>, 'messages/markRead'> {
  const { db, host, directory, mailbox, postOffice, roster, rows, locator, forwarding, handlers, routed } =
    fleet;
  const { offering } = fleet;

  async function offer(
    id: string,
    to: Agent,
    params: ParsedParams<'messages/send'>,
    call: Call,
  ): Promise<Receipt> {
    const { caller, signal } = call;
    const earlier = await mailbox.find(id);
    if (earlier) return receiptOf(earlier);
    refuseIfKilled(to);
    const member = await roster.get(to.host);
    const { isOnline, acceptsRemote } = member;
    // Only an offline host's stored refusal is believed. An online one is asked, since its
    // settings may just have changed.
    if (!isOnline && !acceptsRemote) throw refusalBy(to.host);
    const sender = directory.agentOf(caller);
    if (sender) await locator.checkReach(sender, to);
    const letter = await postOffice.write({ ...params, requestId: id }, to, call);
    await postOffice.check(letter, sender, signal);
    // With its host, so that a reply finds the sender also where the recipient has a neighbour of that name.
    const from = sender ? { id: sender.id, name: atHost(sender.name, host) } : USER;
    const message = asOffer(mailbox.draft({ ...letter, from }), host, member);
    if (message.files) message.contents = letter.parcels?.map(({ content }) => content.toString('base64'));
    offering.add(id);
    try {
      await db.transaction(async (manager) => {
        await keepKnown(manager, to.host);
        await manager.insert(Message, message);
        await addJob(manager, to.host, { type: 'mail' });
      });
      // The message is stored by now, so a database outage must not be reported as a failure to send.
      const current = isOnline ? await intakeOf(id, signal).catch(() => message) : message;
      if (current.offeredBy === null || isOpen(current)) return receiptOf(current);
      await db.manager.delete(Message, id);
      const refusal = refusalBy(to.host);
      throw current.detail === refusal.message
        ? refusal
        : new GenieError('denied', current.detail ?? '', { host: to.host });
    } finally {
      offering.delete(id);
    }
  }

  function intakeOf(id: string, signal: AbortSignal): Promise<Message> {
    return readUntil(
      fleet,
      {
        read: () => db.manager.findOneByOrFail(Message, { id }),
        isFinal: (message) => message.offeredBy === null || !isOpen(message),
        test: (event) => event.type === 'message' && event.message.id === id,
      },
      signal,
      INTAKE_PATIENCE_MS,
    );
  }

  async function leadOf({ caller }: Call, teamName: string | undefined): Promise<Agent | null> {
    const team = teamName === undefined ? null : await locator.team(caller, teamName);
    if (!team) return null;
    const lead = (await rows.agents([team], { team: team.name })).find(({ role }) => role === LEAD_ROLE);
    if (lead) return lead;
    throw new GenieError('usage', `The team "${team.name}" has no lead. Say who gets it: --to <agent>.`);
  }

  return {
    async 'messages/send'(params, call) {
      const { requestId = randomUUID(), text, to, team } = params;
      if (sameName(TEAM, to ?? null)) {
        refuseExtras(params, "a team's chat");
        const audience = await locator.teamMeant(call.caller, team);
        if (!audience) return routed['messages/send'](params, call);
        try {
          return await routed['messages/send'](
            { ...params, requestId, team: atHost(audience.name, audience.host) },
            call,
          );
        } catch (error) {
          if (!(error instanceof GenieError) || error.code !== 'host_offline') throw error;
          return offerChat(fleet, requestId, audience, text, call.caller);
        }
      }
      const recipient = await (to === undefined
        ? leadOf(call, team)
        : sameName(to, USER)
          ? null
          : locator.agent(call.caller, to, team));
      return recipient
        ? offer(requestId, recipient, params, call)
        : handlers['messages/send'](forwarding.asOwn(params), call);
    },

    async 'messages/wait'(params, call) {
      const { id, timeoutMs } = params;
      const row = (await mailbox.find(id)) ?? (await fleet.chat.find(id));
      if (!row?.host || row.host === host) return handlers['messages/wait'](params, call);
      const look = { ...call, signal: AbortSignal.abort() };
      const read = async (): Promise<Receipt> => handlers['messages/wait']({ id }, look);
      return readUntil(
        fleet,
        { read, isFinal: (receipt) => !isOpen(receipt), test: isMail },
        call.signal,
        timeoutMs,
      );
    },

    async 'messages/inbox'(params, call) {
      const reader = directory.agentOf(call.caller);
      const isUsers = params.agent === undefined ? !reader : sameName(params.agent, USER);
      if (!isUsers || params.team !== undefined) return routed['messages/inbox'](params, call);
      const others = await rows.userMail((await outlookOf(fleet, call.caller)).sites, { read: params.all });
      const own = await handlers['messages/inbox'](params, call);
      for (const message of params.peek === true || reader ? [] : others.filter(isOpen)) {
        try {
          await routed['messages/markRead']({ id: message.id }, call);
          Object.assign(message, { state: 'delivered', detail: null });
        } catch {
          // If it can't be marked as read, the message is still shown, and stays unread.
        }
      }
      const views = others.map((message) => ({ ...messageView(message), host: message.host ?? undefined }));
      return oldestFirst([...own, ...views], (view) => view.createdAt);
    },
  };
}

/** Why this host does not take in another's mail. An agent's text for a shell is a command, which its deny rules bind. */
export function refusalOf(fleet: FleetContext, { senderId, recipientId, body }: Message): string | null {
  const { host, registry, rules } = fleet;
  if (!fleet.acceptsRemote()) return refusalBy(host).message;
  const to = registry.get(recipientId ?? undefined);
  if (senderId === null || !to || providerOf(to.provider).converses) return null;
  const objection = objectionTo(shellCall(body), rules.of(to).deny, to);
  return objection && `On ${host}: ${objection.message}`;
}
