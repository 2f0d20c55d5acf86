import { InvalidArgumentError } from 'commander';
import {
  formatCount,
  formatUsd,
  LOWER_BOUND_NOTE,
  parseDollars,
  parseTokens,
  type BudgetView,
} from '../../protocol/usage';
import { command, type Family } from '../command';
import type { Line } from '../output';
import { fields } from '../table';

/** Commander would turn a null into an empty string. */
type Limit = number | 'none';

interface Flags {
  team?: string;
  tokens?: Limit;
  usd?: Limit;
  reset?: boolean;
}

const STATES: Record<BudgetView['state'], string> = {
  none: 'no budget',
  ok: 'within budget',
  warning: 'nearly used up',
  exhausted: 'used up; work is paused until it is raised',
};

export const register: Family = (program, session) => {
  const budget = command(
    program,
    'budget',
    'show or set what an agent or a team may spend',
    'budget engineer --usd 5',
    'budget --team auth-fix --tokens 20m',
  )
    .argument('[agent]')
    .option('--team <team>', "the team's budget; with an agent, where to look for it first")
    .option('--tokens <count>', 'such as 500k or 2m, cached tokens included; or none', tokenLimit)
    .option('--usd <dollars>', 'such as 2.50; or none', dollarLimit)
    .option('--reset', 'go back to the budget in the settings')
    .action(async (agent: string | undefined, { team, tokens, usd, reset }: Flags) => {
      if (agent === undefined && team === undefined) budget.error('name an agent, or a team with --team');
      const change = { tokens: tokens === 'none' ? null : tokens, usd: usd === 'none' ? null : usd, reset };
      const result = Object.values(change).some((value) => value !== undefined)
        ? await session.request('budgets/set', { agent, team, ...change })
        : await session.request('budgets/get', { agent, team });
      for (const warning of result.warnings) session.out.warn(warning);
      session.out.result({ ok: true, ...result.budget, warnings: result.warnings }, () =>
        describe(result.budget),
      );
    });
};

function describe({
  scope,
  name,
  limits,
  spent,
  estimatedModels,
  state,
  usageIsLowerBound,
}: BudgetView): Line[] {
  const share = (used: number, limit: number | null, format: (amount: number) => string): string =>
    limit === null
      ? `${format(used)}, no limit`
      : `${format(used)} of ${format(limit)} (${Math.floor((used / limit) * 100)}%)`;
  const least = usageIsLowerBound ? 'at least ' : '';
  const isEstimate = estimatedModels.length > 0;
  const basis = isEstimate ? `; estimated for ${estimatedModels.join(', ')}` : '';
  return [
    `Budget of ${scope} "${name}": ${STATES[state]}`,
    ...fields({
      Tokens: least + share(spent.tokens, limits.tokens, formatCount),
      Cost: `${least}${isEstimate ? '~' : ''}${share(spent.usd, limits.usd, formatUsd)}${basis}`,
    }),
    ...(usageIsLowerBound ? [LOWER_BOUND_NOTE] : []),
  ];
}

function tokenLimit(given: string): Limit {
  if (given.toLowerCase() === 'none') return 'none';
  const count = parseTokens(given);
  if (count !== null) return count;
  throw new InvalidArgumentError('Use a count above 0, such as 80000, 500k or 2.5m, or none for no limit.');
}

function dollarLimit(given: string): Limit {
  if (given.toLowerCase() === 'none') return 'none';
  const dollars = parseDollars(given);
  if (dollars !== null) return dollars;
  throw new InvalidArgumentError('Use an amount above 0, such as 5 or 2.50, or none for no limit.');
}
