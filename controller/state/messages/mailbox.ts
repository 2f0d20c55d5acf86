import { randomUUID } from 'node:crypto';
import { Equal, In, IsNull, MoreThan, Not, Or, type FindOperator, type Repository } from 'typeorm';
import { TEAM, USER, type MessageState, type MessageView, type Receipt } from '../../../protocol/messages';
import type { GeniePaths } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import type { Agent } from '../../entities/agent';
import { Message, type DeliveryState } from '../../entities/message';
import { providerOf } from '../../providers/providers';
import type { Store } from '../../system/store/store';
import { derivedId } from '../../support/derived-id';
import type { EventBus } from '../../support/event-bus';
import { KeyedQueue } from '../../support/serial';
import type { LockedAgent } from '../agents/registry';
import { keepCopies, type Parcel } from './attachments';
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
  isUrgent?: boolean | undefined;
  parcels?: Parcel[];
}

/** Mail in these states has not arrived. */
export const OPEN_STATES: DeliveryState[] = ['queued', 'pasted', 'sent', 'withdrawn'];
/** Mail that a hook has confirmed can still turn out to be lost. */
const UNSETTLED_STATES: DeliveryState[] = [...OPEN_STATES, 'confirmed'];
const UNSETTLED = In(UNSETTLED_STATES);
const IN_ORDER = { position: 'ASC' } as const;

type Changes = Pick<Message, 'state' | 'detail' | 'sentToLaunch'>;

/** The state that clients see. */
export function shownState({ state }: Pick<Message, 'state'>): MessageState {
  if (state === 'pasted' || state === 'withdrawn') return 'queued';
  return state === 'confirmed' ? 'delivered' : state;
}

export function receiptOf(message: Message): Receipt {
  const { id, sender, recipient, detail, createdAt } = message;
  return {
    id,
    from: sender,
    to: recipient,
    state: shownState(message),
    detail,
    createdAt: createdAt.toISOString(),
  };
}

export function messageView(message: Message): MessageView {
  const { body, files } = message;
  return {
    ...receiptOf(message),
    ...(isChat(message) && { via: TEAM }),
    body,
    ...(files && { files: files.map(({ name }) => name) }),
  };
}

export function isOpen({ state }: Pick<Message, 'state'>): boolean {
  return OPEN_STATES.includes(state);
}

/** Urgent mail passes what waits, but not what has begun to go in, nor the first prompt, which has the agent's id. */
function rankOf({ id, recipientId, state, isUrgent }: Message): number {
  if (state !== 'queued' || id === recipientId) return 0;
  return isUrgent ? 1 : 2;
}

export function failureNoticeId(messageId: string): string {
  return derivedId(messageId, 'failed');
}

/** This host's message rows. Those whose state can still change are held in memory too, oldest first. */
export class Mailbox {
  private readonly unsettled = new Map<string, Message>();
  private readonly posting = new KeyedQueue();
  private readonly rows: Repository<Message>;

  constructor(
    store: Store,
    private readonly bus: EventBus,
    private readonly findAgent: (id: string) => Agent | undefined,
    private readonly host: string,
    private readonly paths: GeniePaths,
  ) {
    this.rows = store.db.getRepository(Message);
  }

  async load(): Promise<void> {
    const where = { host: this.ownHost, state: UNSETTLED, offeredBy: IsNull() };
    for (const message of await this.rows.find({ where, order: IN_ORDER }))
      this.unsettled.set(message.id, message);
  }

  get openCount(): number {
    return [...this.unsettled.values()].filter(isOpen).length;
  }

  /** The ids of the agents that have unsettled mail. */
  recipients(): string[] {
    return [...new Set([...this.unsettled.values()].flatMap(({ recipientId }) => recipientId ?? []))];
  }

  /** The mail that will start a turn by itself, in the order in which it goes. */
  openFor(to: Addressee): Message[] {
    const open = this.unreadFor(to).filter(({ mode, state }) => mode !== 'aside' && state !== 'withdrawn');
    return open.some(({ isUrgent }) => isUrgent)
      ? open.sort((one, other) => rankOf(one) - rankOf(other))
      : open;
  }

  /** The passive chat for this agent: it starts no turn, and waits for one that something else starts. */
  passiveChatFor(agent: Agent): Message[] {
    return this.unreadFor(agent).filter(({ mode }) => mode === 'aside');
  }

  unreadFor(to: Addressee): Message[] {
    return this.unsettledFor(to).filter(isOpen);
  }

  /** In every workspace. */
  unreadByUser(): Message[] {
    return [...this.unsettled.values()].filter((message) => message.recipientId === null && isOpen(message));
  }

