// What the hook entry point and the controller agree on: the HTTP routes and the spool's files.
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { GeniePaths } from './paths';

/** How long a controller that is paused or still starting may hold up an agent. */
export const HOOK_PATIENCE_MS = 2000;
/** The provider's time-out for a hook that may wait for a person. The call would run after it, so the hook gives up earlier. */
export const HOLD_TIMEOUT_SECONDS = 86_400;
export const MAX_HOOK_BYTES = 16 * 1024 * 1024;
export const MAX_SPOOLED_CALLS = 2000;
export const MAX_SPOOL_BYTES = 64 * 1024 * 1024;

/** Answers once the controller takes calls. */
export const READY_ROUTE = '/ready';
/** `POST /hook/<agentId>/<launch>/<pid>`, with the provider's payload as the body. */
export const HOOK_ROUTE = '/hook';

/** Sent by a hook that can be kept waiting, and that also asks the controller before each tool. */
export const HOLDS_HEADER = 'genie-holds';

/** A hook call as it travels, over the socket or through the spool. */
export interface RawHookCall {
  agentId: string;
  launch: number;
  /** The shim's pid, which tells a call that took both ways from two equal calls. */
  pid: number;
  at: number;
  body: string;
}

/** `<at>-<pid>-<bytes>.json`: names alone give the order and the size. */
const SPOOL_FILE = /^\d{15}-\d+-(\d+)\.json$/;

/** The names of the spooled calls, oldest first. */
export function spooledFiles(paths: GeniePaths): string[] {
  return readdirSync(paths.spool)
    .filter((name) => SPOOL_FILE.test(name))
    .sort();
}

export function spoolCall(paths: GeniePaths, call: RawHookCall): void {
  const text = JSON.stringify(call);
  const name = `${String(call.at).padStart(15, '0')}-${call.pid}-${Buffer.byteLength(text)}.json`;
  const file = path.join(paths.spool, name);
  const draft = `${file}.${process.pid}.tmp`;
  mkdirSync(paths.spool, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, text, { mode: 0o600 });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
  dropOldest(paths);
}

/** Its age says when a hook last started a controller. A controller that comes up removes it. */
export function hookStartFile(paths: GeniePaths): string {
  return path.join(paths.controller, 'hook-start');
}

// The newest calls say what is true now; the transcripts hold the rest.
function dropOldest(paths: GeniePaths): void {
  let bytes = 0;
  for (const [index, name] of spooledFiles(paths).reverse().entries()) {
    bytes += Number(SPOOL_FILE.exec(name)?.[1]);
    if (index >= MAX_SPOOLED_CALLS || bytes > MAX_SPOOL_BYTES) {
      rmSync(path.join(paths.spool, name), { force: true });
    }
  }
}
