import assert from 'node:assert/strict';
import { retryDelayMs } from '../../controller/agents/supervision/recovery';
import { shownAmong } from '../../controller/agents/approvals/shown';
import { previewOf } from '../../controller/state/approvals/view';
import { optionFor } from '../../controller/domain/choice';
import { limitReset } from '../../controller/providers/codex/limit';

const bash = (command: string) => ({ tool: 'Bash', input: { command }, command });

describe('an approval', () => {
  it('shows line breaks and hidden characters in its preview', () => {
    assert.equal(previewOf(bash('echo a\nrm\u200b -rf\u202e x')), 'echo a ⏎ rm\\u200b -rf\\u202e x');
  });

  it('is told from others of its agent by the longest match on the screen', () => {
    const pending = [{ call: bash('ls') }, { call: bash('ls; rm x') }];
    const showing = (text: string) => shownAmong(pending, { reason: 'approval', text, options: [] });
    assert.deepEqual(
      [showing('Run ls;\nrm x ?'), showing('Run ls ?'), showing('Run make?')],
      [pending[1], pending[0], undefined],
    );
  });

  it('takes for yes only an option that changes nothing lasting', () => {
    assert.equal(optionFor('yes', { options: ['Yes, and use auto mode', 'Yes, manually approve edits'] }), 1);
    assert.equal(optionFor('yes', { options: ['Yes, set it as my default', 'No'] }), undefined);
    assert.equal(optionFor('no', { options: ['Yes', 'None of the above', 'No'] }), 2);
  });
});

describe('going on after a failed turn', () => {
  const failure = (reason: 'error' | 'limit', isPassing = true) => ({ reason, isPassing, text: '', at: '' });

  it('backs off from a passing error, and leaves a lasting one to a person', () => {
    assert.deepEqual(
      [1, 2, 5, 6].map((count) => retryDelayMs(failure('error'), count, null)),
      [5000, 15_000, 600_000, null],
    );
    assert.equal(retryDelayMs(failure('error', false), 1, null), null);
  });

  it('waits for the reset of a limit, and never hammers one that still holds', () => {
    assert.equal(retryDelayMs(failure('limit'), 1, 3_600_000), 3_605_000);
    assert.deepEqual(
      [2, 3, 9].map((count) => retryDelayMs(failure('limit'), count, -1)),
      [60_000, 300_000, 900_000],
    );
    assert.equal(retryDelayMs(failure('limit'), 1, null), 60_000);
  });

  it("reads Codex's reset as the end of the minute that it names", () => {
    const failedAt = new Date(2026, 11, 25, 9, 0);
    assert.deepEqual(limitReset('Try again at 12:09 PM.', failedAt), new Date(2026, 11, 25, 12, 10));
    assert.deepEqual(
      limitReset('or try again at Jan 2nd, 2027 12:30 AM.', failedAt),
      new Date(2027, 0, 2, 0, 31),
    );
    assert.equal(limitReset('Try again later.', failedAt), null);
  });
});
