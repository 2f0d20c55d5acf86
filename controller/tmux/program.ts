import { GenieError, messageOf } from '../../protocol/errors';
import type { DoctorCheck } from '../../protocol/methods/workspace';
import { oneLine } from '../../protocol/text';
import { findProgram, runProgram, type Environment } from '../support/programs';

/** The first release with subscriptions and client flags in control mode. */
const OLDEST = { major: 3, minor: 2 };
const VERSION_TIMEOUT_MS = 10_000;
const SYSTEM_PATH = '/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin';

const LINUX_INSTALLERS = [
  ['apt-get', 'sudo apt-get install tmux'],
  ['dnf', 'sudo dnf install tmux'],
  ['pacman', 'sudo pacman -S tmux'],
  ['zypper', 'sudo zypper install tmux'],
  ['apk', 'sudo apk add tmux'],
] as const;

/** Every pane inherits the server's environment, so it holds nothing of whoever started it. */
export function tmuxEnvironment(): Environment {
  const env: Environment = {
    PATH: SYSTEM_PATH,
    LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
  };
  for (const name of ['HOME', 'USER', 'LOGNAME', 'SHELL', 'PATH']) {
    const value = process.env[name];
    if (value) env[name] = value;
  }
  return env;
}

/** Builds from source and OpenBSD's name no release; they are taken to be new. */
export function isSupported(version: string): boolean {
  const release = /^tmux (?:next-)?(\d+)\.(\d+)/.exec(version);
  if (!release) return /^tmux (master|openbsd)/.test(version);
  const [major, minor] = [Number(release[1]), Number(release[2])];
  return major > OLDEST.major || (major === OLDEST.major && minor >= OLDEST.minor);
}

export function tmuxMissing(cause = 'tmux was not found on PATH.'): GenieError {
  return new GenieError('tmux_missing', `${cause} ${remedy()}`);
}

/** Throws `tmux_missing` unless `program` is a tmux that genie can use. */
export async function checkProgram(program: string): Promise<void> {
  const { usable, detail } = await examine(program);
  if (!usable) throw tmuxMissing(detail);
}

export async function inspectTmux(searchPath: string | undefined): Promise<DoctorCheck> {
  const program = findProgram('tmux', searchPath);
  const { usable, detail } = program
    ? await examine(program)
    : { usable: false, detail: 'tmux was not found on PATH.' };
  return { name: 'tmux', state: usable ? 'ok' : 'error', detail, remedy: usable ? null : remedy() };
}

async function examine(program: string): Promise<{ usable: boolean; detail: string }> {
  try {
    const { stdout } = await runProgram(program, ['-V'], {
      env: tmuxEnvironment(),
      timeout: VERSION_TIMEOUT_MS,
    });
    const version = oneLine(stdout, 60);
    return isSupported(version)
      ? { usable: true, detail: `${version} at ${program}` }
      : { usable: false, detail: `${program} reports "${version}", which is too old.` };
  } catch (error) {
    return { usable: false, detail: `${program} does not run (${oneLine(messageOf(error), 200)}).` };
  }
}

function remedy(): string {
  const command =
    process.platform === 'darwin'
      ? 'brew install tmux'
      : LINUX_INSTALLERS.find(([manager]) => findProgram(manager, SYSTEM_PATH))?.[1];
  const wanted = `Install tmux ${OLDEST.major}.${OLDEST.minor} or later`;
  return command ? `${wanted}: ${command}` : `${wanted} with your package manager.`;
}
