import type { MigrationInterface, QueryRunner } from 'typeorm';

export class TeamOrigins1798380000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams ADD COLUMN origin text');
    await runner.query('ALTER TABLE teams ADD COLUMN starts_locally boolean NOT NULL DEFAULT false');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams DROP COLUMN origin, DROP COLUMN starts_locally');
  }
}
