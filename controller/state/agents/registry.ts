import { isDeepStrictEqual } from 'node:util';
import { Not, type Repository } from 'typeorm';
import { Agent } from '../../entities/agent';
import type { Store } from '../../system/store/store';
import type { EventBus } from '../../support/event-bus';
import { KeyedQueue } from '../../support/serial';
import { viewOf } from './view';

declare const lock: unique symbol;

/** An agent whose lock is held. Only `exclusive` makes one, and whatever changes an agent or its process demands one. */
export type LockedAgent = Agent & { readonly [lock]: true };

/** This host's agents. Those not killed are held in memory, and every change is stored before it shows. */
export class AgentRegistry {
  private readonly living = new Map<string, Agent>();
  private readonly byName = new Map<string, Agent>();
  private readonly turns = new KeyedQueue();
  private readonly rows: Repository<Agent>;
  private readonly listeners = new Set<(agent: Agent) => void>();

  constructor(
    store: Store,
    private readonly bus: EventBus,
    readonly host: string,
  ) {
    this.rows = store.db.getRepository(Agent);
  }

  async load(): Promise<void> {
    const where = { host: this.host, status: Not('killed' as const) };
    for (const agent of await this.rows.find({ where, order: { createdAt: 'ASC' } })) {
      this.hold(agent);
    }
  }

  /** Oldest first, without killed ones. */
  all(): Agent[] {
    return [...this.living.values()];
  }

  running(): Agent[] {
    return this.all().filter((agent) => agent.status === 'running');
  }

  get(id: string | null | undefined): Agent | undefined {
    return id ? this.living.get(id) : undefined;
  }

  /** By its exact name, as a row or an event spells it. */
  named(workspace: string, name: string): Agent | undefined {
    return this.byName.get(keyOf({ workspace, name }));
  }

  /** Also finds a killed agent. */
  async lookUp(id: string): Promise<Agent | null> {
    return this.living.get(id) ?? (await this.rows.findOneBy({ id, host: this.host }));
  }

  killed(): Promise<Agent[]> {
    return this.rows.find({ where: { host: this.host, status: 'killed' }, order: { createdAt: 'ASC' } });
  }

  /** Those whose logs may hold something that was never read, the latest first. */
  killedUnread(): Promise<Agent[]> {
    return this.rows.find({
      where: { host: this.host, status: 'killed', isFullyRead: false },
      order: { createdAt: 'DESC' },
    });
  }

  /** Runs one task at a time for each agent. A `LockedAgent` is refused, because its task would wait for itself. */
  exclusive<T>(
    agent: Agent & { readonly [lock]?: never },
    task: (agent: LockedAgent) => T | Promise<T>,
  ): Promise<T> {
    return this.turns.run(agent.id, () => task(agent as Agent as LockedAgent));
  }

  settled(): Promise<void> {
    return this.turns.drained();
  }

  /** For what is derived from `all`, which `add` and `remove` change without an event. */
  onAddOrRemove(listener: (agent: Agent) => void): void {
    this.listeners.add(listener);
  }

  /** Clients hear of the agent at its first `update`, so a spawn that fails leaves no trace. */
  async add(agent: LockedAgent): Promise<void> {
    await this.rows.insert(agent);
    this.hold(agent);
    for (const listener of this.listeners) listener(agent);
  }

  async remove(agent: LockedAgent): Promise<void> {
    await this.rows.delete(agent.id);
    this.release(agent);
    for (const listener of this.listeners) listener(agent);
  }

  async update(agent: LockedAgent, changes: Partial<Agent>): Promise<void> {
    const next: Agent = Object.assign(new Agent(), agent, changes);
    if (isDeepStrictEqual(next, agent)) return;
    const [before, after] = [viewOf(agent), viewOf(next)];
    const hasMovedOn = before.status !== after.status || before.activity !== after.activity;
    const stored = hasMovedOn ? { ...changes, since: new Date() } : changes;
    await this.rows.update(agent.id, stored);
    Object.assign(agent, stored);
    if (agent.status === 'killed') this.release(agent);
    if (!isDeepStrictEqual(before, after)) {
      this.bus.publish({ type: 'agent', workspace: agent.workspace, agent: viewOf(agent) });
    }
  }

  private hold(agent: Agent): void {
    this.living.set(agent.id, agent);
    this.byName.set(keyOf(agent), agent);
  }

  private release(agent: Agent): void {
    this.living.delete(agent.id);
    if (this.byName.get(keyOf(agent)) === agent) this.byName.delete(keyOf(agent));
  }
}

/** The key is unambiguous, because no agent's name has a slash. */
function keyOf({ workspace, name }: Pick<Agent, 'workspace' | 'name'>): string {
  return `${workspace}/${name}`;
}
