import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { AwakeClock } from '../../controller/support/clock';

describe('the awake clock', () => {
  beforeEach(() => mock.timers.enable({ apis: ['setTimeout'] }));
  afterEach(() => mock.timers.reset());

  it('counts time asleep toward no time-out', () => {
    let reading = 0;
    const clock = new AwakeClock(() => reading);
    const pass = (ms: number) => {
      reading += ms;
      clock.now();
      mock.timers.tick(ms);
    };
    let fired = 0;
    clock.after(10_000, () => fired++);

    pass(8 * 3600_000);
    for (let second = 0; second < 8; second++) pass(1000);
    assert.equal(fired, 0);
    pass(1000);
    assert.equal(fired, 1);
    clock.dispose();
  });
});
