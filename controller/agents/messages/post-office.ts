import { GenieError } from '../../../protocol/errors';
import type { Directory } from '../../state/agents/directory';
import type { Rights } from '../approvals/rights';
import type { Agent } from '../../entities/agent';
import type { Message } from '../../entities/message';
import type { Call } from '../../system/rpc/handlers';
import { HOUR_MS } from '../../support/times';
import type { Courier } from './courier';
import { checkBody } from '../../state/messages/envelope';
import type { Letter, Mailbox } from '../../state/messages/mailbox';

/** From one agent to another. A refused sender ends its turn, which breaks an endless exchange. */
export const MAIL_PER_HOUR = 100;

/** Takes in what people and agents send, after the checks that genie's own notices don't need. */
export class PostOffice {
  constructor(
    private readonly deps: { directory: Directory; rights: Rights; mailbox: Mailbox; courier: Courier },
  ) {}

  async send(letter: Omit<Letter, 'from'>, { caller, signal }: Call): Promise<Message> {
    const message = await this.accept(letter, this.deps.directory.agentOf(caller), signal);
    if (message.recipientId) await this.deps.courier.deliverTo(message.recipientId);
    return message;
  }

  /** Like `send`, but returns before the first try at delivery. No sender means a person. */
  async accept(
    letter: Omit<Letter, 'from'>,
    sender: Agent | undefined,
    signal: AbortSignal,
  ): Promise<Message> {
    await this.check(letter, sender, signal);
    return this.deps.mailbox.post({ ...letter, from: sender ?? 'user' });
  }

  /** Throws unless the sender may send this. */
  async check(letter: Omit<Letter, 'from'>, sender: Agent | undefined, signal: AbortSignal): Promise<void> {
    const { rights, mailbox } = this.deps;
    const { id, to, body, mode } = letter;
    const recipient = 'id' in to ? to : undefined;
    checkBody(body, recipient?.provider);
    if (sender && recipient && !(id && (await mailbox.find(id)))) {
      await this.checkRate(sender, recipient);
      await rights.checkText({ agent: sender, requestId: id, signal }, recipient, body, mode === 'raw');
    }
  }

  private async checkRate(sender: Agent, recipient: Agent): Promise<void> {
    const sent = await this.deps.mailbox.countBetween(sender, recipient, new Date(Date.now() - HOUR_MS));
    if (sent < MAIL_PER_HOUR) return;
    throw new GenieError(
      'rate_limited',
      `You have sent "${recipient.name}" ${MAIL_PER_HOUR} messages within an hour, which is the limit. Stop writing to it; if you are stuck, tell the person with 'genie send --to user'.`,
    );
  }
}
