import type { TokenCounts } from './transcripts';

/** What one agent has used of one model, its subagents included. */
export interface UsageRow extends TokenCounts {
  agent: string;
  agentId: string;
  team: string | null;
  model: string | null;
  /** An estimate; null for a model without a known price. */
  costUsd: number | null;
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
  /** `usd` leaves out `unpricedModels`. */
  spent: { tokens: number; usd: number };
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

export function describeUnenforced(budgeted: string[]): string {
  return `No budget is enforced while the controller is stopped, and these agents run under one: ${budgeted.join(', ')}.`;
}
