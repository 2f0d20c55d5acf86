import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Hosts1798250000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE hosts (
        name text PRIMARY KEY,
        home uuid NOT NULL,
        instance uuid NOT NULL,
        backend integer,
        version text NOT NULL,
        accepts_remote boolean NOT NULL,
        seen_at timestamptz NOT NULL
      );
      CREATE TABLE checkouts (
        host text,
        workspace text,
        origin text,
        root_commit text,
        PRIMARY KEY (host, workspace)
      );
      CREATE TABLE remote_calls (
        id uuid PRIMARY KEY,
        host text NOT NULL,
        state text NOT NULL,
        start_by timestamptz NOT NULL,
        reply text
      );

      ALTER TABLE messages ADD host text, ADD offered_by text;
      UPDATE messages SET host = agents.host FROM agents WHERE agents.id = coalesce(recipient_id, sender_id);
      UPDATE messages SET host = known.host
        FROM (SELECT workspace, min(host) AS host FROM agents GROUP BY workspace) AS known
        WHERE messages.host IS NULL AND known.workspace = messages.workspace;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE messages DROP host, DROP offered_by;
      DROP TABLE remote_calls, checkouts, hosts;
    `);
  }
}
