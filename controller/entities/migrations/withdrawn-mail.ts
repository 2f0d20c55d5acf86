import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Adds the state `withdrawn` to the index of unsettled mail. */
export class WithdrawnMail1798300000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await indexOpenMail(runner, "'queued', 'pasted', 'sent', 'confirmed', 'withdrawn'");
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query("UPDATE messages SET state = 'pasted' WHERE state = 'withdrawn'");
    await indexOpenMail(runner, "'queued', 'pasted', 'sent', 'confirmed'");
  }
}

async function indexOpenMail(runner: QueryRunner, states: string): Promise<void> {
  await runner.query(`
    DROP INDEX messages_open;
    CREATE INDEX messages_open ON messages (recipient_id, position) WHERE state IN (${states})`);
}
