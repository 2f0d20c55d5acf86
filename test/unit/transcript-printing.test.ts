import assert from 'node:assert/strict';
import { addedLines } from '../../cli/transcripts/pane';
import { Digest } from '../../controller/history/transcripts/digest';
import { RegexWorker } from '../../controller/history/transcripts/regex-worker';
import type { Entry } from '../../protocol/transcripts';

describe('the lines that a pane has gained', () => {
  const cases: [string, string, string, string][] = [
    ['nothing', 'a b $', 'a b $', ''],
    ['a command typed on the last line', 'a $', 'a $ls x $', '$ls x $'],
    ['lines, while old ones scrolled out', 'a b c', 'b c d e', 'd e'],
    ['a line like those before', 'x x', 'x x x', 'x'],
    ['a new screen', 'a b c', 'd e', 'd e'],
  ];
  for (const [name, before, after, added] of cases) {
    it(`is ${name}`, () => assert.equal(addedLines(before.split(' '), after.split(' ')).join(' '), added));
  }
});

describe('a digest', () => {
  let calls = 0;
  const call = (text: string, toolCall: object, result?: Partial<Entry>): Entry[] => {
    const id = String(++calls);
    const made: Entry = {
      role: 'tool_call',
      timestamp: '',
      text,
      toolCall: { id, name: 'Tool', input: {}, ...toolCall },
    };
    return result
      ? [made, { role: 'tool_result', timestamp: '', text: '', toolResult: { callId: id }, ...result }]
      : [made];
  };
  const digest = (...entries: (Entry | Entry[])[]) => {
    const made = new Digest();
    for (const entry of entries.flat()) made.add(entry);
    return made.finish();
  };

  it('counts as modified only the files of edits that succeeded', () => {
    const { filesModified, actions, ending } = digest(
      call('good', { files: ['a'] }, {}),
      call('look', {}, {}),
      call('refused', { files: ['b'] }, { isError: true }),
      call('waiting', { files: ['c'] }),
    );
    assert.deepEqual(filesModified, ['a']);
    assert.deepEqual(
      actions.map(({ text, outcome }) => `${text} ${outcome}`),
      ['good ok', 'refused failed', 'waiting unfinished'],
    );
    assert.equal(ending, 'mid-turn');
  });

  it('folds repeats, and counts the actions that it leaves out', () => {
    const commands = ['same', 'same', ...'abcdefghijk', 'last', 'last', 'last'];
    const { actions, earlierActions } = digest(...commands.map((command) => call(command, { command }, {})));
    assert.deepEqual([earlierActions, actions.length, actions.at(-1)?.times], [2, 12, 3]);
  });

  it('takes neither an API error nor a slash command for the final reply', () => {
    const { finalReply, ending, error, durationMs } = digest(
      { role: 'assistant', timestamp: '2026-01-01T10:00:00.000Z', text: 'Done.' },
      { role: 'assistant', timestamp: '2026-01-01T10:01:30.000Z', text: 'API Error: 500', isError: true },
      { role: 'user', timestamp: '', text: '/clear' },
    );
    assert.deepEqual([finalReply, ending, error, durationMs], ['Done.', 'error', 'API Error: 500', 90_000]);
  });
});

describe("a user's regular expression", () => {
  it('is given up on when it backtracks without end', async () => {
    const worker = new RegexWorker('^(a+)+$', 50);
    await assert.rejects(worker.test([`${'a'.repeat(60)}!`]), { code: 'usage', message: /too costly/ });
    await worker.close();
  });
});
