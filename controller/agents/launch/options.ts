import type { PermissionMode } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { Caller } from '../../../protocol/methods/define';
import type { Agent, Choices, Grants, LaunchOptions } from '../../entities/agent';
import type { Team } from '../../entities/team';
import type { Provider } from '../../providers/provider';
import type { Profile } from '../../config/roles/profile';
import type { Role } from '../../config/roles/roles';
import type { Settings } from '../../config/settings/schema';
import { checkColor } from '../../domain/color';
import { toolLimitsIn } from '../../domain/rules/tool-limits';
import { breadthOf, breadthOfMode, inheritedMode } from '../approvals/modes';

/** `command` is what a shell runs first. */
export type SpawnRequest = ParsedParams<'agents/spawn'> & {
  command?: string;
  runner?: string[];
  spawnedFrom?: string;
  readOnly?: boolean;
  planning?: LaunchOptions['planning'];
  grants?: Grants;
  isAdopted?: true;
};

interface Sources {
  params: SpawnRequest;
  caller: Caller;
  provider: Provider;
  role: Role | undefined;
  settings: Settings;
  parent: Agent | undefined;
  team: Team | undefined;
}

/** Flags, then the team's choices, then the role's profile, then the settings. */
export function optionsOf({
  params,
  caller,
  provider,
  role,
  settings,
  parent,
  team,
}: Sources): LaunchOptions {
  if (params.color !== undefined) checkColor(params.color);
  const { defaults } = settings.agents;
  const profile = role?.profile ?? {};
  // A model's name belongs to one provider, so a profile or setting for another provider does not supply it.
  const ofProfile = provider.name === (profile.provider ?? defaults.provider) ? profile : {};
  const ofSettings = provider.name === defaults.provider ? defaults : undefined;
  const inherited =
    profile.permissionMode ?? (parent ? inheritedMode(parent, provider) : defaults.permissionMode);
  // An inherited mode that this provider lacks is dropped, since nobody asked for it and it
  // would keep the agent from starting.
  const defaultMode = inherited && provider.modes.includes(inherited) ? inherited : undefined;
  const ofTeam = choicesOfTeam(team, provider, parent);
  const isAmongSandboxed =
    provider.sandboxNote !== undefined && Boolean(parent?.options.sandbox ?? team?.isSandboxed);
  const options: LaunchOptions = {
    // An adopted conversation has its model already.
    model: params.isAdopted
      ? undefined
      : (params.model ?? ofTeam.model ?? ofProfile.model ?? ofSettings?.model),
    permissionMode:
      modeOf(params) ??
      ofTeam.permissionMode ??
      (profile.provider ? ofProfile.permissionMode : undefined) ??
      defaultMode,
    extraArgs: params.extraArgs ?? [],
    autoResume: params.autoResume ?? true,
    layout: params.layout,
    color: params.color ?? profile.color,
    newWindow: params.newWindow ?? caller.kind === 'editor',
    window: params.window,
    session: params.session,
    command: params.command,
    runner: params.runner,
    spawnedFrom: params.spawnedFrom,
    readOnly: params.readOnly,
    planning: params.planning,
    sandbox: params.sandbox === true || isAmongSandboxed || undefined,
    grants: params.grants,
    isAdopted: params.isAdopted,
    toolLimits: toolLimitsIn(profile['permissions.deny'] ?? []),
    ancestors: parent && [parent.id, ...(parent.options.ancestors ?? [])],
    personas: role?.personas,
  };
  if (params.grants)
    options.permissionMode = modeInWish(options.permissionMode, provider, profile, settings, team);
  return options;
}

/**
 * A wish may mix providers. A mode that was chosen along with another provider gives this one no rights,
 * so it gets the mode that it has without that choice, unless that allows more.
 */
function modeInWish(
  mode: PermissionMode | undefined,
  provider: Provider,
  profile: Profile,
  { agents }: Settings,
  team: Team | undefined,
): PermissionMode | undefined {
  const isForeign = (chosen: Pick<Profile, 'provider'>): boolean =>
    (chosen.provider ?? provider.name) !== provider.name;
  const chosen = team?.choices?.permissionMode ? team.choices : profile;
  if (!chosen.permissionMode || !isForeign(chosen)) return mode;
  const limit = breadthOfMode(chosen.permissionMode);
  if (limit <= breadthOfMode('manual')) return chosen.permissionMode;
  const own = (isForeign(profile) ? undefined : profile.permissionMode) ?? agents.defaults.permissionMode;
  if (!own || !provider.modes.includes(own)) return undefined;
  return breadthOfMode(own) <= limit ? own : 'manual';
}

/** What of the team's choices suits this provider, and gives the agent no more than its parent has. */
function choicesOfTeam(team: Team | undefined, provider: Provider, parent: Agent | undefined): Choices {
  const { provider: chosenFor, model, permissionMode: mode } = team?.choices ?? {};
  const suits =
    mode && provider.modes.includes(mode) && (!parent || breadthOfMode(mode) <= breadthOf(parent));
  return { model: chosenFor === provider.name ? model : undefined, permissionMode: suits ? mode : undefined };
}

function modeOf({ planMode, permissionMode }: SpawnRequest): PermissionMode | undefined {
  if (planMode && permissionMode !== undefined && permissionMode !== 'plan') {
    throw new GenieError(
      'usage',
      `--plan-mode and --permission-mode ${permissionMode} disagree. Give one of them.`,
    );
  }
  return planMode ? 'plan' : permissionMode;
}

/** Those of a request's choices that it makes; null if it makes none. */
export function choicesIn({ model, permissionMode }: Choices): Choices | null {
  if (model !== undefined && /^-|\s/.test(model))
    throw new GenieError(
      'usage',
      `"${model}" is no model's name. Give it as the provider's own --model takes it.`,
    );
  return (model ?? permissionMode)
    ? { ...(model && { model }), ...(permissionMode && { permissionMode }) }
    : null;
}
