import { LEAD_ROLE } from '../../../protocol/agents';
import type { Roles } from '../../config/roles/roles';
import type { SettingsReader } from '../../config/settings/reader';
import { derivedId } from '../../support/derived-id';
import type { CreatorDeps } from './creator';
import { LEAD_GRANTS } from './grants';
import type { Launcher } from '../../agents/launch/launcher';
import type { Spawner } from '../../agents/launch/spawner';

/** How a new team gets its lead. */
export function leadStarter(deps: {
  spawner: Spawner;
  launcher: Launcher;
  settings: SettingsReader;
  roles: Roles;
}): Pick<CreatorDeps, 'checkLead' | 'spawnLead'> {
  const { spawner, launcher, settings, roles } = deps;
  return {
    async checkLead({ workspace, provider, env }) {
      launcher.checkRoom(workspace);
      const ofProfile = roles.find(workspace, LEAD_ROLE)?.profile.provider;
      const chosen =
        provider ?? ofProfile ?? settings.forWorkspace(workspace).settings.agents.defaults.provider;
      await launcher.check({ provider: chosen, workspace, cwd: workspace }, env);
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
