import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Usage1798203780000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE agents
        ADD COLUMN readout json NOT NULL DEFAULT '{"tokens":0,"costUsd":null,"action":null,"budgetWarning":null}';
      ALTER TABLE agents ALTER COLUMN readout DROP DEFAULT;

      CREATE TABLE log_cursors (
        agent_id uuid,
        file text,
        position json NOT NULL,
        unreadable integer NOT NULL,
        PRIMARY KEY (agent_id, file)
      );

      CREATE TABLE model_responses (
        agent_id uuid,
        response_id text,
        model text,
        at timestamptz NOT NULL,
        input_tokens float8 NOT NULL,
        output_tokens float8 NOT NULL,
        cache_read_tokens float8 NOT NULL,
        cache_write_tokens float8 NOT NULL,
        list_cost_usd float8,
        PRIMARY KEY (agent_id, response_id)
      );

      CREATE TABLE passages (
        id bigserial PRIMARY KEY,
        agent_id uuid NOT NULL,
        fingerprint uuid NOT NULL,
        role text NOT NULL,
        at timestamptz,
        text text NOT NULL,
        words tsvector NOT NULL
      );
      CREATE UNIQUE INDEX passages_once ON passages (agent_id, fingerprint);
      -- The insert that fills the pending list merges all of it, which at the default 4 MB stalls the controller.
      CREATE INDEX passages_words ON passages USING gin (words) WITH (gin_pending_list_limit = 64);

      CREATE TABLE budgets (
        owner_id uuid PRIMARY KEY,
        limits json NOT NULL
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE budgets, passages, model_responses, log_cursors;
      ALTER TABLE agents DROP COLUMN readout;
    `);
  }
}
