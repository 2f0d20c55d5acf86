import type { MigrationInterface, QueryRunner } from 'typeorm';

export class WishRuns1798240000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE wish_runs (
        id uuid PRIMARY KEY,
        host text NOT NULL,
        team_id uuid,
        wish json,
        provider text,
        state json NOT NULL
      );
      CREATE TABLE tasks (
        run_id uuid,
        id text,
        position integer NOT NULL,
        state text NOT NULL,
        details json NOT NULL,
        PRIMARY KEY (run_id, id)
      );
      CREATE TABLE task_dependencies (
        run_id uuid,
        task_id text,
        depends_on text,
        PRIMARY KEY (run_id, task_id, depends_on)
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE task_dependencies, tasks, wish_runs');
  }
}
