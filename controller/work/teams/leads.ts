import { LEAD_ROLE, type ProviderName } from '../../../protocol/agents';
import type { Roles } from '../../config/roles/roles';
import type { SettingsReader } from '../../config/settings/reader';
import { derivedId } from '../../support/derived-id';
import type { CreatorDeps, LeadRequest } from './creator';
import { LEAD_GRANTS } from './grants';
import type { Launcher } from '../../agents/launch/launcher';
import type { Spawner } from '../../agents/launch/spawner';
import { choicesIn } from '../../agents/launch/options';
import { withInstalledDefault } from '../../providers/installed';
import { checkCanJoinSandbox, checkOptions, providerOf } from '../../providers/providers';

/** How a new team gets its lead. */
export function leadStarter(deps: {
  spawner: Spawner;
  launcher: Launcher;
  settings: SettingsReader;
  roles: Roles;
}): Pick<CreatorDeps, 'checkLead' | 'choicesFor' | 'spawnLead'> {
  const { spawner, launcher, settings, roles } = deps;
  const chosenIn = ({ workspace, provider, env }: LeadRequest): ProviderName =>
    provider ??
    roles.find(workspace, LEAD_ROLE)?.profile.provider ??
    withInstalledDefault(settings.forWorkspace(workspace), env).agents.defaults.provider;
  return {
    async checkLead(request, isSandboxed) {
      const { workspace, env } = request;
      launcher.checkRoom(workspace);
      await launcher.check({ provider: chosenIn(request), workspace, cwd: workspace }, env);
      if (isSandboxed) checkCanJoinSandbox(providerOf(chosenIn(request)));
    },
    choicesFor(request, asked) {
      const choices = choicesIn(asked);
      if (!choices) return null;
      const provider = chosenIn(request);
      checkOptions(providerOf(provider), choices);
      return { ...choices, provider };
    },
    spawnLead: (team, { provider, env, call, runsWish }) =>
      spawner.spawn(
        {
          requestId: derivedId(team.id, 'lead'),
          name: LEAD_ROLE,
          team: team.name,
          provider,
          env,
          grants: runsWish ? LEAD_GRANTS : undefined,
        },
        call,
      ),
  };
}
