import type { MigrationInterface, QueryRunner } from 'typeorm';

export class SandboxedTeams1798350000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams ADD COLUMN is_sandboxed boolean NOT NULL DEFAULT false');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE teams DROP COLUMN is_sandboxed');
  }
}
