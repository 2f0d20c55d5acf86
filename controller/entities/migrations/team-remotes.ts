import type { MigrationInterface, QueryRunner } from 'typeorm';

export class TeamRemotes1798400000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams ADD COLUMN base_remote json, ADD COLUMN push_remote json');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams DROP COLUMN base_remote, DROP COLUMN push_remote');
  }
}
