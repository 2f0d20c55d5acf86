import type pg from 'pg';
import type { DataSource } from 'typeorm';
import { databaseLabel } from '../../protocol/controller-info';
import { GenieError, messageOf, systemCodeOf } from '../../protocol/errors';
import type { TableCounts } from '../../protocol/methods/data';
import { exportRows } from '../data/export';
import { EXPORTED_TABLES } from '../data/tables';
import type { Log } from '../support/log';
import { CONNECT_DEADLINE_MS, connectionOptions, URL_SETTING } from './connection-options';
import { clientClass, connect, type Engine } from './engine';

export async function openServer(url: string, log: Log): Promise<Engine> {
  const options = await connectionOptions(url);
  const description = databaseLabel(url);
  const unavailable = (error: unknown): GenieError => {
    if (error instanceof GenieError) return error;
    // A host with several addresses fails with an AggregateError, which has a code but no message.
    const cause = messageOf(error) || (systemCodeOf(error) ?? 'no reason given');
    return new GenieError(
      'database_unavailable',
      `Cannot connect to the database at ${description}: ${cause}. Check that the server runs, and that ${URL_SETTING} is right.`,
    );
  };

  class Client extends clientClass() {
    constructor(config?: string | pg.ClientConfig) {
      // Set on the pool, this deadline would also fail callers that only wait for their turn.
      super({ ...(config as pg.ClientConfig), connectionTimeoutMillis: CONNECT_DEADLINE_MS });
    }

    // The pool calls it in this way only.
    override connect(done?: (error: never, client: never) => void): never {
      super.connect((error: Error | null) => done?.((error && unavailable(error)) as never, this as never));
      return undefined as never;
    }
  }

  try {
    const db = await connect({ ...options, Client }, log);
    return { db, description, exportTo: (file) => exportFrom(db, file), close: () => db.destroy() };
  } catch (error) {
    throw unavailable(error);
  }
}

/** Others may keep tables in the same database. */
function exportFrom(db: DataSource, file: string): Promise<TableCounts> {
  return db.transaction('REPEATABLE READ', (manager) =>
    exportRows(
      (sql, values) => manager.query(sql, values),
      file,
      (table) => EXPORTED_TABLES.includes(table),
    ),
  );
}
