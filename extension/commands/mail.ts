import type { Genie } from '../genie';
import type { MailNeed, Need } from '../model/need';
import type { Run } from './command';
import { writeTo } from './messages';
import { opener, pickNeed } from './needs';
import { pickAgent } from './pickers';

const UNREAD = { among: (need: Need): need is MailNeed => need.kind === 'mail', none: 'No mail is unread.' };

export const readMail = opener({ title: 'Read Mail', ...UNREAD });

export const markRead: Run = async (genie, target) => {
  const need = await pickNeed(genie, target, { title: 'Mark as Read', ...UNREAD });
  if (need) await markAsRead(genie, need);
};

export const reply: Run = async (genie, target) => {
  const need = await pickNeed(genie, target, {
    title: 'Reply',
    among: (each): each is MailNeed => each.kind === 'mail' && each.senders.length > 0,
    none: 'No unread mail can be answered.',
  });
  if (!need) return;
  const { senders } = need;
  const agent = await pickAgent(genie, senders.length === 1 ? senders[0]?.id : undefined, {
    title: `Reply to which ${need.name}?`,
    among: ({ id }) => senders.some((sender) => sender.id === id),
  });
  if (agent && (await writeTo(genie, agent))) await markAsRead(genie, need);
};

async function markAsRead({ connection }: Genie, { workspace, message }: MailNeed): Promise<void> {
  await connection.from(workspace)('messages/markRead', { id: message.id });
}
