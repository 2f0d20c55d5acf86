import type { MigrationInterface, QueryRunner } from 'typeorm';

export class NobodyHome1798340000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(
      'ALTER TABLE teams ADD COLUMN nobody_home_since timestamptz, ADD COLUMN refusals json',
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams DROP COLUMN nobody_home_since, DROP COLUMN refusals');
  }
}
