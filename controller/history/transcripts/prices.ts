import { calcPrice, type ModelPrice } from '@pydantic/genai-prices';
import type { TokenCounts } from '../../../protocol/transcripts';

/** Dollars per million tokens. Cached tokens without a rate of their own cost as much as input. */
export interface Rates {
  input: number;
  output: number;
  cacheRead?: number | undefined;
  cacheWrite?: number | undefined;
}

export interface PriceSettings {
  prices: Record<string, Rates>;
}

export interface ModelUsage extends TokenCounts {
  model: string | null;
}

/** A look-up in the catalog takes 0.1 ms, and a long log has a hundred thousand responses. */
const listPrices = new Map<string, ModelPrice | null>();

/**
 * The estimate in dollars for ONE response, or null for a model without a known price.
 * Add up the results, not the tokens: some models charge more once a single prompt is long.
 */
export function costOf(usage: ModelUsage, settings: PriceSettings): number | null {
  const own = ownRates(usage.model, settings);
  return own ? costAt(own, usage) : listCostOf(usage);
}

/** As `costOf`, by the catalog alone. The sum of several responses is priced as if they were all alike. */
export function listCostOf(usage: ModelUsage, responses = 1): number | null {
  const price = usage.model ? listPriceOf(usage.model) : null;
  if (!price) return null;
  const promptTokens = (usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens) / responses;
  const [input, output, cacheRead, cacheWrite] = ['input', 'output', 'cache_read', 'cache_write'].map(
    (kind) => {
      const rate = price[`${kind}_mtok`];
      if (typeof rate !== 'object') return rate;
      return rate.tiers.findLast((tier) => promptTokens > tier.start)?.price ?? rate.base;
    },
  );
  if (input === undefined || output === undefined) return null;
  return costAt({ input, output, cacheRead, cacheWrite }, usage);
}

/** The user's rates for exactly this model, in any letter case. */
export function ownRates(model: string | null, { prices }: PriceSettings): Rates | undefined {
  return Object.entries(prices).find(([name]) => name.toLowerCase() === model?.toLowerCase())?.[1];
}

export function costAt(rates: Rates, tokens: TokenCounts): number {
  const microDollars =
    tokens.inputTokens * rates.input +
    tokens.outputTokens * rates.output +
    tokens.cacheReadTokens * (rates.cacheRead ?? rates.input) +
    tokens.cacheWriteTokens * (rates.cacheWrite ?? rates.input);
  return microDollars / 1e6;
}

function listPriceOf(model: string): ModelPrice | null {
  if (!listPrices.has(model)) {
    // Claude Code marks a long context window as `[1m]`, which is no part of the model's name.
    listPrices.set(model, calcPrice({}, model.replace(/\[\w+\]$/, ''))?.model_price ?? null);
  }
  return listPrices.get(model) ?? null;
}
