import path from 'node:path';
import type { SandboxPolicy } from '../../domain/sandbox';

/** The runner's exit status when the command never ran. */
export const NO_SANDBOX_STATUS = 125;

const IS_SOURCE = path.extname(__filename) === '.ts';

/** A policy, and the file from which the runner reads it. */
export interface Sandbox {
  policy: SandboxPolicy;
  policyFile: string;
}

/** The words that run a program in the sandbox. It keeps its standard streams, and its exit status passes through. */
export function sandboxed({ policyFile }: Sandbox, cwd: string, words: string[]): [string, ...string[]] {
  const runner = IS_SOURCE
    ? path.resolve(__dirname, '../../../dist/sandbox.js')
    : path.join(__dirname, 'sandbox.js');
  return ['env', 'ELECTRON_RUN_AS_NODE=1', process.execPath, runner, policyFile, cwd, ...words];
}

/** The program with which the runtime blocks Unix sockets on Linux. The build puts it beside the runner. */
export function seccompHelper(): string {
  return path.join(__dirname, `apply-seccomp-${process.arch}`);
}
