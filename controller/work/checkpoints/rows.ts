import { In, IsNull, Raw, type Repository } from 'typeorm';
import type { Agent } from '../../entities/agent';
import { Checkpoint } from '../../entities/checkpoint';
import type { EventBus } from '../../support/event-bus';
import type { Store } from '../../system/store/store';

/** Stores checkpoints, and tells the clients of each change. */
export class CheckpointRows {
  private readonly rows: Repository<Checkpoint>;

  constructor(
    store: Store,
    private readonly bus: EventBus,
  ) {
    this.rows = store.db.getRepository(Checkpoint);
  }

  /** Oldest first. */
  of({ id }: Agent): Promise<Checkpoint[]> {
    return this.rows.find({ where: { agentId: id }, order: { position: 'ASC' } });
  }

  get(id: string): Promise<Checkpoint | null> {
    return this.rows.findOneBy({ id });
  }

  async agentWith(idStart: string): Promise<string | undefined> {
    const id = Raw((column) => `starts_with(CAST(${column} AS text), :idStart)`, { idStart });
    return (await this.rows.findOne({ where: { id }, select: { id: true, agentId: true } }))?.agentId;
  }

  lastBeforeTurn({ id }: Agent): Promise<Checkpoint | null> {
    return this.rows.findOne({ where: { agentId: id, reason: IsNull() }, order: { position: 'DESC' } });
  }

  async withOpenTurn(agents: Agent[]): Promise<Agent[]> {
    if (agents.length === 0) return [];
    const where = { agentId: In(agents.map(({ id }) => id)), isOpen: true };
    const open = await this.rows.find({ where, select: { agentId: true } });
    return agents.filter(({ id }) => open.some(({ agentId }) => agentId === id));
  }

  /** Clients hear of it at its first `update`. */
  async add(draft: Omit<Checkpoint, 'position'>): Promise<Checkpoint> {
    const last = await this.rows.maximum('position', { agentId: draft.agentId });
    const row = this.rows.create({ ...draft, position: (last ?? 0) + 1 });
    await this.rows.insert(row);
    return row;
  }

  async update(agent: Agent, row: Checkpoint, changes: Partial<Checkpoint>): Promise<void> {
    await this.rows.update(row.id, changes);
    Object.assign(row, changes);
    this.announce(agent);
  }

  announce({ id, workspace }: Agent): void {
    this.bus.publish({ type: 'checkpoints', workspace, agentId: id });
  }
}
