import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Notifier } from '../../controller/agents/supervision/notifier';
import { geniePaths } from '../../protocol/paths';

describe('a notification whose command fails', () => {
  let home: string;
  let notifier: any;
  let notices: object[];
  let timers: { ms: number; action: () => void }[];
  const file = (name: string) => path.join(home, name);
  const tries = () => readFileSync(file('tries'), 'utf8').trim().split('\n').length;
  const isTold = () => readFileSync(file('controller/notified.json'), 'utf8').includes('blocked');
  async function review(): Promise<void> {
    notifier.review();
    await notifier.commands.drained();
  }
  /** Returns the pauses that it has skipped. */
  async function runTimers(): Promise<number[]> {
    const pauses = [];
    for (let timer = timers.shift(); timer; timer = timers.shift()) {
      pauses.push(timer.ms);
      timer.action();
      await notifier.commands.drained();
    }
    return pauses;
  }

  beforeEach(async () => {
    home = mkdtempSync(path.join(tmpdir(), 'genie-notifier-'));
    const paths = geniePaths({ GENIE_HOME: home });
    mkdirSync(paths.controller);
    const command = `cat >> '${file('tries')}'; test -e '${file('online')}'`;
    writeFileSync(paths.settings, JSON.stringify({ notify: { command } }));
    [notices, timers] = [[{ key: 'blocked', notification: { text: 'Blocked' }, recurs: true }], []];
    const clock = { after: (ms: number, action: () => void) => (timers.push({ ms, action }), () => {}) };
    const deps = { paths, clock, registry: { all: () => [] }, bus: { subscribe() {} }, log: { error() {} } };
    notifier = Object.assign(new Notifier(deps as any), {
      notices: () => notices,
      environmentFor: () => ({ PATH: '/usr/bin:/bin', HOME: home }),
    });
    await review();
  });
  afterEach(() => rmSync(home, { recursive: true }));

  it('is sent again, and is on record only once it has got through', async () => {
    await review();
    assert.deepEqual([tries(), isTold()], [1, false]);
    writeFileSync(file('online'), '');
    await runTimers();
    await review();
    assert.deepEqual([tries(), isTold()], [2, true]);
  });

  it('is dropped once it no longer holds', async () => {
    notices = [];
    await review();
    await runTimers();
    assert.deepEqual([tries(), isTold()], [1, false]);
  });

  it('is given up after ever longer pauses', async () => {
    assert.deepEqual(await runTimers(), [5000, 30_000, 120_000, 300_000]);
    await review();
    assert.equal(tries(), 5);
  });
});
