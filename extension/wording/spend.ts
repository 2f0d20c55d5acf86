import type { Readout } from '../../protocol/agents';
import { atLeast, formatCost, formatCount, formatUsd, type BudgetView } from '../../protocol/usage';

const SCALES = [
  [1e9, 'B'],
  [1e6, 'M'],
  [1e3, 'k'],
] as const;

/** For a row: `$0.42`, `~$0.42` for an estimate, or `1.2M tokens` without a price. A mark points to the tooltip's warning. */
export function shortSpend({
  tokens,
  costUsd,
  costIsEstimate,
  budgetWarning,
  usageIsLowerBound,
}: Readout): string {
  const [size, unit] = SCALES.find(([from]) => tokens >= from * 0.9995) ?? [1, ''];
  const amount =
    costUsd === null
      ? `${Number((tokens / size).toPrecision(3))}${unit} tokens`
      : formatCost(costUsd, costIsEstimate);
  return [budgetWarning && '⚠', tokens > 0 && `${usageIsLowerBound ? '≥' : ''}${amount}`]
    .filter(Boolean)
    .join(' ');
}

/** For a tooltip. */
export function spendFacts({
  tokens,
  costUsd,
  costIsEstimate,
  usageIsLowerBound,
}: Readout): Record<string, string> {
  if (tokens === 0) return {};
  const basis = costIsEstimate ? ", from a comparable model's price" : '';
  return {
    Tokens: atLeast(usageIsLowerBound, formatCount(tokens)),
    'Estimated cost':
      costUsd === null ? 'no known price' : formatCost(costUsd, costIsEstimate, usageIsLowerBound) + basis,
  };
}

/** What a cost rests on, for the text that shows when you point at it. */
export function costBasis({ costUsd, costIsEstimate }: Readout): string {
  if (costUsd === null) return 'Its model has no known price.';
  return costIsEstimate
    ? "An estimate: its model has no known price, and is counted as its maker's dearest comparable one."
    : 'The cost at API prices.';
}

/** For a team's header: `~$0.42 of $5.00 · 1,234 tokens`. */
export function budgetSpend({ spent, limits, costIsEstimate, usageIsLowerBound }: BudgetView): string {
  const limit = limits.tokens === null ? '' : ` of ${formatCount(limits.tokens)}`;
  const tokens = atLeast(usageIsLowerBound, `${formatCount(spent.tokens)}${limit} tokens`);
  if (spent.usd === 0 && limits.usd === null) return tokens;
  const usd = formatCost(spent.usd, costIsEstimate, usageIsLowerBound);
  return `${usd}${limits.usd === null ? '' : ` of ${formatUsd(limits.usd)}`} · ${tokens}`;
}
