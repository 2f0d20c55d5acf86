import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Approvals1798210800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE approvals (
        id uuid PRIMARY KEY,
        host text NOT NULL,
        workspace text NOT NULL,
        kind text NOT NULL,
        agent_id uuid,
        agent_name text NOT NULL,
        requester_id uuid,
        launch integer,
        call json NOT NULL,
        always json NOT NULL,
        created_at timestamptz NOT NULL,
        timeout_at timestamptz,
        default_action text NOT NULL,
        decision text,
        decided_by text,
        decided_at timestamptz,
        reason text,
        rule text
      );
      CREATE INDEX approvals_by_workspace ON approvals (workspace, created_at);
      CREATE INDEX approvals_pending ON approvals (host) WHERE decision IS NULL;

      ALTER TABLE messages ADD mode text NOT NULL DEFAULT 'mail';
      ALTER TABLE messages ALTER mode DROP DEFAULT;
      CREATE INDEX messages_by_recipient ON messages (recipient_id, position);
      CREATE INDEX messages_by_sender ON messages (sender_id, created_at);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP INDEX messages_by_recipient, messages_by_sender;
      ALTER TABLE messages DROP mode;
      DROP TABLE approvals;
    `);
  }
}
