import { setTimeout as pause } from 'node:timers/promises';
import type { DataSource } from 'typeorm';
import type { GeniePaths } from '../../protocol/paths';
import type { Query } from '../data/catalog';
import { takeRowsAlong } from '../data/renaming';
import { homeIdOf } from '../store/place';
import { IS_ONLINE } from './roster';
import { taskOf } from './wire';

const RETRY_MS = 200;

/** On a server, a home that comes under a new name takes along the rows of the name that it last had. */
export async function followNameOnServer(db: DataSource, paths: GeniePaths, host: string): Promise<void> {
  const former = await formerName((sql, values) => db.query(sql, values), homeIdOf(paths), host);
  if (former === undefined) return;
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

/** One that still shows as online is a predecessor whose end the server has yet to notice or, if it beats, a copy. */
async function formerName(query: Query, home: string, host: string): Promise<string | undefined> {
  let firstSeen: number | undefined;
  for (;;) {
    const [latest] = await query<{ name: string; seenAt: Date; isOnline: boolean }>(
      `SELECT name, seen_at AS "seenAt", ${IS_ONLINE} AS "isOnline" FROM hosts
       WHERE home = $1 AND NOT EXISTS (SELECT FROM hosts WHERE name = $2) ORDER BY seen_at DESC LIMIT 1`,
      [home, host],
    );
    if (!latest?.isOnline) return latest?.name;
    firstSeen ??= latest.seenAt.getTime();
    if (latest.seenAt.getTime() !== firstSeen) return undefined;
    await pause(RETRY_MS);
  }
}
