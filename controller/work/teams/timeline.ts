import type { ActivityMark } from '../../../protocol/runs';
import type { Team } from '../../entities/team';
import type { Store } from '../../system/store/store';

const MAX_MARKS = 5000;

/** The changes of state of the team's agents. They come from the event log, so they go back only as far as it does. */
export async function timelineOf({ db }: Store, team: Team): Promise<ActivityMark[]> {
  const rows = await db.query<(Omit<ActivityMark, 'at'> & { at: Date })[]>(
    `SELECT "agentId", agent, at, state FROM (
       SELECT *, lag(state) OVER (PARTITION BY "agentId" ORDER BY id) AS before FROM (
         SELECT id, subject_id AS "agentId", data->>'name' AS agent, created_at AS at,
                coalesce(data->>'activity', data->>'status') AS state
         FROM events
         WHERE created_at >= $1 AND host = $2 AND type = 'agent'
           AND subject_id IN (SELECT id::text FROM agents WHERE host = $2 AND team = $3)
       ) AS states
     ) AS changes
     WHERE state IS DISTINCT FROM before ORDER BY id DESC LIMIT ${MAX_MARKS}`,
    [team.createdAt, team.host, team.name],
  );
  return rows.reverse().map((row) => ({ ...row, at: row.at.toISOString() }));
}
