import type { TokenCounts } from '../../../protocol/transcripts';
import type { CostReport, Maker } from '../../domain/log-format';
import { costOf, ownRates, withReports, type Cost, type ModelUsage, type PriceSettings } from './prices';

export type ModelCost = TokenCounts & Cost & { model: string | null };

export const NO_TOKENS: Readonly<TokenCounts> = {
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
};

export function addTokens(to: TokenCounts, more: TokenCounts): void {
  to.inputTokens += more.inputTokens;
  to.outputTokens += more.outputTokens;
  to.cacheReadTokens += more.cacheReadTokens;
  to.cacheWriteTokens += more.cacheWriteTokens;
}

/** Adds up one agent's tokens and cost, by model. */
export class Tally {
  private readonly byModel = new Map<string | null, ModelCost>();

  constructor(
    private readonly settings: PriceSettings,
    private readonly maker: Maker | undefined,
  ) {}

  /** `listCostUsd` is by the catalog as it was when the responses were read. */
  add(usage: ModelUsage, responses = 1, listCostUsd: number | null = null): void {
    const { model } = usage;
    const cost: Cost =
      listCostUsd === null || ownRates(model, this.settings)
        ? costOf(usage, this.settings, this.maker, responses)
        : { costUsd: listCostUsd, estimatedFrom: null };
    const total = this.byModel.get(model) ?? { model, ...NO_TOKENS, costUsd: 0, estimatedFrom: null };
    this.byModel.set(model, total);
    addTokens(total, usage);
    total.costUsd += cost.costUsd;
    total.estimatedFrom ??= cost.estimatedFrom;
  }

  totals(reports: CostReport[] = []): ModelCost[] {
    return [...this.byModel.values()].map((total) => ({
      ...total,
      ...withReports(total, reports, this.settings, this.maker),
    }));
  }
}
