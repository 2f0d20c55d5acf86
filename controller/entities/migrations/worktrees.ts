import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Worktrees1798211100000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE teams ADD reason text, ADD wish text, ADD pr text, ADD creation json, ADD rescued json;
      CREATE TABLE worktrees (
        id uuid PRIMARY KEY,
        team_id uuid NOT NULL,
        team text NOT NULL,
        label text NOT NULL,
        path text NOT NULL,
        branch text,
        base_commit text NOT NULL,
        port_base integer NOT NULL,
        state text NOT NULL,
        setups integer NOT NULL,
        lockfiles text,
        rescue text
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE worktrees;
      ALTER TABLE teams DROP reason, DROP wish, DROP pr, DROP creation, DROP rescued;
    `);
  }
}
