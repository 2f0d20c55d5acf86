import pg from 'pg';
import { DataSource } from 'typeorm';
import type { TableCounts } from '../../../protocol/methods/data';
import { MIGRATIONS_TABLE } from './catalog';
import { entities } from '../../entities';
import { migrations } from '../../entities/migrations';
import { SnakeCaseNaming } from '../../entities/naming';
import type { Log } from '../../support/log';

/** An open connection to the embedded Postgres or to a server. */
export interface Database {
  /** The embedded database has one connection: inside a transaction, use its manager and never this. */
  db: DataSource;
  /** `embedded`, or the server's URL without its password. */
  description: string;
  /** Writes the rows of one moment to a file, while other queries go on. */
  exportTo(file: string): Promise<TableCounts>;
  /** How to make further connections; only to a server. */
  pool?: pg.PoolConfig;
  close(): Promise<void>;
}

/**
 * Makes the `pg` client class for both the embedded database and a server. It makes text
 * storable, and `aroundQuery` wraps every statement.
 */
export function clientClass(
  aroundQuery?: (sql: string, send: () => Promise<unknown>) => Promise<unknown>,
): typeof pg.Client {
  return class extends pg.Client {
    // TypeORM calls it in one way only; `never` satisfies the other overloads.
    override query(sql: unknown, values?: unknown): never {
      const send = (): Promise<unknown> => super.query(sql as string, storable(values) as unknown[]);
      return (aroundQuery ? aroundQuery(sql as string, send) : send()) as never;
    }
  };
}

/** Postgres text cannot hold NUL. It becomes U+FFFD, as a lone surrogate does; `json` columns keep both. */
function storable(value: unknown): unknown {
  if (typeof value === 'string') return value.replaceAll('\0', '\ufffd');
  return Array.isArray(value) ? value.map(storable) : value;
}

export function connect(pool: pg.PoolConfig, log: Log): Promise<DataSource> {
  return new DataSource({
    type: 'postgres',
    driver: pg,
    entities,
    migrations,
    migrationsTableName: MIGRATIONS_TABLE,
    namingStrategy: new SnakeCaseNaming(),
    installExtensions: false,
    poolErrorHandler: (error: unknown) => log.error('A database connection broke', error),
    extra: pool,
  }).initialize();
}
