import { randomUUID } from 'node:crypto';
import { In, type Repository } from 'typeorm';
import type { Receipt } from '../../protocol/messages';
import type { Agent } from '../entities/agent';
import { Message } from '../entities/message';
import type { Store } from '../store/store';
import type { EventBus } from '../support/event-bus';
import { KeyedQueue } from '../support/serial';

export interface Letter {
  /** Posting an id again returns the first message. */
  id?: string | undefined;
  from: Agent | 'user' | 'genie';
  to: Agent;
  body: string;
}

type Changes = Partial<Pick<Message, 'state' | 'detail' | 'sentToLaunch' | 'deliveredAt'>>;

export function receiptOf({ id, sender, recipient, state, detail, createdAt }: Message): Receipt {
  return { id, from: sender, to: recipient, state, detail, createdAt: createdAt.toISOString() };
}

export function isOpen({ state }: Pick<Message, 'state'>): boolean {
  return state === 'queued' || state === 'sent';
}

/** The message rows. Those still on their way are held in memory too, in order per recipient. */
export class Mailbox {
  private readonly open = new Map<string | null, Message[]>();
  private readonly posting = new KeyedQueue();
  private readonly rows: Repository<Message>;

  constructor(
    store: Store,
    private readonly bus: EventBus,
  ) {
    this.rows = store.db.getRepository(Message);
  }

  async load(): Promise<void> {
    const where = { state: In(['queued', 'sent']) };
    for (const message of await this.rows.find({ where, order: { position: 'ASC' } })) this.hold(message);
  }

  /** The ids of the agents that have mail on its way. */
  recipients(): string[] {
    return [...this.open.keys()].filter((id) => id !== null);
  }

  openFor(agent: Agent): Message[] {
    return this.open.get(agent.id) ?? [];
  }

  find(id: string): Promise<Message | null> {
    return this.rows.findOneBy({ id });
  }

  post({ id, from, to, body }: Letter): Promise<Message> {
    return this.posting.run(to.id, async () => {
      const earlier = id === undefined ? null : await this.find(id);
      if (earlier) return earlier;
      const message = this.rows.create({
        id: id ?? randomUUID(),
        workspace: to.workspace,
        senderId: typeof from === 'string' ? null : from.id,
        sender: typeof from === 'string' ? from : from.name,
        recipientId: to.id,
        recipient: to.name,
        body,
        state: 'queued',
        detail: null,
        sentToLaunch: null,
        createdAt: new Date(),
        deliveredAt: null,
      });
      await this.rows.insert(message);
      this.hold(message);
      this.publish(message);
      return message;
    });
  }

  /** Callers hold the recipient's lock. */
  async update(message: Message, changes: Changes): Promise<void> {
    if (Object.entries(changes).every(([key, value]) => message[key as keyof Changes] === value)) return;
    await this.rows.update(message.id, changes);
    Object.assign(message, changes);
    const stillOpen = this.open.get(message.recipientId)?.filter(isOpen) ?? [];
    if (stillOpen.length > 0) this.open.set(message.recipientId, stillOpen);
    else this.open.delete(message.recipientId);
    this.publish(message);
  }

  async failAll(agent: Agent, detail: string): Promise<void> {
    for (const message of this.openFor(agent)) await this.update(message, { state: 'failed', detail });
  }

  private hold(message: Message): void {
    this.open.set(message.recipientId, [...(this.open.get(message.recipientId) ?? []), message]);
  }

  private publish(message: Message): void {
    this.bus.publish({ type: 'message', workspace: message.workspace, message: receiptOf(message) });
  }
}
