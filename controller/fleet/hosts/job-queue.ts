// The only module that imports graphile-worker. It is a bundle of its own, loaded only where there is a server,
// so it may import no value from the rest of the controller.
import { Logger, runMigrations, runTaskList } from 'graphile-worker';
import type pg from 'pg';
import type { Log } from '../../support/log';

/** Jobs announce themselves; this only bounds the wait should an announcement be lost. */
const POLL_MS = 5000;
const SCHEMA = 'graphile_worker';

export interface Worker {
  stop(): void;
}

export function installQueue(pgPool: pg.Pool, log: Log): Promise<void> {
  return runMigrations({ pgPool, schema: SCHEMA, logger: loggerOf(log) });
}

/** Takes one task's jobs, one at a time and in order. */
export async function startWorker(
  pool: pg.Pool,
  task: string,
  run: (payload: unknown) => Promise<void>,
  log: Log,
): Promise<Worker> {
  // Only this host works on this task, so any lock is an earlier worker's, and would last for four hours.
  const client = await pool.connect();
  await client
    .query(
      `SELECT ${SCHEMA}.force_unlock_workers(ARRAY(
         SELECT DISTINCT locked_by FROM ${SCHEMA}.jobs WHERE task_identifier = $1 AND locked_by IS NOT NULL))`,
      [task],
    )
    .finally(() => client.release());
  const options = {
    schema: SCHEMA,
    logger: loggerOf(log),
    concurrency: 1,
    pollInterval: POLL_MS,
    noHandleSignals: true,
  };
  const workers = runTaskList(options, { [task]: run }, pool);
  workers.promise.catch(() => undefined);
  return { stop: () => void Promise.resolve(workers.gracefulShutdown()).catch(() => undefined) };
}

/** Its metadata is left out, since that holds the payload. */
function loggerOf(log: Log): Logger {
  return new Logger(() => (level, message) => {
    if ((level as string) === 'error') log.info(`Job queue: ${message}`);
  });
}
