import type { TokenCounts } from './transcripts';

/** What one agent has used of one model, its subagents included. */
export interface UsageRow extends TokenCounts {
  agent: string;
  agentId: string;
  team: string | null;
  model: string | null;
  /** Null only from an earlier release, for a model without a known price. */
  costUsd: number | null;
  /** Some of the cost is at a comparable model's price, for want of the model's own. */
  costIsEstimate: boolean;
  /** That comparable model. */
  estimatedFrom: string | null;
  /** Its provider may have used more than it has told. */
  usageIsLowerBound?: true;
}

/** Null is no limit. */
export interface Limits {
  tokens: number | null;
  usd: number | null;
}

export interface BudgetView {
  scope: 'agent' | 'team';
  name: string;
  limits: Limits;
  spent: { tokens: number; usd: number };
  /** Whether `spent.usd` rests on an estimate, which it does for `estimatedModels`. */
  costIsEstimate: boolean;
  estimatedModels: string[];
  /** A provider may have used more than it has told. */
  usageIsLowerBound?: true;
  /** Always empty, since every model has a price or an estimate. Scripts may still read it. */
  unpricedModels: string[];
  state: 'none' | 'ok' | 'warning' | 'exhausted';
}

export function totalTokens(tokens: TokenCounts): number {
  return tokens.inputTokens + tokens.outputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens;
}

/** `$0.42`; what would round to nothing shows as `<$0.01`. */
export function formatUsd(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

/** As `formatUsd`, with an estimate marked: `~$0.42`, and a lower bound too: `at least $0.42`. */
export function formatCost(usd: number, isEstimate: boolean | undefined, isLowerBound = false): string {
  return atLeast(isLowerBound, `${isEstimate ? '~' : ''}${formatUsd(usd)}`);
}

export function atLeast(isLowerBound: boolean | undefined, amount: string): string {
  return isLowerBound ? `at least ${amount}` : amount;
}

export const LOWER_BOUND_NOTE =
  '"At least": that provider does not tell of every request, and tells of a turn\'s only at its end. So a budget can be overrun.';

/** Explains the mark on the lower bounds among these rows, and on the estimates in a line for each model. */
export function estimateNotes(rows: UsageRow[]): string[] {
  const notes = rows.flatMap(({ model, estimatedFrom }) =>
    estimatedFrom
      ? `~ is an estimate: ${model ?? 'an unnamed model'} has no known price, and is counted as ${estimatedFrom}.`
      : [],
  );
  return [
    ...(rows.some((row) => row.usageIsLowerBound) ? [LOWER_BOUND_NOTE] : []),
    ...new Set(notes),
    ...(notes.length > 0 ? ['You can set a price under "prices" in your settings.'] : []),
  ];
}

/** `12,345`. Not through `Intl`, whose start-up every command would pay for. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

const SCALES: Record<string, number> = { '': 1, k: 1e3, m: 1e6, b: 1e9 };

/** A limit such as `80,000`, `500k` or `2.5m`; null for anything else. */
export function parseTokens(given: string): number | null {
  const [, digits = '', scale = ''] = /^(\d+|\d{1,3}(?:,\d{3})+|\d*\.\d+(?=\D))([kmb]?)$/i.exec(given) ?? [];
  const count = Math.round(Number(digits.replaceAll(',', '')) * (SCALES[scale.toLowerCase()] ?? 1));
  return count > 0 && Number.isSafeInteger(count) ? count : null;
}

/** A limit such as `5` or `$2.50`; null for anything else. */
export function parseDollars(given: string): number | null {
  const dollars = Number(/^\$?(\d*\.?\d+)$/.exec(given)?.[1]);
  return dollars > 0 && Number.isFinite(dollars) ? dollars : null;
}

export function describeWaiting(budgeted: string[]): string {
  return `These agents are under a budget, so they wait before their next request to the model until a controller runs again: ${budgeted.join(', ')}.`;
}
