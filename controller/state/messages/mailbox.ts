import { randomUUID } from 'node:crypto';
import { Equal, In, IsNull, MoreThan, Not, Or, type FindOperator, type Repository } from 'typeorm';
import { TEAM, USER, type MessageState, type MessageView, type Receipt } from '../../../protocol/messages';
import { oneLine } from '../../../protocol/text';
import type { Agent } from '../../entities/agent';
import { Message } from '../../entities/message';
import { providers } from '../../providers/providers';
import type { Store } from '../../system/store/store';
import { derivedId } from '../../support/derived-id';
import type { EventBus } from '../../support/event-bus';
import { KeyedQueue } from '../../support/serial';
import { isChat } from './envelope';

/** An agent, or the person who supervises a workspace. */
export type Addressee = Agent | { workspace: string };

export interface Letter {
  /** Posting an id again returns the first message. */
  id?: string | undefined;
  from: Pick<Agent, 'id' | 'name'> | typeof USER | 'genie';
  to: Addressee;
  body: string;
  mode?: Message['mode'];
  /** The launch that already got this text as a command-line argument. */
  sentToLaunch?: number | undefined;
}

const OPEN = In<MessageState>(['queued', 'sent']);
const IN_ORDER = { position: 'ASC' } as const;

type Changes = Partial<Pick<Message, 'state' | 'detail' | 'sentToLaunch' | 'deliveredAt'>>;

export function receiptOf({ id, sender, recipient, state, detail, createdAt }: Message): Receipt {
  return { id, from: sender, to: recipient, state, detail, createdAt: createdAt.toISOString() };
}

export function messageView(message: Message): MessageView {
  return { ...receiptOf(message), ...(isChat(message) && { via: TEAM }), body: message.body };
}

export function isOpen({ state }: Pick<Message, 'state'>): boolean {
  return state === 'queued' || state === 'sent';
}

export function failureNoticeId(messageId: string): string {
  return derivedId(messageId, 'failed');
}

/** This host's message rows. Those still on their way are held in memory too, oldest first. */
export class Mailbox {
  private readonly open = new Map<string, Message>();
  private readonly posting = new KeyedQueue();
  private readonly rows: Repository<Message>;

  constructor(
    store: Store,
    private readonly bus: EventBus,
    private readonly findAgent: (id: string) => Agent | undefined,
    private readonly host: string,
  ) {
    this.rows = store.db.getRepository(Message);
  }

  async load(): Promise<void> {
    const where = { host: this.ownHost, state: OPEN, offeredBy: IsNull() };
    for (const message of await this.rows.find({ where, order: IN_ORDER }))
      this.open.set(message.id, message);
  }

  get openCount(): number {
    return this.open.size;
  }

  /** The ids of the agents that have mail on its way. */
  recipients(): string[] {
    return [...new Set([...this.open.values()].flatMap(({ recipientId }) => recipientId ?? []))];
  }

  /** The mail that starts a turn. */
  openFor(to: Addressee): Message[] {
    return this.unreadFor(to).filter(({ mode }) => mode !== 'aside');
  }

  /** The passive chat for this agent: it starts no turn, and waits for one that something else starts. */
  passiveChatFor(agent: Agent): Message[] {
    return this.unreadFor(agent).filter(({ mode }) => mode === 'aside');
  }

  unreadFor(to: Addressee): Message[] {
    return [...this.open.values()].filter(({ recipientId, workspace }) =>
      'id' in to ? recipientId === to.id : recipientId === null && workspace === to.workspace,
    );
  }

  /** Oldest first; with `limit`, the latest ones. */
  async historyOf(to: { id: string } | { workspace: string }, limit?: number): Promise<Message[]> {
    const where =
      'id' in to
        ? { recipientId: to.id }
        : { recipientId: IsNull(), workspace: to.workspace, host: this.ownHost };
    // Postgres sees that the index has the user's mail in order only if both of its columns are named.
    const order = { recipientId: 'DESC', position: 'DESC' } as const;
    return (await this.rows.find({ where, order, take: limit })).reverse();
  }

  /** The agent's mail that was confirmed by a hook, by the ends of its ids. */
  confirmed(agent: Agent, tags: string[]): Promise<Message[]> {
    return this.rows
      .createQueryBuilder()
      .where({ recipientId: agent.id, state: 'delivered', sentToLaunch: Not(IsNull()) })
      .andWhere('right(id::text, 12) IN (:...tags)', { tags })
      .orderBy('position')
      .getMany();
  }

  countBetween(sender: Agent, recipient: Agent, since: Date): Promise<number> {
    // Chat is left out, because it has a limit of its own.
    const mode = Not(In(['chat', 'aside']));
    return this.rows.countBy({
      senderId: sender.id,
      recipientId: recipient.id,
      mode,
      createdAt: MoreThan(since),
    });
  }

  findOpen(id: string): Message | undefined {
    return this.open.get(id);
  }

