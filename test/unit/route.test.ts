import fc from 'fast-check';
import assert from 'node:assert/strict';
import { chooseRoute, type Situation } from '../../controller/agents/pane/route';

const resting: Situation = {
  booted: true,
  atRest: true,
  seen: { state: 'resting', inputBox: 'empty' },
  viewerIdleMs: null,
  hasSideChannel: true,
  prefersKeys: true,
};

describe("a message's route", () => {
  it("types a person's text, and hands over an agent's without keys", () => {
    assert.equal(chooseRoute(resting).by, 'keys');
    assert.equal(chooseRoute({ ...resting, prefersKeys: false }).by, 'side-channel');
    assert.equal(chooseRoute({ ...resting, prefersKeys: false, hasSideChannel: false }).by, 'keys');
  });

  it("waits out a pause in typing rather than hand over a person's text as a peer's", () => {
    assert.deepEqual(chooseRoute({ ...resting, viewerIdleMs: 0 }), {
      by: 'waiting',
      for: 'a person to stop typing',
    });
  });

  it('goes around a draft, or says that it waits for it', () => {
    const drafting: Situation = { ...resting, seen: { state: 'resting', inputBox: 'draft' } };
    assert.equal(chooseRoute(drafting).by, 'side-channel');
    assert.deepEqual(chooseRoute({ ...drafting, hasSideChannel: false }), {
      by: 'waiting',
      for: 'a draft in the input box to be sent or cleared',
    });
  });

  it('presses keys only at rest, into an empty box, where nobody has typed lately', () => {
    const situations = fc.record<Situation>({
      booted: fc.boolean(),
      atRest: fc.boolean(),
      seen: fc.record({
        state: fc.constantFrom('booting', 'resting', 'busy', 'waiting', 'unknown'),
        inputBox: fc.constantFrom('empty', 'draft', 'hidden'),
      }),
      viewerIdleMs: fc.constantFrom(null, 0, 2000, 60_000),
      hasSideChannel: fc.boolean(),
      prefersKeys: fc.boolean(),
    });
    const property = fc.property(situations, (situation) => {
      const { by } = chooseRoute(situation);
      if (situation.seen.state === 'waiting') assert.equal(by, 'waiting');
      if (by !== 'keys') return;
      assert.ok(situation.booted && situation.atRest && (situation.viewerIdleMs ?? Infinity) > 2000);
      assert.deepEqual({ ...situation.seen }, resting.seen);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
