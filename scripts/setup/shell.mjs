// What every script shares. It runs before `npm ci`, so scripts/setup/ imports only Node's built-ins.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = path.resolve(fileURLToPath(import.meta.url), '../../..');

/** A failure whose message says all that the user needs. */
export class SetupError extends Error {}

export function readJson(file) {
  return JSON.parse(readFileSync(file, 'utf8'));
}

/** Set-up writes to stderr, which leaves stdout to the command that was asked for. */
export function note(text) {
  console.error(text);
}

export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['inherit', 2, 2], ...options });
  if (status === 0) return;
  throw new SetupError(`\`${[command, ...args].join(' ')}\` failed${error ? `: ${error.message}` : '.'}`);
}

function checkMachine() {
  if (process.platform === 'win32')
    throw new SetupError('Genie Teams needs tmux. On Windows, run it in WSL.');
  const needed = readJson(path.join(root, 'package.json')).engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(needed, 'en', { numeric: true }) < 0) {
    throw new SetupError(`Genie Teams needs Node ${needed} or newer; this is ${process.versions.node}.`);
  }
}

export async function main(script) {
  try {
    checkMachine();
    await script();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    note(error.message);
    process.exitCode = 1;
  }
}
