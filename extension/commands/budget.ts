import * as vscode from 'vscode';
import { formatCost, formatCount } from '../../protocol/usage';
import type { Genie } from '../genie';
import { confirm, warnOf } from '../ui/notify';
import {
  BUDGET_EXAMPLES,
  describeBudget,
  describeReading,
  readBudget,
  type BudgetChange,
} from '../wording/budget';
import type { Run } from './command';
import { pickTeamOrAgent, type TeamOrAgent } from './pickers';

const TITLE = 'Set Budget';

export const setBudget: Run = async (genie, target) => {
  const picked = await pickTeamOrAgent(genie, target, TITLE, ({ provider }) => provider !== 'shell');
  if (!picked) return;
  const { name, workspace, address } = await holderOf(genie, picked);
  const request = genie.connection.from(workspace);
  const { spent, limits, costIsEstimate, usageIsLowerBound } = (await request('budgets/get', address)).budget;
  const prompt = `So far, ${name} has used ${formatCost(spent.usd, costIsEstimate, usageIsLowerBound)} and ${formatCount(spent.tokens)} tokens.`;
  const wanted = await askBudget(`${TITLE}: ${name}`, prompt, limits);
  if (!wanted) return;
  const { budget, warnings } = await request('budgets/set', {
    ...address,
    ...(wanted.limits ?? { reset: true }),
  });
  warnOf(warnings);
  confirm(`The budget of ${name} is ${describeBudget(budget.limits)}.`);
};

/** For an agent that its team's budget holds up, that is the one to raise. */
async function holderOf({ connection, model }: Genie, picked: TeamOrAgent): Promise<TeamOrAgent> {
  const { workspace, address } = picked;
  const agent = address.agent === undefined ? undefined : model.agent(address.agent);
  if (agent?.reason !== 'budget' || agent.team === null) return picked;
  const { budget } = await connection.from(workspace)('budgets/get', address);
  return budget.state === 'exhausted'
    ? picked
    : { name: agent.team, workspace, address: { team: agent.team } };
}

/** Shows how it reads the text, as that is typed. An answer without limits leaves them to the settings. */
export async function askBudget(
  title: string,
  prompt: string,
  now: BudgetChange = {},
): Promise<{ limits?: BudgetChange } | undefined> {
  const typed = await vscode.window.showInputBox({
    title,
    prompt: `${prompt} Leave this empty for the budget in your settings.`,
    placeHolder: BUDGET_EXAMPLES,
    value: now.usd === null && now.tokens === null ? '' : describeBudget(now),
    ignoreFocusOut: true,
    validateInput: (text) => readingOf(text, now, prompt),
  });
  return typed === undefined ? undefined : { limits: readBudget(typed, now) ?? undefined };
}

/** It takes the prompt's place, so it repeats that. */
function readingOf(
  text: string,
  now: BudgetChange,
  prompt: string,
): vscode.InputBoxValidationMessage | string | undefined {
  const { Info, Warning } = vscode.InputBoxValidationSeverity;
  if (text.trim() === '') {
    const message = `Replaces ${describeBudget(now)} with the budget in your settings, which may be none.`;
    return (now.usd ?? now.tokens) ? { message, severity: Warning } : undefined;
  }
  const change = readBudget(text, now);
  if (!change) return `Type a budget. ${BUDGET_EXAMPLES}.`;
  return { message: `${describeReading(change, now)} ${prompt}`, severity: Info };
}
