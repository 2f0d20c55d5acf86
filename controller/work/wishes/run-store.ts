import { In, type EntityManager } from 'typeorm';
import { TaskRow } from '../../entities/task';
import { TaskDependency } from '../../entities/task-dependency';
import { WishRun } from '../../entities/wish-run';
import type { Store } from '../../system/store/store';
import type { Run } from '../../domain/run';

export type RunHead = Pick<WishRun, 'id' | 'teamId' | 'wish' | 'provider'>;
export type StoredRun = RunHead & { run: Run };

/** How many rows one insert takes, to stay within Postgres's limit on a statement's parameters. */
const ROWS_AT_ONCE = 5000;

/** A run's rows. Each change is one transaction, and writes only the tasks that changed. */
export class RunStore {
  constructor(
    private readonly store: Store,
    private readonly host: string,
  ) {}

  heads(): Promise<Pick<WishRun, 'id' | 'teamId'>[]> {
    return this.store.db.manager.find(WishRun, {
      where: { host: this.host },
      select: { id: true, teamId: true },
    });
  }

  async ofTeam(teamId: string): Promise<StoredRun | null> {
    const head = await this.store.db.manager.findOne(WishRun, { where: { teamId }, select: { id: true } });
    return head && this.load(head.id);
  }

  async load(id: string): Promise<StoredRun> {
    const { manager } = this.store.db;
    const { teamId, wish, provider, state } = await manager.findOneByOrFail(WishRun, { id });
    const edges = await manager.findBy(TaskDependency, { runId: id });
    const rows = await manager.find(TaskRow, { where: { runId: id }, order: { position: 'ASC' } });
    const tasks = rows.map((row) => ({
      ...row.details,
      id: row.id,
      state: row.state,
      dependsOn: edges.filter(({ taskId }) => taskId === row.id).map(({ dependsOn }) => dependsOn),
    }));
    return { id, teamId, wish, provider, run: { ...state, tasks } };
  }

  /**
   * Stores the change from `before` to `after`, and the columns in `head` with it. Without
   * `before`, the run is new.
   */
  async save(id: string, before: Run | null, after: Run, head: Partial<RunHead> = {}): Promise<void> {
    const { tasks, ...state } = after;
    await this.store.db.transaction(async (manager) => {
      if (before) await manager.update(WishRun, id, { ...head, state });
      else await manager.insert(WishRun, { ...head, id, host: this.host, state });
      const changed = tasks.flatMap((task, position) =>
        task === before?.tasks[position] ? [] : [{ task, position }],
      );
      const rows = changed.map(({ task: { id: taskId, state: taskState, ...rest }, position }) => {
        return {
          runId: id,
          id: taskId,
          position,
          state: taskState,
          details: { ...rest, dependsOn: undefined },
        };
      });
      if (rows.length > 0) await manager.upsert(TaskRow, rows, ['runId', 'id']);
      // Delete the rows of ids that are gone, as after a group was renumbered.
      const ids = new Set(tasks.map((task) => task.id));
      const gone = before?.tasks.map((task) => task.id).filter((taskId) => !ids.has(taskId)) ?? [];
      if (gone.length > 0) await manager.delete(TaskRow, { runId: id, id: In(gone) });
      if (
        gone.length > 0 ||
        changed.some(({ task, position }) => task.dependsOn !== before?.tasks[position]?.dependsOn)
      ) {
        await replaceEdges(manager, id, after);
      }
    });
  }

  async remove(id: string): Promise<void> {
    await this.store.db.transaction(async (manager) => {
      await manager.delete(TaskDependency, { runId: id });
      await manager.delete(TaskRow, { runId: id });
      await manager.delete(WishRun, id);
    });
  }
}

async function replaceEdges(manager: EntityManager, runId: string, run: Run): Promise<void> {
  await manager.delete(TaskDependency, { runId });
  const edges = run.tasks.flatMap(({ id, dependsOn }) =>
    [...new Set(dependsOn)].map((other) => ({ runId, taskId: id, dependsOn: other })),
  );
  while (edges.length > 0) await manager.insert(TaskDependency, edges.splice(0, ROWS_AT_ONCE));
}
