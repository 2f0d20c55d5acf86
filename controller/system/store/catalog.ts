export type Query = <Row>(sql: string, values?: unknown[]) => Promise<Row[]>;

export const MIGRATIONS_TABLE = 'genie_migrations';
export const UNIQUE_VIOLATION = '23505';

export interface Column {
  name: string;
  type: string;
  isKey: boolean;
  /** Set for a column that only numbers the rows in their order. */
  sequence: string | null;
}

/** Whatever the server or the user has set, values are written and read in one form. */
export const TEXT_FORM = [
  "SET LOCAL TimeZone = 'UTC'",
  "SET LOCAL DateStyle = 'ISO, YMD'",
  "SET LOCAL IntervalStyle = 'postgres'",
  'SET LOCAL extra_float_digits = 3',
  'SET LOCAL statement_timeout = 0',
];

/** The current schema's tables as they are, which before a migration is not what the entities say. */
export async function currentTables(query: Query): Promise<Map<string, Column[]>> {
  const rows = await query<Column & { table: string }>(
    `SELECT relname AS "table", attname AS name, format_type(atttypid, atttypmod) AS type,
       coalesce(attnum = ANY(conkey), false) AS "isKey",
       pg_get_serial_sequence(attrelid::regclass::text, attname) AS sequence
     FROM pg_class
       JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
       LEFT JOIN pg_constraint ON conrelid = pg_class.oid AND contype = 'p'
     WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
     ORDER BY relname, attnum`,
  );
  const tables = new Map<string, Column[]>();
  for (const { table, ...column } of rows) tables.set(table, [...(tables.get(table) ?? []), column]);
  return tables;
}

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function listOf(columns: Column[]): string {
  return columns.map(({ name }) => quoted(name)).join(', ');
}

/** An ORDER BY clause, for a table that goes by the alias `source`. */
export function orderOf(columns: Column[]): string {
  const counters = columns.filter(({ sequence }) => sequence !== null);
  const keys = counters.length > 0 ? counters : columns.filter(({ isKey }) => isKey);
  return keys.length > 0 ? `ORDER BY ${keys.map(({ name }) => `source.${quoted(name)}`).join(', ')}` : '';
}
