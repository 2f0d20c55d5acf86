import type { PGlite } from '@electric-sql/pglite';
import { createPgConfig } from '@electric-sql/pglite/node-postgres';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Log } from '../../../controller/support/log';
import { prepareDataFolder } from '../../../controller/system/store/data-folder';
import { clientClass, connect } from '../../../controller/system/store/database';
import { migrate } from '../../../controller/system/store/migrate';
import { startPglite } from '../../../controller/system/store/pglite';
import type { Store } from '../../../controller/system/store/store';
import { EXPORTED_TABLES } from '../../../controller/system/store/tables';
import { Fuse } from './fuse';

/** Writes to the event log are left out, since they come at any moment and nothing depends on them. */
const WRITE = /^\s*(INSERT INTO (?!"events")|UPDATE|DELETE)/i;

/** The real PGlite, without fsync. It outlives the controllers that connect to it. */
export class TestDatabase {
  /** While set, every write fails with it. */
  writeError: Error | null = null;
  private queries = 0;

  private constructor(
    private readonly pglite: PGlite,
    private readonly folder: string,
  ) {}

  static async open(): Promise<TestDatabase> {
    const folder = mkdtempSync(path.join(tmpdir(), 'genie-simulated-'));
    await prepareDataFolder(path.join(folder, 'database'));
    const database = new TestDatabase(
      await startPglite(path.join(folder, 'database'), { durable: false }),
      folder,
    );
    await migrate(await database.connect(new Fuse(), console));
    return database;
  }

  get isBusy(): boolean {
    return this.queries > 0;
  }

  async connect(fuse: Fuse, log: Log): Promise<Store> {
    // A controller that was killed may have left a transaction open.
    await this.pglite.exec('ROLLBACK');
    const Client = clientClass((sql, send) =>
      fuse.guard(async () => {
        if (this.writeError && WRITE.test(sql)) throw this.writeError;
        this.queries++;
        return send().finally(() => this.queries--);
      }, WRITE.test(sql)),
    );
    const db = await connect(
      Object.assign({ Client, max: 1, idleTimeoutMillis: 0 }, createPgConfig(this.pglite)),
      log,
    );
    return {
      db,
      description: 'simulated',
      exportTo: () => Promise.reject(new Error('A simulation makes no exports.')),
      beforeClose: () => undefined,
      close: () => Promise.resolve(),
    };
  }

  async empty(): Promise<void> {
    this.writeError = null;
    await this.pglite.exec('ROLLBACK');
    // This turns off the checks of foreign keys, so the tables can be emptied in any order.
    await this.pglite.exec(
      `BEGIN; SET LOCAL session_replication_role = replica; ${EXPORTED_TABLES.map((table) => `DELETE FROM ${table};`).join(' ')} COMMIT`,
    );
  }

  async close(): Promise<void> {
    await this.pglite.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
