import type { DataSource } from 'typeorm';

/** From the event log, which goes back a month. */
export interface TeamTimes {
  /** When its phase or its pull request last changed. */
  changedAt: Date;
  /** When anything about it did, such as its members. */
  stirredAt: Date;
  /** The phase that was last recorded, which can be half a second behind. */
  phase: string;
}

/** By team id, for the teams that have events from `from` on. */
export async function teamTimesSince(db: DataSource, from: Date): Promise<Map<string, TeamTimes>> {
  const rows = await db.query<(TeamTimes & { id: string })[]>(
    `SELECT subject_id AS id, max(created_at) FILTER (WHERE mark IS DISTINCT FROM before) AS "changedAt",
            max(created_at) AS "stirredAt", (array_agg(phase ORDER BY id DESC))[1] AS phase
     FROM (
       SELECT *, lag(mark) OVER (PARTITION BY subject_id ORDER BY id) AS before FROM (
         SELECT id, subject_id, created_at, data->>'phase' AS phase,
                concat(data->>'phase', ' ', data->>'pullRequest', ' ', data->>'mergedInto') AS mark
         FROM events WHERE type = 'team' AND created_at >= $1
       ) AS marks
     ) AS changes GROUP BY subject_id`,
    [from],
  );
  return new Map(rows.map((row) => [row.id, row]));
}
