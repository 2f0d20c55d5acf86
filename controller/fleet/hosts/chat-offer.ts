import { atHost } from '../../../protocol/hosts';
import type { Receipt } from '../../../protocol/messages';
import type { Caller } from '../../../protocol/methods/define';
import { copyOf } from '../../agents/messages/chat/chat';
import { ChatEntry } from '../../entities/chat-entry';
import { Message } from '../../entities/message';
import type { Team } from '../../entities/team';
import type { FleetContext } from './context';
import { asOffer, keepKnown } from './offers';
import { refusalBy } from './roster';
import { addJob } from './wire';

/** A line for the team of a host that is away. Each member's copy waits as any mail does, and that host mirrors the line later. */
export async function offerChat(
  fleet: FleetContext,
  id: string,
  team: Team,
  body: string,
  caller: Caller,
): Promise<Receipt> {
  const { db, host, chat, mailbox, directory, rows, roster, link } = fleet;
  // The team's host may have stored this line just before it went offline.
  const earlier = await chat.find(id);
  if (earlier) return chat.receiptOf(earlier);
  const member = await roster.get(team.host);
  if (!member.acceptsRemote) throw refusalBy(team.host);
  const sender = directory.agentOf(caller);
  const from = sender && { id: sender.id, name: atHost(sender.name, host), role: null, team: null };
  const members = await rows.agents([{ host: team.host }], { team: team.name });
  const entry = await chat.draft({ id, team, from, body }, members, team.host);
  const copies = members
    .filter((agent) => entry.recipientIds.includes(agent.id))
    .map((agent) => asOffer(mailbox.draft(copyOf(entry, agent)), host, member));
  await db.transaction(async (manager) => {
    await keepKnown(manager, team.host);
    await manager.insert(ChatEntry, entry);
    for (const copy of copies) await manager.insert(Message, copy);
    await addJob(manager, team.host, { type: 'mail', hasChat: true });
  });
  // Whoever follows the chat reads it again.
  link.tell({ type: 'changed' });
  roster.emit('change');
  return chat.receiptOf(entry);
}
