import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import type pg from 'pg';
import { GenieError } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import { VERSION } from '../../../protocol/version';
import { homeIdOf } from '../../config/database-target';
import { IS_ONLINE, IS_RECENT } from './roster';

/** Longer than a silent predecessor counts as online. */
const PATIENCE_MS = 20_000;
const RETRY_MS = 200;
const HAS_RUNNING_AGENTS = "EXISTS (SELECT FROM agents WHERE host = hosts.name AND status = 'running')";

/** This controller's hold on its name, which is its row in `hosts`. */
export class HostName {
  readonly instance = randomUUID();
  private readonly home: string;

  constructor(
    readonly name: string,
    private readonly paths: GeniePaths,
    private readonly acceptsRemote: () => boolean,
  ) {
    this.home = homeIdOf(paths);
  }

  /**
   * Takes the host name. A different home gets it only from a host that has left or long been
   * silent and has no running agents, because it would take those agents for its own, and for dead.
   */
  async claim(client: pg.ClientBase): Promise<void> {
    for (let waitedMs = 0; ; waitedMs += RETRY_MS) {
      const { rowCount } = await client.query(
        `INSERT INTO hosts (name, home, instance, backend, version, accepts_remote, seen_at)
         VALUES ($1, $2, $3, pg_backend_pid(), $4, $5, now())
         ON CONFLICT (name) DO UPDATE
         SET home = $2, instance = $3, backend = pg_backend_pid(), version = $4, accepts_remote = $5, seen_at = now()
         WHERE CASE WHEN hosts.home = $2 THEN hosts.instance = $3 OR NOT ${IS_ONLINE}
                    ELSE NOT ${IS_RECENT} AND NOT ${HAS_RUNNING_AGENTS} END`,
        [this.name, this.home, this.instance, VERSION, this.acceptsRemote()],
      );
      if (rowCount === 1) return;
      const { rows } = await client.query<{ home: string; isRecent: boolean }>(
        `SELECT home, ${IS_RECENT} AS "isRecent" FROM hosts WHERE name = $1`,
        [this.name],
      );
      const [holder] = rows;
      // A holder with the same home is either a predecessor whose end the server has yet to
      // notice, which is worth waiting for, or a copy of this machine.
      if (holder && (holder.home !== this.home || waitedMs >= PATIENCE_MS)) throw this.taken(holder.isRecent);
      await pause(RETRY_MS);
    }
  }

  /** The heartbeat. False when the row is no longer this controller's. */
  async renew(client: pg.ClientBase): Promise<boolean> {
    const { rowCount } = await client.query(
      'UPDATE hosts SET seen_at = now(), accepts_remote = $3 WHERE name = $1 AND instance = $2',
      [this.name, this.instance, this.acceptsRemote()],
    );
    return rowCount === 1;
  }

  async release(client: pg.ClientBase): Promise<void> {
    await client.query('UPDATE hosts SET backend = NULL, seen_at = now() WHERE name = $1 AND instance = $2', [
      this.name,
      this.instance,
    ]);
  }

  private taken(isInUse: boolean): GenieError {
    const rename = `Give this one a name of its own, with "host": {"name": "…"} in ${this.paths.settings}.`;
    return new GenieError(
      'host_taken',
      isInUse
        ? `The host name "${this.name}" is held by another controller on this database. ${rename}`
        : `The host name "${this.name}" belongs to another machine or GENIE_HOME, which is offline but has running agents. ${rename} If that one is gone for good, 'genie hosts --forget ${this.name}' then frees the name.`,
    );
  }
}
