// Gets programs through the system's package manager.
import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline/promises';
import { findChromium, findPostgres, SANDBOX_PROGRAMS, which } from './programs.mjs';
import { note, run, SetupError } from './shell.mjs';

const FINDERS = {
  tmux: () => which('tmux'),
  gh: () => which('gh'),
  'git-lfs': () => which('git-lfs'),
  'git-crypt': () => which('git-crypt'),
  gnupg: () => which('gpg'),
  openssh: () => which('ssh-keygen'),
  // Debian's Python comes without the module that gives a virtual environment its pip.
  python3: () => spawnSync('python3', ['-c', 'import ensurepip']).status === 0,
  systemd: () => process.platform !== 'linux' || which('systemd-analyze'),
  zsh: () => which('zsh'),
  fish: () => which('fish'),
  postgresql: findPostgres,
  chromium: findChromium,
  ...Object.fromEntries(
    Object.entries(SANDBOX_PROGRAMS).map(([name, program]) => [name, () => which(program)]),
  ),
};

const MANAGERS = [
  {
    program: 'apt-get',
    refresh: ['update', '-qq'],
    install: ['install', '-y', '-qq', '--no-install-recommends'],
    names: {
      chromium: ['chromium', 'fonts-dejavu-core'],
      openssh: ['openssh-client'],
      python3: ['python3-venv'],
    },
  },
  { program: 'dnf', install: ['install', '-y'], names: { postgresql: ['postgresql-server'] } },
  { program: 'zypper', install: ['install', '-y'], names: { postgresql: ['postgresql-server'] } },
  { program: 'pacman', install: ['-S', '--needed', '--noconfirm'], names: { gh: ['github-cli'] } },
  { program: 'apk', install: ['add'], names: { gh: ['github-cli'] } },
  {
    program: 'brew',
    install: ['install'],
    names: { postgresql: ['postgresql@17'], chromium: ['google-chrome'] },
    asUser: true,
  },
];

async function confirm(question) {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close the interface without an answer.
  const closed = new Promise((resolve) => terminal.once('close', () => resolve('no')));
  const answer = await Promise.race([terminal.question(`${question} [Y/n] `).catch(() => 'no'), closed]);
  terminal.close();
  return /^(y|yes|)$/i.test(answer.trim());
}

/** Installs those of `FINDERS` that are named and missing. */
export async function ensurePrograms(...wanted) {
  const findMissing = () => wanted.filter((name) => !FINDERS[name]());
  const missing = findMissing();
  if (missing.length === 0) return;
  const problem = `Not installed: ${missing.join(', ')}.`;
  const manager = MANAGERS.find(({ program }) => which(program));
  if (!manager) {
    const hint =
      process.platform === 'darwin' ? 'Homebrew (https://brew.sh)' : "your system's package manager";
    throw new SetupError(`${problem} Install with ${hint}, then try again.`);
  }

  const isRoot = process.getuid() === 0;
  const sudo = isRoot || manager.asUser ? [] : ['sudo'];
  const packages = missing.flatMap((name) => manager.names?.[name] ?? name);
  const commands = [manager.refresh, [...manager.install, ...packages]]
    .filter(Boolean)
    .map((args) => [...sudo, manager.program, ...args]);
  const line = commands.map((command) => command.join(' ')).join(' && ');
  const byHand = new SetupError(`${problem} Run this, then try again:\n\n  ${line}\n`);

  const onTerminal = process.stdin.isTTY && process.stderr.isTTY;
  if (sudo.length > 0 && !which('sudo')) throw byHand;
  const allowed = onTerminal
    ? await confirm(`${problem} Run \`${line}\`?`)
    : isRoot || (sudo.length > 0 && spawnSync('sudo', ['-n', 'true']).status === 0);
  if (!allowed) throw byHand;

  note(`Installing ${missing.join(', ')}...`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  // One unreachable source fails a refresh, and the install may well work without it.
  if (manager.refresh) spawnSync(commands[0][0], commands[0].slice(1), { env, stdio: ['inherit', 2, 2] });
  const [program, ...args] = commands.at(-1);
  try {
    run(program, args, { env });
  } catch {
    throw byHand;
  }
  const left = findMissing();
  if (left.length > 0) throw new SetupError(`Installed, but not found on PATH: ${left.join(', ')}.`);
}
