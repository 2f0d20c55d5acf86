import { PGlite } from '@electric-sql/pglite';
import type { Sandbox } from '../../test/rig';

/** Retention leaves a host 100,000 events at most, so a larger table is that of several hosts. */
const EVENTS_PER_HOST = 95_000;
const MESSAGES_PER_KILLED_AGENT = 200;

/** Copies one real row many times, with SQL over its number `n` in place of some columns. */
async function multiply(
  db: PGlite,
  table: string,
  where: string,
  [from, to]: [number, number],
  changed: Record<string, string>,
): Promise<void> {
  const { rows } = await db.query<{ name: string }>(
    'SELECT column_name AS name FROM information_schema.columns WHERE table_name = $1 AND column_default IS NULL',
    [table],
  );
  const columns = [...new Set([...rows.map(({ name }) => name), ...Object.keys(changed)])];
  const { affectedRows } = await db.query(
    `INSERT INTO ${table} (${columns.join()}) SELECT ${columns.map((name) => changed[name] ?? name).join()}
     FROM (SELECT * FROM ${table} WHERE ${where} LIMIT 1) AS model, generate_series(${from + 1}, ${to}) AS n`,
  );
  if (affectedRows !== to - from) throw new Error(`There is no row of ${table} where ${where}.`);
}

/** A uuid that sorts by `n`, which is several times quicker to index than a random one. */
const numbered = (n: string) => `lpad(to_hex(${n}), 32, '0')::uuid`;

/**
 * Grows the history from `from` to `to` events and as many delivered messages, and the killed agents with it. A
 * third of the mail each is for the user, for killed agents and for the living ones. Leaves no controller running.
 */
export async function growPast(box: Sandbox, from: number, to: number): Promise<void> {
  await box.json(['controller', 'stop']);
  const db = await PGlite.create(box.paths.database);
  try {
    const killed = [from, to].map((rows) => rows / MESSAGES_PER_KILLED_AGENT) as [number, number];
    const past = `now() - interval '20 days' + n * interval '1 second'`;
    await multiply(db, 'agents', "status = 'killed' AND transcript IS NOT NULL", killed, {
      id: numbered('n'),
      since: past,
      is_fully_read: 'true',
    });
    await multiply(db, 'agent_logs', 'true', killed, { agent_id: numbered('n'), file: `file || '.' || n` });
    const living = `(SELECT array_agg(id) FROM agents WHERE status = 'running')`;
    await multiply(db, 'messages', "state = 'delivered'", [from, to], {
      id: numbered('n'),
      recipient_id: `CASE n % 3 WHEN 0 THEN ${numbered(`1 + n % ${killed[1]}`)} WHEN 1 THEN ${living}[1 + n % cardinality(${living})] END`,
      created_at: past,
    });
    await multiply(db, 'events', "type = 'agent'", [from, to], {
      host: `CASE WHEN n <= ${EVENTS_PER_HOST} THEN host ELSE 'host-' || n / ${EVENTS_PER_HOST} END`,
      created_at: past,
    });
    // As the controller would have, many times over, while these rows came in.
    await db.exec('VACUUM');
  } finally {
    await db.close();
  }
}
