import { closeSync, existsSync, writeSync } from 'node:fs';
import { messageOf } from '../protocol/errors';
import { geniePaths } from '../protocol/paths';
import { REPORT_FD, type StartReport } from '../protocol/start';
import { makePrivateFolders } from './lifecycle/folders';
import { takeLock } from './lock';
import { isDiskFull } from './support/disk-full';
import { fileLog } from './support/log';

const paths = geniePaths();
const log = fileLog(paths.log);
const starter = process.argv[2];

/** Tells the client that started this process how it went. */
function report(outcome: StartReport | { failure: string }): void {
  if (starter !== 'client') return;
  try {
    writeSync(REPORT_FD, typeof outcome === 'string' ? outcome : outcome.failure);
    closeSync(REPORT_FD);
  } catch {
    // That client is gone; others may come.
  }
}

async function main(): Promise<void> {
  // It has done its job, and no program that the controller starts may inherit it.
  delete process.env.ELECTRON_RUN_AS_NODE;
  makePrivateFolders(paths);
  const lock = takeLock(paths.lock);
  if (!lock) {
    report('locked');
    return;
  }
  // `controller stop` came between the hook's own check and now.
  if (starter === 'hook' && existsSync(paths.stopMarker)) return;
  const { ControllerProcess } = await import('./lifecycle/controller-process');
  await new ControllerProcess(paths, log, lock).run(() => report('listening'));
}

main().catch((error: unknown) => {
  log.error('The controller could not start', error);
  report({ failure: messageOf(error) + (isDiskFull(error) ? `. Free some space for ${paths.home}.` : '') });
  process.exit(1);
});
