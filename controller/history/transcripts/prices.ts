import type { ModelPrice } from '@pydantic/genai-prices';
import type { BilledTokens, CostReport, Maker } from '../../domain/log-format';
import { listPriceOf, rateOf, standInFor } from './catalog';
import { parseModelName, undatedName } from './model-names';

/** Dollars per million tokens. Cached tokens without a rate of their own cost as much as input. */
export interface Rates {
  input: number;
  output: number;
  cacheRead?: number | undefined;
  cacheWrite?: number | undefined;
  /** For writes that are kept for an hour. Without it, they cost as much as other writes. */
  cacheWrite1h?: number | undefined;
}

export interface PriceSettings {
  prices: Record<string, Rates>;
}

export interface ModelUsage extends BilledTokens {
  model: string | null;
}

export interface Cost {
  costUsd: number;
  /** The listed model whose price stands in for a missing one. */
  estimatedFrom: string | null;
}

/** The catalog has this ratio for Anthropic's own models, but lacks the rate for some on the clouds. */
const HOUR_WRITE_PER_INPUT = 2;
/** Shares of sums come out a hair under or over. */
const ROUNDING = 1e-9;

/**
 * The cost of ONE response, or of several that are alike, by the user's rates, the list price or a stand-in's.
 * Add up the results, not the tokens: some models charge more once a single prompt is long.
 */
export function costOf(usage: ModelUsage, settings: PriceSettings, maker?: Maker, responses = 1): Cost {
  const own = ownRates(usage.model, settings);
  if (own) return { costUsd: costAt(own, usage), estimatedFrom: null };
  const listed = listCostOf(usage, responses);
  if (listed !== null) return { costUsd: listed, estimatedFrom: null };
  const { model, price } = standInFor(usage.model, maker);
  return { costUsd: costAt(ratesOf(price, promptOf(usage) / responses), usage), estimatedFrom: model };
}

/** As `costOf`, by the list price alone. Null for a model that the catalog lacks. */
export function listCostOf(usage: ModelUsage, responses = 1): number | null {
  const price = usage.model ? listPriceOf(usage.model) : null;
  return price && costAt(ratesOf(price, promptOf(usage) / responses), usage);
}

/**
 * The cost of all that an agent used of one model, with the provider's own figures for the part that they cover.
 * They miss what a killed or still running process has spent, so that part keeps its share of `total`'s cost.
 */
export function withReports(
  total: ModelUsage & Cost,
  reports: CostReport[],
  settings: PriceSettings,
  maker?: Maker,
): Cost {
  const { model, costUsd, estimatedFrom } = total;
  const own = reports.filter((report) => undatedName(report.model) === undatedName(model ?? ''));
  if (model === null || own.length === 0 || ownRates(model, settings)) return { costUsd, estimatedFrom };
  // Tokens are weighed by price, since one of output costs as much as a hundred that are read from the cache.
  const weights = ratesOf(listPriceOf(model) ?? standInFor(model, maker).price, 0);
  const weigh = (tokens: BilledTokens): number => costAt(weights, { ...tokens, hourCacheWriteTokens: 0 });
  const uncovered = 1 - own.reduce((sum, report) => sum + weigh(report), 0) / weigh(total);
  const reported = own.reduce((sum, report) => sum + report.costUsd, 0);
  return uncovered > ROUNDING
    ? { costUsd: reported + uncovered * costUsd, estimatedFrom }
    : { costUsd: reported, estimatedFrom: null };
}

/** The user's rates for this model, in any letter case. Those for its exact name come first. */
export function ownRates(model: string | null, { prices }: PriceSettings): Rates | undefined {
  const entries = Object.entries(prices);
  if (model === null || entries.length === 0) return undefined;
  const named = (wanted: string): Rates | undefined =>
    entries.find(([name]) => name.toLowerCase() === wanted)?.[1];
  const { id, plain } = parseModelName(model);
  return named(model.toLowerCase()) ?? named(id) ?? named(plain) ?? named(undatedName(model));
}

function promptOf({ inputTokens, cacheReadTokens, cacheWriteTokens }: BilledTokens): number {
  return inputTokens + cacheReadTokens + cacheWriteTokens;
}

function ratesOf(price: ModelPrice, promptTokens: number): Rates {
  const rate = (kind: string): number | undefined => rateOf(price, kind, promptTokens);
  const input = rate('input') ?? 0;
  return {
    input,
    output: rate('output') ?? 0,
    cacheRead: rate('cache_read'),
    cacheWrite: rate('cache_write'),
    cacheWrite1h: rate('cache_write_1h') ?? input * HOUR_WRITE_PER_INPUT,
  };
}

function costAt(rates: Rates, tokens: BilledTokens): number {
  const cacheWrite = rates.cacheWrite ?? rates.input;
  const forAnHour = tokens.hourCacheWriteTokens ?? 0;
  const microDollars =
    tokens.inputTokens * rates.input +
    tokens.outputTokens * rates.output +
    tokens.cacheReadTokens * (rates.cacheRead ?? rates.input) +
    (tokens.cacheWriteTokens - forAnHour) * cacheWrite +
    forAnHour * (rates.cacheWrite1h ?? cacheWrite);
  return microDollars / 1e6;
}
