import type * as vscode from 'vscode';
import type { ProviderName } from '../../protocol/agents';
import type { Request } from '../../protocol/client';
import type { Result } from '../../protocol/methods';
import { oneLine, plural, revealed } from '../../protocol/text';
import { omittedIn, type WishCheck } from '../../protocol/wishes';
import { agrees, notify } from '../ui/notify';
import { providerLabel } from '../wording/agent';
import { describeBudget, type BudgetChange } from '../wording/budget';
import { withoutIcons } from '../wording/inert';
import { validationLabels } from '../wording/wish';
import { askBudget } from './budget';
import type { NameCheck } from './names';
import { baseOption, pickWithOptions, separator, textOption, type OptionRow } from './options';
import { pickOne } from './pick-one';
import { listProviders, pickProvider } from './pick-provider';
import { reviewerOptions } from './reviewer-options';
import { showWish } from './wishes';

/** What the user chose. The rest is left to the settings. */
export interface RunPlan {
  name?: string;
  base?: string;
  budget?: BudgetChange;
  provider?: ProviderName;
  reviewerProvider?: ProviderName;
  reviewerModel?: string;
  dispatch?: 'lead';
  spawn?: false;
  sandbox?: boolean;
}

type Dispatcher = vscode.QuickPickItem & { plan: Pick<RunPlan, 'dispatch' | 'spawn'> };

/** A dialog has room for no more. The list before it shows them all. */
const MAX_OMISSIONS_SHOWN = 8;

const DISPATCHERS: Dispatcher[] = [
  { label: 'by Genie', description: 'each group as soon as it is ready', plan: {} },
  { label: 'by the lead', description: 'which costs its tokens', plan: { dispatch: 'lead' } },
  {
    label: 'by you',
    description: 'with Start Group and Open Pull Request; there is no lead',
    plan: { spawn: false },
  },
];

interface Row extends vscode.QuickPickItem {
  /** Where the wish says this. */
  line?: number;
}

/** One list with Run, its options and every validation command. The options change `plan`. True if the user picks Run. */
export async function planRun(
  wish: WishCheck,
  sandbox: Result<'doctor/sandbox'>,
  plan: RunPlan,
  checkName: NameCheck,
  request: Request,
): Promise<boolean> {
  const title = `Run Wish: ${oneLine(wish.title, 60)}`;
  plan.sandbox = (plan.sandbox ?? sandbox.enabled) && sandbox.obstacle === null;
  const isChosen = ({ plan: { dispatch, spawn } }: Dispatcher): boolean =>
    dispatch === plan.dispatch && spawn === plan.spawn;
  const providers = await listProviders(request);
  const options = (): OptionRow[] => [
    {
      label: '$(credit-card) Budget',
      description: plan.budget ? describeBudget(plan.budget) : 'from your settings, if any',
      edit: async () => {
        const prompt = 'The team pauses at its budget, with nothing lost, until you raise it.';
        const answer = await askBudget(title, prompt, plan.budget);
        if (answer) plan.budget = answer.limits && { ...plan.budget, ...answer.limits };
      },
    },
    {
      label: '$(hubot) Agents',
      description: plan.provider ? providerLabel(plan.provider) : 'from their roles and your settings',
      edit: async () => {
        const picked = await pickProvider(request, { title, among: ({ isGuarded }) => isGuarded });
        plan.provider = (picked ?? plan).provider;
      },
    },
    ...reviewerOptions(title, wish, providers, plan),
    {
      label: '$(list-ordered) Dispatch',
      description: DISPATCHERS.find(isChosen)?.label,
      edit: async () => {
        const placeHolder = 'Select who starts the groups and opens the pull request';
        const picked = await pickOne(DISPATCHERS, { title, placeHolder });
        if (picked) Object.assign(plan, { dispatch: undefined, spawn: undefined }, picked.plan);
      },
    },
    {
      label: '$(shield) Sandbox',
      description: plan.sandbox ? 'on' : `off${sandbox.obstacle === null ? '' : ', as none can start here'}`,
      edit: () => {
        if (sandbox.obstacle === null) plan.sandbox = !plan.sandbox;
        else notify('warning', sandbox.obstacle);
        return Promise.resolve();
      },
    },
    textOption(
      plan,
      'name',
      {
        icon: 'organization',
        title: 'Team Name',
        unset: wish.slug,
        prompt: 'The team works on the branch team/<name>.',
      },
      checkName,
    ),
    baseOption(plan),
  ];
  const warnings = wish.diagnostics.length > 0 ? ` · ${plural(wish.diagnostics.length, 'warning')}` : '';
  const run: Row = { label: '$(play) Run', description: plural(wish.groups.length, 'group') + warnings };
  const picked = await withValidations(
    wish,
    title,
    () => plan.sandbox === true,
    () => [run, separator('options'), ...options()],
  );
  if (picked !== run) return false;
  if (sandbox.enabled && sandbox.obstacle !== null) {
    const detail = `${sandbox.obstacle}\n\nWithout a sandbox, the checks run the agents' code with your rights.`;
    return agrees('Run the wish without a sandbox?', detail, 'Run Without a Sandbox');
  }
  return true;
}

/** Asks, with the wish's commands in sight, until a row is picked that edits nothing. */
export async function withValidations(
  wish: WishCheck,
  title: string,
  isSandboxed: () => boolean,
  rows: () => (Row | OptionRow)[],
): Promise<Row | undefined> {
  const commands = wish.groups.flatMap(({ id, line, checks, provider }): Row[] => [
    separator(provider ? `Group ${id}, on ${providerLabel(provider)}` : `Group ${id}`),
    ...validationLabels(checks).map((label) => ({ label, line })),
  ]);
  const omitted = omittedIn(wish).map(({ line, message }): Row => ({
    label: `$(warning) Line ${line}`,
    detail: withoutIcons(revealed(message)),
    line,
  }));
  if (omitted.length > 0) commands.push(separator('left out'), ...omitted);
  const picked = await pickWithOptions<Row>(() => [...rows(), ...commands], {
    title,
    // The list shows again after each option is edited.
    get placeHolder() {
      return `Genie runs the commands below ${isSandboxed() ? 'in a sandbox' : 'with your rights, outside any sandbox'}`;
    },
  });
  if (picked?.line !== undefined) await showWish(wish.file, picked.line);
  return picked;
}

/** True where no validation leaves its worktree, or the user accepts that. */
export async function acceptsOutside({ diagnostics }: WishCheck): Promise<boolean> {
  const outside = diagnostics.filter(({ code }) => code === 'validation-leaves-worktree');
  const detail = outside.slice(0, 5).map(({ line, message }) => `Line ${line}: ${revealed(message)}`);
  const question = 'Run a validation that leaves its worktree?';
  return outside.length === 0 || agrees(question, detail.join('\n\n'), 'Run Anyway');
}

/** True where nothing is left out, or the user accepts that. */
export async function acceptsOmitted(wish: WishCheck): Promise<boolean> {
  const omitted = omittedIn(wish);
  const detail = omitted
    .slice(0, MAX_OMISSIONS_SHOWN)
    .map(({ line, message }) => `Line ${line}: ${revealed(message)}`);
  if (omitted.length > detail.length) detail.push(`And ${omitted.length - detail.length} more.`);
  return omitted.length === 0 || agrees('Leave out part of the wish?', detail.join('\n\n'), 'Leave It Out');
}
