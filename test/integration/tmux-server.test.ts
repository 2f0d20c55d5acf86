import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { listProcesses } from '../../controller/system/processes/table';
import { inspectTmux } from '../../controller/tmux/program';
import { isAlive } from '../rig/processes';
import { waitFor } from '../rig/wait';
import { eachWithTmux, sh, TmuxFixture } from './tmux-fixture';

const exited = (pid: number) => waitFor(`${pid} to exit`, () => !isAlive(pid));

describe('the tmux server', () => {
  let t: TmuxFixture;
  eachWithTmux((fixture) => (t = fixture));

  it('is not started by looking, checking or stopping', async () => {
    await t.tmux.require(process.env.PATH);
    assert.deepEqual(await t.tmux.panes(), []);
    await t.tmux.close('a');
    await t.tmux.stopServer();
    await assert.rejects(t.tmux.attachCommand({ workspace: t.root }), { code: 'not_found' });
    assert.equal(existsSync(t.paths.tmuxSocket), false);
  });

  it('says how to get a tmux that is missing or too old', async () => {
    await assert.rejects(t.tmux.require(t.root), {
      code: 'tmux_missing',
      message: /not found.*Install tmux/,
    });
    assert.equal((await inspectTmux(t.root)).state, 'error');
    writeFileSync(path.join(t.root, 'tmux'), '#!/bin/sh\necho tmux 3.0a\n', { mode: 0o755 });
    await assert.rejects(t.tmux.require(t.root), { code: 'tmux_missing', message: /3\.0a.*too old.*3\.2/ });
    assert.match((await inspectTmux(t.root)).remedy!, /Install tmux 3\.2/);
    const { state, remedy } = await inspectTmux(process.env.PATH);
    assert.deepEqual([state, remedy], ['ok', null]);
  });

  it('is reached with the tmux that started it when PATH has none', async () => {
    await t.open('a');
    await t.reconnect();
    process.env.PATH = t.root;
    await t.tmux.require(t.root);
    assert.deepEqual(await t.tags(), ['a']);
  });

  it("takes neither the user's config nor the controller's variables, and speaks UTF-8 with no locale", async () => {
    writeFileSync(path.join(t.root, '.tmux.conf'), 'set -g base-index 5\nset -g destroy-unattached on\n');
    Object.assign(process.env, { LC_ALL: 'C', GENIE_SESSION: 'parent', TMUX: `${t.root}/other,1,0` });
    const pane = await t.open('a', sh('env; echo "日本 é"; exec sleep 600'));
    await t.shows('a', '日本 é');
    assert.doesNotMatch(await t.tmux.history('a'), /GENIE_SESSION|LC_ALL|other/);
    assert.equal(t.describe(pane, '#{window_index} #{mouse} #{history_limit}'), '0 1 50000');
  });

  it('works in a home that is too long for a socket, and holds formats', async () => {
    const far = new TmuxFixture(`#{pid} [a]* ${'long-'.repeat(25)}`);
    try {
      await far.open('a', sh('exit 3'));
      assert.equal((await far.dead('a')).exitCode, 3);
    } finally {
      await far.dispose();
    }
  });

  it('outlives a killed controller, whose half-made panes the next one finds', async () => {
    const script = `
      const { Tmux } = require('./controller/tmux/tmux.ts');
      const tmux = new Tmux(${JSON.stringify(t.paths)}, console);
      const placement = { workspace: '/', window: 'w', ownWindow: false, layout: 'mosaic', title: 't' };
      const open = (tag) => tmux.open({ tag, argv: ['sleep', '600'], cwd: '/', placement });
      open('first').then(() => {
        for (let n = 0; n < 30; n++) open('p' + n).then(() => console.log('opened'));
      });`;
    const controller = spawn(process.execPath, ['-r', 'tsx/cjs', '-e', script], { env: t.env });
    await once(controller.stdout, 'data');
    const server = t.serverPid();
    assert.notEqual((await listProcesses()).find(({ pid }) => pid === server)?.parent, controller.pid);
    controller.kill('SIGKILL');
    await t.controllerLeft();
    const panes = await t.tmux.panes();
    assert.ok(panes.length >= 2 && panes.every((pane) => !pane.dead));
    assert.equal(
      panes.length,
      t.ask('list-panes', '-a', '-F', '#{pane_start_command}').match(/sleep/g)?.length,
    );
  });

  it('outlives a controller that dies with a long reply unread', async () => {
    const pane = await t.open('a', sh('seq -f %0100g 20000; echo end; exec sleep 600'));
    await t.shows('a', 'end');
    await t.reconnect();
    const script = `
      const tmux = new (require('./controller/tmux/tmux.ts').Tmux)(${JSON.stringify(t.paths)}, console);
      tmux.screen('a').then(() => tmux.panes()).then(() => {
        tmux.history('a');
        setImmediate(() => process.kill(process.pid, 'SIGKILL'));
      });`;
    const controller = spawn(process.execPath, ['-r', 'tsx/cjs', '-e', script], { env: t.env });
    assert.deepEqual(await once(controller, 'exit'), [null, 'SIGKILL']);
    await t.controllerLeft();
    assert.deepEqual(await t.tmux.panes(), [pane]);
  });

  it('exits once it has neither panes nor a controller', async () => {
    await t.open('a');
    const server = t.serverPid();
    await t.tmux.close('a');
    t.tmux.disconnect();
    await exited(server);
    await assert.rejects(t.open('b'), { code: 'tmux_failed' });
  });

  it('is reported gone when killed, and an id that the next one reuses hits no stranger', async () => {
    const old = await t.open('old');
    await t.tmux.screen('old');
    const gone = t.afterEvent('panes', async () => (await t.tags()).length === 0);
    process.kill(t.serverPid(), 'SIGKILL');
    await gone;
    const fresh = await t.open('new');
    assert.equal(fresh.id, old.id);
    await assert.rejects(t.tmux.press('old', 'C-c'), { code: 'not_found' });
    await t.tmux.close('old');
    assert.deepEqual(await t.tmux.panes(), [fresh]);
  });

  it('is not mistaken for a process that got its pid', async () => {
    await t.open('a');
    await t.tmux.stopServer();
    const file = path.join(t.paths.controller, 'tmux.json');
    const stranger = spawn('sleep', ['600']);
    try {
      writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), pid: stranger.pid }));
      assert.deepEqual(await t.tmux.panes(), []);
      await t.tmux.stopServer();
      assert.ok(isAlive(stranger.pid!));
    } finally {
      stranger.kill();
    }
  });

  it('is reached again after its socket is deleted, or its client detached', async () => {
    const pane = await t.open('a');
    rmSync(t.paths.tmuxSocket);
    await t.tmux.attachCommand({ tag: 'a', bare: true });
    assert.ok(existsSync(t.paths.tmuxSocket));
    await t.reconnect();
    rmSync(t.paths.tmuxSocket);
    assert.deepEqual(await t.tmux.panes(), [pane]);
    t.ask('kill-session', '-t', '=(genie)');
    assert.deepEqual(await t.tmux.panes(), [pane]);
  });

  it('is an error, not an empty list, while its socket cannot come back', async () => {
    const far = new TmuxFixture('long-'.repeat(25));
    try {
      await far.open('a');
      await far.reconnect();
      rmSync(far.paths.sockets, { recursive: true });
      writeFileSync(far.paths.sockets, '');
      await assert.rejects(far.tmux.panes(), { code: 'tmux_failed', message: /running but out of reach/ });
      const back = far.afterEvent('panes', async () => (await far.tags()).includes('a'));
      rmSync(far.paths.sockets);
      mkdirSync(far.paths.sockets, { mode: 0o700 });
      await back;
    } finally {
      await far.dispose();
    }
  });

  it('is an error while paused, for an old connection and a new one, and announced when back', async () => {
    const other = new TmuxFixture();
    const both = [t, other];
    try {
      for (const fixture of both) await fixture.open('a');
      await other.reconnect();
      const servers = both.map((fixture) => fixture.serverPid());
      for (const pid of servers) process.kill(pid, 'SIGSTOP');
      await Promise.all(both.map(({ tmux }) => assert.rejects(tmux.panes(), { code: 'tmux_failed' })));
      const back = both.map((fixture) => fixture.afterEvent('panes', () => fixture.pane('a')));
      for (const pid of servers) process.kill(pid, 'SIGCONT');
      await Promise.all(back);
    } finally {
      await other.dispose();
    }
  });
});
