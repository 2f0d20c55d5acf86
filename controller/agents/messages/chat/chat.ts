import { randomUUID } from 'node:crypto';
import { MoreThan, type Repository } from 'typeorm';
import { LEAD_ROLE } from '../../../../protocol/agents';
import type { ChatLine } from '../../../../protocol/chat';
import { GenieError, messageOf } from '../../../../protocol/errors';
import { TEAM, USER, type Receipt } from '../../../../protocol/messages';
import type { AgentRegistry } from '../../../state/agents/registry';
import type { Agent } from '../../../entities/agent';
import { ChatEntry } from '../../../entities/chat-entry';
import type { Team } from '../../../entities/team';
import { checkBody } from '../../../state/messages/envelope';
import { shownState, type Letter, type Mailbox } from '../../../state/messages/mailbox';
import { MAIL_PER_HOUR } from '../post-office';
import { providerOf } from '../../../providers/providers';
import type { Store } from '../../../system/store/store';
import { derivedId } from '../../../support/derived-id';
import type { EventBus } from '../../../support/event-bus';
import type { Log } from '../../../support/log';
import { KeyedQueue } from '../../../support/serial';
import { HOUR_MS } from '../../../support/times';
import { isDown, isSpent } from '../spent';
import { mirrorLine } from './mirror';

export interface ChatDependencies {
  store: Store;
  host: string;
  registry: Pick<AgentRegistry, 'all' | 'get'>;
  mailbox: Mailbox;
  bus: EventBus;
  log: Log;
}

export interface Broadcast {
  /** Posting an id again returns the first line. */
  id?: string | undefined;
  team: Team;
  /** Undefined for a person. */
  from: Pick<Agent, 'id' | 'name' | 'role' | 'team'> | undefined;
  body: string;
}

const NO_READERS = 'It is in the chat, but the team has no member to get it.';

function lineOf({ id, position, team, sender, body, createdAt }: ChatEntry): ChatLine {
  return { id, position: Number(position), team, from: sender, body, createdAt: createdAt.toISOString() };
}

export function copyOf({ id, senderId, sender, body, wakes }: ChatEntry, to: Agent): Letter {
  const from = senderId === null ? USER : { id: senderId, name: sender };
  return { id: derivedId(id, to.id), from, to, body, mode: wakes ? 'chat' : 'aside' };
}

/** Each team's chat. A line is a row first; then every member gets a copy as mail, under an id that follows from both. */
export class Chat {
  private readonly rows: Repository<ChatEntry>;
  private readonly posting = new KeyedQueue();

  constructor(private readonly deps: ChatDependencies) {
    this.rows = deps.store.db.getRepository(ChatEntry);
  }

  /** Finishes the broadcasts that a kill or an outage interrupted. Before any new one, to keep their order. */
  async load(): Promise<void> {
    const where = { host: this.deps.host, distributed: false };
    for (const entry of await this.rows.find({ where, order: { position: 'ASC' } }))
      await this.posting.run(entry.teamId, () => this.distribute(entry, true));
  }

  post(broadcast: Broadcast): Promise<ChatEntry> {
    return this.posting.run(broadcast.team.id, async () => {
      const earlier = broadcast.id === undefined ? null : await this.find(broadcast.id);
      const entry = earlier ?? (await this.add(broadcast));
      if (!entry.distributed) await this.distribute(entry, earlier !== null);
      return entry;
    });
  }

  find(id: string): Promise<ChatEntry | null> {
    return this.rows.findOneBy({ id });
  }

  async latest(teamId: string, take: number): Promise<ChatLine[]> {
    return (await this.rows.find({ where: { teamId }, order: { position: 'DESC' }, take }))
      .reverse()
      .map(lineOf);
  }

  async after(teamId: string, position: number, take: number): Promise<ChatLine[]> {
    const where = { teamId, position: MoreThan(String(position)) };
    return (await this.rows.find({ where, order: { position: 'ASC' }, take })).map(lineOf);
  }

