import assert from 'node:assert/strict';
import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { KeepAwake } from '../../controller/system/processes/keep-awake';
import { loginShellPath } from '../../controller/system/processes/login-path';
import { endProcessTree } from '../../controller/system/processes/tree';
import { outputUnder } from '../../controller/system/processes/written';
import { isAlive } from '../rig/processes';
import { waitFor } from '../rig/wait';

const SYSTEM_PATH = '/usr/bin:/bin';
/** Longer than a test may take: whatever passes with it did not wait it out. */
const ENDLESS = { graceMs: 600_000 };

describe('processes', () => {
  let folder: string;
  let started: ChildProcess[];
  beforeEach(() => {
    folder = mkdtempSync(path.join(tmpdir(), 'genie-processes-'));
    started = [];
  });
  afterEach(() => {
    for (const child of started) child.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true });
  });

  it("sees a pane's commands at work, but not its agent, with /proc and without", async () => {
    const pane = (script: string) => {
      started.push(spawn(process.execPath, ['-e', script], { detached: true, stdio: 'ignore' }));
      return started.at(-1)!.pid!;
    };
    const redraws = pane("setInterval(() => console.log('.'), 10)");
    // `yes` ends when its reader does.
    const runs = pane("child_process.spawn('yes', { detached: true }).stdout.resume()");
    for (const hasProc of new Set([process.platform === 'linux', false])) {
      await waitFor('a sign of the command', () => outputUnder(runs, hasProc));
      assert.equal(await outputUnder(redraws, hasProc), 0);
    }
  });

  const write = (name: string, text: string) => writeFileSync(path.join(folder, name), text, { mode: 0o755 });
  const lines = (name: string) =>
    existsSync(path.join(folder, name))
      ? readFileSync(path.join(folder, name), 'utf8').split('\n').slice(0, -1)
      : [];
  const pids = (count: number) =>
    waitFor(`${count} pids`, () => lines('pids').length >= count && lines('pids').map(Number));

  function assertGone(all: number[]): void {
    for (const pid of all) assert.equal(isAlive(pid), false, `${pid} is alive`);
  }

  describe('endProcessTree', () => {
    function start(script: string, id: string = randomUUID()) {
      const env = { PATH: SYSTEM_PATH, GENIE_SESSION: id };
      const child = spawn('/bin/sh', ['-c', script], { cwd: folder, env, stdio: 'ignore' });
      started.push(child);
      return { pid: child.pid!, marker: `GENIE_SESSION=${id}`, id };
    }

    it('ends children without the marker, orphans with it, and paused ones', async () => {
      const root = start(`
        env -i sleep 600 & echo $! >> pids
        (sleep 600 & echo $! >> pids)
        sleep 600 & kill -STOP $!; echo $! >> pids
        wait`);
      const children = await pids(3);
      await endProcessTree(root, ENDLESS);
      assertGone([root.pid, ...children]);
    });

    it('lets the root go first', async () => {
      const root = start(`
        sh -c 'trap "echo child >> order; exit" TERM; echo $$ >> pids; while :; do sleep 600 & wait; done' &
        trap 'echo root >> order; exit' TERM; echo $$ >> pids; wait`);
      await pids(2);
      await endProcessTree(root, ENDLESS);
      assert.deepEqual(lines('order'), ['root', 'child']);
    });

    it('kills what ignores SIGTERM and keeps forking', async () => {
      const root = start(`trap '' TERM; while :; do env -i sleep 600 & echo $! >> pids; sleep 0.01; done`);
      await pids(3);
      await endProcessTree(root, { graceMs: 200 });
      assertGone([root.pid, ...(await pids(3))]);
    });

    it('gives no warning without grace, and needs no root', async () => {
      const root = start(`trap 'echo warned >> order' TERM; sleep 600 & echo $! >> pids; wait`);
      const children = await pids(1);
      await endProcessTree({ pid: null, marker: root.marker }, { graceMs: 0 });
      assertGone([root.pid, ...children]);
      assert.deepEqual(lines('order'), []);
    });

    it('counts a zombie as gone', async () => {
      const id = randomUUID();
      const parent = start(`GENIE_SESSION=${id} sh -c 'echo $$ >> pids; exec sleep 600' & exec sleep 600`);
      const [pid] = await pids(1);
      await endProcessTree({ pid, marker: `GENIE_SESSION=${id}` }, ENDLESS);
      assertGone([pid]);
      assert.ok(isAlive(parent.pid));
    });

    it('spares a stranger with the pid, or with a longer marker', async () => {
      const id = randomUUID();
      const stranger = start('echo $$ >> pids; exec sleep 600', `${id}0`);
      await pids(1);
      await endProcessTree({ pid: stranger.pid, marker: `GENIE_SESSION=${id}` }, { graceMs: 0 });
      assert.ok(isAlive(stranger.pid));
    });

    it('spares the calling process, even when that carries the marker', async () => {
      const id = randomUUID();
      const script = `require('./controller/system/processes/tree.ts')
        .endProcessTree({ pid: process.pid, marker: 'GENIE_SESSION=${id}' }, { graceMs: 0 })`;
      const caller = spawn(process.execPath, ['-r', 'tsx/cjs', '-e', script], { env: { GENIE_SESSION: id } });
      assert.deepEqual(await once(caller, 'exit'), [0, null]);
    });
  });

  describe('loginShellPath', () => {
    const ask = (shell = '/bin/bash') => loginShellPath({ SHELL: shell, HOME: folder, PATH: SYSTEM_PATH });

    it('reads PATH through noise, prompts and background jobs, and asks once', async () => {
      write(
        '.bash_profile',
        `echo run >> ~/runs; printf 'PATH=/wrong \\033[1m'; read answer; sleep 600 & echo $! >> ~/pids
         case $- in *i*) PATH="/my tools:/bin";; esac; trap 'echo bye' EXIT`,
      );
      try {
        assert.deepEqual([await ask(), await ask()], ['/my tools:/bin', '/my tools:/bin']);
        assert.deepEqual(lines('runs'), ['run']);
      } finally {
        process.kill((await pids(1))[0], 'SIGKILL');
      }
    });

    it('gives null for a shell that is missing, leaves early or hangs', async () => {
      assert.equal(await ask(path.join(folder, 'missing')), null);
      assert.equal(await ask('/usr/bin/false'), null);
      write('.bash_profile', `sh -c 'echo $$ >> ~/pids; exec sleep 600'`);
      assert.equal(await ask(), null);
      const [pid] = await pids(1);
      await waitFor('the hung command to end', () => !isAlive(pid));
    });
  });

  describe('KeepAwake', () => {
    const HOLDING = 'echo $$ >> "${0%/*}/pids"; while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"';
    const logged: string[] = [];
    const log = { info: (message: string) => logged.push(message), error() {} };
    const originalPath = process.env.PATH;
    beforeEach(() => (process.env.PATH = folder));
    afterEach(() => (process.env.PATH = originalPath));

    function inhibitor(script: string): void {
      for (const name of ['systemd-inhibit', 'caffeinate']) write(name, `#!/bin/sh\n${script}\n`);
    }

    it('holds once while on, and lets go when off', async () => {
      inhibitor(HOLDING);
      const awake = new KeepAwake(log);
      awake.set(true);
      awake.set(true);
      const [holder] = await pids(1);
      assert.ok(isAlive(holder));
      awake.set(false);
      await waitFor('the hold to end', () => !isAlive(holder));
      assert.equal(lines('pids').length, 1);
    });

    it('lets go when its process is killed', async () => {
      inhibitor(HOLDING);
      const script = `new (require('./controller/system/processes/keep-awake.ts').KeepAwake)(console).set(true);
        setInterval(() => {}, 1000)`;
      const controller = spawn(process.execPath, ['-r', 'tsx/cjs', '-e', script], { env: { PATH: folder } });
      started.push(controller);
      const [holder] = await pids(1);
      controller.kill('SIGKILL');
      await waitFor('the hold to end', () => !isAlive(holder));
    });

    it('does not ask again after a refusal', async () => {
      inhibitor('echo $$ >> "${0%/*}/pids"; exit 1');
      const refused = new KeepAwake(log);
      refused.set(true);
      await waitFor('the refusal', () => logged.length === 1);
      refused.set(false);
      refused.set(true);
      new KeepAwake(log).set(true);
      await waitFor("another instance's refusal", () => logged.length === 2);
      assert.equal(lines('pids').length, 2);
    });
  });
});
