import pg from 'pg';
import type { DataSource } from 'typeorm';
import { databaseLabel } from '../../../protocol/controller-info';
import { GenieError, messageOf, systemCodeOf } from '../../../protocol/errors';
import type { TableCounts } from '../../../protocol/methods/data';
import { exportRows } from './export';
import { EXPORTED_TABLES } from './tables';
import type { Log } from '../../support/log';
import { CONNECT_DEADLINE_MS, connectionOptions, failureToConnect, URL_SETTING } from './connection-options';
import { clientClass, connect, type Database } from './database';

/** A statement that is unanswered for this long makes us ask whether the server is there at all. */
const SUSPICION_MS = 2000;
const KEEP_ALIVE_MS = 10_000;
/** Postgres's classes of errors for a broken connection, and for a server that shuts down. */
const CONNECTION_STATES = /^(08|57P)/;

export async function openServer(url: string, log: Log): Promise<Database> {
  const options = { ...(await connectionOptions(url)), keepAliveInitialDelayMillis: KEEP_ALIVE_MS };
  const description = databaseLabel(url);
  const unavailable = (error: unknown): GenieError => {
    if (error instanceof GenieError) return error;
    return new GenieError(
      'database_unavailable',
      `Cannot connect to the database at ${description}: ${causeOf(error)}. Check that the server runs, and that ${URL_SETTING} is right.`,
    );
  };
  const lost = (error: unknown): GenieError =>
    new GenieError(
      'database_unavailable',
      `Lost the connection to the database at ${description}: ${causeOf(error)}. Agents keep running. Once the server is back, check whether the command took effect before you repeat it.`,
    );
  const probe = prober(options);

  class Client extends clientClass() {
    private isBroken = false;

    constructor(config?: string | pg.ClientConfig) {
      // Set on the pool, this deadline would also fail callers that only wait for their turn.
      super({ ...(config as pg.ClientConfig), connectionTimeoutMillis: CONNECT_DEADLINE_MS });
      this.on('error', () => (this.isBroken = true));
    }

    // The pool calls it in this way only.
    override connect(done?: (error: never, client: never) => void): never {
      super.connect((error: Error | null) => done?.((error && unavailable(error)) as never, this as never));
      return undefined as never;
    }

    override query(sql: unknown, values?: unknown): never {
      let isAnswered = false;
      // A network that drops packets would leave it waiting for a quarter of an hour.
      const suspicion = setInterval(() => {
        void probe().then((silence) => silence && !isAnswered && this.connection.stream.destroy(silence));
      }, SUSPICION_MS).unref();
      return (super.query(sql as string, values as unknown[]) as Promise<unknown>)
        .catch((error: unknown) => {
          const isLost =
            error instanceof pg.DatabaseError ? CONNECTION_STATES.test(error.code ?? '') : this.isBroken;
          throw isLost ? lost(error) : error;
        })
        .finally(() => {
          isAnswered = true;
          clearInterval(suspicion);
        }) as never;
    }
  }

  try {
    const pool = { ...options, Client };
    const db = await connect(pool, log);
    return { db, description, pool, exportTo: (file) => exportFrom(db, file), close: () => db.destroy() };
  } catch (error) {
    throw unavailable(error);
  }
}

/**
 * Makes a check that gives an error if the server does not answer a new connection. An error
 * from Postgres itself proves that it is there.
 */
function prober(options: pg.ClientConfig): () => Promise<Error | null> {
  let current: Promise<Error | null> | undefined;
  async function probe(): Promise<Error | null> {
    const failure = await failureToConnect(options);
    current = undefined;
    return failure === null || failure instanceof pg.DatabaseError
      ? null
      : new Error('the server does not answer');
  }
  return () => (current ??= probe());
}

/** A host with several addresses fails with an AggregateError, which has a code but no message. */
export function causeOf(error: unknown): string {
  return messageOf(error) || (systemCodeOf(error) ?? 'no reason given');
}

/** Exports only genie's tables, since others may keep tables in the same database. */
function exportFrom(db: DataSource, file: string): Promise<TableCounts> {
  return db.transaction('REPEATABLE READ', (manager) =>
    exportRows(
      (sql, values) => manager.query(sql, values),
      file,
      (table) => EXPORTED_TABLES.includes(table),
    ),
  );
}
