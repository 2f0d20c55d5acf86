import type { MigrationInterface, QueryRunner } from 'typeorm';

export class PullRequestNotes1798420000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams ADD COLUMN pr_notes json');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams DROP COLUMN pr_notes');
  }
}
