import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Foundation1798200000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE agents (
        id uuid PRIMARY KEY,
        host text NOT NULL,
        workspace text NOT NULL,
        name text NOT NULL,
        role text,
        team text,
        parent_id uuid,
        source text,
        provider text NOT NULL,
        model text,
        cwd text NOT NULL,
        options json NOT NULL,
        status text NOT NULL,
        status_detail text,
        progress json NOT NULL,
        since timestamptz NOT NULL,
        launch integer NOT NULL,
        crashes integer NOT NULL,
        pane text,
        pid integer,
        session text,
        transcript text,
        last_screen text,
        created_at timestamptz NOT NULL
      );
      CREATE UNIQUE INDEX agents_live_name ON agents (host, workspace, name) WHERE status <> 'killed';

      CREATE TABLE messages (
        id uuid PRIMARY KEY,
        position bigserial,
        workspace text NOT NULL,
        sender_id uuid,
        sender text NOT NULL,
        recipient_id uuid,
        recipient text NOT NULL,
        body text NOT NULL,
        state text NOT NULL,
        detail text,
        sent_to_launch integer,
        created_at timestamptz NOT NULL,
        delivered_at timestamptz
      );
      CREATE INDEX messages_open ON messages (recipient_id, position) WHERE state IN ('queued', 'sent');

      CREATE TABLE teams (
        id uuid PRIMARY KEY,
        host text NOT NULL,
        workspace text NOT NULL,
        name text NOT NULL,
        phase text NOT NULL,
        worktree text NOT NULL,
        branch text NOT NULL,
        base text NOT NULL,
        base_commit text NOT NULL,
        ready boolean NOT NULL,
        request_id uuid,
        created_at timestamptz NOT NULL
      );
      CREATE UNIQUE INDEX teams_live_name ON teams (host, name) WHERE phase <> 'disbanded';

      CREATE TABLE trusted_workspaces (
        host text,
        workspace text,
        digests json NOT NULL,
        granted_at timestamptz NOT NULL,
        PRIMARY KEY (host, workspace)
      );

      CREATE TABLE events (
        id bigserial PRIMARY KEY,
        workspace text NOT NULL,
        host text NOT NULL,
        type text NOT NULL,
        subject_id text NOT NULL,
        data json NOT NULL,
        created_at timestamptz NOT NULL
      );
      CREATE INDEX events_by_host ON events (host, id);
      CREATE INDEX events_by_age ON events (created_at);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE events, trusted_workspaces, teams, messages, agents');
  }
}
