import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { shellQuote } from '../../../protocol/text';
import type { SandboxPolicy } from '../../domain/sandbox';

/** The runner's exit status when the command never ran. */
export const NO_SANDBOX_STATUS = 125;

/** Names the file of `Sandbox.report` to the runner. */
export const REPORT_VARIABLE = 'GENIE_SANDBOX_REPORT';

/**
 * Variables that are meant for the command. The runner is outside the sandbox, where they could load the checkout's
 * code, so it gets them under `ASIDE` and their name.
 */
export const SET_ASIDE = ['NODE_OPTIONS', 'NODE_EXTRA_CA_CERTS', 'BASH_ENV'];
export const ASIDE = 'GENIE_ASIDE_';

const DIST = path.extname(__filename) === '.ts' ? path.resolve(__dirname, '../../../dist') : __dirname;

/** A policy, and the file from which the runner reads it. */
export interface Sandbox {
  policy: SandboxPolicy;
  policyFile: string;
  /**
   * A file in which the runner notes each refusal that it notices, which slows the command a little.
   * The file stays only if the command fails.
   */
  report?: string;
}

/** The same sandbox with a report. It lies beside the policy, where the command can't write. */
export function watched(sandbox: Sandbox, run: string = randomUUID()): Sandbox {
  return { ...sandbox, report: path.join(path.dirname(sandbox.policyFile), `report-${run}`) };
}

/**
 * The words that run a program in the sandbox. It keeps its standard streams, and its exit status passes through.
 * The sandbox's own programs are looked up on PATH, so add a folder of the checkout only within `words`.
 */
export function sandboxed(
  { policyFile, report = '' }: Sandbox,
  cwd: string,
  words: string[],
): [string, ...string[]] {
  return [...runnerWords(report), policyFile, cwd, ...words];
}

/** A script that takes a policy's file, a folder and a program's words. It stays in place when an update moves the runner. */
export function runnerIn(sandboxes: string): string {
  return path.join(sandboxes, 'programs', 'run');
}

export function runnerScript(): string {
  return `#!/bin/sh\nexec ${runnerWords('').map(shellQuote).join(' ')} "$@"\n`;
}

function runnerWords(report: string): [string, ...string[]] {
  const aside = SET_ASIDE.map((name) => `${ASIDE}${name}="$${name}"`).join(' ');
  const script = `export ${aside} ${REPORT_VARIABLE}=${shellQuote(report)} ELECTRON_RUN_AS_NODE=1; unset ${SET_ASIDE.join(' ')}; exec "$@"`;
  const runner = path.join(DIST, 'sandbox.js');
  return ['/bin/sh', '-c', script, 'sh', process.execPath, runner];
}

/** The program with which the runtime blocks Unix sockets on Linux. The build puts it beside the runner. */
export function seccompHelper(): string {
  return path.join(DIST, `apply-seccomp-${process.arch}`);
}

/** The program that runs a sandbox's git on a copy of the git folder. */
export function gitCopyBundle(): string {
  return path.join(DIST, 'git-copy.js');
}

/** What makes Java programs use the sandbox's proxy. */
export function javaAgent(): string {
  return path.join(DIST, 'srt-proxy-agent.jar');
}
