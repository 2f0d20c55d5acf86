import { closeSync, existsSync, writeSync } from 'node:fs';
import path from 'node:path';
import { compileBundle } from '../../protocol/code-cache';
import { messageOf } from '../../protocol/errors';
import { geniePaths } from '../../protocol/paths';
import { REPORT_FD, type StartReport } from '../../protocol/start';
import type * as Main from './process/controller-process';
import { makePrivateFolders } from './process/folders';
import { takeLock } from './lock';
import { isDiskFull } from '../support/disk-full';
import { fileLog } from '../support/log';
import { tuneEngine } from '../support/v8';

/** Saving the code cache blocks for a moment, so those who waited for the start go first. */
const FIRST_ANSWERS_MS = 300;
/** Once V8's flags have changed, Node's own compiled code for these no longer fits. */
const BUILT_INS = ['child_process', 'crypto', 'dns', 'fs/promises', 'http', 'tls', 'worker_threads', 'zlib'];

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
  for (const name of BUILT_INS) process.getBuiltinModule(name);
  tuneEngine();
  const bundle = compileBundle(path.join(__dirname, 'controller-main.js'), paths);
  const { ControllerProcess } = bundle.run() as typeof Main;
  await new ControllerProcess(paths, log, lock).run(() => report('listening'));
  setTimeout(() => bundle.save(), FIRST_ANSWERS_MS);
}

main().catch((error: unknown) => {
  log.error('The controller could not start', error);
  report({ failure: messageOf(error) + (isDiskFull(error) ? `. Free some space for ${paths.home}.` : '') });
  process.exit(1);
});
