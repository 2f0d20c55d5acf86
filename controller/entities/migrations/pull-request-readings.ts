import type { MigrationInterface, QueryRunner } from 'typeorm';

export class PullRequestReadings1798410000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(
      'ALTER TABLE teams ADD COLUMN pr_reading json, ADD COLUMN pr_pushed text, ADD COLUMN pr_need text',
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(
      'ALTER TABLE teams DROP COLUMN pr_reading, DROP COLUMN pr_pushed, DROP COLUMN pr_need',
    );
  }
}
