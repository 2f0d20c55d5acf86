import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { GeniePaths } from './paths';
import { VERSION } from './version';

const CLAIM_MS = 10_000;

export async function isOlder(version: string, than: string): Promise<boolean> {
  if (version === than) return false;
  const { default: parse } = await import('semver/functions/parse.js');
  return parse(than) !== null && parse(version)?.compare(than) === -1;
}

/** Without this, an open editor of the old version would race to bring its own controller back. */
export function claimSuccession(paths: GeniePaths): void {
  writeFileSync(claimFile(paths), VERSION, { mode: 0o600 });
}

/** Whether a newer client is about to start its controller. */
export async function newerIsStarting(paths: GeniePaths): Promise<boolean> {
  const version = claimedSuccessor(paths);
  return version !== undefined && (await isOlder(VERSION, version));
}

/** The version that is replacing the controller just now, if one is. */
export function claimedSuccessor(paths: GeniePaths): string | undefined {
  try {
    const file = claimFile(paths);
    const isRecent = Math.abs(Date.now() - statSync(file).mtimeMs) < CLAIM_MS;
    return isRecent ? readFileSync(file, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

function claimFile(paths: GeniePaths): string {
  return path.join(paths.controller, 'successor');
}
