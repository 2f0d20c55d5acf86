import { formatCount, formatUsd, totalTokens, type BudgetView, type Limits } from '../../../protocol/usage';
import type { ModelTotal } from '../transcripts/ledger';

export type Owner = Pick<BudgetView, 'scope' | 'name'>;

const WARNING_SHARE = 0.8;
/** Sums of prices come out a hair under or over. */
const ROUNDING = 1e-9;

export function spendOf(
  totals: ModelTotal[],
): Pick<BudgetView, 'spent' | 'costIsEstimate' | 'estimatedModels' | 'usageIsLowerBound'> {
  const estimated = totals.filter((total) => total.costIsEstimate);
  return {
    spent: {
      tokens: totals.reduce((sum, total) => sum + totalTokens(total), 0),
      usd: totals.reduce((sum, total) => sum + total.costUsd, 0),
    },
    costIsEstimate: estimated.length > 0,
    ...(totals.some((total) => total.usageIsLowerBound) && { usageIsLowerBound: true }),
    estimatedModels: [...new Set(estimated.map(({ model }) => model ?? 'an unnamed model'))],
  };
}

export function hasLimit({ tokens, usd }: Limits): boolean {
  return tokens !== null || usd !== null;
}

/** Where an owner stands after using `totals`. */
export function standingOf({ scope, name }: Owner, limits: Limits, totals: ModelTotal[]): BudgetView {
  const spend = spendOf(totals);
  const { share } = tightest({ limits, ...spend });
  const level = share >= 1 ? 'exhausted' : share >= WARNING_SHARE ? 'warning' : 'ok';
  return { scope, name, limits, ...spend, unpricedModels: [], state: hasLimit(limits) ? level : 'none' };
}

/** Why the owner's agents are paused, and how to go on. */
export function exhaustedText(budget: BudgetView): string {
  const { kind, limit } = tightest(budget);
  const basis = kind === 'usd' && budget.costIsEstimate ? ', by an estimate' : '';
  return `${titleOf(budget)} has used up its ${limit}${basis}. Use '${commandFor(budget)} --${kind} <more>'.`;
}

/** What a person should know before the budget stops anything. It holds no running total, so it is said once. */
export function warningsOf(budget: BudgetView): string[] {
  if (budget.state !== 'warning') return [];
  return [`${titleOf(budget)} has used ${WARNING_SHARE * 100}% of its budget of ${tightest(budget).limit}.`];
}

/** The limit that is nearest to being reached. */
function tightest({ limits, spent }: Pick<BudgetView, 'limits' | 'spent'>): {
  kind: keyof Limits;
  share: number;
  limit: string;
} {
  const tokens = spent.tokens / (limits.tokens ?? Infinity);
  const usd = limits.usd === 0 ? 1 : spent.usd / (limits.usd ?? Infinity);
  return usd > tokens
    ? { kind: 'usd', share: usd + ROUNDING, limit: formatUsd(limits.usd ?? 0) }
    : { kind: 'tokens', share: tokens, limit: `${formatCount(limits.tokens ?? 0)} tokens` };
}

function titleOf({ scope, name }: Owner): string {
  return `${scope === 'team' ? 'Team' : 'Agent'} "${name}"`;
}

function commandFor({ scope, name }: Owner): string {
  return `genie budget ${scope === 'team' ? '--team ' : ''}${name}`;
}
