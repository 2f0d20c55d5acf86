// The files through which clients and hooks deal with a controller without connecting to it.
import { watch } from 'node:fs';
import path from 'node:path';
import { databaseLabel, type ControllerInfo } from '../../../protocol/controller-info';
import { describeHold } from '../../../protocol/held-place';
import type { Hold } from '../../../protocol/methods/controller';
import type { GeniePaths } from '../../../protocol/paths';
import { VERSION } from '../../../protocol/version';
import { copyNotice } from '../../fleet/place/copies';
import { replaceFile, replaceFileQuickly } from '../../support/files';
import type { Log } from '../../support/log';

const SPOOL_POLL_MS = 2000;

export function writeInfo(paths: GeniePaths, database: string | undefined, hold?: Hold | null): void {
  const info: ControllerInfo = {
    pid: process.pid,
    version: VERSION,
    needs: [process.execPath, path.join(__dirname, 'controller.js')],
  };
  if (database) info.database = databaseLabel(database);
  const warnings = [copyNotice(paths), hold && describeHold(hold)].filter(Boolean);
  if (warnings.length > 0) info.warning = warnings.join(' ');
  replaceFileQuickly(paths.info, JSON.stringify(info));
}

export function markStopped(paths: GeniePaths, log: Log): void {
  try {
    replaceFile(paths.stopMarker, '');
  } catch (error) {
    // A full disk is one of the reasons to stop it.
    log.error('Hooks may start the controller again', error);
  }
}

export function watchSpool(paths: GeniePaths, replay: () => void): void {
  const poll = (): void => void setInterval(replay, SPOOL_POLL_MS);
  try {
    watch(paths.spool, replay).once('error', poll);
  } catch {
    // The system has run out of file watches.
    poll();
  }
}
