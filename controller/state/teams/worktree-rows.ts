import { randomUUID } from 'node:crypto';
import { In } from 'typeorm';
import { GenieError } from '../../../protocol/errors';
import type { Team } from '../../entities/team';
import { Worktree } from '../../entities/worktree';
import type { Store } from '../../system/store/store';
import { isWithin } from '../../support/files';

/** Above the ports that programs use by habit, and below those that systems hand out. */
const FIRST_PORT = 20_000;
const LAST_PORT = 32_767;
const PORTS_PER_WORKTREE = 20;

/** The worktrees of this host's teams. A removed one is kept, for its instructions, until its label is used again. */
export class WorktreeRows {
  private readonly rows = new Set<Worktree>();

  constructor(private readonly store: Store) {}

  async load(teams: Team[]): Promise<void> {
    const teamId = In(teams.map(({ id }) => id));
    for (const row of await this.store.db.manager.findBy(Worktree, { teamId })) this.rows.add(row);
  }

  of(team: Team): Worktree[] {
    return [...this.rows].filter((row) => row.teamId === team.id);
  }

  find(team: Team, label: string): Worktree | undefined {
    return this.of(team).find((row) => row.label === label);
  }

  /** The worktree that a folder is in. */
  at(folder: string): Worktree | undefined {
    return this.present().find((row) => isWithin(row.path, folder));
  }

  async add(
    team: Team,
    plan: Pick<Worktree, 'label' | 'path' | 'branch' | 'baseCommit' | 'state'>,
  ): Promise<Worktree> {
    const row = this.store.db.manager.create(Worktree, {
      ...plan,
      id: randomUUID(),
      teamId: team.id,
      team: team.name,
      portBase: this.freePortBase(),
      setups: 0,
      lockfiles: null,
      rescue: null,
    });
    // Added in memory before the insert, so that no other worktree takes its ports meanwhile.
    this.rows.add(row);
    try {
      await this.store.db.manager.insert(Worktree, row);
    } catch (error) {
      this.rows.delete(row);
      throw error;
    }
    return row;
  }

  async update(row: Worktree, changes: Partial<Worktree>): Promise<void> {
    await this.store.db.manager.update(Worktree, { id: row.id }, changes);
    Object.assign(row, changes);
  }

  async delete(rows: Worktree[]): Promise<void> {
    await this.store.db.manager.delete(Worktree, { id: In(rows.map(({ id }) => id)) });
    for (const row of rows) this.rows.delete(row);
  }

  private present(): Worktree[] {
    return [...this.rows].filter((row) => row.state !== 'removed');
  }

  private freePortBase(): number {
    const taken = new Set(this.present().map((row) => row.portBase));
    for (let port = FIRST_PORT; port + PORTS_PER_WORKTREE <= LAST_PORT; port += PORTS_PER_WORKTREE) {
      if (!taken.has(port)) return port;
    }
    throw new GenieError(
      'limit_exceeded',
      `There are ports for no more than ${taken.size} worktrees. Remove some with 'genie team disband'.`,
    );
  }
}
