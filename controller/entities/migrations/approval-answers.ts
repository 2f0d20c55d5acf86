import type { MigrationInterface, QueryRunner } from 'typeorm';

export class ApprovalAnswers1798260000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE approvals ADD COLUMN answer json');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE approvals DROP COLUMN answer');
  }
}
