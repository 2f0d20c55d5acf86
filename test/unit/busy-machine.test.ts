import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { activityOf, NOT_STARTED } from '../../controller/agents/progress';
import { Tracker } from '../../controller/agents/tracker';
import { keepGateShut, passGate } from '../../controller/usage/gate';
import { sizeOf } from '../../controller/wishes/clean';

describe('on a busy machine', () => {
  const hold = { text: 'Used up', goOnId: null };

  it('a budget waits for a log that is late', async () => {
    const agent: any = { progress: {} };
    const loggedAt = performance.now() + 1500;
    const hasRead = () => performance.now() >= loggedAt;
    const deps: any = {
      indexer: { hasRead, catchUp: async () => true },
      meter: { publish: async () => hasRead() && (agent.progress.hold = hold) },
      budgets: { ownersOver: () => [agent] },
      enforcer: { markCut: async () => undefined },
    };
    const checkpoint = { afterCall: 'call-1', halt: (text: string) => `Halt: ${text}` };
    const { signal } = new AbortController();
    assert.equal(await passGate(deps, { agent, checkpoint, signal }), 'Halt: Used up');
  });

  it('a held agent that is slow to stop gets no request past a hook that can only delay it', async () => {
    const hook = new AbortController();
    const agent: any = { progress: { hold } };
    const answer = keepGateShut({ agent, checkpoint: { afterCall: null, halt: null }, signal: hook.signal });
    assert.equal(await Promise.race([answer, nextTurn('waiting')]), 'waiting');
    hook.abort();
    await answer;
  });

  it('a provider that still looks busy after its turn stays done, until that has lasted', async () => {
    let now = 0;
    const progress = { ...NOT_STARTED, booted: true, turn: 'running' };
    const agent: any = { id: 'a', launch: 1, provider: 'claude', status: 'running', pane: '%1', progress };
    const tracker = new Tracker({
      registry: {
        exclusive: (_, task) => task(),
        update: async (_, changes) => Object.assign(agent, changes),
      },
      clock: { now: () => now, after: () => () => undefined },
    } as any);
    tracker.look = async () => ({ seen: { state: 'busy', dialog: null, background: false } }) as any;
    await tracker.applySignals(agent, [{ type: 'turn-ended', background: false } as any], false);

    const shown = [];
    for (now of [100, 1500, 3900, 4000]) {
      await tracker.refresh(agent);
      shown.push(activityOf(agent.progress));
    }
    assert.deepEqual(shown, ['done', 'done', 'done', 'working']);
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
