import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { DailyBackups, KEPT_OF_EACH_KIND, listBackups } from '../../controller/system/store/backups';
import { geniePaths } from '../../protocol/paths';
import { waitFor } from '../rig/wait';

describe('daily backups', () => {
  it('makes one a day and keeps a few, and a failure costs none of them', async () => {
    const paths = geniePaths({ GENIE_HOME: fs.mkdtempSync(path.join(tmpdir(), 'genie-backups-')) });
    fs.mkdirSync(paths.backups, { recursive: true });
    const old = ['1-upgrade', '2-daily', '3-daily', '4-daily', '5-daily', '6-daily'].map((name) =>
      path.join(paths.backups, `2020-01-0${name.replace('-', 'T101112.000Z-')}.jsonl.gz`),
    );
    for (const file of old) fs.writeFileSync(file, '');
    const timers: (() => void)[] = [];
    const errors: string[] = [];
    let exports = 0;
    const exportTo = async (file: string) => {
      if (++exports === 1) throw new Error('the disk is full');
      fs.writeFileSync(file, '');
    };
    const clock = { after: (_: number, action: () => void) => (timers.push(action), () => undefined) };
    const log = { info() {}, error: (message: string) => void errors.push(message) };
    const check = async () => {
      timers.pop()!();
      await waitFor('the next check', () => timers.length === 1, { interval: 1 });
      return listBackups(paths).map(({ file }) => file);
    };
    try {
      new DailyBackups({ paths, store: { description: 'postgres://x/y', exportTo }, clock, log }).start();
      assert.equal(timers.length, 0);
      new DailyBackups({ paths, store: { description: 'embedded', exportTo }, clock, log }).start();
      assert.deepEqual(await check(), old.toReversed());
      assert.deepEqual(errors, ['The daily backup failed']);
      assert.equal(listBackups(paths)[0].createdAt, '2020-01-06T10:11:12.000Z');

      const [made, ...kept] = await check();
      assert.deepEqual(kept, [...old.toReversed().slice(0, KEPT_OF_EACH_KIND - 1), old[0]]);
      assert.deepEqual(await check(), [made, ...kept]);
      assert.equal(exports, 2);
    } finally {
      fs.rmSync(paths.home, { recursive: true });
    }
  });
});
