import * as vscode from 'vscode';
import { formatCost, formatCount, type Limits } from '../../protocol/usage';
import type { Genie } from '../genie';
import { confirm, warnOf } from '../ui/notify';
import { BUDGET_EXAMPLES, describeBudget, readBudget } from '../wording/budget';
import type { Run } from './command';
import { pickTeamOrAgent, type TeamOrAgent } from './pickers';

const TITLE = 'Set Budget';

export const setBudget: Run = async (genie, target) => {
  const picked = await pickTeamOrAgent(genie, target, TITLE, ({ provider }) => provider !== 'shell');
  if (!picked) return;
  const { name, workspace, address } = await holderOf(genie, picked);
  const request = genie.connection.from(workspace);
  const { spent, limits, costIsEstimate } = (await request('budgets/get', address)).budget;
  const prompt = `So far, ${name} has used ${formatCost(spent.usd, costIsEstimate)} and ${formatCount(spent.tokens)} tokens.`;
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

/** An answer without limits leaves them to the settings. */
export async function askBudget(
  title: string,
  prompt: string,
  now?: Limits,
): Promise<{ limits?: Limits } | undefined> {
  const typed = await vscode.window.showInputBox({
    title,
    prompt: `${prompt} Leave this empty for the budget in your settings.`,
    placeHolder: BUDGET_EXAMPLES,
    value: now && (now.usd ?? now.tokens) !== null ? describeBudget(now) : '',
    ignoreFocusOut: true,
    validateInput: (text) =>
      !text.trim() || readBudget(text) ? undefined : `Type a budget. ${BUDGET_EXAMPLES}.`,
  });
  return typed === undefined ? undefined : { limits: readBudget(typed) ?? undefined };
}
