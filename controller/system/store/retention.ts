import { DAY_MS } from '../../support/times';
import type { Store } from './store';

/** A host keeps its events for 30 days, and the latest 100,000 at most. */
const EVENT_RETENTION = { days: 30, rows: 100_000 };

/** The embedded database blocks the controller for as long as a statement takes. */
const SLICE_ROWS = 500;

async function removeInSlices(
  { db }: Store,
  table: string,
  condition: string,
  values: unknown[],
): Promise<void> {
  const slice = `SELECT id FROM ${table} WHERE ${condition} LIMIT ${SLICE_ROWS}`;
  let removed;
  do {
    [, removed] = await db.query<[unknown, number]>(
      `DELETE FROM ${table} WHERE id = ANY(ARRAY(${slice}))`,
      values,
    );
  } while (removed === SLICE_ROWS);
}

export async function pruneEvents(store: Store, host: string, retention = EVENT_RETENTION): Promise<void> {
  const tooOld = new Date(Date.now() - retention.days * DAY_MS);
  await removeInSlices(store, 'events', 'host = $1 AND created_at < $2', [host, tooOld]);
  const [newestExcess] = await store.db.query<{ id: string }[]>(
    'SELECT id FROM events WHERE host = $1 ORDER BY id DESC OFFSET $2 LIMIT 1',
    [host, retention.rows],
  );
  if (newestExcess) await removeInSlices(store, 'events', 'host = $1 AND id <= $2', [host, newestExcess.id]);
}

const KILLED = `(SELECT id FROM agents WHERE host = $1 AND status = 'killed' AND since < $2)`;

export async function agentsKilledBefore({ db }: Store, host: string, cutOff: Date): Promise<Set<string>> {
  const rows = await db.query<{ id: string }[]>(KILLED, [host, cutOff]);
  return new Set(rows.map(({ id }) => id));
}

/**
 * Removes the texts that this host keeps for agents killed, and teams disbanded, before `cutOff`. Nothing can act
 * on those any more, so no retry depends on their rows. What was never delivered or decided stays.
 */
export async function pruneTexts(store: Store, host: string, cutOff: Date): Promise<void> {
  const disbanded = `(SELECT id FROM teams WHERE host = $1 AND phase = 'disbanded')`;
  const conditions = {
    messages: `recipient_id IN ${KILLED} AND state = 'delivered'`,
    approvals: `agent_id IN ${KILLED} AND decided_at < $2`,
    passages: `agent_id IN ${KILLED}`,
    team_chat: `team_id IN ${disbanded} AND distributed AND created_at < $2`,
  };
  for (const [table, condition] of Object.entries(conditions)) {
    await removeInSlices(store, table, condition, [host, cutOff]);
  }
}
