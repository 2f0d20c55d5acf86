import assert from 'node:assert/strict';
import { NOT_STARTED } from '../../controller/state/agents/progress';
import { Wakefulness } from '../../controller/agents/supervision/wakefulness';
import { EventBus } from '../../controller/support/event-bus';

describe('the machine', () => {
  it('is kept awake while any agent works, also one that did before the controller started', () => {
    const agents = ['running', 'ended'].map((turn) => ({ progress: { ...NOT_STARTED, booted: true, turn } }));
    const bus = new EventBus(console);
    let isHeld = false;
    const wakefulness = new Wakefulness(
      { registry: { running: () => agents as never }, bus },
      { set: (on) => (isHeld = on) },
    );
    const heldAfter = (index: number, changes: object) => {
      Object.assign(agents[index].progress, changes);
      bus.publish({ type: 'agent' } as never);
      return isHeld;
    };

    wakefulness.start();
    assert.equal(isHeld, true);
    assert.equal(heldAfter(0, { dialog: { reason: 'approval', text: '', options: [] } }), false);
    assert.equal(heldAfter(1, { background: true }), true);
    wakefulness.close();
    assert.equal(heldAfter(1, { turn: 'running' }), false);
  });
});
