import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';

export interface RunOptions {
  cwd?: string;
  /** Added to the sandbox's environment; `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  user?: { uid: number; gid: number };
}

export interface RunResult {
  /** 128 plus the signal's number when a signal ended it. */
  code: number;
  stdout: string;
  stderr: string;
}

/** Starts a program. `output` grows while it runs. */
export function start(command: string, args: string[], { cwd, env, input, user }: RunOptions) {
  const child = spawn(command, args, { cwd, env, ...user });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(input);
  const result = once(child, 'close').then(([code, signal]): RunResult => ({
    code: code ?? 128 + constants.signals[signal as NodeJS.Signals],
    ...output,
  }));
  return { child, output, result };
}

/** The standard output of a program that must succeed. */
export function stdoutOf(commandLine: string[], { code, stdout, stderr }: RunResult): string {
  if (code === 0) return stdout;
  throw new Error(`\`${commandLine.join(' ').slice(0, 300)}\` exited with ${code}.\n${stdout}${stderr}`);
}
