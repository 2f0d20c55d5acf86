// The program that runs one command in a sandbox: `sandbox <policy file> <folder> <program> <arguments…>`.
// It is a process of its own because sandbox-runtime keeps one policy for each process.
import { SandboxManager } from '@anthropic-ai/sandbox-runtime';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import path from 'node:path';
import { messageOf } from '../../../protocol/errors';
import { shellQuote } from '../../../protocol/text';
import type { SandboxPolicy } from '../../domain/sandbox';
import { findProgram } from '../../support/programs';
import { ChannelListener } from '../rpc/channel-listener';
import { ASIDE, javaAgent, NO_SANDBOX_STATUS, REPORT_VARIABLE, seccompHelper, SET_ASIDE } from './command';
import { receiveChanges } from './git-copy/receive';
import { runtimeConfig } from './runtime-config';

const MAX_REPORTED = 2000;

async function run([policyFile = '', cwd = '', ...words]: string[]): Promise<number> {
  const report = take(REPORT_VARIABLE);
  if (report) writeFileSync(report, '');
  const policy = JSON.parse(readFileSync(policyFile, 'utf8')) as SandboxPolicy;
  const { network, ...config } = runtimeConfig(policy);
  const restored = SET_ASIDE.flatMap((name) => {
    const value = take(ASIDE + name);
    return value ? `export ${name}=${shellQuote(value)}; ` : [];
  });
  take('ELECTRON_RUN_AS_NODE');
  if (process.platform === 'linux') checkSeccompHelper();
  // The runtime puts placeholder files into its working folder if that is writable, and a check would trip over them.
  process.chdir(path.dirname(policy.prelude));
  await SandboxManager.initialize(
    {
      ...config,
      network: { ...network, deniedDomains: [] },
      seccomp: { applyPath: seccompHelper() },
      // Without this path, the runtime would start npm to look for the file.
      javaAgentJarPath: javaAgent(),
    },
    undefined,
    Boolean(report),
  );
  if (report) reportRefusals(report);
  if (policy.checkout && !policy.isAgent)
    new ChannelListener(policy.channel, (connection) => receiveChanges(connection, policy));
  const command = `${restored.join('')}cd ${shellQuote(cwd)} && exec ${words.map(shellQuote).join(' ')}`;
  const wrapped = await SandboxManager.wrapWithSandbox(`. ${shellQuote(policy.prelude)}; ${command}`);
  const child = spawn('bash', ['--norc', '-c', wrapped], { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  await SandboxManager.reset();
  if (report && code === 0) rmSync(report, { force: true });
  return code ?? 128 + constants.signals[signal];
}

/** Reads a variable, and keeps it from the command. */
function take(name: string): string | undefined {
  const value = process.env[name];
  Reflect.deleteProperty(process.env, name);
  return value;
}

/** Without its helper, the runtime would leave every Unix socket open and say nothing. */
function checkSeccompHelper(): void {
  const helper = seccompHelper();
  if (!existsSync(helper)) throw new Error(`${helper}, which blocks Unix sockets, is missing.`);
  // Some installers drop the execute bit.
  if (findProgram(helper, undefined) === null) chmodSync(helper, 0o755);
}

function reportRefusals(file: string): void {
  const reported = new Set<string>();
  SandboxManager.getSandboxViolationStore().subscribe((violations) => {
    const line = violations.at(-1)?.line;
    if (line === undefined || reported.has(line) || reported.size >= MAX_REPORTED) return;
    reported.add(line);
    try {
      appendFileSync(file, `${line}\n`);
    } catch {
      // The disk is full, or the sandbox's files are gone. The command must still be cleaned up after.
    }
  });
}

run(process.argv.slice(2)).then(
  (status) => process.exit(status),
  (error: unknown) => {
    process.stderr.write(`genie: the sandbox could not start: ${messageOf(error)}\n`);
    process.exit(NO_SANDBOX_STATUS);
  },
);
