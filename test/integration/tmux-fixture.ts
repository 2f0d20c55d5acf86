import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Tmux } from '../../controller/tmux/tmux';
import type { Pane, Placement, TmuxEvent } from '../../controller/tmux/types';
import { geniePaths, type GeniePaths } from '../../protocol/paths';
import { waitFor } from '../rig/wait';

export const SLEEP = ['sleep', '600'];
export const sh = (script: string, ...args: string[]) => ['/bin/sh', '-c', script, 'sh', ...args];

/** The tmux layer on a server of its own, in a throw-away home. */
export class TmuxFixture {
  readonly root = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-tmux-')));
  readonly env = { PATH: process.env.PATH ?? '', HOME: this.root };
  readonly paths: GeniePaths;
  readonly events: TmuxEvent[] = [];
  tmux: Tmux;

  constructor(home = 'home') {
    this.paths = geniePaths({ GENIE_HOME: path.join(this.root, home) });
    for (const folder of [this.paths.controller, this.paths.sockets]) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    }
    this.tmux = this.connect();
  }

  /** As after a restart of the controller. */
  async reconnect(): Promise<void> {
    this.tmux.disconnect();
    await this.controllerLeft();
    this.tmux = this.connect();
  }

  async controllerLeft(): Promise<void> {
    await waitFor('the control client to leave', () => !this.ask('list-clients').includes('control-mode'));
  }

  open(tag: string, argv = SLEEP, placement: Partial<Placement> = {}, cwd = this.root): Promise<Pane> {
    const defaults = { workspace: this.root, window: 'team', ownWindow: false, layout: 'mosaic' } as const;
    return this.tmux.open({ tag, argv, cwd, placement: { ...defaults, title: tag, ...placement } });
  }

  /** A pane that wants bracketed pastes and keeps every byte that it gets. Returns what it has so far. */
  async openRecorder(tag: string, placement: Partial<Placement> = {}): Promise<() => string> {
    const file = path.join(this.root, `${tag}.input`);
    const script = 'stty raw -echo; printf "\\033[?2004hready"; exec cat > "$1"';
    await this.open(tag, sh(script, file), placement);
    await this.shows(tag, 'ready');
    return () => (existsSync(file) ? readFileSync(file, 'utf8') : '');
  }

  /** Asks tmux itself, as a person would. */
  ask(...args: string[]): string {
    const options = { env: this.env, encoding: 'utf8', stdio: 'pipe' } as const;
    return execFileSync('tmux', ['-u', '-N', '-S', this.paths.tmuxSocket, ...args], options).trimEnd();
  }

  describe(pane: Pane, format: string): string {
    return this.ask('display-message', '-p', '-t', pane.id, format);
  }

  serverPid(): number {
    return Number(this.ask('display-message', '-p', '#{pid}'));
  }

  async pane(tag: string): Promise<Pane | undefined> {
    return (await this.tmux.panes()).find((pane) => pane.tag === tag);
  }

  async tags(): Promise<string[]> {
    return (await this.tmux.panes()).map((pane) => pane.tag).sort();
  }

  async shows(tag: string, text: string): Promise<void> {
    const screen = async () => (await this.tmux.screen(tag)).text;
    await waitFor(`"${text}" in ${tag}`, async () => (await screen()).includes(text), { explain: screen });
  }

  dead(tag: string): Promise<Pane> {
    return waitFor(`${tag} to die`, async () => {
      const pane = await this.pane(tag);
      return pane?.dead && pane;
    });
  }

  /** Resolves when `probe` holds right after an event of this type, so only events can drive it. */
  afterEvent(type: TmuxEvent['type'], probe: () => Promise<unknown>): Promise<unknown> {
    let held = false;
    this.tmux.subscribe((event) => {
      if (event.type !== type || held) return;
      probe().then(
        (value) => (held ||= Boolean(value)),
        () => {},
      );
    });
    return waitFor(`a telling ${type} event`, () => held);
  }

  async dispose(): Promise<void> {
    this.tmux.disconnect();
    this.tmux = this.connect();
    await this.tmux.stopServer();
    this.tmux.disconnect();
    for (const folder of [this.root, this.paths.sockets]) rmSync(folder, { recursive: true, force: true });
  }

  private connect(): Tmux {
    const tmux = new Tmux(this.paths, { info() {}, error() {} });
    tmux.subscribe((event) => this.events.push(event));
    return tmux;
  }
}

/** Gives each test of the suite a fresh fixture, and keeps the real HOME from its server. */
export function eachWithTmux(use: (fixture: TmuxFixture) => void): void {
  let fixture: TmuxFixture;
  let original: NodeJS.ProcessEnv;
  beforeEach(() => {
    fixture = new TmuxFixture();
    original = process.env;
    process.env = { ...fixture.env };
    use(fixture);
  });
  afterEach(async () => {
    process.env = original;
    await fixture.dispose();
  });
}
