// Finds out whether a sandbox starts, and what its user can do if it does not.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { GenieError, messageOf } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import type { SandboxPolicy } from '../../domain/sandbox';
import { findProgram, runProgram, type Environment } from '../../support/programs';
import { sandboxed, seccompHelper, type Sandbox } from './command';

const DEADLINE_MS = 60_000;
const PACKAGES = { bwrap: 'bubblewrap', socat: 'socat', rg: 'ripgrep' };
const INSTALLERS = {
  'apt-get': 'install',
  dnf: 'install',
  zypper: 'install',
  pacman: '-S',
  apk: 'add',
};
/** Kernel settings, each with the value that forbids bubblewrap's namespaces and one that allows them. */
const SWITCHES = [
  ['kernel.apparmor_restrict_unprivileged_userns', '1', '0'],
  ['kernel.unprivileged_userns_clone', '0', '1'],
  ['user.max_user_namespaces', '0', '15000'],
] as const;

/** Where the sandbox's programs are found in this environment, as one text. */
export function sandboxPrograms({ PATH }: Environment): string {
  return JSON.stringify(Object.keys(PACKAGES).map((program) => findProgram(program, PATH)));
}

export function trialPolicy(temp: string, prelude: string): SandboxPolicy {
  const closed = {
    readOnly: [],
    hidden: [],
    hiddenGlobs: [],
    settingsNames: [],
    visible: [],
    secretVariables: [],
    domains: [],
    sockets: [],
  };
  return {
    ...closed,
    write: [temp],
    temp,
    prelude,
    commonDir: null,
    checkout: null,
    channel: temp,
    isAgent: false,
  };
}

/** Runs a command in the sandbox that tries to write outside it. Throws `sandbox_unavailable` unless that is refused. */
export async function probeSandbox(sandbox: Sandbox, env: Environment, otherwise = ''): Promise<void> {
  const unavailable = (cause: string, remedy: string): GenieError =>
    new GenieError(
      'sandbox_unavailable',
      `No sandbox can start here. ${cause} ${remedy} ${otherwise}`.trim(),
      { problem: cause, remedy },
    );
  const missing = Object.entries(process.platform === 'linux' ? PACKAGES : {})
    .filter(([program]) => findProgram(program, env.PATH) === null)
    .map(([, name]) => name);
  if (missing.length > 0)
    throw unavailable(`Not installed: ${missing.join(', ')}.`, howToInstall(missing, env));

  const outside = path.join(path.dirname(sandbox.policyFile), 'probe');
  const script = 'if (: > "$1") 2> /dev/null; then echo open; else echo closed; fi';
  const [program, ...args] = sandboxed(sandbox, sandbox.policy.temp, ['sh', '-c', script, 'sh', outside]);
  const { stdout } = await runProgram(program, args, { env, cwd: '/', timeout: DEADLINE_MS }).catch(
    (error: unknown) => {
      throw unavailable(complaintIn(error), remedy());
    },
  );
  if (stdout.trim() !== 'closed')
    throw unavailable(
      'It did not confine a trial command.',
      "Check that the sandbox's programs on PATH are the system's.",
    );
}

function complaintIn(error: unknown): string {
  const { stderr, killed, code } = error as { stderr?: string; killed?: boolean; code?: unknown };
  if (killed) return `A trial command did not end within ${DEADLINE_MS / 1000} s.`;
  if (typeof code !== 'number') return messageOf(error);
  const said = oneLine(stderr?.replace('genie: the sandbox could not start: ', '') ?? '', 400);
  return `${said.replace(/\.$/, '') || `A trial command ended with ${code}`}.`;
}

function howToInstall(packages: string[], { PATH }: Environment): string {
  const installer = Object.entries(INSTALLERS).find(([program]) => findProgram(program, PATH) !== null);
  return installer
    ? `Run 'sudo ${[...installer, ...packages].join(' ')}'.`
    : "Install that with your system's package manager.";
}

function remedy(): string {
  if (process.platform !== 'linux')
    return 'One sandbox may not start within another, so start genie outside any.';
  if (!existsSync(seccompHelper()))
    return ['x64', 'arm64'].includes(process.arch)
      ? 'Install genie again.'
      : 'It needs an x64 or arm64 processor.';
  if (findProgram(seccompHelper(), undefined) === null) return `Run 'sudo chmod +x ${seccompHelper()}'.`;
  const closed = SWITCHES.find(([name, forbidding]) => kernelSetting(name) === forbidding);
  if (closed)
    return `This system forbids user namespaces. Allow them with 'sudo sysctl -w ${closed[0]}=${closed[2]}', and in /etc/sysctl.d to keep that.`;
  if (kernelSetting('kernel.osrelease')?.endsWith('-Microsoft')) return 'It needs WSL 2, and this is WSL 1.';
  return ['/.dockerenv', '/run/.containerenv'].some(existsSync)
    ? "It needs user namespaces. Start this container with '--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined'."
    : 'It needs user namespaces, so have them allowed on this system.';
}

function kernelSetting(name: string): string | null {
  const file = path.join('/proc/sys', ...name.split('.'));
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : null;
}