  /** An open message is the very object that later changes are made to. */
  async find(id: string): Promise<Message | null> {
    const known = this.open.get(id) ?? (await this.rows.findOneBy({ id }));
    return this.open.get(id) ?? known;
  }

  post(letter: Letter): Promise<Message> {
    const message = this.draft(letter);
    return this.posting.run(message.recipientId ?? USER, async () => {
      const insert = this.rows.createQueryBuilder().insert().values(message).orIgnore();
      const isNew = !this.open.has(message.id) && ((await insert.execute()).raw as unknown[]).length > 0;
      const earlier = isNew ? null : await this.find(message.id);
      if (earlier) return earlier;
      this.open.set(message.id, message);
      this.publish(message);
      return message;
    });
  }

  /** The letter's row, not stored yet. */
  draft({ id, from, to, body, mode = 'mail', sentToLaunch }: Letter): Message {
    // A shell would run the text as a command, so genie's notices for a shell go to the person.
    const recipient = 'id' in to && (from !== 'genie' || providers[to.provider].converses) ? to : undefined;
    const waitsFor = mode === 'aside' ? 'Waiting for its next turn.' : null;
    return this.rows.create({
      id: id ?? randomUUID(),
      host: this.host,
      offeredBy: null,
      workspace: to.workspace,
      senderId: typeof from === 'string' ? null : from.id,
      sender: typeof from === 'string' ? from : from.name,
      recipientId: recipient?.id ?? null,
      recipient: recipient?.name ?? USER,
      body,
      mode,
      state: sentToLaunch ? 'sent' : 'queued',
      detail: recipient ? waitsFor : 'Waiting for the user to read it.',
      sentToLaunch: sentToLaunch ?? null,
      createdAt: new Date(),
      deliveredAt: null,
    });
  }

  /**
   * Sets on its way the mail that only the database knows of: what other hosts have offered, and what was stored
   * just as the connection broke. An offer fails with the reason that `refusalOf` gives, if any.
   */
  async takeIn(refusalOf: (offer: Message) => string | null): Promise<void> {
    const where = { host: this.host, state: OPEN };
    const stored = await this.rows.find({ where, select: { id: true, recipientId: true }, order: IN_ORDER });
    for (const { id, recipientId } of stored) {
      await this.posting.run(recipientId ?? USER, async () => {
        // Read again: it may have been delivered since.
        const message = this.open.has(id) ? null : await this.rows.findOneBy({ ...where, id });
        if (!message || this.open.has(id)) return;
        if (message.offeredBy !== null) {
          const refusal = refusalOf(message);
          const changes = refusal
            ? { state: 'failed' as const, detail: refusal }
            : { offeredBy: null, detail: null };
          await this.rows.update(id, changes);
          Object.assign(message, changes);
        }
        if (isOpen(message)) this.open.set(id, message);
        this.publish(message);
      });
    }
  }

  /** Callers hold the recipient's lock. */
  async update(message: Message, changes: Changes): Promise<void> {
    if (Object.entries(changes).every(([key, value]) => message[key as keyof Changes] === value)) return;
    await this.rows.update(message.id, changes);
    Object.assign(message, changes);
    if (!isOpen(message)) this.open.delete(message.id);
    this.publish(message);
  }

  markDelivered(message: Message): Promise<void> {
    return this.update(message, { state: 'delivered', detail: null, deliveredAt: new Date() });
  }

  /** Puts a message that turned out not to have arrived back in its place in the line. */
  async reopen(message: Message): Promise<void> {
    const line = [...this.open.values(), message].sort(
      (one, other) => one.createdAt.getTime() - other.createdAt.getTime(),
    );
    this.open.clear();
    for (const each of line) this.open.set(each.id, each);
    await this.update(message, { state: 'queued', sentToLaunch: null, deliveredAt: null });
  }

  /** Its sender is told first, so that a controller killed in between tells them all the same. */
  async fail(message: Message, detail: string): Promise<void> {
    await this.tellSender(message, detail);
    await this.update(message, { state: 'failed', detail });
  }

  /** Once, however often it is called. Another host's agent is told by that host. */
  async tellSender(message: Message, detail: string, workspace = message.workspace): Promise<void> {
    const { id, senderId, sender, recipient, recipientId, body } = message;
    const to =
      senderId === null
        ? sender === USER && { workspace }
        : senderId !== recipientId && this.findAgent(senderId);
    const notice = `Your message to ${recipient} did not arrive. ${detail} It began: "${oneLine(body, 80)}"`;
    // The sender of passive chat is not told, because the notice would start a turn, which that
    // chat is meant never to do.
    if (to && message.mode !== 'aside')
      await this.post({ id: failureNoticeId(id), from: 'genie', to, body: notice });
  }

  private get ownHost(): FindOperator<string> {
    return Or(Equal(this.host), IsNull());
  }

  private publish(message: Message): void {
    this.bus.publish({ type: 'message', workspace: message.workspace, message: receiptOf(message) });
  }
}
