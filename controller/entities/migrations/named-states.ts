import type { MigrationInterface, QueryRunner } from 'typeorm';

interface OldProgress {
  prompts?: number;
  hold?: object;
  stalled?: string | null;
  unkept?: string[];
  isFullyRead?: boolean;
}

/** Takes budgets, stalls, metering and mail out of `agents.progress`, and names two states of a message. */
export class NamedStates1798280000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE agents
        ADD COLUMN hold json, ADD COLUMN stall json, ADD COLUMN is_fully_read boolean NOT NULL DEFAULT false,
        ADD COLUMN is_imported boolean NOT NULL DEFAULT false;
      UPDATE agents SET is_imported = true
        WHERE status_detail = 'It was imported from another GENIE_HOME, which has its process.';
      UPDATE messages SET state = 'pasted' WHERE state = 'queued' AND sent_to_launch IS NOT NULL`);
    // Postgres's own JSON operators refuse a value that holds \u0000, as a dialog's text can.
    const agents = (await runner.query('SELECT id, since, progress FROM agents')) as {
      id: string;
      since: Date;
      progress: OldProgress;
    }[];
    for (const { id, since, progress } of agents) {
      const { hold, stalled, unkept = [], isFullyRead = false, ...rest } = progress;
      await runner.query(
        'UPDATE agents SET progress = $2, hold = $3, stall = $4, is_fully_read = $5 WHERE id = $1',
        [
          id,
          JSON.stringify(rest),
          hold ? JSON.stringify({ ...hold, id: `b${rest.prompts ?? 0}` }) : null,
          stalled ? JSON.stringify({ evidence: stalled, since: since.getTime() }) : null,
          isFullyRead,
        ],
      );
      if (unkept.length === 0) continue;
      await runner.query(
        `UPDATE messages SET state = 'confirmed'
         WHERE recipient_id = $1 AND state = 'delivered' AND sent_to_launch IS NOT NULL AND right(id::text, 12) = ANY($2)`,
        [id, unkept],
      );
    }
    await indexOpenMail(runner, "'queued', 'pasted', 'sent', 'confirmed'");
  }

  /** Holds, stalls and read marks are dropped, since a controller works them out again. */
  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE agents DROP COLUMN hold, DROP COLUMN stall, DROP COLUMN is_fully_read, DROP COLUMN is_imported;
      UPDATE messages SET state = 'queued' WHERE state = 'pasted';
      UPDATE messages SET state = 'delivered' WHERE state = 'confirmed'`);
    await indexOpenMail(runner, "'queued', 'sent'");
  }
}

async function indexOpenMail(runner: QueryRunner, states: string): Promise<void> {
  await runner.query(`
    DROP INDEX messages_open;
    CREATE INDEX messages_open ON messages (recipient_id, position) WHERE state IN (${states})`);
}
