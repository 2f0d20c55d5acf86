import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { userInfo } from 'node:os';
import path from 'node:path';
import type { Environment } from '../../support/programs';
import { sendSignal } from './table';

const DEADLINE_MS = 5000;
const CACHE_MS = 10_000;
const KEPT_OUTPUT_LENGTH = 256 * 1024;

const recent = new Map<string, Promise<string | null>>();

/** The PATH that the user has in a terminal, which an editor started from the desktop lacks. */
export function loginShellPath(env: Environment): Promise<string | null> {
  return printedByLoginShell(env, 'printf %s "$PATH"');
}

/** All that a login shell exports, when it starts from `env`. */
export async function loginEnvironment(env: Environment): Promise<Environment | null> {
  const entries = (await printedByLoginShell(env, '/usr/bin/env -0'))?.split('\0').filter(Boolean);
  const pairOf = (entry: string, at = entry.indexOf('=')): [string, string] => [
    entry.slice(0, at),
    entry.slice(at + 1),
  ];
  return entries ? Object.fromEntries(entries.map((entry) => pairOf(entry))) : null;
}

function printedByLoginShell(env: Environment, command: string): Promise<string | null> {
  const key = JSON.stringify([command, env.SHELL, env.HOME, env.ZDOTDIR, env.PATH]);
  let result = recent.get(key);
  if (!result) {
    result = askShell(env, command)
      .catch(() => null)
      .finally(() => setTimeout(() => recent.delete(key), CACHE_MS).unref());
    recent.set(key, result);
  }
  return result;
}

function askShell(env: Environment, command: string): Promise<string | null> {
  return new Promise((resolve, reject) => {
    const program = env.SHELL ? env.SHELL : (userInfo().shell ?? '/bin/sh');
    const mark = randomUUID();
    const answer = new RegExp(`<${mark}>(.*)</${mark}>`, 's');
    // sh does the printing, since fish and others spell PATH their own way.
    const script = `/bin/sh -c 'printf "<%s>" ${mark}; ${command}; printf "</%s>" ${mark}'`;
    // csh takes -l only as its sole option.
    const flags = /^t?csh$/.test(path.basename(program)) ? ['-i'] : ['-i', '-l'];
    const shell = spawn(program, [...flags, '-c', script], {
      cwd: '/',
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const deadline = setTimeout(() => {
      if (shell.pid !== undefined) sendSignal(-shell.pid, 'SIGKILL');
      shell.stdout.destroy();
      resolve(null);
    }, DEADLINE_MS).unref();
    let output = '';
    // A job that an rc file started can hold the pipe open, so the answer doesn't wait for its end.
    shell.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      output = output.slice(-KEPT_OUTPUT_LENGTH) + chunk;
      const found = answer.exec(output)?.[1];
      if (found === undefined) return;
      shell.stdout.destroy();
      resolve(found === '' ? null : found);
    });
    shell.on('error', reject).on('close', () => {
      clearTimeout(deadline);
      resolve(null);
    });
  });
}
