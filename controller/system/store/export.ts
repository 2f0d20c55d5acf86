import type { TableCounts } from '../../../protocol/methods/data';
import { VERSION } from '../../../protocol/version';
import { currentTables, MIGRATIONS_TABLE, orderOf, quoted, TEXT_FORM, type Query } from './catalog';
import { FORMAT, FORMAT_VERSION, writeExportFile, type Entry, type Row } from './export-file';

const BATCH_ROWS = 200;

/** `query` runs in a transaction that sees one moment. */
export async function exportRows(
  query: Query,
  file: string,
  isWanted: (table: string) => boolean,
): Promise<TableCounts> {
  for (const setting of TEXT_FORM) await query(setting);
  const applied = await query<{ name: string }>(`SELECT name FROM ${MIGRATIONS_TABLE} ORDER BY id`);
  const all = await currentTables(query);
  const tables = [...all].filter(([table]) => isWanted(table));
  // A backup before an upgrade may be older than this table. Of a home's several names, the latest counts.
  const hosts = all.has('hosts')
    ? await query<{ home: string; name: string }>('SELECT home, name FROM hosts ORDER BY seen_at')
    : [];
  const homes = Object.fromEntries(hosts.map(({ home, name }) => [home, name]));
  const counts: TableCounts = {};

  async function* entries(): AsyncGenerator<Entry[]> {
    const migrations = applied.map(({ name }) => name);
    const createdAt = new Date().toISOString();
    yield [{ format: FORMAT, version: FORMAT_VERSION, release: VERSION, createdAt, migrations, homes }];
    let total = 0;
    for (const [table, columns] of tables) {
      yield [{ table, columns: columns.map(({ name }) => name) }];
      const texts = columns.map(({ name }) => `${quoted(name)}::text`).join(', ');
      await query(
        `DECLARE exported NO SCROLL CURSOR FOR
         SELECT json_build_array(${texts}) AS cells FROM ${quoted(table)} AS source ${orderOf(columns)}`,
      );
      const before = total;
      for (let isFull = true; isFull;) {
        const batch = await query<{ cells: Row }>(`FETCH ${BATCH_ROWS} FROM exported`);
        isFull = batch.length === BATCH_ROWS;
        total += batch.length;
        yield batch.map(({ cells }) => cells);
      }
      await query('CLOSE exported');
      counts[table] = total - before;
    }
    yield [{ end: true, rows: total }];
  }

  await writeExportFile(file, entries());
  return counts;
}
