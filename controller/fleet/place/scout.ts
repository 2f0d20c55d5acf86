import pg from 'pg';
import { databaseLabel } from '../../../protocol/controller-info';
import { GenieError } from '../../../protocol/errors';
import { IS_ONLINE } from '../hosts/roster';
import { CONNECT_DEADLINE_MS, connectionOptions } from '../../system/store/connection-options';
import { causeOf } from '../../system/store/server';

export interface KnownHost {
  name: string;
  home: string;
  instance: string;
  isOnline: boolean;
}

/** The hosts on the server at `url`. Changes nothing there; throws when it can't be used. */
export async function scout(url: string): Promise<KnownHost[]> {
  const deadlines = { connectionTimeoutMillis: CONNECT_DEADLINE_MS, query_timeout: CONNECT_DEADLINE_MS };
  const client = new pg.Client({ ...(await connectionOptions(url)), ...deadlines });
  client.on('error', () => undefined);
  try {
    await client.connect();
    const { rows } = await client.query<{ id: unknown }>("SELECT to_regclass('hosts') AS id");
    if (!rows[0]?.id) return [];
    return (
      await client.query<KnownHost>(`SELECT name, home, instance, ${IS_ONLINE} AS "isOnline" FROM hosts`)
    ).rows;
  } catch (error) {
    throw new GenieError(
      'database_unavailable',
      `Cannot use the database at ${databaseLabel(url)}: ${causeOf(error)}.`,
    );
  } finally {
    void client.end();
  }
}
