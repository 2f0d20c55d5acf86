import { z } from 'zod';
import type { BudgetView, UsageRow } from '../usage';
import { agentSelection, returning, type Warnings } from './define';

export interface BudgetResult extends Warnings {
  budget: BudgetView;
}

/** An agent, or without one, a team. */
const budgetTarget = { agent: agentSelection.agent, team: agentSelection.team };

export const limits = {
  tokens: z.int().positive().nullable().optional(),
  usd: z.number().positive().nullable().optional(),
};

export const usageMethods = {
  'usage/report': returning<{ rows: UsageRow[] } & Warnings>()(
    'Tokens and cost by agent and model.',
    {
      ...agentSelection,
      /** An ISO time, or a span such as `2h`. */
      since: z.string().optional(),
    },
    { agentVerb: 'usage', tool: 'usage', routedBy: 'agent' },
  ),
  'budgets/get': returning<BudgetResult>()("Show an agent's or a team's budget.", budgetTarget, {
    routedBy: 'agent',
  }),
  'budgets/set': returning<BudgetResult>()(
    'Set a budget; for people only. Null is no limit, and a limit that is left out stays as it is.',
    {
      ...budgetTarget,
      ...limits,
      /** First go back to the budget in the settings. */
      reset: z.boolean().optional(),
    },
    { routedBy: 'agent' },
  ),
};
