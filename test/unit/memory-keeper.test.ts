import assert from 'node:assert/strict';
import { MemoryKeeper } from '../../controller/support/memory-keeper';

describe('the memory keeper', () => {
  /** Whether each check collects, given the resident MB and the share of time at work. */
  function collections(...checks: [number, number?][]): boolean[] {
    let [mb, utilization, hasCollected] = [0, 0, false];
    const keeper = new MemoryKeeper(
      { info: () => {}, error: (message) => assert.fail(message) },
      {
        residentBytes: () => mb * 2 ** 20,
        utilization: () => utilization,
        collect: () => (hasCollected = true),
      },
    );
    return checks.map((check) => {
      [mb, utilization = 0] = check;
      hasCollected = false;
      keeper.check();
      return hasCollected;
    });
  }

  it('leaves a process alone that keeps within its room', () => {
    assert.deepEqual(collections([150], [199]), [false, false]);
  });

  it('waits for a quiet moment', () => {
    assert.deepEqual(collections([300, 0.8], [300]), [false, true]);
  });

  it('tries again only after new growth', () => {
    assert.deepEqual(collections([300], [250], [260], [270]), [true, false, false, true]);
    assert.deepEqual(collections([300], [160], [205]), [true, false, true]);
  });
});
