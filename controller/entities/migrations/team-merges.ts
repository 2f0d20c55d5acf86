import type { MigrationInterface, QueryRunner } from 'typeorm';

export class TeamMerges1798470000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams ADD COLUMN merges json, ADD COLUMN merged_into text');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams DROP COLUMN merges, DROP COLUMN merged_into');
  }
}
