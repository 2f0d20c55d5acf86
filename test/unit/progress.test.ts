import fc from 'fast-check';
import assert from 'node:assert/strict';
import {
  afterEvent,
  afterExit,
  afterGlance,
  afterLastingLook,
} from '../../controller/agents/activity/progress-changes';
import * as progress from '../../controller/state/agents/progress';
import type { Observation, AgentEvent } from '../../controller/domain/provider-signals';

const { isAtRest, NOT_STARTED } = progress;
const activityOf = (state) => progress.activityOf({ progress: state, hold: null });
const needOf = (state) => progress.needOf({ progress: state, hold: null });

const look = (state: Observation['state'], more: Partial<Observation> = {}): Observation => ({
  state,
  background: false,
  dialog: null,
  ...more,
});
const asking = (text: string, options = ['Yes', 'No']) =>
  look('waiting', { dialog: { reason: 'approval', text, options } });
const ended = (background: boolean): AgentEvent => ({
  type: 'turn-ended',
  background,
  interrupted: false,
  reply: null,
});
const idle = afterGlance(NOT_STARTED, look('resting'));
const working = afterEvent(idle, { type: 'prompt', text: 'go' });
const done = afterEvent(working, ended(false));

describe('progress', () => {
  it('goes from starting through idle and working to done', () => {
    assert.deepEqual([NOT_STARTED, idle, working, done].map(activityOf), [
      'starting',
      'idle',
      'working',
      'done',
    ]);
  });

  it('lets hooks lead: only a look that has lasted overrules them', () => {
    assert.equal(activityOf(afterGlance(working, look('resting'))), 'working');
    assert.equal(activityOf(afterGlance(done, look('busy'))), 'done');
    assert.equal(activityOf(afterLastingLook(working, look('resting'))), 'done');
    assert.equal(activityOf(afterLastingLook(done, look('busy'))), 'working');
  });

  it('is not done until background work ends, yet takes mail meanwhile', () => {
    const waiting = afterEvent(working, ended(true));
    assert.equal(activityOf(waiting), 'working');
    assert.ok(isAtRest(waiting));
    assert.equal(activityOf(afterLastingLook(waiting, look('resting', { background: true }))), 'working');
    assert.equal(activityOf(afterLastingLook(waiting, look('resting'))), 'done');
  });

  it('keeps a prompt id while the dialog lasts, and gives the next dialog a new one', () => {
    const first = afterGlance(working, asking('Run npm test?'));
    assert.equal(
      afterGlance(first, asking('Run npm\ntest?', ['Yes', 'No, use make'])).prompts,
      first.prompts,
    );
    assert.notEqual(afterGlance(first, asking('Run rm?')).prompts, first.prompts);
    const answered = afterGlance(first, look('busy'));
    assert.equal(activityOf(answered), 'working');
    assert.notEqual(afterGlance(answered, asking('Run npm test?')).prompts, first.prompts);
  });

  it('shows a dialog without options only once it has lasted', () => {
    assert.equal(activityOf(afterGlance(working, asking('half drawn', []))), 'working');
    assert.equal(activityOf(afterLastingLook(working, asking('no menu', []))), 'needs-you');
  });

  it('holds a usage limit until the next turn, also behind its own menu', () => {
    const limited = afterEvent(working, {
      type: 'turn-failed',
      failure: { reason: 'limit', text: 'Limit', isPassing: false, at: '' },
    });
    assert.equal(needOf(afterLastingLook(limited, look('resting')))?.reason, 'limit');
    assert.equal(needOf(afterGlance(limited, asking('What now?')))?.reason, 'limit');
    assert.equal(activityOf(afterEvent(limited, { type: 'prompt', text: 'again' })), 'working');
  });

  it('never reads a turn that died as done', () => {
    assert.equal(activityOf(afterExit(working)), 'starting');
    assert.equal(activityOf(afterLastingLook(afterExit(working), look('resting'))), 'idle');
    assert.equal(activityOf(afterLastingLook(afterExit(done), look('resting'))), 'done');
  });

  it('agrees with a lasting look whatever came before', () => {
    const signals = fc.constantFrom<AgentEvent>({ type: 'prompt', text: '' }, ended(true), ended(false), {
      type: 'turn-failed',
      failure: { reason: 'error', text: '', isPassing: true, at: '' },
    });
    const looks = fc.constantFrom(
      look('booting'),
      look('resting'),
      look('busy'),
      look('unknown'),
      asking('a'),
      asking('b', []),
    );
    const property = fc.property(fc.array(fc.oneof(signals, looks)), (history) => {
      const progress = history.reduce(
        (before, step) => ('type' in step ? afterEvent(before, step) : afterLastingLook(before, step)),
        NOT_STARTED,
      );
      assert.equal(activityOf(afterLastingLook(progress, look('busy'))), 'working');
      assert.equal(activityOf(afterLastingLook(progress, asking('c'))), 'needs-you');
      assert.notEqual(activityOf(afterLastingLook(progress, look('resting'))), 'working');
    });
    fc.assert(property, { seed: 1 });
  });
});