  unsettledFor(to: Addressee): Message[] {
    return [...this.unsettled.values()].filter(({ recipientId, workspace }) =>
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
    const message = this.unsettled.get(id);
    return message && isOpen(message) ? message : undefined;
  }

  /** An unsettled message is the very object that later changes are made to. */
  async find(id: string): Promise<Message | null> {
    const known = this.unsettled.get(id) ?? (await this.rows.findOneBy({ id }));
    return this.unsettled.get(id) ?? known;
  }

  post(letter: Letter): Promise<Message> {
    const message = this.draft(letter);
    return this.posting.run(message.recipientId ?? USER, async () => {
      if (letter.parcels?.length && !(await this.find(message.id)))
        await keepCopies(
          this.paths,
          message,
          letter.parcels.map(({ content }) => content),
        );
      const insert = this.rows.createQueryBuilder().insert().values(message).orIgnore();
      const isNew = !this.unsettled.has(message.id) && ((await insert.execute()).raw as unknown[]).length > 0;
      const earlier = isNew ? null : await this.find(message.id);
      if (earlier) return earlier;
      this.unsettled.set(message.id, message);
      this.publish(message);
      return message;
    });
  }

  /** The letter's row, not stored yet. */
  draft({ id, from, to, body, mode = 'mail', isUrgent = false, parcels = [] }: Letter): Message {
    // A shell would run the text as a command, so genie's notices for a shell go to the person.
    const recipient = 'id' in to && (from !== 'genie' || providerOf(to.provider).converses) ? to : undefined;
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
      isUrgent,
      files: parcels.length > 0 ? parcels.map(({ file }) => file) : null,
      state: 'queued',
      detail: recipient ? waitsFor : 'Waiting for the user to read it.',
      sentToLaunch: null,
      createdAt: new Date(),
      deliveredAt: null,
    });
  }

  /**
   * Sets on its way the mail that only the database knows of: what other hosts have offered, and what was stored
   * just as the connection broke. An offer fails with the reason that `refusalOf` gives, if any.
   */
  async takeIn(refusalOf: (offer: Message) => string | null): Promise<void> {
    const where = { host: this.host, state: UNSETTLED };
    const stored = await this.rows.find({ where, select: { id: true, recipientId: true }, order: IN_ORDER });
    for (const { id, recipientId } of stored) {
      await this.posting.run(recipientId ?? USER, async () => {
        // Read again: it may have been delivered since.
        const message = this.unsettled.has(id) ? null : await this.rows.findOneBy({ ...where, id });
        if (!message || this.unsettled.has(id)) return;
        if (message.offeredBy !== null) {
          const refusal = refusalOf(message);
          const changes = refusal
            ? { state: 'failed' as const, detail: refusal }
            : { offeredBy: null, detail: null };
          if (!refusal && message.files) await this.unpack(message);
          await this.rows.update(id, { ...changes, contents: null });
          Object.assign(message, changes);
        }
        if (UNSETTLED_STATES.includes(message.state)) this.unsettled.set(id, message);
        this.publish(message);
      });
    }
  }

  /** Stores a step of a delivery. On a failure its sender is told first, so that a kill in between can't hide it. */
  async update(recipient: LockedAgent, message: Message, changes: Changes): Promise<void> {
    if (message.recipientId !== recipient.id)
      throw new Error(`Message ${message.id} is not for ${recipient.name}.`);
    if (changes.state === 'failed') await this.tellSender(message, changes.detail ?? '');
    await this.store(message, changes);
  }

  /** For mail to the user, which is delivered by being read. */
  markRead(message: Message): Promise<void> {
    return this.store(message, { state: 'delivered', detail: null, sentToLaunch: null });
  }

  /** Once, however often it is called. Another host's agent is told by that host. */
  async tellSender(message: Message, detail: string, workspace = message.workspace): Promise<void> {
    const { id, senderId, sender, recipient, recipientId, files } = message;
    const body = message.body || (files ?? []).map(({ name }) => name).join(', ');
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

  /** Writes out the files that another host has sent in the row. */
  private async unpack(message: Message): Promise<void> {
    const { contents } = await this.rows.findOneOrFail({
      where: { id: message.id },
      select: { id: true, contents: true },
    });
    await keepCopies(
      this.paths,
      message,
      (contents ?? []).map((base64) => Buffer.from(base64, 'base64')),
    );
  }

  private async store(message: Message, { state, detail, sentToLaunch }: Changes): Promise<void> {
    if (message.state === state && message.detail === detail && message.sentToLaunch === sentToLaunch) return;
    const isNews = shownState(message) !== shownState({ state }) || message.detail !== detail;
    const deliveredAt = shownState({ state }) === 'delivered' ? (message.deliveredAt ?? new Date()) : null;
    const changes =
      state === message.state ? { detail, sentToLaunch } : { state, detail, sentToLaunch, deliveredAt };
    await this.rows.update(message.id, changes);
    Object.assign(message, changes);
    if (!UNSETTLED_STATES.includes(state)) this.unsettled.delete(message.id);
    if (isNews) this.publish(message);
  }

  private get ownHost(): FindOperator<string> {
    return Or(Equal(this.host), IsNull());
  }

  private publish(message: Message): void {
    this.bus.publish({ type: 'message', workspace: message.workspace, message: receiptOf(message) });
  }
}
