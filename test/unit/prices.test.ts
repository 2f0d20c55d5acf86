import assert from 'node:assert/strict';
import { calcPrice } from '@pydantic/genai-prices';
import fc from 'fast-check';
import { costOf as priced } from '../../controller/history/transcripts/prices';

const none = { prices: {} };
const costOf = (usage, settings) => priced(usage, settings).costUsd;
const used = (model, inputTokens = 1000, outputTokens = 100, cacheReadTokens = 0, cacheWriteTokens = 0) => ({
  model,
  inputTokens,
  outputTokens,
  cacheReadTokens,
  cacheWriteTokens,
});

describe('prices', () => {
  it('prices each kind of token at its own rate', () => {
    assert.equal(costOf(used('claude-sonnet-4-5-20250929', 1000, 100, 10_000, 2000), none), 0.015);
  });

  it("agrees with the catalog's own arithmetic, long prompts included", () => {
    const count = fc.oneof(fc.nat(300_000), fc.constantFrom(0, 200_000));
    const model = fc.constantFrom('claude-sonnet-4-5', 'claude-opus-5-5', 'gpt-5.4', 'gpt-6-sol');
    const agrees = (name, input, output, read, write) => {
      const expected = calcPrice(
        {
          input_tokens: input + read + write,
          output_tokens: output,
          cache_read_tokens: read,
          cache_write_tokens: write,
        },
        name,
      ).total_price;
      return Math.abs(costOf(used(name, input, output, read, write), none) - expected) < 1e-9;
    };
    fc.assert(fc.property(model, count, count, count, count, agrees), { seed: 4 });
  });

  it("estimates a model without a price as its maker's dearest comparable one", () => {
    for (const [model, maker, standIn] of [
      ['claude-opus-5-6', 'anthropic', 'claude-opus-5'],
      ['claude-opus-5-6[1m]', 'openai', 'claude-opus-5'],
      ['claude-opus-9', 'anthropic', 'claude-opus-5'],
      ['us.anthropic.claude-opus-5-6-v1:0', 'anthropic', 'claude-opus-5'],
      ['claude-opus-5-6@20261201', 'anthropic', 'claude-opus-5'],
      ['claude-opus-4-99@20261201', 'anthropic', 'claude-opus-4-0'],
      ['sonnet', 'anthropic', 'claude-sonnet-5'],
      ['gpt-6.3-astra', 'openai', 'gpt-6-astra'],
      ['gpt-6.2-sol', 'openai', 'gpt-6-sol'],
      ['gpt-6.1-terra', 'openai', 'gpt-5.6-terra'],
      ['gpt-7', 'anthropic', 'gpt-6-astra'],
      ['codex-auto-review', 'openai', 'gpt-6-astra'],
      ['house-mini', 'openai', 'gpt-6-astra'],
      ['constructor', 'anthropic', 'claude-fable-5'],
      ['', 'anthropic', 'claude-fable-5'],
      [null, 'openai', 'gpt-6-astra'],
    ] as const) {
      const expected = { costUsd: costOf(used(standIn), none), estimatedFrom: standIn };
      assert.deepEqual(priced(used(model), none, maker), expected, String(model));
    }
  });

  it('has a cost for any name', () => {
    const name = fc.tuple(fc.constantFrom('', 'gpt-', 'claude-', 'us.anthropic.'), fc.string());
    const hasCost = (parts: string[]) => costOf(used(parts.join('')), none) > 0;
    fc.assert(fc.property(name, hasCost), { seed: 4 });
  });

  it("knows Bedrock's and Vertex's ids, and that Bedrock's regions cost more", () => {
    for (const [model, costUsd] of [
      ['global.anthropic.claude-sonnet-4-5-20250929-v1:0', 0.0045],
      ['eu.anthropic.claude-sonnet-4-5-20250929-v1:0[1m]', 0.00495],
      ['arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-5-v1:0', 0.0066],
      ['global.openai.gpt-6-sol', 0.003],
      ['claude-sonnet-4-5@20250929', 0.0045],
      ['claude-3-5-sonnet-v2@20241022', 0.0045],
      ['publishers/anthropic/models/claude-opus-5-5@default', 0.006],
    ] as const) {
      assert.deepEqual(priced(used(model), none), { costUsd, estimatedFrom: null }, model);
    }
  });

  it('charges more for writes to the one-hour cache', () => {
    for (const model of ['claude-sonnet-4-5', 'claude-sonnet-4-5@20250929']) {
      assert.equal(costOf({ ...used(model, 0, 0, 0, 3000), hourCacheWriteTokens: 1000 }, none), 0.0135);
    }
  });

  it("applies the user's price for a model to its ids on the clouds, unless one has its own", () => {
    const prices = {
      'claude-opus-5-6': { input: 1, output: 0 },
      'claude-opus-5-6@1': { input: 2, output: 0 },
    };
    assert.equal(costOf(used('us.anthropic.claude-opus-5-6-v1:0'), { prices }), 0.001);
    assert.equal(costOf(used('claude-opus-5-6@1'), { prices }), 0.002);
  });

  it('ignores the mark of a long context window', () => {
    assert.equal(costOf(used('claude-opus-5-5[1m]'), none), costOf(used('claude-opus-5-5'), none));
    assert.ok(costOf(used('claude-opus-5-5'), none) > 0);
  });

  it("prefers the user's prices, and charges cached tokens without a rate as input", () => {
    const settings = { prices: { 'Claude-Sonnet-4-5': { input: 1, output: 10, cacheRead: 0 } } };
    assert.equal(costOf(used('claude-sonnet-4-5', 1000, 100, 5000, 2000), settings), 0.004);
  });
});
