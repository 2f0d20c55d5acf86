import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { mock } from 'node:test';
import { LogFile } from '../../controller/providers/acp/bridge/log-file';

describe("a bridge's transcript", () => {
  it('loses no line to a full disk, and says so once', () => {
    const folder = fs.mkdtempSync(path.join(tmpdir(), 'genie-log-'));
    const file = path.join(folder, 'log.jsonl');
    const append = fs.appendFileSync;
    const errors: unknown[] = [];
    const log = new LogFile(file, (error) => errors.push(error));
    log.append({ n: 1 } as any);
    mock.timers.enable({ apis: ['setTimeout'] });
    const full = mock.method(fs, 'appendFileSync', (to: string, text: string) => {
      append(to, text.slice(0, 3));
      throw new Error('ENOSPC');
    });
    try {
      for (const n of [2, 3]) log.append({ n } as any);
      full.mock.restore();
      mock.timers.tick(1000);
      const whole = fs.readFileSync(file, 'utf8').match(/^\{"n":\d\}$/gm);
      assert.deepEqual([whole, errors.length], [['{"n":1}', '{"n":2}', '{"n":3}'], 1]);
    } finally {
      mock.reset();
      fs.rmSync(folder, { recursive: true });
    }
  });
});
