import { randomUUID } from 'node:crypto';
import { GenieError } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { Directory } from '../../state/agents/directory';
import type { Rights } from '../approvals/rights';
import type { Agent } from '../../entities/agent';
import type { Message } from '../../entities/message';
import type { Call } from '../../system/rpc/handlers';
import { HOUR_MS } from '../../support/times';
import type { Courier } from './courier';
import { checkBody } from '../../state/messages/envelope';
import type { Addressee, Letter, Mailbox } from '../../state/messages/mailbox';
import { providerOf } from '../../providers/providers';
import { bodyWithFiles } from '../../state/messages/attachments';
import { checkReading, type ReadingDependencies } from '../approvals/reading';
import { parcelsOf, type CheckReading } from './parcels';

/** From one agent to another. A refused sender ends its turn, which breaks an endless exchange. */
export const MAIL_PER_HOUR = 100;

export interface PostOfficeDependencies extends ReadingDependencies {
  directory: Directory;
  rights: Rights;
  mailbox: Mailbox;
  courier: Courier;
}

/** Throws for what only an agent can be sent. */
export function refuseExtras(
  { now, files }: Pick<ParsedParams<'messages/send'>, 'now' | 'files'>,
  recipient: string,
): void {
  if (now)
    throw new GenieError('usage', `--now interrupts one agent, so it is not for ${recipient}. Leave it out.`);
  if (files?.length)
    throw new GenieError('usage', `Files can't be sent to ${recipient}. Put the path in the text instead.`);
}

/** Takes in what people and agents send, after the checks that genie's own notices don't need. */
export class PostOffice {
  constructor(private readonly deps: PostOfficeDependencies) {}

  /** Makes the letter that `send` asks for, with its files read. */
  async write(
    { requestId: id, text: body, now: isUrgent, files = [] }: ParsedParams<'messages/send'>,
    to: Addressee,
    { caller, signal }: Call,
  ): Promise<Omit<Letter, 'from'>> {
    const { directory, rights } = this.deps;
    if (!('id' in to)) {
      refuseExtras({ now: isUrgent, files }, 'the user');
      return { id, to, body };
    }
    if (!providerOf(to.provider).converses) refuseExtras({ files }, 'a shell');
    const agent = directory.agentOf(caller);
    if (isUrgent) rights.checkManage(agent, to);
    const check: CheckReading | undefined =
      agent && ((named, real) => checkReading(this.deps, { agent, requestId: id, signal }, named, real));
    return { id, to, body, isUrgent, parcels: await parcelsOf(files, caller.cwd, check) };
  }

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
    const { id, to, body, mode, parcels = [] } = letter;
    const recipient = 'id' in to ? to : undefined;
    const files = parcels.map(({ file }) => file);
    const whole = { id: randomUUID(), recipientId: recipient?.id ?? null, body, files };
    checkBody(bodyWithFiles(this.deps.paths, whole), recipient?.provider);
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
