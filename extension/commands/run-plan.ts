import * as vscode from 'vscode';
import { AGENT_PROVIDERS } from '../../protocol/agents';
import { oneLine, plural, revealed } from '../../protocol/text';
import type { Limits } from '../../protocol/usage';
import type { WishCheck } from '../../protocol/wishes';
import { PROVIDER_LABELS } from '../wording/agent';
import { describeBudget } from '../wording/budget';
import { withoutIcons } from '../wording/inert';
import { validationLabels } from '../wording/wish';
import { askBudget } from './budget';
import { pickProvider } from './pickers';
import { agrees } from './team-actions';
import { showWish } from './wishes';

/** What the user chose. The rest is left to the settings. */
export interface RunPlan {
  name?: string;
  base?: string;
  budget?: Limits;
  provider?: (typeof AGENT_PROVIDERS)[number];
}

interface Row extends vscode.QuickPickItem {
  /** Changes the plan, and the list shows again. */
  edit?: () => Promise<void>;
  /** Where the wish says this. */
  line?: number;
}

/** One list with Run, its options and every validation command. Undefined unless the user picks Run. */
export async function planRun(wish: WishCheck): Promise<RunPlan | undefined> {
  const title = `Run Wish: ${oneLine(wish.title, 60)}`;
  const plan: RunPlan = {};
  const askFor = async (key: 'name' | 'base', prompt: string): Promise<void> => {
    const typed = await vscode.window.showInputBox({ title, prompt, value: plan[key], ignoreFocusOut: true });
    if (typed !== undefined) plan[key] = typed.trim() || undefined;
  };
  const options = (): Row[] => [
    {
      label: '$(credit-card) Budget',
      description: plan.budget ? describeBudget(plan.budget) : 'from your settings, if any',
      edit: async () => {
        const prompt = 'The team pauses at its budget, with nothing lost, until you raise it.';
        plan.budget = (await askBudget(title, prompt, plan.budget)) ?? plan.budget;
      },
    },
    {
      label: '$(hubot) Agents',
      description: plan.provider ? PROVIDER_LABELS[plan.provider] : 'from their roles and your settings',
      edit: async () => {
        plan.provider = ((await pickProvider(title, AGENT_PROVIDERS)) ?? plan).provider;
      },
    },
    {
      label: '$(organization) Team Name',
      description: withoutIcons(plan.name ?? wish.slug),
      edit: () => askFor('name', 'The team works on the branch team/<name>.'),
    },
    {
      label: '$(git-branch) Base Branch',
      description: withoutIcons(plan.base ?? 'the default'),
      edit: () => askFor('base', 'The branch that the team starts from, and that its pull request is for.'),
    },
  ];
  const warnings = wish.diagnostics.length > 0 ? ` · ${plural(wish.diagnostics.length, 'warning')}` : '';
  const run: Row = { label: '$(play) Run', description: plural(wish.groups.length, 'group') + warnings };
  const picked = await withValidations(wish, title, () => [run, separator('options'), ...options()]);
  return picked === run ? plan : undefined;
}

/** Asks, with the wish's commands in sight, until a row is picked that edits nothing. */
export async function withValidations(
  wish: WishCheck,
  title: string,
  rows: () => Row[],
): Promise<Row | undefined> {
  const commands = wish.groups.flatMap(({ id, line, validation }): Row[] => [
    separator(`Group ${id}`),
    ...validationLabels(validation).map((label) => ({ label, line })),
  ]);
  const placeHolder = 'Genie runs the commands below with your rights, outside any sandbox';
  for (;;) {
    const picked = await vscode.window.showQuickPick([...rows(), ...commands], { title, placeHolder });
    if (picked?.line !== undefined) await showWish(wish.file, picked.line);
    if (!picked?.edit) return picked;
    await picked.edit();
  }
}

/** True where no validation leaves its worktree, or the user accepts that. */
export async function acceptsOutside({ diagnostics }: WishCheck): Promise<boolean> {
  const outside = diagnostics.filter(({ code }) => code === 'validation-leaves-worktree');
  const detail = outside.slice(0, 5).map(({ line, message }) => `Line ${line}: ${revealed(message)}`);
  const question = 'Run a validation that leaves its worktree?';
  return outside.length === 0 || agrees(question, detail.join('\n\n'), 'Run Anyway');
}

function separator(label: string): Row {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}
