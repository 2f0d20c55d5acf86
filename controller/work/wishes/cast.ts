// Who does a wish's tasks: each one's role, provider and model.
import { LEAD_ROLE, type ProviderName } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import type { Launcher } from '../../agents/launch/launcher';
import type { Role, Roles } from '../../config/roles/roles';
import type { SettingsReader } from '../../config/settings/reader';
import { toolLimitsIn } from '../../domain/rules/tool-limits';
import { isFinished, nameOf, type Run, type Task } from '../../domain/run';
import type { Team } from '../../entities/team';
import { withInstalledDefault } from '../../providers/installed';
import { checkCanJoinSandbox, checkOptions, providerOf } from '../../providers/providers';
import type { Environment } from '../../support/programs';

const FALLBACK_ROLE = 'engineer';

interface Sources {
  roles: Roles;
  settings: SettingsReader;
}

/** What was chosen for a run as a whole. */
interface Production {
  team: Pick<Team, 'workspace'>;
  /** What `--provider` said. */
  provider: ProviderName | null;
  run: Pick<Run, 'reviewer'>;
  /** What its agents start with. */
  env: Environment;
}

type Part = Pick<Task, 'id' | 'kind' | 'role' | 'provider'>;

/** Without a model, the agent gets that of its team, its role or the settings. */
export interface Cast {
  role: string;
  provider: ProviderName;
  model?: string;
}

/** Throws while the role's or the settings' files are broken. */
export function castOf({ roles, settings }: Sources, production: Production, task: Part): Cast {
  const { team, run, env } = production;
  const named = roles.find(team.workspace, task.role);
  // Fall back for an unknown role, such as a person's name, and for the lead's: a second lead
  // would get its rights and mail.
  const role = named && named.name !== LEAD_ROLE ? named : roles.find(team.workspace, FALLBACK_ROLE);
  const { agents, wishes } = withInstalledDefault(settings.forWorkspace(team.workspace), env);
  const usual = role?.profile.provider ?? agents.defaults.provider;
  const isReview = task.kind === 'review';
  const own = isReview ? (run.reviewer?.provider ?? wishes.reviewer.provider) : task.provider;
  const provider = own ?? production.provider ?? usual;
  // A model's name belongs to one provider.
  const modelOfSettings =
    provider === (wishes.reviewer.provider ?? usual) ? wishes.reviewer.model : undefined;
  return {
    role: role?.name ?? FALLBACK_ROLE,
    provider,
    model: isReview ? (run.reviewer?.model ?? modelOfSettings) : undefined,
  };
}

/** Throws, with the remedy, if the agent of one of these tasks, a reviewer or a fixer could not start. */
export async function checkCast(
  deps: Sources & { launcher: Launcher },
  production: Production & { run: Pick<Run, 'tasks' | 'reviewers'> },
  { isSandboxed }: { isSandboxed: boolean },
): Promise<void> {
  const {
    team: { workspace },
    env,
  } = production;
  const groups = production.run.tasks.filter(({ kind, state }) => kind === 'group' && state !== 'skipped');
  const fixes = [...new Set(groups.map(({ provider }) => provider))].map((provider): Part => ({
    id: 'a fix',
    kind: 'fix',
    role: 'fix',
    provider,
  }));
  const installed = new Set<ProviderName>();
  const open = groups.filter((group) => !isFinished(group));
  for (const task of [...open, ...reviewsOf(production.run), ...fixes]) {
    const { provider, role } = castOf(deps, production, task);
    try {
      if (!installed.has(provider)) await deps.launcher.check({ provider, workspace, cwd: workspace }, env);
      installed.add(provider);
      checkSuits(provider, deps.roles.find(workspace, role), isSandboxed);
    } catch (error) {
      if (!(error instanceof GenieError)) throw error;
      const choice =
        task.kind === 'review'
          ? ' The setting wishes.reviewer.provider chooses who reviews.'
          : task.kind === 'group'
            ? ' A line "**Provider:**" in the group chooses who does it.'
            : '';
      throw new GenieError(error.code, `The wish can't start ${nameOf(task)}. ${error.message}${choice}`);
    }
  }
}

function checkSuits(name: ProviderName, role: Role | undefined, isSandboxed: boolean): void {
  const provider = providerOf(name);
  const { label, bridge } = provider;
  if (bridge && !bridge.seesEveryCall) {
    throw new GenieError(
      'unsupported',
      `Genie can't make ${label} ask before each call, so it can't keep it to the rights of a wish. Use another provider.`,
    );
  }
  if (bridge && role?.profile.promptMode === 'system') {
    throw new GenieError(
      'unsupported',
      `Genie can't replace the system prompt of ${label}. Take "promptMode" out of the profile of ${role.name}, or use another provider.`,
    );
  }
  checkOptions(provider, { toolLimits: toolLimitsIn(role?.profile['permissions.deny'] ?? []) });
  if (isSandboxed) checkCanJoinSandbox(provider);
}

function reviewsOf({ reviewers }: Pick<Run, 'reviewers'>): Part[] {
  return reviewers.map((role) => ({ id: `its ${role}`, kind: 'review', role }));
}

/** A line for each provider, such as `OpenCode: group 1, group 3`. */
export function castList(
  sources: Sources,
  production: Production & { run: Pick<Run, 'tasks' | 'reviewers'> },
): string[] {
  const { run } = production;
  const parts = new Map<string, string[]>();
  for (const task of [...run.tasks.filter(({ kind }) => kind === 'group'), ...reviewsOf(run)]) {
    const { provider, model } = castOf(sources, production, task);
    const who = providerOf(provider).label + (model ? ` (${model})` : '');
    parts.set(who, [...(parts.get(who) ?? []), task.kind === 'review' ? task.role : nameOf(task)]);
  }
  return [...parts].map(([who, names]) => `${who}: ${names.join(', ')}`);
}
