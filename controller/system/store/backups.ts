import { mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import type { Backup } from '../../../protocol/methods/data';
import type { GeniePaths } from '../../../protocol/paths';
import type { AwakeClock, Cancel } from '../../support/clock';
import { namesIn } from '../../support/folders';
import type { Log } from '../../support/log';
import { DAY_MS, timeStamp } from '../../support/times';

export const KEPT_OF_EACH_KIND = 4;
/** Well after the work of a start, and well before an idle controller exits. */
const FIRST_CHECK_MS = 5 * 60_000;
const CHECK_MS = 3_600_000;

const NAME = /^(\d{4}-\d\d-\d\dT\d\d)(\d\d)(\d\d\.\d{3}Z)-(daily|upgrade|manual)\.jsonl\.gz$/;

type Exporter = (file: string) => Promise<unknown>;

/** Newest first. */
export function listBackups({ backups }: GeniePaths): Backup[] {
  const names = namesIn(backups).reverse();
  return names.flatMap((name) => {
    const [, hour, minute, rest, kind] = NAME.exec(name) ?? [];
    if (!kind) return [];
    const createdAt = [hour, minute, rest].join(':');
    return [{ file: path.join(backups, name), kind: kind as Backup['kind'], createdAt }];
  });
}

/** Whether this controller has had its chances to make one, and has not. */
export function isBackupOverdue(last: Backup | undefined): boolean {
  const age = last ? Date.now() - Date.parse(last.createdAt) : Infinity;
  return process.uptime() * 1000 > 2 * CHECK_MS && age > 2 * DAY_MS;
}

/** A backup is an export: writing it proves that every row can be read, and any later Postgres opens it. */
export async function backUp(paths: GeniePaths, kind: Backup['kind'], exportTo: Exporter): Promise<string> {
  mkdirSync(paths.backups, { recursive: true, mode: 0o700 });
  const file = path.join(paths.backups, `${timeStamp()}-${kind}.jsonl.gz`);
  await exportTo(file);
  // The new backup is never removed: after the clock was set back, it could look like the oldest.
  const others = listBackups(paths).filter((backup) => backup.kind === kind && backup.file !== file);
  for (const old of others.slice(KEPT_OF_EACH_KIND - 1)) rmSync(old.file, { force: true });
  return file;
}

/** Removes the backups that a killed controller left half written. */
export function removeUnfinishedBackups({ backups }: GeniePaths): void {
  for (const name of namesIn(backups)) {
    if (name.endsWith('.tmp')) rmSync(path.join(backups, name), { force: true });
  }
}

/** The failure of an embedded database that does not open, with the way out. */
export function unopenable(paths: GeniePaths, cause: string): GenieError {
  const [backup] = listBackups(paths);
  const remedy = backup
    ? `If the disk has room, it is damaged: 'genie db restore' sets it aside and goes back to the backup of ${backup.createdAt}.`
    : "Check the disk's free space. There is no backup: 'genie db restore <file>' starts from an export, and moving the folder away starts an empty database.";
  return new GenieError(
    'database_unavailable',
    `The database in ${paths.database} does not open: ${cause}. The folder is kept, and agents keep running. ${remedy}`,
    backup ? { backup } : {},
  );
}

export interface DailyBackupDependencies {
  paths: GeniePaths;
  store: { description: string; exportTo: Exporter };
  clock: Pick<AwakeClock, 'after'>;
  log: Log;
}

/** Backs the embedded database up once a day. A server's backups are its operator's. */
export class DailyBackups {
  private cancel: Cancel | undefined;
  private isClosed = false;

  constructor(private readonly deps: DailyBackupDependencies) {}

  start(): void {
    if (this.deps.store.description === 'embedded') this.checkIn(FIRST_CHECK_MS);
  }

  close(): void {
    this.isClosed = true;
    this.cancel?.();
  }

  private checkIn(delayMs: number): void {
    if (!this.isClosed) this.cancel = this.deps.clock.after(delayMs, () => void this.check());
  }

  private async check(): Promise<void> {
    const { paths, store, log } = this.deps;
    const isRecent = ({ createdAt }: Backup): boolean =>
      Math.abs(Date.now() - Date.parse(createdAt)) < DAY_MS;
    try {
      if (!listBackups(paths).some(isRecent))
        log.info(`Backed up to ${await backUp(paths, 'daily', (file) => store.exportTo(file))}`);
    } catch (error) {
      if (!this.isClosed) log.error('The daily backup failed', error);
    }
    this.checkIn(CHECK_MS);
  }
}
