import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { keepGateShut } from '../../controller/history/usage/gate';
import { sizeOf } from '../../controller/work/wishes/clean';

describe('on a busy machine', () => {
  const hold = { text: 'Used up', goOnId: null };

  it('a held agent that is slow to stop gets no request past a hook that can only delay it', async () => {
    const hook = new AbortController();
    const agent: any = { hold };
    const answer = keepGateShut({ agent, gate: { afterCall: null, halt: null }, signal: hook.signal });
    assert.equal(await Promise.race([answer, nextTurn('waiting')]), 'waiting');
    hook.abort();
    await answer;
  });

  it('a worktree that has just gone does not hide the size of the others', async () => {
    const folder = mkdtempSync(path.join(tmpdir(), 'genie-size-'));
    after(() => rmSync(folder, { recursive: true }));
    writeFileSync(path.join(folder, 'file'), 'x'.repeat(100_000));
    const size = await sizeOf([folder]);
    assert.ok(size > 0);
    assert.equal(await sizeOf([path.join(folder, 'gone'), folder]), size);
  });
});
