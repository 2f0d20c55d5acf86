import assert from 'node:assert/strict';
import { newWatch, stepActivity, type ActivityState } from '../../controller/agents/activity/activity';
import { activityOf, NOT_STARTED } from '../../controller/state/agents/progress';

const waiting = (text: string, options: string[], needsSetUp = false) => ({
  state: 'waiting',
  dialog: { reason: 'dialog', text, options },
  needsSetUp,
});
const TRUST = ['Trust this folder?', ['No, exit', 'Yes, I trust this folder']] as [string, string[]];
const BOOTING = { state: 'booting', dialog: null, display: 'Loading' };

/** The activity after each look, given by its time. */
function activities(looks: Record<number, object>): string[] {
  const conversation = { session: null, transcript: null, model: null };
  let state: ActivityState = { progress: NOT_STARTED, conversation, watch: newWatch(0) };
  return Object.entries(looks).map(([at, seen]) => {
    ({ state } = stepActivity(
      state,
      { type: 'observed', seen: { background: false, ...seen } as any },
      Number(at),
    ));
    return activityOf({ progress: state.progress, hold: null });
  });
}

describe("an agent's start-up", () => {
  it('needs nobody while a dialog that genie answers is half drawn, or stays after its answer', () => {
    const seen = activities({
      100: waiting(TRUST[0], ['No, exit']),
      200: waiting(...TRUST, true),
      900: waiting(...TRUST),
      4000: waiting(...TRUST),
      4100: waiting('', []),
      4900: waiting('', []),
    });
    assert.deepEqual([...new Set(seen)], ['starting']);
  });

  it('has its 30 seconds again after a step that genie took', () => {
    const seen = activities({
      29_000: waiting(...TRUST, true),
      35_000: BOOTING,
      36_000: BOOTING,
      60_000: BOOTING,
      61_000: BOOTING,
    });
    assert.deepEqual(seen, ['starting', 'starting', 'starting', 'starting', 'needs-you']);
  });

  it('needs a person for another dialog within half a second, and for one that does not take its answer', () => {
    const other = waiting('New MCP server found', ['Use it', 'Skip it']);
    assert.equal(activities({ 100: waiting(...TRUST, true), 200: other, 650: other }).at(-1), 'needs-you');
    const stuck = waiting(...TRUST);
    assert.equal(activities({ 100: waiting(...TRUST, true), 5200: stuck, 5650: stuck }).at(-1), 'needs-you');
  });
});
