import assert from 'node:assert/strict';
import { setImmediate as tick } from 'node:timers/promises';
import type { Draft } from '../../extension/webviews/contracts';
import { Outbox } from '../../extension/webviews/shared/outbox';
import { describeBudget, describeReading, readBudget } from '../../extension/wording/budget';

describe('a budget as the editor asks for it', () => {
  const TOKENS = { usd: null, tokens: 30_000 };
  const BOTH = { usd: 5, tokens: 30_000 };

  it('reads amounts as people type them, and what it prints', () => {
    for (const [typed, change] of Object.entries({
      '5': { usd: 5 },
      ' $0.004 ': { usd: 0.004 },
      '$1,000': { usd: 1000 },
      '$ 1,234.50': { usd: 1234.5 },
      '1.234,50 $': { usd: 1234.5 },
      '$1.1k': { usd: 1100 },
      '1,5': { usd: 1.5 },
      '0,500': { usd: 0.5 },
      '.5': { usd: 0.5 },
      '20 dollars': { usd: 20 },
      'USD 20': { usd: 20 },
      '50000': { tokens: 50_000 },
      '50k': { tokens: 50_000 },
      '1.5M tokens': { tokens: 1_500_000 },
      '1,5m': { tokens: 1_500_000 },
      '1.500m': { tokens: 1_500_000 },
      '2 million tokens': { tokens: 2_000_000 },
      '50.000 tokens': { tokens: 50_000 },
      '1 000 000': { tokens: 1_000_000 },
      '80,000 Tokens, $2.50': { usd: 2.5, tokens: 80_000 },
      '$5 2m': { usd: 5, tokens: 2_000_000 },
      '50k $5': { usd: 5, tokens: 50_000 },
      '$5 and 500': { usd: 5, tokens: 500 },
      '$5 500k tokens': { usd: 5, tokens: 500_000 },
      '5, 50000': { usd: 5, tokens: 50_000 },
      'no token limit': { tokens: null },
      None: { usd: null, tokens: null },
    })) {
      assert.deepEqual(readBudget(typed), change, typed);
      assert.deepEqual(readBudget(describeBudget(change)), change, typed);
    }
  });

  it('takes a bare number in the unit of the only limit', () => {
    assert.deepEqual(readBudget('50000', TOKENS), { tokens: 50_000 });
    assert.deepEqual(readBudget('500', TOKENS), { tokens: 500 });
    assert.deepEqual(readBudget('2,50', TOKENS), { usd: 2.5 });
    assert.deepEqual(readBudget('2000', { usd: 5, tokens: null }), { usd: 2000 });
    assert.deepEqual([readBudget('9', BOTH), readBudget('90,000', BOTH)], [{ usd: 9 }, { tokens: 90_000 }]);
  });

  it('refuses what it would have to guess', () => {
    const unclear = ['', '0', '-1', '$5, $6', 'lots', '1.5 tokens', '$5 tokens', '1,2,3', '5 euros', '1e9'];
    for (const typed of [...unclear, '5 6 7', '9'.repeat(30)]) assert.equal(readBudget(typed), null, typed);
  });

  it('says what becomes of each limit', () => {
    const reading = (typed: string, now?: typeof BOTH | typeof TOKENS) =>
      describeReading(readBudget(typed, now)!, now);
    assert.equal(reading('50000', TOKENS), 'Sets a limit of 50,000 tokens.');
    assert.equal(
      reading('$1,000', TOKENS),
      'Sets a limit of $1,000.00. The limit of 30,000 tokens stays, unless you add "no token limit".',
    );
    assert.equal(
      reading('$9, no token limit', BOTH),
      'Sets a limit of $9.00. Removes the limit of 30,000 tokens.',
    );
    assert.equal(reading('1k'), 'Sets a limit of 1,000 tokens. Any dollar limit in your settings stays.');
  });
});

describe("a message box's outbox", () => {
  function open(unsent: Draft[] = []) {
    const tries: (Draft & { store: (value?: unknown) => void; fail: (error: Error) => void })[] = [];
    const kept = { drafts: unsent };
    const outbox = new Outbox(
      unsent,
      (draft) => new Promise((store, fail) => tries.push({ ...draft, store, fail })),
      (drafts) => (kept.drafts = drafts),
    );
    const enter = (text: string) => {
      outbox.type(text);
      outbox.submit();
    };
    return { outbox, tries, kept, enter };
  }
  const texts = (drafts: Draft[]) => drafts.map(({ text }) => text);

  it('takes each Enter while an earlier message is being stored, and keeps their order', async () => {
    const { outbox, tries, kept, enter } = open();
    for (const text of ['one', 'one', ' ', 'two\nlines']) enter(text);
    assert.deepEqual([outbox.text, texts(tries)], ['', ['one']]);
    for (const at of [0, 1, 2]) {
      tries[at]!.store();
      await tick();
    }
    assert.deepEqual([texts(tries), kept.drafts], [['one', 'one', 'two\nlines'], []]);
    assert.equal(new Set(tries.map(({ requestId }) => requestId)).size, 3);
  });

  it('gives back a failed message and those behind it, which keep their ids while unchanged', async () => {
    const { outbox, tries, enter } = open();
    enter('one');
    enter('two');
    outbox.type('thr');
    tries[0]!.fail(new Error('The reply was lost.'));
    await tick();
    assert.deepEqual([outbox.text, outbox.error], ['one\n\ntwo\n\nthr', 'The reply was lost.']);

    enter(`${outbox.text}ee`);
    assert.deepEqual([texts(outbox.sending), outbox.error], [['one', 'two', 'three'], null]);
    assert.equal(tries[1]!.requestId, tries[0]!.requestId);
    tries[1]!.fail(new Error('Again.'));
    await tick();
    enter('one more');
    assert.notEqual(tries[2]!.requestId, tries[0]!.requestId);
  });

  it('starts with all that an earlier page had not stored', () => {
    const closed = open();
    closed.enter('one');
    closed.outbox.type('tw');
    const { outbox, tries } = open(closed.kept.drafts);
    assert.equal(outbox.text, 'one\n\ntw');
    outbox.submit();
    assert.equal(tries[0]!.requestId, closed.tries[0]!.requestId);
  });
});
