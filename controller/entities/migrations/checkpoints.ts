import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Checkpoints1798440000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE checkpoints (
        id uuid PRIMARY KEY,
        agent_id uuid NOT NULL,
        position integer NOT NULL,
        created_at timestamptz NOT NULL,
        prompt json NOT NULL,
        reason text,
        session text,
        transcript text,
        transcript_offset double precision NOT NULL,
        turn text,
        store text NOT NULL,
        snapshot text,
        missed text,
        head text,
        branch text,
        left_out json NOT NULL,
        is_open boolean NOT NULL,
        end_snapshot text,
        changes json NOT NULL
      );
      CREATE INDEX checkpoints_agent ON checkpoints (agent_id, position);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE checkpoints');
  }
}
