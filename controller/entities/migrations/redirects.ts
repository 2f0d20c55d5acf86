import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Redirects1798430000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(
      'ALTER TABLE messages ADD COLUMN is_urgent boolean NOT NULL DEFAULT false, ADD COLUMN files json, ADD COLUMN contents json',
    );
    await runner.query('ALTER TABLE teams ADD COLUMN choices json');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE messages DROP COLUMN is_urgent, DROP COLUMN files, DROP COLUMN contents');
    await runner.query('ALTER TABLE teams DROP COLUMN choices');
  }
}
