import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { inspect, isDeepStrictEqual } from 'node:util';
import type { AgentView } from '../../protocol/agents';
import { ControllerClient } from '../../protocol/client';
import { dial } from '../../protocol/dial';
import { geniePaths, type GeniePaths } from '../../protocol/paths';
import { SANDBOX_PROGRAMS, which } from '../../scripts/setup/programs.mjs';
import { atExit } from './at-exit';
import { startModel, type Model } from './model';
import { fitToMachine, SANDBOX_OBSTACLE } from './needs-sandbox';
import { killProcessesWithHome } from './processes';
import { configureProviders, type ProviderOptions } from './provider-config';
import { start, stdoutOf, type RunOptions, type RunResult } from './run';
import { waitFor, type WaitOptions } from './wait';
import { keepCodeCaches, warmHome } from './warm-home';

export const PROJECT_ROOT = path.resolve(__dirname, '../..');
export const CLI = path.join(PROJECT_ROOT, 'dist/cli.js');
/** `--newest` sets the variable. */
export const PROVIDER_BIN =
  process.env.GENIE_TEST_PROVIDERS ?? path.join(PROJECT_ROOT, 'test/providers/node_modules/.bin');
export const PROVIDERS = ['claude', 'codex'] as const;

const SYSTEM_FOLDERS = ['/usr/bin', '/bin', '/usr/sbin', '/sbin'];

const GIT_CONFIG = `[user]
name = Genie Sandbox
email = sandbox@example.invalid
[init]
defaultBranch = main
`;

export interface SandboxOptions extends ProviderOptions {
  /** Without one, the sandbox starts and stops a model of its own. */
  model?: Model;
  /** False lets the providers' folder-trust dialogs show. */
  providerTrust?: boolean;
  /** Added to the environment; `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Leaves GENIE_HOME as before the very first run. By default it gets an empty database and code caches. */
  emptyHome?: boolean;
  /** Written to `$GENIE_HOME/settings.json`. */
  settings?: object;
}

export type AgentMatch = Partial<AgentView> | ((agent: AgentView) => unknown);

/** A user's machine in a temporary folder: a home, both providers on a scripted model, and a repository. */
export class Sandbox {
  root!: string;
  home!: string;
  genieHome!: string;
  paths!: GeniePaths;
  /** First on PATH; holds links to the machine's node, tmux and git. Write there only with `putScript`. */
  bin!: string;
  env!: NodeJS.ProcessEnv;
  repo!: string;
  model!: Model;
  /** The CLI that `genie` and `json` run; by default the checkout's. */
  cli = [CLI];
  /** Who runs what is started from now on; by default the tests' own user. */
  user?: RunOptions['user'];
  /** Marks another folder as trusted by both providers. Call it while no agent is starting. */
  trustInProviders!: (folder: string) => void;
  private cancelAtExit?: () => void;

  constructor(private readonly options: SandboxOptions = {}) {}

  async open(): Promise<this> {
    this.model = this.options.model ?? (await startModel());
    this.root = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-box-')));
    this.home = this.makeFolder('home');
    this.bin = this.makeFolder('bin');
    this.cancelAtExit = atExit(this.abandon);

    // Links, because the folders that hold these may also hold the user's own claude, codex or genie.
    for (const [name, target] of Object.entries({
      node: process.execPath,
      tmux: which('tmux'),
      git: which('git'),
    })) {
      if (target) symlinkSync(target, path.join(this.bin, name));
    }
    for (const name of Object.values<string>(SANDBOX_PROGRAMS)) {
      const target = which(name);
      if (target && !SYSTEM_FOLDERS.includes(path.dirname(target)))
        symlinkSync(target, path.join(this.bin, name));
    }
    const providers = configureProviders(this.home, this.model.url, this.options);
    this.trustInProviders = providers.trust;
    this.env = {
      PATH: [this.bin, PROVIDER_BIN, ...SYSTEM_FOLDERS].join(path.delimiter),
      HOME: this.home,
      GENIE_HOME: path.join(this.home, '.genie'),
      // Codex sets up its helper commands only when its home is outside the temporary folder.
      TMPDIR: this.makeFolder('tmp'),
      SHELL: '/bin/bash',
      LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
      TERM: 'xterm-256color',
      GIT_CONFIG_NOSYSTEM: '1',
      ...providers.env,
      ...this.options.env,
    };
    this.paths = geniePaths(this.env);
    this.genieHome = this.paths.home;
    writeFileSync(path.join(this.home, '.gitconfig'), GIT_CONFIG);
    if (!this.options.emptyHome) warmHome(this.paths);
    if (this.options.settings || (SANDBOX_OBSTACLE !== null && !this.options.emptyHome))
      this.writeSettings(this.options.settings ?? {});
    this.repo = this.makeRepo('sample');
    return this;
  }

