import assert from 'node:assert/strict';
import { soak } from '../soak/soak';

describe('a short soak', function () {
  this.timeout(700_000);

  it('keeps the seven promises through one fault of each kind, and leaves nothing behind', async () => {
    const record = await soak({
      seed: 'short',
      messages: 24,
      faults: ['controller', 'agent', 'tmux', 'pause', 'full disk'],
      crew: ['claude', 'codex', 'opencode'],
      jobShare: 30,
      wishes: 1,
      longestFaultMs: 3000,
      mayMount: false,
      limitMs: 600_000,
    });
    assert.deepEqual(record.breaches, [], [...record.journal, ...record.breaches].join('\n'));
    assert.ok(record.countOf('messages delivered') >= 20 && record.countOf('kills') >= 3);
    assert.equal(record.countOf('wishes'), 1);
  });
});
