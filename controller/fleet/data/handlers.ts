import { existsSync } from 'node:fs';
import path from 'node:path';
import { databaseLabel, parseDatabaseUrl } from '../../../protocol/controller-info';
import { GenieError } from '../../../protocol/errors';
import { dropHeld } from '../../../protocol/held-place';
import type { Exported, Loaded, TableCounts } from '../../../protocol/methods/data';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import { checkCalledByPerson } from '../../agents/approvals/rights';
import type { Call, HandlersOf } from '../../system/rpc/handlers';
import { connectionOptions } from '../../system/store/connection-options';
import { databaseTargetOf, type DatabaseTarget } from '../../config/database-target';
import type { Store } from '../../system/store/store';
import { isFolder } from '../../support/files';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { backUp } from '../../system/store/backups';
import { checkExportFile } from '../../system/store/export-file';
import { KNOWN_MIGRATIONS } from './staging';
import { Transfers } from './transfers';

/** What these methods need of the controller's process. They also run when its database did not open. */
export interface DataDependencies {
  paths: GeniePaths;
  log: Log;
  /** Rejects with the reason why it is not open. */
  opened(): Promise<{ store: Store; target: DatabaseTarget }>;
  /** Closes everything but the lock and the caller's connection, does the work, and exits. */
  exitAfter<Result>(call: Call, work: () => Promise<Result>): Promise<Result>;
}

export function dataHandlers(deps: DataDependencies): HandlersOf<'db'> {
  const { paths, log } = deps;
  const exports = new KeyedQueue();
  const transfers = (): Transfers => new Transfers(paths, databaseTargetOf(paths).host, log);
  const urlFor = (callers: string | undefined): string | undefined =>
    databaseTargetOf(paths, { GENIE_DATABASE_URL: callers }).url;
  /**
   * After a transfer the rows are in the database that the settings name, so no change of
   * settings is held back any longer.
   */
  const transfer = (call: Call, work: () => Promise<Loaded>): Promise<Loaded> =>
    deps.exitAfter(call, async () => {
      const loaded = await work();
      dropHeld(paths);
      return loaded;
    });

  return {
    async 'db/export'({ file: given, force }, call): Promise<Exported> {
      checkCalledByPerson(call, 'export the database');
      const file = canonical(path.resolve(call.caller.cwd, given));
      const { store } = await deps.opened();
      const tables = await exports.run(file, () => {
        checkTarget(file, force);
        return store.exportTo(file);
      });
      return { file, database: store.description, tables };
    },

    async 'db/backup'(_params, call) {
      checkCalledByPerson(call, 'back up the database');
      const { store } = await deps.opened();
      if (store.description !== 'embedded') throw notEmbedded(store.description, "'genie db export <file>'");
      let tables: TableCounts = {};
      const file = await backUp(paths, 'manual', async (target) => (tables = await store.exportTo(target)));
      return { file, database: store.description, tables };
    },

    async 'db/import'({ file: given, databaseUrl }, call) {
      checkCalledByPerson(call, 'import into the database');
      const [file, url] = [path.resolve(call.caller.cwd, given), urlFor(databaseUrl)];
      await checkExportFile(file, KNOWN_MIGRATIONS);
      return transfer(call, () => transfers().import(file, url));
    },

    async 'db/restore'({ file: given, force, databaseUrl }, call) {
      checkCalledByPerson(call, 'restore the database');
      const url = urlFor(databaseUrl);
      if (url) throw notEmbedded(databaseLabel(url), "'genie db import <file>' on an empty one");
      const named = given === undefined ? undefined : path.resolve(call.caller.cwd, given);
      if (named) await checkExportFile(named, KNOWN_MIGRATIONS);
      const { file, warnings } = named ? { file: named, warnings: [] } : await transfers().lastGoodBackup();
      if (!force && (await deps.opened().catch(() => null))?.store.description === 'embedded') {
        throw new GenieError(
          'invalid_state',
          `The database opens, and may hold more than ${file}. To set it aside all the same, add --force.`,
        );
      }
      const loaded = await transfer(call, () => transfers().restore(file));
      return { ...loaded, warnings: [...warnings, ...loaded.warnings] };
    },

    async 'db/move'({ to: given, databaseUrl }, call) {
      checkCalledByPerson(call, 'move the database');
      if (databaseUrl || process.env.GENIE_DATABASE_URL) {
        throw new GenieError(
          'invalid_state',
          `GENIE_DATABASE_URL would override the move. Put its value in database.url in ${paths.settings}, unset it, and run 'genie controller restart' first.`,
        );
      }
      const {
        store: { description },
        target,
      } = await deps.opened();
      const to = given.toLowerCase() === 'embedded' ? undefined : given;
      if (to && !parseDatabaseUrl(to)) {
        throw new GenieError(
          'usage',
          'Move to "embedded" or to postgres://user:password@host:port/database, with special characters percent-encoded.',
        );
      }
      if (to) await connectionOptions(to);
      if (databaseLabel(to ?? 'embedded') === description)
        throw new GenieError('invalid_state', `That database (${description}) is in use already.`);
      return transfer(call, () => transfers().move(target.url, to));
    },
  };
}

function checkTarget(file: string, force: boolean | undefined): void {
  if (isFolder(file))
    throw new GenieError('usage', `${file} is a folder. Name a file, such as genie.jsonl.gz.`);
  if (!isFolder(path.dirname(file)))
    throw new GenieError(
      'invalid_folder',
      `The folder ${path.dirname(file)} does not exist. Create it first.`,
    );
  if (existsSync(file) && !force)
    throw new GenieError(
      'already_exists',
      `${file} exists. Name another file, or add --force to replace it.`,
    );
}

function notEmbedded(description: string, instead: string): GenieError {
  return new GenieError(
    'invalid_state',
    `This is for the embedded database, and genie is set to use ${description}. For a server, use ${instead}.`,
  );
}