  makeFolder(name: string): string {
    const folder = path.join(this.root, name);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** Puts a shell script first on PATH, in place of any program of that name, and returns its path. */
  putScript(name: string, script: string): string {
    const file = path.join(this.bin, name);
    // A write would follow a link, and replace the machine's own program.
    rmSync(file, { force: true });
    writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755, flag: 'wx' });
    return file;
  }

  /** A git repository with one commit on `main`, which takes in any files already in that folder. */
  makeRepo(name: string): string {
    const repo = this.makeFolder(name);
    const readme = path.join(repo, 'README.md');
    if (!existsSync(readme)) writeFileSync(readme, `# ${name}\n`);
    this.git(['init', '-q'], repo);
    this.git(['add', '-A'], repo);
    this.git(['commit', '-qm', 'Start the project'], repo);
    if (this.options.providerTrust !== false) this.trustInProviders(repo);
    return repo;
  }

  writeSettings(settings: object): void {
    mkdirSync(this.genieHome, { recursive: true });
    writeFileSync(this.paths.settings, JSON.stringify(fitToMachine(settings)));
  }

  git(args: string[], cwd = this.repo): string {
    return execFileSync('git', args, { cwd, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  }

  /** Starts any program in the sandbox, without waiting for it. */
  start(command: string, args: string[], { cwd = this.repo, env, input }: RunOptions = {}) {
    return start(command, args, { cwd, env: { ...this.env, ...env }, input, user: this.user });
  }

  run(command: string, args: string[], options?: RunOptions): Promise<RunResult> {
    return this.start(command, args, options).result;
  }

  startGenie(args: string[], options?: RunOptions) {
    return this.start(this.cli[0], [...this.cli.slice(1), ...args], options);
  }

  genie(args: string[], options?: RunOptions): Promise<RunResult> {
    return this.startGenie(args, options).result;
  }

  /** Runs a command with `--json`, demands exit 0 and parses its output. */
  async json<T = any>(args: string[], options?: RunOptions): Promise<T> {
    const rest = args.findIndex((arg) => arg === '--' || arg === '--extra-args');
    const withFlag = args.toSpliced(rest < 0 ? args.length : rest, 0, '--json');
    return JSON.parse(stdoutOf(['genie', ...withFlag], await this.genie(withFlag, options)));
  }

  /** The row of the agent with this name, `team/name` or id; a living one before a killed one. */
  async agent(name: string): Promise<AgentView> {
    const all = await this.listAgents();
    const named = all.filter((agent) => [agent.name, `${agent.team}/${agent.name}`, agent.id].includes(name));
    const agent = named.find(({ status }) => status !== 'killed') ?? named.at(-1);
    if (!agent)
      throw new Error(`No agent is called ${name}; there are: ${all.map((a) => a.name).join(', ')}`);
    return agent;
  }

  /** Over the socket where a controller runs: starting the CLI for every poll would starve the agents. */
  private async listAgents(): Promise<AgentView[]> {
    const socket = await dial(this.paths);
    const client = socket && new ControllerClient(socket, { kind: 'cli', cwd: this.root });
    const agents = await client?.request('agents/list', { all: true }).catch(() => undefined);
    client?.close();
    return agents ?? this.json<AgentView[]>(['ls', '--all']);
  }

  waitForAgent(name: string, match: AgentMatch, options?: WaitOptions): Promise<AgentView> {
    const fits = (agent: AgentView) =>
      typeof match === 'function' ? match(agent) : isDeepStrictEqual(agent, { ...agent, ...match });
    const probe = async () => {
      const agent = await this.agent(name);
      return fits(agent) ? agent : undefined;
    };
    const wanted = typeof match === 'function' ? String(match) : inspect(match);
    const explain = () => this.explain(name);
    return waitFor(`${name} to match ${wanted}`, probe, { interval: 80, explain, ...options });
  }

  /** An agent's row and screen and the end of the controller's log, for a failure message. */
  async explain(name: string): Promise<string> {
    const agent = await this.agent(name).catch(() => undefined);
    const { stdout, stderr } = await this.genie(['read', agent?.id ?? name, '--screen']);
    const log = this.controllerLog().split('\n').slice(-30).join('\n');
    return `Row: ${inspect(agent)}\nScreen:\n${stdout.trimEnd()}${stderr}\nController log:\n${log}`;
  }

  controllerLog(): string {
    return existsSync(this.paths.log) ? readFileSync(this.paths.log, 'utf8') : '';
  }

  /** Runs a command on genie's tmux server, also while the controller is down, and returns its output. */
  async tmux(args: string[], options?: RunOptions): Promise<string> {
    const all = ['-u', '-f', '/dev/null', '-S', this.paths.tmuxSocket, ...args];
    return stdoutOf(['tmux', ...args], await this.run('tmux', all, options)).trimEnd();
  }

  async dispose(): Promise<void> {
    await waitFor("the sandbox's processes to end", () => !killProcessesWithHome(this.home));
    if (!this.options.emptyHome) keepCodeCaches(this.paths);
    this.cancelAtExit?.();
    this.abandon();
    if (!this.options.model) await this.model.stop();
  }

  /** Synchronous, so that it also works when the test process exits without `dispose`. */
  private readonly abandon = (): void => {
    // More than once, because a process may start another just before it is killed.
    for (let round = 0; round < 100; round++) if (!killProcessesWithHome(this.home)) break;
    const ownsGenieHome = this.genieHome.startsWith(this.root + path.sep);
    for (const folder of ownsGenieHome
      ? [this.paths.sockets, this.paths.sandboxTemp, this.root]
      : [this.root]) {
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    }
  };
}

export function createSandbox(options?: SandboxOptions): Promise<Sandbox> {
  return new Sandbox(options).open();
}

/** One sandbox for the enclosing `describe`. Its fields, `model` among them, are set once the tests run. */
export function useSandbox(options?: SandboxOptions): Sandbox {
  const sandbox = new Sandbox(options);
  before('open the sandbox', () => sandbox.open());
  after('dispose of the sandbox', () => sandbox.dispose());
  return sandbox;
}
