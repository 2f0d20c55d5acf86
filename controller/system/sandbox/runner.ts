// The program that runs one command in a sandbox: `sandbox <job file> <folder> <program> <arguments…>`.
// It is a process of its own because sandbox-runtime keeps one policy for each process.
import { SandboxManager } from '@anthropic-ai/sandbox-runtime';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import path from 'node:path';
import { messageOf } from '../../../protocol/errors';
import { shellQuote } from '../../../protocol/text';
import type { SandboxPolicy } from '../../domain/sandbox';
import { NO_SANDBOX_STATUS, seccompHelper } from './command';
import { runtimeConfig } from './runtime-config';

async function run([policyFile = '', cwd = '', ...words]: string[]): Promise<number> {
  const policy = JSON.parse(readFileSync(policyFile, 'utf8')) as SandboxPolicy;
  const { network, ...config } = runtimeConfig(policy);
  // The runtime puts placeholder files into its working folder if that is writable, and a check would trip over them.
  process.chdir(path.dirname(policy.prelude));
  await SandboxManager.initialize({
    ...config,
    network: { ...network, deniedDomains: [] },
    seccomp: { applyPath: seccompHelper() },
  });
  const script = `. ${shellQuote(policy.prelude)}; cd ${shellQuote(cwd)} && exec ${words.map(shellQuote).join(' ')}`;
  const child = spawn('bash', ['-c', await SandboxManager.wrapWithSandbox(script)], {
    stdio: 'inherit',
    env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined },
  });
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  await SandboxManager.reset();
  return code ?? 128 + constants.signals[signal];
}

run(process.argv.slice(2)).then(
  (status) => process.exit(status),
  (error: unknown) => {
    process.stderr.write(`genie: the sandbox could not start: ${messageOf(error)}\n`);
    process.exit(NO_SANDBOX_STATUS);
  },
);
