import { GenieError, messageOf } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import type { Log } from '../../support/log';
import { openEmbedded } from './embedded';
import type { Database } from './database';
import { migrate } from './migrate';
import { openServer } from './server';

export interface Store extends Database {
  /** Lets a writer that holds rows back finish them. */
  beforeClose(flush: () => Promise<void>): void;
}

export interface StoreOptions {
  paths: GeniePaths;
  url: string | undefined;
  log: Log;
}

/** Opens and migrates the database. The caller holds the controller's lock. */
export async function openStore({ paths, url, log }: StoreOptions): Promise<Store> {
  const database = await (url ? openServer(url, log) : openEmbedded(paths, log));
  try {
    await migrate(database);
  } catch (error) {
    await database.close();
    throw error;
  }
  const flushes: (() => Promise<void>)[] = [];
  let closed: Promise<void> | undefined;
  return {
    db: database.db,
    description: database.description,
    exportTo: (file) =>
      database.exportTo(file).catch((error: unknown) => {
        if (error instanceof GenieError) throw error;
        throw new GenieError(
          'export_failed',
          `Could not write ${file}: ${messageOf(error)}. Check that you may write there, and that the disks have room for it and for a copy of the database.`,
        );
      }),
    pool: database.pool,
    beforeClose: (flush) => void flushes.push(flush),
    close: () =>
      (closed ??= Promise.allSettled(flushes.map((flush) => flush())).then(() => database.close())),
  };
}
