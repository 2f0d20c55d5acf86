import assert from 'node:assert/strict';
import { pullRequestLines } from '../../cli/runs/pull-request-lines';

describe("a pull request's lines in a status", () => {
  const open = { url: 'u', state: 'open', checks: 'failing', failed: [], unresolved: 0, unread: null };
  const notes = (needsYou: string, reason: string | null) =>
    pullRequestLines({ ...open, needsYou } as any, reason).slice(2);

  it('does not repeat why the team is blocked', () => {
    assert.deepEqual(notes('It is red. Push a fix.', 'It is red.\nPush a fix.'), []);
    assert.deepEqual(notes('It is red. Push a fix. Mend main.', 'It is red.\nPush a fix.'), ['  Mend main.']);
  });

  it('shows a need that the reason does not tell', () => {
    assert.deepEqual(notes('Mend main.', null), ['  Mend main.']);
    assert.deepEqual(notes('Mend main.', 'Something else'), ['  Mend main.']);
  });
});
