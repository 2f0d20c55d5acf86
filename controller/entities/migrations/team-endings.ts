import type { MigrationInterface, QueryRunner } from 'typeorm';

export class TeamEndings1798370000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams ADD COLUMN is_solo boolean NOT NULL DEFAULT false');
    await runner.query('ALTER TABLE teams ADD COLUMN stranded json');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams DROP COLUMN is_solo, DROP COLUMN stranded');
  }
}
