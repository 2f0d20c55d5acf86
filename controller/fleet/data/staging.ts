import type { QueryRunner } from 'typeorm';
import { messageOf, systemCodeOf } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { migrations } from '../../entities/migrations';
import { currentTables, listOf, quoted, type Column, type Query } from '../../system/store/catalog';
import { damaged, readExportFile, type Header, type Heading, type Row } from '../../system/store/export-file';

export const KNOWN_MIGRATIONS = migrations.map(({ name }) => name);
export const STAGE = 'genie_import';

const BATCH_ROWS = 500;
const BATCH_CHARACTERS = 4 * 2 ** 20;
/** Postgres's classes of errors for a bad value, a broken constraint and a bad text form. */
const BAD_DATA = /^(22|23|42601)/;

/**
 * Builds the tables as they were when the file was written, in a schema of their own, fills them and migrates them.
 * So an old file also goes into a database that others already use. It runs in the caller's transaction.
 * Returns the file's homes.
 */
export async function stage(runner: QueryRunner, query: Query, file: string): Promise<Header['homes']> {
  const [before] = await query<{ search_path: string }>('SHOW search_path');
  await query(`CREATE SCHEMA ${STAGE}; SET LOCAL search_path = ${STAGE}`);
  const inOrder = migrations.toSorted((one, other) =>
    one.name.slice(-13).localeCompare(other.name.slice(-13)),
  );
  const apply = async (names: string[]): Promise<void> => {
    for (const Migration of inOrder.filter(({ name }) => names.includes(name)))
      await new Migration().up(runner);
  };

  let applied: string[] = [];
  let homes: Header['homes'];
  let tables = new Map<string, Column[]>();
  let loader: TableLoader | undefined;
  for await (const entry of readExportFile(file, KNOWN_MIGRATIONS)) {
    if (Array.isArray(entry)) await loader?.add(entry);
    else if ('table' in entry) {
      await loader?.flush();
      loader = new TableLoader(query, file, entry, tables.get(entry.table));
    } else {
      applied = entry.migrations;
      homes = entry.homes;
      await apply(applied);
      tables = await currentTables(query);
    }
  }
  await loader?.flush();
  // A migration that adds rows must number them after the file's.
  for (const [table, columns] of tables) await continueSequences(query, table, columns);
  await apply(KNOWN_MIGRATIONS.filter((name) => !applied.includes(name)));
  await query("SELECT set_config('search_path', $1, true)", [before?.search_path]);
  return homes;
}

/** Never moves a sequence back, since a rollback would not undo that. */
export async function continueSequences(query: Query, table: string, columns: Column[]): Promise<void> {
  for (const { name, sequence } of columns.filter((column) => column.sequence !== null)) {
    await query(
      `SELECT setval($1, greatest(max(${quoted(name)}), nextval($1))) FROM ${quoted(table)} HAVING count(*) > 0`,
      [sequence],
    );
  }
}

class TableLoader {
  private readonly columns: Column[];
  private rows: Row[] = [];
  private characters = 0;

  constructor(
    private readonly query: Query,
    private readonly file: string,
    private readonly heading: Heading,
    known: Column[] | undefined,
  ) {
    this.columns = heading.columns.map((name) => {
      const column = known?.find((candidate) => candidate.name === name);
      if (!column) throw damaged(file, `genie has no column ${oneLine(`${heading.table}.${name}`, 130)}`);
      return column;
    });
  }

  async add(row: Row): Promise<void> {
    this.rows.push(row);
    for (const cell of row) this.characters += cell?.length ?? 0;
    if (this.rows.length === BATCH_ROWS || this.characters > BATCH_CHARACTERS) await this.flush();
  }

  async flush(): Promise<void> {
    const { columns, rows, heading } = this;
    if (rows.length === 0) return;
    this.rows = [];
    this.characters = 0;
    const values = columns.map(({ name, type }) => `${quoted(name)}::${type}`).join(', ');
    const arrays = columns.map((_, at) => `$${at + 1}::text[]`).join(', ');
    try {
      await this.query(
        `INSERT INTO ${quoted(heading.table)} (${listOf(columns)}) OVERRIDING SYSTEM VALUE
         SELECT ${values} FROM unnest(${arrays}) AS given (${listOf(columns)})`,
        columns.map((_, at) => rows.map((row) => row[at])),
      );
    } catch (error) {
      if (!BAD_DATA.test(systemCodeOf(error) ?? '')) throw error;
      throw damaged(this.file, `a row of ${heading.table} is refused (${oneLine(messageOf(error), 200)})`);
    }
  }
}
