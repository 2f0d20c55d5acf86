import type { AgentRegistry } from '../../state/agents/registry';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { Log } from '../../support/log';
import { DAY_MS, HOUR_MS } from '../../support/times';
import { topOf } from '../../system/git/snapshots/repository';
import { sweepStore, type StillNeeded } from '../../system/git/snapshots/sweep';
import type { Store } from '../../system/store/store';
import { storeNameOf } from './draft';
import type { SnapshotStores } from './stores';

/** An agent keeps its latest checkpoints, for so many days, and until a day after it is killed. */
export const CHECKPOINT_RETENTION = { count: 100, days: 30, daysAfterKill: 1 };

/** Out of the way of the start, and within the ten minutes that an unused controller lives. */
const FIRST_ROUND_MS = 150_000;

const PRUNE = `
  DELETE FROM checkpoints WHERE id IN (
    SELECT ranked.id FROM (
      SELECT id, agent_id, created_at, row_number() OVER (PARTITION BY agent_id ORDER BY position DESC) AS rank
      FROM checkpoints
    ) AS ranked LEFT JOIN agents ON agents.id = ranked.agent_id
    WHERE agents.id IS NULL
      OR agents.host = $1 AND (rank > $2 OR ranked.created_at < $3 OR agents.status = 'killed' AND agents.since < $4)
  ) RETURNING store`;

interface RetentionDependencies {
  store: Store;
  host: string;
  registry: AgentRegistry;
  clock: AwakeClock;
  log: Log;
}

/** Removes the checkpoints that are past their retention, and frees their space. */
export class CheckpointRetention {
  private cancelRound: Cancel | undefined;
  private isClosed = false;

  constructor(
    private readonly deps: RetentionDependencies,
    private readonly stores: SnapshotStores,
  ) {}

  start(delayMs = FIRST_ROUND_MS): void {
    this.cancelRound = this.deps.clock.after(delayMs, () => {
      this.start(HOUR_MS);
      this.prune().catch((error: unknown) => {
        if (!this.isClosed) this.deps.log.error('Could not remove old checkpoints', error);
      });
    });
  }

  close(): void {
    this.isClosed = true;
    this.cancelRound?.();
  }

  async prune(): Promise<void> {
    const { store, host } = this.deps;
    const { count, days, daysAfterKill } = CHECKPOINT_RETENTION;
    const ago = (span: number): Date => new Date(Date.now() - span * DAY_MS);
    const values = [host, count, ago(days), ago(daysAfterKill)];
    const [removed] = await store.db.query<[{ store: string }[], number]>(PRUNE, values);
    for (const name of this.stores.names()) {
      // A sweep packs the whole store anew, so it waits until a checkpoint has gone.
      if (removed.some((row) => row.store === name) || (await this.neededIn(name)).snapshots.length === 0)
        await sweepStore(this.stores.named(name), () => this.neededIn(name));
    }
  }

  private async neededIn(name: string): Promise<StillNeeded> {
    const { store, registry } = this.deps;
    const rows = await store.db.query<{ snapshot: string | null; end_snapshot: string | null }[]>(
      'SELECT snapshot, end_snapshot FROM checkpoints WHERE store = $1',
      [name],
    );
    const agents = registry.running().filter((agent) => storeNameOf(agent) === name);
    return {
      snapshots: [
        ...rows.flatMap((row) => [row.snapshot, row.end_snapshot]).filter((id) => id !== null),
        ...this.stores.held.values(),
      ],
      checkouts: agents.flatMap(({ cwd }) => topOf(cwd) ?? []),
    };
  }
}
