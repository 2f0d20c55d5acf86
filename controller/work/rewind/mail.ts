import { recipientOf, type Deliveries } from '../../agents/messages/deliveries';
import type { LockedAgent } from '../../state/agents/registry';
import type { Mailbox } from '../../state/messages/mailbox';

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
