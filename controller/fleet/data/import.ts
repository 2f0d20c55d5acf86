import type { DataSource } from 'typeorm';
import { GenieError, messageOf, systemCodeOf } from '../../../protocol/errors';
import type { TableCounts } from '../../../protocol/methods/data';
import { oneLine } from '../../../protocol/text';
import { MIGRATION_LOCK } from '../../system/store/migrate';
import {
  currentTables,
  listOf,
  orderOf,
  quoted,
  TEXT_FORM,
  UNIQUE_VIOLATION,
  type Column,
  type Query,
} from '../../system/store/catalog';
import { renameHost } from './renaming';
import { continueSequences, stage, STAGE } from './staging';
import { EXPORTED_TABLES } from '../../system/store/tables';

export interface Imported {
  tables: TableCounts;
  /** The hosts that the file has rows of. */
  hosts: string[];
  /** Whether its rows of `host` were written by the importing home. */
  isOwn: boolean;
}

type Table = [name: string, columns: Column[]];

/**
 * Adds the file's rows, all or none, and changes no row that is there. Rows of other hosts may be there, as on a shared
 * server; none of `host` or of the file's hosts. Rows that `home` wrote under an earlier name become `host`'s.
 */
export async function importRows(
  { db, description }: { db: DataSource; description: string },
  file: string,
  host: string,
  home?: string,
): Promise<Imported> {
  const refusal = (what: string): GenieError =>
    new GenieError(
      'already_exists',
      `The database (${description}) already holds ${what}, and nothing is ever overwritten. ${
        description === 'embedded'
          ? `'genie db restore --force <file>' sets it aside and starts from the file.`
          : 'Use a new, empty database.'
      }`,
    );
  const runner = db.createQueryRunner();
  const query: Query = (sql, values) => runner.manager.query(sql, values);
  try {
    return await runner.manager.transaction(async () => {
      for (const setting of TEXT_FORM) await query(setting);
      await query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
      const homes = await stage(runner, query, file);
      const tables = [...(await currentTables(query))].filter(([table]) => EXPORTED_TABLES.includes(table));
      const staged = (): Promise<string[]> => hostsIn(query, tables, `${STAGE}.`);
      const former = home && homes?.[home];
      const isRenamed = !!former && former !== host && !(await staged()).includes(host);
      if (isRenamed) await renameHost(query, former, host, `${STAGE}.`);
      const hosts = await staged();
      const taken = (await hostsIn(query, tables, '')).find((name) => name === host || hosts.includes(name));
      if (taken !== undefined) throw refusal(`data of the host "${taken}"`);
      const counts = await copyStaged(query, tables);
      await query(`DROP SCHEMA ${STAGE} CASCADE`);
      return { tables: counts, hosts, isOwn: isRenamed || former === host };
    });
  } catch (error) {
    if (error instanceof GenieError) throw error;
    if (systemCodeOf(error) === UNIQUE_VIOLATION) throw refusal('some of these rows');
    throw new GenieError(
      'database_unavailable',
      `The import into the database (${description}) failed, and changed nothing: ${oneLine(messageOf(error), 300)}. It needs room for the rows twice over, and the right to create a schema.`,
    );
  } finally {
    await runner.release();
  }
}

async function hostsIn(query: Query, tables: Table[], schema: string): Promise<string[]> {
  const selects = tables
    .filter(([, columns]) => columns.some(({ name }) => name === 'host'))
    .map(([table]) => `SELECT host FROM ${schema}${quoted(table)} WHERE host IS NOT NULL`);
  return (await query<{ host: string }>(`${selects.join(' UNION ')} ORDER BY 1`)).map(({ host }) => host);
}

async function copyStaged(query: Query, tables: Table[]): Promise<TableCounts> {
  const isBlank = async (): Promise<boolean> =>
    (await query(tables.map(([table]) => `(SELECT 1 FROM ${quoted(table)} LIMIT 1)`).join(' UNION ALL ')))
      .length === 0;
  // An unused database is locked, and the rows keep their numbers. Any other is not locked, so
  // the rows get new numbers in the same order.
  let keepsNumbers = await isBlank();
  if (keepsNumbers) {
    await query(`LOCK ${tables.map(([table]) => quoted(table)).join(', ')} IN EXCLUSIVE MODE`);
    keepsNumbers = await isBlank();
  }
  const counts: TableCounts = {};
  for (const [table, columns] of tables) {
    const copied = listOf(columns.filter(({ sequence }) => keepsNumbers || sequence === null));
    const [row] = await query<{ count: number }>(
      `WITH added AS (
         INSERT INTO ${quoted(table)} (${copied}) OVERRIDING SYSTEM VALUE
         SELECT ${copied} FROM ${STAGE}.${quoted(table)} AS source ${orderOf(columns)} RETURNING 1
       ) SELECT count(*)::int AS count FROM added`,
    );
    counts[table] = row?.count ?? 0;
    if (keepsNumbers) await continueSequences(query, table, columns);
  }
  return counts;
}
