import { formatCount, formatUsd, type Limits } from '../../protocol/usage';
import { readAmount } from './amount';

export const BUDGET_EXAMPLES = 'Such as $5, 2m tokens, both with a comma between, or none';

/** What is left out stays as it is. */
export type BudgetChange = Partial<Limits>;
type Kind = keyof Limits;

interface Part {
  kind?: Kind;
  /** Null lifts the limit. */
  amount: { digits: string; scale: string } | null;
}

const KINDS = ['usd', 'tokens'] as const;
const NOUNS: Record<Kind, string> = { usd: 'dollar', tokens: 'token' };
/** Where nothing else tells, a bare number from here on is tokens: as dollars it would hardly be a limit. */
const MANY = 1000;

const NO_LIMITS = /^(?:none|no limits?|no budget|unlimited|off)$/;
const LIFTED = /^(?:no (token|dollar|cost|usd) limit|unlimited (token|dollar|cost|usd)s?)/;
const AMOUNT =
  /^(\$|usd)? ?(\d{1,3}(?: \d{3})+(?![\d.,kmb])|[.,]?\d+(?:[.,_']\d+)*) ?(?:(k|m|b|thousand|million|billion)(?![a-z]))? ?(tokens?|dollars?|usd(?! ?\d)|\$(?! ?\d))?/;
const BETWEEN = /^ ?(?:[,;+&/]|and|or)? ?/;

/** Reads `$1,000`, `50k`, `$5, 1.5M tokens` or `no token limit`. `now` tells what a bare number is. Null for anything else. */
export function readBudget(typed: string, now: BudgetChange = {}): BudgetChange | null {
  const text = typed.trim().replace(/\s+/g, ' ').toLowerCase();
  if (NO_LIMITS.test(text)) return { usd: null, tokens: null };
  const parts = partsOf(text);
  if (!parts?.length) return null;
  const change: BudgetChange = {};
  for (const { kind: named, amount } of parts) {
    const other = parts.find(({ kind }) => kind !== undefined)?.kind;
    const left = other && KINDS.find((kind) => kind !== other);
    const kind = named ?? left ?? kindOfBare(amount, parts.length === 1 ? now : {});
    const limit = amount && readAmount(amount, { isWhole: kind === 'tokens' });
    if (kind in change || (amount && limit === null)) return null;
    change[kind] = limit;
  }
  return change;
}

function partsOf(text: string): Part[] | null {
  const parts: Part[] = [];
  for (let rest = text; rest !== ''; rest = rest.replace(BETWEEN, '')) {
    const lifted = LIFTED.exec(rest);
    const match = lifted ?? AMOUNT.exec(rest);
    if (!match) return null;
    rest = rest.slice(match[0].length);
    if (lifted) {
      parts.push({ kind: match[0].includes('token') ? 'tokens' : 'usd', amount: null });
      continue;
    }
    const [, currency, digits = '', scale = '', unit = currency] = match;
    const isTokens = unit?.startsWith('token');
    if (currency && isTokens) return null;
    parts.push({ amount: { digits, scale }, ...(unit && { kind: isTokens ? 'tokens' : 'usd' }) });
  }
  return parts;
}

function kindOfBare(amount: Part['amount'], now: BudgetChange): Kind {
  if (!amount || amount.scale) return 'tokens';
  if (readAmount(amount, { isWhole: true }) === null) return 'usd';
  const [only, second] = KINDS.filter((kind) => typeof now[kind] === 'number');
  if (only && !second) return only;
  return (readAmount(amount, { isWhole: false }) ?? 0) < MANY ? 'usd' : 'tokens';
}

/** In the form that `readBudget` takes. */
export function describeBudget(limits: BudgetChange): string {
  if (limits.usd === null && limits.tokens === null) return 'none';
  const isWhole = KINDS.every((kind) => kind in limits);
  return KINDS.flatMap((kind) => {
    const limit = limits[kind];
    return limit === undefined || (limit === null && isWhole) ? [] : describeLimit(kind, limit);
  }).join(', ');
}

/** What a change would do to each limit. Where `now` lacks one, the settings have it. */
export function describeReading(change: BudgetChange, now: BudgetChange = {}): string {
  const sentences = KINDS.flatMap((kind) => {
    const [before, after] = [now[kind], change[kind]];
    if (after === null && typeof before === 'number')
      return `Removes the limit of ${describeLimit(kind, before)}.`;
    if (after === null) return `No ${NOUNS[kind]} limit.`;
    if (after !== undefined) return `Sets a limit of ${describeLimit(kind, after)}.`;
    if (before === null) return [];
    if (before === undefined) return `Any ${NOUNS[kind]} limit in your settings stays.`;
    return `The limit of ${describeLimit(kind, before)} stays, unless you add "${describeLimit(kind, null)}".`;
  });
  // What was typed comes first.
  return (change.usd === undefined ? sentences.toReversed() : sentences).join(' ');
}

function describeLimit(kind: Kind, limit: number | null): string {
  if (limit === null) return `no ${NOUNS[kind]} limit`;
  if (kind === 'tokens') return `${formatCount(limit)} tokens`;
  const dollars = Number(limit.toFixed(2)) === limit ? formatUsd(limit) : `$${limit}`;
  return dollars.replace(/\d+/, (whole) => formatCount(Number(whole)));
}
