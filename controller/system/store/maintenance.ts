import type { DataSource } from 'typeorm';
import type { Log } from '../../support/log';

const DELAY_MS = 5 * 60_000;
export const WRITES_PER_ROUND = 2000;
const WRITE = /^\s*(INSERT|UPDATE|DELETE|MERGE|WITH)\b/i;

/** PGlite neither vacuums nor checkpoints by itself, so its log would grow without end. No write, no timer. */
export class Maintenance {
  private db: DataSource | null = null;
  private writes = 0;
  private timer: NodeJS.Timeout | undefined;
  private round: Promise<void> = Promise.resolve();

  constructor(private readonly log: Log) {}

  start(db: DataSource): void {
    this.db = db;
  }

  notice(sql: string): void {
    const { db } = this;
    if (!db || !WRITE.test(sql)) return;
    this.writes += 1;
    if (this.writes === 1) this.timer = setTimeout(() => this.begin(db), DELAY_MS).unref();
    if (this.writes === WRITES_PER_ROUND) this.begin(db);
  }

  async stop(): Promise<void> {
    this.db = null;
    clearTimeout(this.timer);
    await this.round;
  }

  private begin(db: DataSource): void {
    clearTimeout(this.timer);
    this.writes = 0;
    this.round = this.round
      .then(async () => {
        // A table at a time, since each statement blocks the event loop.
        for (const { tableName } of db.entityMetadatas) await db.query(`VACUUM "${tableName}"`);
        await db.query('CHECKPOINT');
      })
      .catch((error: unknown) => this.log.error('Database maintenance failed', error));
  }
}
