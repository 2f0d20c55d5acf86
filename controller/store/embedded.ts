import { createPgConfig } from '@electric-sql/pglite/node-postgres';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { GenieError, messageOf } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import type { Log } from '../support/log';
import { prepareDataFolder } from './data-folder';
import { clientClass, connect, type Engine } from './engine';
import { Maintenance } from './maintenance';
import { startPglite } from './pglite';

/** No queue takes this long. It ends the deadlock of a transaction that uses `db` in place of its own manager. */
const DEADLOCK_MS = 120_000;

/** The caller holds the controller's lock: two processes on one folder would destroy it. */
export async function openEmbedded(folder: string, log: Log): Promise<Engine> {
  try {
    await prepareDataFolder(folder);
    return await start(folder, log);
  } catch (error) {
    if (error instanceof GenieError) throw error;
    log.error('The embedded database did not open', error);
    throw new GenieError(
      'database_unavailable',
      `The database in ${folder} does not open: ${oneLine(messageOf(error), 300)}. Check the disk's free space. If the folder is damaged, move it away to start with an empty database.`,
    );
  }
}

async function start(folder: string, log: Log): Promise<Engine> {
  const pglite = await startPglite(folder, { durable: true });
  const maintenance = new Maintenance(log);
  const Client = clientClass(async (sql, send) => {
    maintenance.notice(sql);
    // PGlite answers without ever returning to the event loop, so a run of queries would starve it.
    await nextTurn();
    return send().catch((error: unknown) => {
      if (hasCrashed(error)) exitWithDatabase(error, log);
      throw error;
    });
  });
  const pool = { Client, max: 1, idleTimeoutMillis: 0, connectionTimeoutMillis: DEADLOCK_MS };
  const db = await connect(Object.assign(pool, createPgConfig(pglite)), log);
  maintenance.start(db);
  return {
    db,
    description: 'embedded',
    async close() {
      await maintenance.stop();
      // Takes its turn behind those who still wait for the connection.
      await db.query('SELECT 1');
      await db.destroy();
      await pglite.close();
    },
  };
}

/** Postgres gives up like this when it cannot write its log, as on a full disk. */
function hasCrashed(error: unknown): boolean {
  const { severity } = (error ?? {}) as { severity?: unknown };
  return severity === 'PANIC' || severity === 'FATAL';
}

/** No later query would return, and whether the last was stored is unknown. The next controller recovers as after a kill. */
function exitWithDatabase(error: unknown, log: Log): never {
  log.error('Exiting: the embedded database has crashed', error);
  process.exit(1);
}
