import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Costs1798290000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE model_responses ADD COLUMN hour_cache_write_tokens float8 NOT NULL DEFAULT 0;
      ALTER TABLE model_responses ALTER COLUMN hour_cache_write_tokens DROP DEFAULT;

      CREATE TABLE reported_costs (
        agent_id uuid,
        report_id text,
        model text NOT NULL,
        input_tokens float8 NOT NULL,
        output_tokens float8 NOT NULL,
        cache_read_tokens float8 NOT NULL,
        cache_write_tokens float8 NOT NULL,
        cost_usd float8 NOT NULL,
        PRIMARY KEY (agent_id, report_id)
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE reported_costs;
      ALTER TABLE model_responses DROP COLUMN hour_cache_write_tokens;
    `);
  }
}
