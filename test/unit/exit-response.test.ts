import assert from 'node:assert/strict';
import { responseTo } from '../../controller/agents/supervision/exit-response';
import { NOT_STARTED } from '../../controller/state/agents/progress';

function verdict(exit: object, { crashes = 0, booted = true, autoResume = true, converses = true } = {}) {
  const agent = { options: { extraArgs: [], autoResume }, crashes, progress: { ...NOT_STARTED, booted } };
  const result = responseTo(agent, converses, { exitCode: null, signal: null, ...exit });
  return result.action === 'resume' ? result.delayMs : result.status;
}

describe('a process that ended unasked', () => {
  it('is resumed at once, then with back-off, three times at most', () => {
    assert.deepEqual(
      [0, 1, 2, 3].map((crashes) => verdict({ signal: 9 }, { crashes })),
      [0, 1000, 4000, 'failed'],
    );
  });

  it('is resumed when its pane is gone, or when it was killed while starting', () => {
    assert.equal(verdict({}), 0);
    assert.equal(verdict({ exitCode: 143 }, { booted: false }), 0);
  });

  it('is stopped after a clean exit, and a shell always', () => {
    assert.equal(verdict({ exitCode: 0 }), 'stopped');
    assert.equal(verdict({ signal: 9 }, { converses: false }), 'stopped');
  });

  it('has failed when it refused to start, or auto-resume is off', () => {
    assert.equal(verdict({ exitCode: 1 }, { booted: false }), 'failed');
    assert.equal(verdict({ signal: 9 }, { autoResume: false }), 'failed');
  });
});
