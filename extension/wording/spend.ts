import type { Readout } from '../../protocol/agents';
import { formatCount, formatUsd } from '../../protocol/usage';

const SCALES = [
  [1e9, 'B'],
  [1e6, 'M'],
  [1e3, 'k'],
] as const;

/** For a row: `$0.42`, or `1.2M tokens` without a price. A mark points to the tooltip's warning. */
export function shortSpend({ tokens, costUsd, budgetWarning }: Readout): string {
  const [size, unit] = SCALES.find(([from]) => tokens >= from * 0.9995) ?? [1, ''];
  const amount =
    costUsd === null ? `${Number((tokens / size).toPrecision(3))}${unit} tokens` : formatUsd(costUsd);
  return [budgetWarning && '⚠', tokens > 0 && amount].filter(Boolean).join(' ');
}

/** For a tooltip. */
export function spendFacts({ tokens, costUsd }: Readout): Record<string, string> {
  if (tokens === 0) return {};
  return {
    Tokens: formatCount(tokens),
    'Estimated cost': costUsd === null ? 'no known price' : formatUsd(costUsd),
  };
}
