import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import type { AttachTarget, Pane } from '../../controller/tmux/types';
import { waitFor } from '../rig/wait';
import { eachWithTmux, sh, SLEEP, TmuxFixture } from './tmux-fixture';

describe('tmux windows and viewers', () => {
  let t: TmuxFixture;
  /** A second server, whose panes are the terminals in which a person attaches. */
  let terminals: TmuxFixture;
  eachWithTmux((fixture) => (t = fixture));
  beforeEach(() => (terminals = new TmuxFixture()));
  afterEach(() => terminals.dispose());

  const size = (pane: Pane) => t.describe(pane, '#{pane_width}x#{pane_height}');
  const sizeBecomes = (pane: Pane, wanted: string) =>
    waitFor(`a size of ${wanted}`, () => size(pane) === wanted, { explain: () => size(pane) });
  const viewSessions = () => t.ask('list-sessions', '-F', '#S').match(/^view\+/gm)?.length ?? 0;

  async function view(name: string, target: AttachTarget, host = terminals): Promise<Pane> {
    const { command, args } = await t.tmux.attachCommand(target);
    return host.open(name, [command, ...args], { ownWindow: true });
  }

  function resizeTerminal(terminal: Pane, width: number, height: number): void {
    // On the terminal device, since its own server would undo a resize of its window.
    terminals.ask(
      'run-shell',
      `stty cols ${width} rows ${height} < ${terminals.describe(terminal, '#{pane_tty}')}`,
    );
  }

  it('opens 50 panes at once, none smaller than 80x24', async () => {
    const tags = Array.from({ length: 50 }, (_, index) => `p${index}`);
    const panes = await Promise.all(tags.map((tag) => t.open(tag)));
    assert.deepEqual(await t.tags(), tags.toSorted());
    for (const pane of panes) {
      const [width, height] = size(pane).split('x').map(Number);
      assert.ok(width >= 80 && height >= 24, `${pane.tag} is ${width}x${height}`);
    }
    const windows = t.ask('list-windows', '-t', panes[0].id, '-F', '#W #{window_panes}').split('\n');
    assert.deepEqual(
      [windows.length, windows[0], windows[1], windows[12]],
      [13, 'team 4', 'team-2 4', 'team-13 2'],
    );
  });

  it('puts vertical panes side by side, and retiles when one closes', async () => {
    const panes: Pane[] = [];
    for (const tag of ['a', 'b', 'c', 'd']) panes.push(await t.open(tag, SLEEP, { layout: 'vertical' }));
    const place = (pane: Pane) => `${t.describe(pane, '#W #{pane_left}')} ${size(pane)}`;
    assert.deepEqual(panes.map(place), [
      'team 0 80x39',
      'team 81 80x39',
      'team 162 80x39',
      'team-2 0 120x40',
    ]);
    await t.tmux.close('b');
    assert.deepEqual([panes[0], panes[2]].map(place), ['team 0 80x39', 'team 81 80x39']);
    await t.tmux.close('a');
    assert.equal(place(panes[2]), 'team 0 120x40');
  });

  it('keeps workspaces, sessions and windows with like names apart', async () => {
    const [one, two] = ['one', 'two'].map((parent) => path.join(t.root, parent, 'my.app'));
    for (const folder of [one, two]) mkdirSync(folder, { recursive: true });
    const panes = [
      await t.open('a', SLEEP, { workspace: one, window: 'quest-two' }),
      await t.open('b', SLEEP, { workspace: one, window: 'quest' }),
      await t.open('c', SLEEP, { workspace: one, window: 'quest', ownWindow: true }),
      await t.open('d', SLEEP, { workspace: two, window: 'quest' }),
      await t.open('e', SLEEP, { session: 'quest-two' }),
      await t.open('f', SLEEP, { session: 'quest' }),
    ];
    assert.equal(new Set(panes.map((pane) => t.describe(pane, '#{window_id}'))).size, 6);
    const sessions = panes.map((pane) => t.describe(pane, '#S'));
    assert.match(sessions[0], /^my_app-\w{6}$/);
    assert.deepEqual(sessions.slice(1), [sessions[0], sessions[0], sessions[3], 'quest-two', 'quest']);
    assert.notEqual(sessions[3], sessions[0]);
  });

  it('shows a workspace with titled borders, at its own size in a small terminal', async () => {
    const a = await t.open('a', SLEEP, { title: 'alice #[x]', color: 'orange' });
    await t.open('b');
    const before = size(a);
    const terminal = await view('terminal', { workspace: t.root });
    await terminals.shows('terminal', 'alice #[x]');
    assert.match((await terminals.tmux.screen('terminal')).styled, /38;5;208m.*alice/);
    resizeTerminal(terminal, 50, 10);
    await waitFor('the small client', () => t.ask('list-clients').includes('50x10'));
    assert.equal(size(a), before);
    assert.equal((await t.pane('a'))?.viewers, 1);
    await assert.rejects(t.tmux.attachCommand({ workspace: '/elsewhere' }), { code: 'not_found' });
  });

  it('finds a workspace whose panes are all in a chosen session', async () => {
    await t.open('a', sh('echo here; exec sleep 600'), { session: 'mine' });
    await view('terminal', { workspace: t.root });
    await terminals.shows('terminal', 'here');
  });

  it('shows one pane alone, at the size of its viewer until that leaves', async () => {
    const a = await t.open('a', sh('echo first; exec cat'));
    const b = await t.open('b', sh('echo second; exec cat'));
    const joined = t.afterEvent('panes', async () => (await t.pane('a'))?.viewers === 1);
    const terminal = await view('terminal', { tag: 'a', bare: true });
    await joined;
    await t.open('c', sh('echo third; exec cat'));
    await terminals.shows('terminal', 'first');
    assert.equal((await terminals.tmux.screen('terminal')).text.trim(), 'first');
    assert.deepEqual(await t.tags(), ['a', 'b', 'c']);
    assert.equal(t.describe(b, '#{window_panes} #{window_active_clients}'), '2 0');

    await waitFor('an idle viewer', async () => (await t.tmux.screen('a')).viewerIdleMs! > 1500);
    await terminals.tmux.press('terminal', 'C-b', 'd');
    await t.shows('a', '^Bd');
    const typedAt = Number(t.ask('list-clients', '-t', `view+${terminal.pid}`, '-F', '#{client_activity}'));
    assert.ok((await t.tmux.screen('a')).viewerIdleMs! <= Date.now() - typedAt * 1000);
    assert.equal((await t.tmux.screen('b')).viewerIdleMs, null);

    resizeTerminal(terminal, 60, 15);
    await sizeBecomes(a, '60x15');
    await terminals.tmux.close('terminal');
    await sizeBecomes(a, '120x40');
    assert.deepEqual(await t.pane('a'), a);
    assert.equal(viewSessions(), 0);
  });

  it('names the agent and the way to detach', async () => {
    const a = await t.open('a', SLEEP, { title: 'alice', color: '#ff8800' });
    await view('terminal', { tag: 'a', bare: false });
    await terminals.shows('terminal', 'Detach');
    const { text } = await terminals.tmux.screen('terminal');
    assert.match(text.trim(), /^alice +Detach: Ctrl-b Ctrl-b d$/);
    await terminals.tmux.press('terminal', 'C-b', 'd');
    assert.equal((await terminals.dead('terminal')).exitCode, 0);
    assert.deepEqual(await t.pane('a'), a);
  });

  it('ends every viewer of a pane that closes', async () => {
    await t.open('a');
    await t.open('b');
    for (const name of ['one', 'two']) await view(name, { tag: 'a', bare: true });
    await waitFor('both viewers', async () => (await t.pane('a'))?.viewers === 2);
    await t.tmux.close('a');
    for (const name of ['one', 'two']) await terminals.dead(name);
    assert.equal(viewSessions(), 0);
  });

  it('outlives viewers that leave together, or are slow to leave', async () => {
    const a = await t.open('a');
    const viewers: Pane[] = [];
    for (const name of ['one', 'two', 'three']) viewers.push(await view(name, { tag: 'a', bare: true }));
    await waitFor('the viewers', async () => (await t.pane('a'))?.viewers === 3);
    // The terminals' server would continue a paused viewer at once.
    const paused = [terminals.serverPid(), viewers[0].pid];
    for (const pid of paused) process.kill(pid, 'SIGSTOP');
    try {
      t.ask('detach-client', '-s', `view+${viewers[0].pid}`);
      for (const { pid } of viewers.slice(1)) process.kill(pid, 'SIGKILL');
      await waitFor('their sessions to go', () => viewSessions() === 0);
    } finally {
      for (const pid of paused.toReversed()) process.kill(pid, 'SIGCONT');
    }
    await waitFor('no viewer', async () => (await t.pane('a'))?.viewers === 0);
    assert.deepEqual(await t.pane('a'), a);
  });

  it('attaches from a pane of the same server, but never to itself', async () => {
    await t.open('a', sh('echo first; exec cat'));
    await view('inside', { tag: 'a', bare: false }, t);
    await t.shows('inside', 'first');
    assert.equal((await t.pane('inside'))?.viewers, 0);
    await view('mirror', { workspace: t.root }, t);
    await t.shows('mirror', 'already part of that view');
  });

  it("leaves nothing for a command that isn't run, and shows no stranger after a restart", async () => {
    const old = await t.open('a');
    const { command, args } = await t.tmux.attachCommand({ tag: 'a', bare: true });
    assert.equal(viewSessions(), 0);
    await t.tmux.stopServer();
    assert.equal((await t.open('b')).id, old.id);
    // tmux can drop what a pane printed in its last moment, so this one stays.
    await terminals.open('terminal', ['sh', '-c', '"$@"; echo "exit $?"; exec cat', 'sh', command, ...args]);
    await terminals.shows('terminal', 'exit 1');
    assert.match(await terminals.tmux.history('terminal'), /pane is gone/);
  });
});
