import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AgentLogs1798203600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE agent_logs (
        agent_id uuid,
        file text,
        position integer NOT NULL,
        PRIMARY KEY (agent_id, file)
      )
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE agent_logs');
  }
}
