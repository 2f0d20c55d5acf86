import type { MigrationInterface, QueryRunner } from 'typeorm';

export class TeamChat1798212000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE team_chat (
        id uuid PRIMARY KEY,
        position bigserial NOT NULL,
        host text NOT NULL,
        workspace text NOT NULL,
        team_id uuid NOT NULL,
        team text NOT NULL,
        sender_id uuid,
        sender text NOT NULL,
        body text NOT NULL,
        wakes boolean NOT NULL,
        recipient_ids json NOT NULL,
        distributed boolean NOT NULL,
        created_at timestamptz NOT NULL
      );
      CREATE INDEX team_chat_by_team ON team_chat (team_id, position);
      CREATE INDEX team_chat_by_sender ON team_chat (sender_id, created_at);
      CREATE INDEX team_chat_undistributed ON team_chat (host) WHERE NOT distributed;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE team_chat');
  }
}
