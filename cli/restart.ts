import { existsSync, statSync, writeFileSync } from 'node:fs';
import { hookStartFile } from '../protocol/hooks';
import type { GeniePaths } from '../protocol/paths';
import { launchController } from '../protocol/start';
import { newerIsStarting } from '../protocol/succession';

/** A controller that cannot start is not tried again for every call. */
const START_INTERVAL_MS = 10_000;

/** Starts a controller for an agent that found none, unless a person stopped it. */
export async function restartController(paths: GeniePaths): Promise<void> {
  if (existsSync(paths.stopMarker) || (await newerIsStarting(paths))) return;
  const lastStart = statSync(hookStartFile(paths), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - lastStart) < START_INTERVAL_MS) return;
  writeFileSync(hookStartFile(paths), String(process.pid), { mode: 0o600 });
  launchController({ paths, distDir: __dirname, env: process.env }, 'hook');
}
