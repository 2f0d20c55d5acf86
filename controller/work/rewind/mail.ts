import { recipientOf, type Deliveries } from '../../agents/messages/deliveries';
import type { Checkpoint } from '../../entities/checkpoint';
import type { LockedAgent } from '../../state/agents/registry';
import type { Mailbox } from '../../state/messages/mailbox';
import { derivedId } from '../../support/derived-id';

const REPEATED =
  'Your work since this hand-over was undone by a rewind. Whatever it says below, do nothing now, and wait for your next message.\n\n';

/**
 * Settles the mail that was on its way into a conversation that is about to be left. Later, the next conversation would
 * be searched for it, and the prompt of an undone turn would be sent again.
 */
export async function settleMail(
  { mailbox, deliveries }: { mailbox: Mailbox; deliveries: Deliveries },
  agent: LockedAgent,
): Promise<void> {
  const to = recipientOf(agent);
  for (const message of mailbox.unsettledFor(agent)) {
    if (message.state === 'confirmed')
      await deliveries.feed(agent, message, { type: 'searched', fate: 'kept', to });
    else if (message.state === 'sent' || message.state === 'withdrawn')
      await deliveries.feed(agent, message, { type: 'due', to });
  }
}

/** A fork's hand-over is the conversation before its first turn, so it comes again if that turn is undone. */
export async function repeatHandOver(
  mailbox: Mailbox,
  agent: LockedAgent,
  { prompt: { messageId } }: Checkpoint,
  undo: string,
): Promise<void> {
  const { forkOf, rewinds = [] } = agent.options;
  const idAfter = (checkpoint: string): string => derivedId(checkpoint, 'hand-over');
  const sent = [agent.id, ...rewinds.map((rewind) => idAfter(rewind.undo))];
  if (forkOf?.conversation !== 'handed-over' || messageId === null || !sent.includes(messageId)) return;
  const last = await mailbox.find(messageId);
  if (!last) return;
  const body = messageId === agent.id ? REPEATED + last.body : last.body;
  await mailbox.post({ id: idAfter(undo), from: 'genie', to: agent, body, isUrgent: true });
}
