import type pg from 'pg';
import { databaseLabel } from '../../protocol/controller-info';
import { GenieError, messageOf, systemCodeOf } from '../../protocol/errors';
import type { Log } from '../support/log';
import { clientClass, connect, type Engine } from './engine';

const CONNECT_DEADLINE_MS = 5000;
const SETTING = 'GENIE_DATABASE_URL or database.url';

export async function openServer(url: string, log: Log): Promise<Engine> {
  if (!/^postgres(ql)?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new GenieError(
      'database_unavailable',
      `The database URL is not valid. Write ${SETTING} as postgres://user:password@host:port/database, with special characters percent-encoded.`,
    );
  }
  const description = databaseLabel(url);
  const unavailable = (error: unknown): GenieError => {
    if (error instanceof GenieError) return error;
    // A host with several addresses fails with an AggregateError, which has a code but no message.
    const cause = messageOf(error) || (systemCodeOf(error) ?? 'no reason given');
    return new GenieError(
      'database_unavailable',
      `Cannot connect to the database at ${description}: ${cause}. Check that the server runs, and that ${SETTING} is right.`,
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
    const db = await connect(
      { Client, connectionString: url, application_name: 'genie', keepAlive: true },
      log,
    );
    return { db, description, close: () => db.destroy() };
  } catch (error) {
    throw unavailable(error);
  }
}