  /**
   * A broadcast has the state of its least advanced copy. Once all copies have ended, it has
   * failed if any of them has.
   */
  async receiptOf({ id, sender, wakes, recipientIds, createdAt }: ChatEntry): Promise<Receipt> {
    const copies = await Promise.all(recipientIds.map((to) => this.deps.mailbox.find(derivedId(id, to))));
    const inState = (state: Receipt['state']): string[] =>
      copies.flatMap((copy) =>
        copy && shownState(copy) === state ? [copy.detail ? `${copy.recipient}: ${copy.detail}` : ''] : [],
      );
    const state =
      (['queued', 'sent', 'failed'] as const).find((some) => inState(some).length > 0) ?? 'delivered';
    const detail = copies.length === 0 ? NO_READERS : inState(state).filter(Boolean).join(' ') || null;
    const recipients = copies.flatMap((copy) => copy?.recipient ?? []);
    const stopped = recipientIds.flatMap((to, index) => {
      const [agent, copy] = [this.deps.registry.get(to), copies[index]];
      return agent && copy && isDown(agent) && shownState(copy) === 'queued' ? agent.name : [];
    });
    return {
      id,
      from: sender,
      to: TEAM,
      state,
      detail,
      wakes,
      recipients,
      stopped,
      createdAt: createdAt.toISOString(),
    };
  }

  /** The line's row, not stored yet. `agents` holds at least the team's members. */
  async draft(
    { id = randomUUID(), team, from, body }: Broadcast,
    agents: Agent[],
    host: string,
  ): Promise<ChatEntry> {
    if (team.phase === 'disbanded')
      throw new GenieError('invalid_state', `Team "${team.name}" was disbanded, so nobody reads its chat.`);
    // Shells get no chat, because they would run the text as a command.
    const recipients = agents
      .filter(
        (agent) => agent.team === team.name && agent.id !== from?.id && providerOf(agent.provider).converses,
      )
      .filter((agent) => host !== this.deps.host || !isSpent(agent));
    if (!from && team.phase === 'done' && recipients.every(isDown))
      throw new GenieError(
        'invalid_state',
        `The team "${team.name}" is done, so nobody would read this, and it was not sent. Ask for a change with 'genie team revise ${team.name} "<text>"'.`,
        { isTeamDone: true },
      );
    checkBody(body);
    for (const { provider } of recipients) checkBody(body, provider);
    if (from) await this.checkRate(from);
    return this.rows.create({
      id,
      host,
      workspace: team.workspace,
      teamId: team.id,
      team: team.name,
      senderId: from?.id ?? null,
      sender: from?.name ?? USER,
      body,
      wakes: !from || (from.role === LEAD_ROLE && from.team === team.name),
      recipientIds: recipients.map((agent) => agent.id),
      distributed: false,
      createdAt: new Date(),
    });
  }

  private async add(broadcast: Broadcast): Promise<ChatEntry> {
    const entry = await this.draft(broadcast, this.deps.registry.all(), this.deps.host);
    await this.rows.insert(entry);
    return entry;
  }

  private async distribute(entry: ChatEntry, isRetry: boolean): Promise<void> {
    const { registry, mailbox, bus, log } = this.deps;
    const { id, workspace, sender } = entry;
    for (const to of entry.recipientIds.flatMap((agentId) => registry.get(agentId) ?? []))
      await mailbox.post(copyOf(entry, to));
    await mirrorLine(workspace, lineOf(entry), isRetry).catch((error: unknown) =>
      log.error(`Could not mirror the chat of ${entry.team}`, messageOf(error)),
    );
    await this.rows.update(id, { distributed: true });
    bus.publish({ type: 'chat', workspace, chat: { id, team: entry.team, from: sender } });
  }

  private async checkRate(sender: Pick<Agent, 'id'>): Promise<void> {
    const createdAt = MoreThan(new Date(Date.now() - HOUR_MS));
    if ((await this.rows.countBy({ senderId: sender.id, createdAt })) < MAIL_PER_HOUR) return;
    throw new GenieError(
      'rate_limited',
      `You have written to team chat ${MAIL_PER_HOUR} times within an hour, which is the limit. Stop writing to it; if you are stuck, tell the person with 'genie send --to user'.`,
    );
  }
}
