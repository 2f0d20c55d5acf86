import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectTo } from '../../protocol/dial';
import {
  HOOK_PATIENCE_MS,
  hookStartFile,
  MAX_HOOK_BYTES,
  MAX_SPOOL_BYTES,
  MAX_SPOOLED_CALLS,
  spoolCall,
  spooledFiles,
} from '../../protocol/hooks';
import { crash } from '../rig/processes';
import { waitFor } from '../rig/wait';
import { useHome } from './fixtures/recording-controller';

const SILENT = { code: 0, stdout: '', stderr: '' };

for (const [title, PATH] of [
  ['with Perl', '/usr/bin:/bin'],
  ['with nothing on PATH', '/nonexistent'],
]) {
  describe(`the hook shim, ${title}`, () => {
    const home = useHome();
    beforeEach(async () => {
      await home.genie(['controller', 'start']);
      // Saving it blocks a first controller, on a busy disk for longer than a hook waits.
      await waitFor('its code cache', () =>
        readdirSync(home.paths.controller).some((name) => /^controller-.*\.cache$/.test(name)),
      );
    });
    const fire = (payload: object, ...rest: string[]) =>
      home.start(home.paths.hookShim, ['agent-1', '7', ...rest], {
        env: { PATH },
        input: JSON.stringify(payload),
      });
    const hook = (payload: object, ...rest: string[]) => fire(payload, ...rest).result;
    const seen = () => home.record('hook').map(({ payload }) => payload.n);

    it('carries a large payload whole, and prints the reply', async () => {
      const payload = { text: `%s \\n $(id) "é😀"\n`.repeat(100_000), reply: { decision: 'ü' } };
      const before = Date.now();
      assert.deepEqual(await hook(payload), { ...SILENT, stdout: '{"decision":"ü"}' });
      const [{ at, ...call }] = home.record('hook');
      assert.deepEqual(call, { event: 'hook', agentId: 'agent-1', launch: 7, payload, replayed: false });
      assert.ok(at >= before && at <= Date.now());
    });

    it('takes equal calls as two, and prints nothing without a reply', async () => {
      assert.deepEqual([await hook({ n: 1 }), await hook({ n: 1 })], [SILENT, SILENT]);
      assert.deepEqual(seen(), [1, 1]);
    });

    it('lets a hook go early, and still handles its call, once', async () => {
      const release = home.set('hold-hook');
      assert.deepEqual(await hook({ n: 1, early: true, block: true, reply: 'too late' }, 'wait'), SILENT);
      assert.deepEqual(home.record('hook handled'), []);
      release();
      await waitFor('its end', () => home.record('hook handled').length);
      assert.deepEqual([seen(), spooledFiles(home.paths), home.record('hook went away')], [[1], [], []]);
    });

    it('lets a waiting hook outlast the time limit', async () => {
      const release = home.set('hold-hook');
      const result = hook({ block: true, reply: 'allow' }, 'wait');
      await waitFor('the call', () => home.record('hook').length);
      // Time passing is the subject here.
      await sleep(HOOK_PATIENCE_MS + 500);
      release();
      assert.deepEqual(await result, { ...SILENT, stdout: '"allow"' });
    });

    it('closes its connection on SIGTERM, and spools nothing', async () => {
      home.set('hold-hook');
      const { child, result } = fire({ block: true }, 'wait');
      await waitFor('the call', () => home.record('hook').length);
      child.kill('SIGTERM');
      assert.deepEqual(await result, SILENT);
      await waitFor('the abort', () => home.record('hook went away').length);
      assert.deepEqual(spooledFiles(home.paths), []);
    });

    it('gives up on a paused controller, which later gets each call once and in order', async () => {
      process.kill(home.pid, 'SIGSTOP');
      assert.deepEqual(await hook({ n: 1, reply: 'late' }), SILENT);
      assert.deepEqual(await hook({ n: 2, reply: 'late' }, 'wait'), SILENT);
      process.kill(home.pid, 'SIGCONT');
      await hook({ n: 3 });
      await waitFor('the third call', () => seen().includes(3));
      assert.deepEqual(seen(), [1, 2, 3]);
    });

    it('restarts a killed controller, which replays the call before it starts its services', async () => {
      await crash(home.pid);
      assert.deepEqual(await hook({ n: 1, reply: 'late' }), SILENT);
      await waitFor('the second start', () => home.record('start').length === 2);
      const events = home.record().map(({ event, replayed }) => (replayed ? 'replay' : event));
      assert.deepEqual(events, ['open', 'start', 'open', 'replay', 'start']);
    });

    it('leaves a stopped controller alone, and keeps the calls for the next', async () => {
      await home.genie(['controller', 'stop']);
      for (const n of [1, 2, 3]) assert.deepEqual(await hook({ n }), SILENT);
      assert.ok(!existsSync(hookStartFile(home.paths)));
      assert.equal(home.record('open').length, 1);
      await home.genie(['controller', 'start']);
      assert.deepEqual(seen(), [1, 2, 3]);
      assert.deepEqual(spooledFiles(home.paths), []);
    });

    it('gives up on a controller that is slow to start, without doubling the call', async () => {
      await crash(home.pid);
      const release = home.set('hold-open');
      await hook({ n: 1 });
      await waitFor('the second controller', () => home.record('open').length === 2);
      assert.deepEqual(await hook({ n: 2 }), SILENT);
      release();
      await hook({ n: 3 });
      await waitFor('the third call', () => seen().includes(3));
      assert.deepEqual(seen(), [1, 2, 3]);
    });
  });
}

