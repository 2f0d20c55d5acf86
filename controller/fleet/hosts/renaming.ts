import { setTimeout as pause } from 'node:timers/promises';
import type { DataSource } from 'typeorm';
import type { GeniePaths } from '../../../protocol/paths';
import type { Query } from '../../system/store/catalog';
import { takeRowsAlong } from '../data/renaming';
import { homeIdOf } from '../../config/database-target';
import { IS_ONLINE } from './roster';
import { taskOf } from './wire';

const RETRY_MS = 200;

/**
 * On a server, a host takes along the rows of the name that its last controller handed over from. The home's id alone
 * would not do: a copy of the machine has it too, and would take the rows of an original that is offline.
 */
export async function followNameOnServer(
  db: DataSource,
  paths: GeniePaths,
  former: string,
  host: string,
): Promise<void> {
  if (!(await hasLeft(db, homeIdOf(paths), former, host))) return;
  await db.transaction(async (manager) => {
    const query: Query = (sql, values) => manager.query(sql, values);
    await query('UPDATE hosts SET name = $2 WHERE name = $1', [former, host]);
    await query('DELETE FROM checkouts WHERE host = $1', [host]);
    await query('UPDATE checkouts SET host = $2 WHERE host = $1', [former, host]);
    await query(
      'SELECT graphile_worker.complete_jobs(array(SELECT id FROM graphile_worker.jobs WHERE task_identifier = $1))',
      [taskOf(former)],
    );
    await takeRowsAlong(manager, paths, former, host);
  });
}

/**
 * Whether the host `former` has gone. One that still shows as online is a predecessor whose
 * end the server has yet to notice or, if its heartbeat goes on, a copy of this machine.
 */
async function hasLeft(db: DataSource, home: string, former: string, host: string): Promise<boolean> {
  let firstSeen: number | undefined;
  for (;;) {
    const [row] = await db.query<{ seenAt: Date; isOnline: boolean }[]>(
      `SELECT seen_at AS "seenAt", ${IS_ONLINE} AS "isOnline" FROM hosts
       WHERE home = $1 AND name = $2 AND NOT EXISTS (SELECT FROM hosts WHERE name = $3)`,
      [home, former, host],
    );
    if (!row?.isOnline) return row !== undefined;
    firstSeen ??= row.seenAt.getTime();
    if (row.seenAt.getTime() !== firstSeen) return false;
    await pause(RETRY_MS);
  }
}
