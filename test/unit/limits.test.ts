import assert from 'node:assert/strict';
import { exhaustedText, standingOf, warningsOf } from '../../controller/history/usage/limits';
import { parseSince } from '../../controller/support/since';

const team = { scope: 'team', name: 'auth' } as const;
const total = (inputTokens, costUsd, model = 'm') => ({
  agentId: 'a',
  model,
  inputTokens,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  costUsd,
});
const standing = (limits, ...totals) => standingOf(team, { tokens: null, usd: null, ...limits }, totals);

describe('where a budget stands', () => {
  it('warns from 80% and is used up from 100%', () => {
    const states = [799, 800, 999, 1000].map((used) => standing({ tokens: 1000 }, total(used, 0)).state);
    assert.deepEqual(states, ['ok', 'warning', 'warning', 'exhausted']);
    assert.equal(standing({}, total(1e9, 1e6)).state, 'none');
    assert.equal(standing({ usd: 0 }).state, 'exhausted');
  });

  it('counts all four kinds of token', () => {
    const used = { ...total(1, 0), outputTokens: 20, cacheReadTokens: 300, cacheWriteTokens: 4000 };
    assert.equal(standing({}, used).spent.tokens, 4321);
  });

  it('is not fooled by a sum that comes out a hair short', () => {
    assert.equal(standing({ usd: 0.8 }, total(1, 0.7), total(1, 0.1)).state, 'exhausted');
  });

  it('names the limit that was reached, and the flag that raises it', () => {
    const limits = { tokens: 1000, usd: 2 };
    assert.match(
      exhaustedText(standing(limits, total(10, 2))),
      /\$2\.00\. .*'genie budget --team auth --usd/,
    );
    assert.match(exhaustedText(standing(limits, total(1000, 1))), /1,000 tokens\. .* --tokens/);
  });

  it('counts an estimate toward a dollar budget, and says so', () => {
    const estimated = { ...total(5, 0.5, 'mystery'), costIsEstimate: true };
    const budget = standing({ usd: 1 }, estimated, total(5, 0.5));
    assert.deepEqual([budget.state, budget.estimatedModels], ['exhausted', ['mystery']]);
    assert.match(exhaustedText(budget), /\$1\.00, by an estimate\./);
    assert.deepEqual(warningsOf(standing({ usd: 100 }, estimated)), []);
  });
});

describe('--since', () => {
  const now = new Date('2026-03-10T12:00:00Z');

  it('takes spans, dates and times', () => {
    const cases = {
      '90m': new Date('2026-03-10T10:30:00Z'),
      '1.5D': new Date('2026-03-09T00:00:00Z'),
      '99999999999999w': new Date(0),
      '2026-03-01': new Date(2026, 2, 1),
      '2026-03-01 09:30': new Date(2026, 2, 1, 9, 30),
      '2026-03-01t09:30z': new Date('2026-03-01T09:30:00Z'),
      '2026-03-01T09:30:15.5+02:00': new Date('2026-03-01T07:30:15.500Z'),
    };
    for (const [given, time] of Object.entries(cases)) assert.deepEqual(parseSince(given, now), time, given);
  });

  it('refuses what is none of these', () => {
    for (const given of ['', '5', 'yesterday', '-2h', '2026-02-30', '2026-03-01T25:00', '03/01/2026']) {
      assert.throws(() => parseSince(given, now), { code: 'usage', message: /is no time/ }, given);
    }
  });
});