describe('the hook socket', () => {
  const home = useHome();

  it('takes no garbage and no oversized call, and serves others beside a call that stalls', async () => {
    await home.genie(['controller', 'start']);
    const post = (length: number) => `POST /hook/agent-1/7/1 HTTP/1.0\r\nContent-Length: ${length}\r\n\r\n`;
    const stalled = (await connectTo(home.paths.hookSocket))!;
    stalled.write(`${post(100)}{"half`);
    for (const garbage of [
      '\0\xff not HTTP\r\n\r\n',
      `GET /${'x'.repeat(100_000)} HTTP/1.0\r\n\r\n`,
      'POST /elsewhere HTTP/1.0\r\n\r\n',
      post(-1),
      `${post(2 * MAX_HOOK_BYTES)}"${'x'.repeat(MAX_HOOK_BYTES)}`,
    ]) {
      const socket = (await connectTo(home.paths.hookSocket))!.resume();
      socket.write(garbage);
      await waitFor(`${JSON.stringify(garbage.slice(0, 40))} to be dropped`, () => socket.destroyed);
    }
    await home.start(home.paths.hookShim, ['agent-1', '7'], { input: '{"n":1}' }).result;
    stalled.destroy();
    await waitFor('the proper call', () => home.record('hook').length > 0);
    assert.deepEqual(
      home.record('hook').map(({ payload }) => payload),
      [{ n: 1 }],
    );
    assert.doesNotMatch(home.log(), /Uncaught|Unhandled/);
  });
});

describe('the hook spool', () => {
  const home = useHome();
  const call = (at: number, body = '{}') => ({ agentId: 'agent-1', launch: 1, pid: at, at, body });

  it('is replayed while the controller runs, past what it cannot read', async () => {
    await home.genie(['controller', 'start']);
    writeFileSync(path.join(home.paths.spool, '000000000000001-1-2.json'), '{"');
    spoolCall(home.paths, call(2, 'a secret, and no JSON'));
    spoolCall(home.paths, call(3));
    await waitFor('an empty spool', () => spooledFiles(home.paths).length === 0);
    assert.deepEqual(
      home.record('hook').map(({ at }) => at),
      [3],
    );
    assert.doesNotMatch(home.log(), /secret/);
  });

  it('drops its oldest calls when there are too many, or they are too large', () => {
    mkdirSync(home.paths.spool, { recursive: true });
    const fill = (at: number, bytes: number) =>
      writeFileSync(path.join(home.paths.spool, `${String(at).padStart(15, '0')}-1-${bytes}.json`), '');
    const times = () => spooledFiles(home.paths).map((name) => parseInt(name));
    for (let at = 1; at <= MAX_SPOOLED_CALLS; at++) fill(at, 2);
    spoolCall(home.paths, call(5000));
    assert.deepEqual([times().length, times()[0], times().at(-1)], [MAX_SPOOLED_CALLS, 2, 5000]);
    fill(5001, MAX_SPOOL_BYTES);
    spoolCall(home.paths, call(5002));
    assert.deepEqual(times(), [5002]);
  });
});
