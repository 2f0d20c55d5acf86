import type pg from 'pg';
import type { DataSource } from 'typeorm';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import { outageIn } from '../../system/store/outage';
import type { Log } from '../../support/log';
import { acceptsRemote } from './handlers';
import { HostName } from './host-name';
import type { Worker } from './job-queue';
import { fleetPool, FleetLink } from './link';
import { followNameOnServer } from './renaming';
import { taskOf } from './wire';

/** "fleet" in ASCII. */
const QUEUE_LOCK = 0x666c656574;

/** This controller's connection to the other hosts on a shared server. */
export interface FleetConnection {
  hostName: HostName;
  link: FleetLink;
  startWorker(run: (job: unknown) => Promise<void>): Promise<Worker>;
}

/** Claims the host's name. That comes before any of its rows is read, since loading them also repairs them. */
export async function connectToFleet(
  db: DataSource,
  config: pg.PoolConfig,
  { host, formerHost }: { host: string; formerHost: string | undefined },
  paths: GeniePaths,
  log: Log,
): Promise<FleetConnection> {
  const pool = fleetPool(config);
  const hostName = new HostName(host, paths, () => acceptsRemote(paths));
  const link = new FleetLink(pool, hostName, log);
  const queue = await import('./job-queue');
  const lock = await pool.connect();
  try {
    // One host at a time: the queue's own guard against a simultaneous start can give up.
    await lock.query(`SELECT pg_advisory_lock(${QUEUE_LOCK})`);
    await queue.installQueue(pool, log);
  } catch (error) {
    throw (
      outageIn(error) ??
      new GenieError(
        'database_unavailable',
        `Could not set up the queue between hosts: ${messageOf(error)}. The database's user must be able to create the schema graphile_worker, or own it.`,
      )
    );
  } finally {
    lock.release(true);
  }
  if (formerHost !== undefined) await followNameOnServer(db, paths, formerHost, host);
  await link.open();
  return { hostName, link, startWorker: (run) => queue.startWorker(pool, taskOf(host), run, log) };
}
