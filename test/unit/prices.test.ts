import assert from 'node:assert/strict';
import { calcPrice } from '@pydantic/genai-prices';
import fc from 'fast-check';
import { costOf } from '../../controller/history/transcripts/prices';

const none = { prices: {} };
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

  it('has no cost for a model that only resembles a known one', () => {
    for (const model of ['mock-model', 'claude-opus-4-99', 'gpt-5.99', 'sonnet', 'constructor', '', null]) {
      assert.equal(costOf(used(model), none), null, String(model));
    }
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
