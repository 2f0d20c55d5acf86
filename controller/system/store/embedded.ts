import { createPgConfig } from '@electric-sql/pglite/node-postgres';
import { rm } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { DataSource } from 'typeorm';
import { GenieError, messageOf, systemCodeOf } from '../../../protocol/errors';
import type { TableCounts } from '../../../protocol/methods/data';
import type { GeniePaths } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import { backUp, removeUnfinishedBackups, unopenable } from './backups';
import { exportRows } from './export';
import { TRANSIENT_TABLES } from './tables';
import type { Log } from '../../support/log';
import { draftBeside, prepareDataFolder } from './data-folder';
import { clientClass, connect, type Database } from './database';
import { Maintenance } from './maintenance';
import { needsUpgrade } from './migrate';
import { startPglite } from './pglite';
import { runSideProgram } from './side-program';
import { snapshot } from './snapshot';

/**
 * The longest wait for the one connection. No real queue takes this long, so it only ends
 * the deadlock of a transaction that uses `db` instead of its own manager.
 */
const DEADLOCK_MS = 120_000;
/** Postgres's classes of errors for corrupt data and for files that it cannot read. */
const DAMAGE_STATES = /^(XX|58)/;

/** The caller holds the controller's lock: two processes on one folder would destroy it. */
export async function openEmbedded(paths: GeniePaths, log: Log): Promise<Database> {
  let database: Database | undefined;
  try {
    await prepareDataFolder(paths.database);
    removeUnfinishedBackups(paths);
    database = await start(paths.database, log);
    if (await needsUpgrade(database)) await backUpBeforeUpgrade(database, paths, log);
    return database;
  } catch (error) {
    await database?.close().catch(() => undefined);
    if (error instanceof GenieError) throw error;
    log.error('The embedded database did not open', error);
    throw unopenable(paths, oneLine(messageOf(error), 300));
  }
}

/** The embedded Postgres starts on damaged tables, and only fails to read them. */
export function explainDamage(error: unknown, paths: GeniePaths): unknown {
  const isDamage = DAMAGE_STATES.test(systemCodeOf(error) ?? '');
  return isDamage ? unopenable(paths, oneLine(messageOf(error), 300)) : error;
}

/** In this process, since nothing else needs it yet. */
async function backUpBeforeUpgrade({ db }: Database, paths: GeniePaths, log: Log): Promise<void> {
  const isLasting = (table: string): boolean => !TRANSIENT_TABLES.includes(table);
  const exportTo = (file: string): Promise<unknown> =>
    db.transaction((manager) => exportRows((sql, values) => manager.query(sql, values), file, isLasting));
  log.info(`Backed up to ${await backUp(paths, 'upgrade', exportTo)} before migrating`);
}

async function start(folder: string, log: Log): Promise<Database> {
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
  const closing = new AbortController();
  return {
    db,
    description: 'embedded',
    exportTo: (file) => exportSnapshot(db, folder, file, closing.signal),
    async close() {
      closing.abort();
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

/** A long transaction would hold the one connection, so another process reads a copy of the folder. */
async function exportSnapshot(
  db: DataSource,
  folder: string,
  file: string,
  signal: AbortSignal,
): Promise<TableCounts> {
  const copy = draftBeside(folder);
  try {
    await snapshot(folder, copy, (work) => db.transaction(work));
    return JSON.parse(
      await runSideProgram('export-snapshot', [copy, file, ...TRANSIENT_TABLES], signal),
    ) as TableCounts;
  } finally {
    await rm(copy, { recursive: true, force: true, maxRetries: 3 });
  }
}
