import type { EntityManager } from 'typeorm';
import type { SearchHit } from '../../../../protocol/search';
import type { Passage } from '../../../entities/passage';
import type { NewPassage } from './passages';
import type { Query } from './query';
import { MARK_END, MARK_START, snippetOf } from './snippet';
import { wordsOf } from './words';

/** Ranking reads every row that it ranks, so of a very common word only the latest matches compete. */
const MAX_RANKED = 500;
export const NEWEST_ROWS = 5000;
/** The cast keeps the planner from also walking the index of all of an agent's rows, which costs more than the search. */
const MATCHES = `words @@ $1::tsquery AND agent_id::text = ANY($2)`;
/**
 * SQL: whether the query has a phrase. The index knows no word order and would read every
 * older row with the phrase's words, so older rows are skipped once the newest fill a page.
 */
const HAS_PHRASE = `$1::tsquery::text LIKE '%<%'`;
/** SQL: with this many matches among the newest rows, reading thousands of older ones adds little but time. */
const ENOUGH = `CASE WHEN ${HAS_PHRASE} THEN $3::int ELSE greatest($3::int, 100) END`;

export type Found = Pick<Passage, 'agentId' | 'role' | 'at'> &
  Pick<SearchHit, 'passage' | 'snippet' | 'matches'>;

/** Adds those that are not there yet. */
export async function addPassages(db: EntityManager, agentId: string, passages: NewPassage[]): Promise<void> {
  if (passages.length === 0) return;
  const rows = passages.map((passage) => ({ ...passage, words: wordsOf(passage.text) }));
  await db.query(
    `INSERT INTO passages (agent_id, fingerprint, role, at, text, words)
     SELECT $1, fingerprint, role, at, text, to_tsvector('english', words)
     FROM json_to_recordset($2) AS given(fingerprint uuid, role text, at timestamptz, text text, words text)
     ON CONFLICT DO NOTHING`,
    [agentId, JSON.stringify(rows)],
  );
}

/** Whether the query asks for a word that the index keeps. Else it matches nothing, or everything. */
export async function isSearchable(db: EntityManager, query: Query): Promise<boolean> {
  if (query.whole === '') return false;
  const [row] = await db.query<{ tree: string }[]>(`SELECT querytree($1::tsquery) AS tree`, [query.whole]);
  return row !== undefined && row.tree !== '' && row.tree !== 'T';
}

/** The best matches first. A whole word counts for more than a beginning, and what was said for more than a tool's output. */
export async function findPassages(
  db: EntityManager,
  { query, agentIds, limit }: { query: Query; agentIds: string[]; limit: number },
): Promise<Found[]> {
  const best = await db.query<(Omit<Found, 'snippet' | 'matches'> & Pick<Passage, 'text'>)[]>(
    // The index finds every match before it can tell the latest. A common word has enough among the newest
    // rows, and then the second half of the union never runs.
    `WITH edge AS (SELECT max(id) - ${NEWEST_ROWS} AS id FROM passages),
     newest AS MATERIALIZED (
       SELECT * FROM (SELECT * FROM passages WHERE id > (SELECT id FROM edge) ORDER BY id DESC OFFSET 0) AS rows
       WHERE ${MATCHES} LIMIT ${MAX_RANKED}
     )
     SELECT agent_id AS "agentId", replace(fingerprint::text, '-', '') AS passage, role, at, text
     FROM (
       (SELECT * FROM newest)
       UNION ALL
       (SELECT * FROM (SELECT * FROM passages WHERE ${MATCHES} OFFSET 0) AS older
        WHERE id <= (SELECT id FROM edge) AND (SELECT count(*) FROM newest) < ${ENOUGH}
        ORDER BY id DESC LIMIT ${MAX_RANKED})
       LIMIT ${MAX_RANKED}
     ) AS latest
     ORDER BY ts_rank(words, $1::tsquery, 1)
       * CASE WHEN words @@ $4::tsquery THEN 4 ELSE 1 END
       * CASE WHEN role IN ('user', 'assistant') THEN 2 ELSE 1 END DESC, id DESC
     LIMIT $3`,
    [query.wide, agentIds, limit, query.whole],
  );
  const marked = await db.query<{ words: string }[]>(
    `SELECT ts_headline('english', words, $1::tsquery, $2) AS words
     FROM unnest($3::text[]) WITH ORDINALITY AS given(words, place) ORDER BY place`,
    [
      query.wide,
      `HighlightAll=true, StartSel=${MARK_START}, StopSel=${MARK_END}`,
      best.map(({ text }) => wordsOf(text)),
    ],
  );
  return best.map(({ text, ...found }, at) => ({ ...found, ...snippetOf(text, marked[at]?.words ?? '') }));
}
