import type { DataSource, EntityManager } from 'typeorm';
import { GenieError, systemCodeOf } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import { VERSION } from '../../../protocol/version';
import { homeIdOf } from '../../config/database-target';
import { currentTables, quoted, UNIQUE_VIOLATION, type Query } from '../../system/store/catalog';
import { settleAbsent } from './catch-up';
import { EXPORTED_TABLES } from '../../system/store/tables';

/**
 * The embedded database belongs to one home, so its rows follow that home's host name. It may also hold copies of other
 * hosts' rows, and its one row in `hosts` says which are its own.
 */
export async function followHostName(db: DataSource, paths: GeniePaths, host: string): Promise<void> {
  const home = homeIdOf(paths);
  const [owner] = await db.query<{ name: string; home: string }[]>('SELECT name, home FROM hosts');
  if (owner?.name === host && owner.home === home) return;
  await db.transaction(async (manager) => {
    const query: Query = (sql, values) => manager.query(sql, values);
    const former = owner?.name ?? (await unrecordedName(query, host));
    if (former !== host) await takeRowsAlong(manager, paths, former, host);
    await query('DELETE FROM hosts');
    await query(
      `INSERT INTO hosts (name, home, instance, version, accepts_remote, seen_at) VALUES ($1, $2, $2, $3, false, now())`,
      [host, home, VERSION],
    );
  });
}

/** In the caller's transaction. */
export async function takeRowsAlong(
  manager: EntityManager,
  paths: GeniePaths,
  former: string,
  host: string,
): Promise<void> {
  // Rows that already have the new name came from another home, so their agents have no folder here.
  await settleAbsent({ db: { manager }, paths, host }, false);
  await renameHost((sql, values) => manager.query(sql, values), former, host).catch((error: unknown) => {
    if (systemCodeOf(error) !== UNIQUE_VIOLATION) throw error;
    throw new GenieError(
      'invalid_settings',
      `This host can't be renamed from "${former}" to "${host}": the database has an agent or a team of the same name under both. Set host.name to "${former}" in ${paths.settings}, kill or disband that one, and then rename it.`,
    );
  });
  await manager.query('UPDATE messages SET offered_by = $2 WHERE offered_by = $1', [former, host]);
}

/** Where both names trust a workspace, the grant made under `from` stands. */
export async function renameHost(query: Query, from: string, to: string, schema = ''): Promise<void> {
  await query(
    `DELETE FROM ${schema}trusted_workspaces
     WHERE host = $2 AND workspace IN (SELECT workspace FROM ${schema}trusted_workspaces WHERE host = $1)`,
    [from, to],
  );
  for (const [table, columns] of await currentTables(query)) {
    if (EXPORTED_TABLES.includes(table) && columns.some(({ name }) => name === 'host'))
      await query(`UPDATE ${schema}${quoted(table)} SET host = $2 WHERE host = $1`, [from, to]);
  }
}

/**
 * The host name of a database from release 0.1.0, which did not record it: the present name
 * if any row has it, else the name used last.
 */
async function unrecordedName(query: Query, host: string): Promise<string> {
  const [latest] = await query<{ host: string }>(
    `SELECT host FROM (
       SELECT host, created_at FROM agents UNION ALL SELECT host, created_at FROM teams
       UNION ALL SELECT host, granted_at FROM trusted_workspaces
     ) AS named ORDER BY host = $1 DESC, created_at DESC LIMIT 1`,
    [host],
  );
  return latest?.host ?? host;
}
