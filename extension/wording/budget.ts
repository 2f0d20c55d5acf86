import { formatCount, formatUsd, parseDollars, parseTokens, type Limits } from '../../protocol/usage';

export const BUDGET_EXAMPLES = 'Such as $5, 2m tokens, both with a comma between, or none';

/** Reads `$5, 2m tokens`. A bare number is dollars, and what is left out has no limit. Null for anything else. */
export function readBudget(typed: string): Limits | null {
  const limits: Limits = { usd: null, tokens: null };
  if (/^\s*none\s*$/i.test(typed)) return limits;
  for (const part of typed.trim().split(/\s*,\s+/)) {
    const kind = /(?:[kmb]|tokens?)$/i.test(part) ? 'tokens' : 'usd';
    const amount = kind === 'usd' ? parseDollars(part) : parseTokens(part.replace(/\s*tokens?$/i, ''));
    if (amount === null || limits[kind] !== null) return null;
    limits[kind] = amount;
  }
  return limits;
}

/** In the form that `readBudget` takes. */
export function describeBudget({ usd, tokens }: Limits): string {
  const dollars = usd !== null && (Number(usd.toFixed(2)) === usd ? formatUsd(usd) : `$${usd}`);
  return [dollars, tokens !== null && `${formatCount(tokens)} tokens`].filter(Boolean).join(', ') || 'none';
}
