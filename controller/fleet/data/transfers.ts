import { rmSync } from 'node:fs';
import path from 'node:path';
import { databaseLabel } from '../../../protocol/controller-info';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Loaded } from '../../../protocol/methods/data';
import type { GeniePaths } from '../../../protocol/paths';
import { setDatabaseUrl } from '../../config/settings/user-file';
import { draftBeside, replaceDataFolder, setAside } from '../../system/store/data-folder';
import { homeIdOf } from '../../config/database-target';
import { openStore, type Store } from '../../system/store/store';
import type { Log } from '../../support/log';
import { listBackups } from '../../system/store/backups';
import { catchUp } from './catch-up';
import { checkExportFile } from '../../system/store/export-file';
import { importRows } from './import';
import { followHostName } from './renaming';
import { KNOWN_MIGRATIONS } from './staging';

type Filled = Omit<Loaded, 'keptAt'>;

/** The ways in which a database is filled. They run while the controller has its lock, and none open. */
export class Transfers {
  constructor(
    private readonly paths: GeniePaths,
    private readonly host: string,
    private readonly log: Log,
  ) {}

  async import(file: string, url: string | undefined): Promise<Loaded> {
    return { ...(await this.withStore(url, (store) => this.fill(store, file))), keptAt: null };
  }

  /** The new database is made beside the old one, and takes its place only when it is whole. */
  async restore(file: string): Promise<Loaded> {
    const { database } = this.paths;
    const draft = draftBeside(database);
    try {
      const filled = await this.withStore(undefined, (store) => this.fill(store, file), draft);
      return { ...filled, keptAt: replaceDataFolder(database, draft) };
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }

  /** Nothing is written between the export and the import. Undefined stands for the embedded database. */
  async move(from: string | undefined, to: string | undefined): Promise<Loaded> {
    const { paths } = this;
    const file = path.join(paths.controller, 'moving.jsonl.gz');
    try {
      await this.withStore(from, (store) => store.exportTo(file));
      const loaded = await (to ? this.import(file, to) : this.restore(file));
      this.switchTo(to);
      // The old embedded database is set aside, or it would come back with its stale rows once database.url is removed.
      return { ...loaded, file: null, keptAt: from ? loaded.keptAt : setAside(paths.database) };
    } finally {
      rmSync(file, { force: true });
    }
  }

  /** The newest backup that this release can read to its end. */
  async lastGoodBackup(): Promise<{ file: string; warnings: string[] }> {
    const warnings: string[] = [];
    for (const { file } of listBackups(this.paths)) {
      try {
        await checkExportFile(file, KNOWN_MIGRATIONS);
        return { file, warnings };
      } catch (error) {
        warnings.push(`Passed over a backup: ${messageOf(error)}`);
      }
    }
    const advice = `There is no usable backup in ${this.paths.backups}. Name an export: 'genie db restore <file>'.`;
    throw new GenieError('not_found', [...warnings, advice].join('\n'));
  }

  private switchTo(url: string | undefined): void {
    try {
      setDatabaseUrl(this.paths, url);
    } catch (error) {
      throw new GenieError(
        'invalid_settings',
        `The rows are now in ${databaseLabel(url ?? 'embedded')} too, but ${this.paths.settings} cannot be written: ${messageOf(error)}. ${url ? 'Set' : 'Remove'} database.url yourself, then run 'genie controller restart'.`,
      );
    }
  }

  private async fill(store: Store, file: string): Promise<Filled> {
    const { paths, host, log } = this;
    const { tables, hosts, isOwn } = await importRows(store, file, host, homeIdOf(paths));
    const { adopted, warnings } = await catchUp({ db: store.db, paths, host }, isOwn);
    if (hosts.length > 0 && !hosts.includes(host)) {
      warnings.push(
        `These rows belong to ${hosts.join(', ')}, and this host is ${host}. If this machine takes that one's place, set host.name to its name in ${paths.settings}.`,
      );
    }
    log.info(`Imported ${file} into ${store.description}`);
    return { file, database: store.description, tables, adopted, warnings };
  }

  private async withStore<Result>(
    url: string | undefined,
    work: (store: Store) => Promise<Result>,
    database = this.paths.database,
  ): Promise<Result> {
    const store = await openStore({ paths: { ...this.paths, database }, url, log: this.log });
    try {
      if (!url) await followHostName(store.db, this.paths, this.host);
      return await work(store);
    } finally {
      await store.close();
    }
  }
}
