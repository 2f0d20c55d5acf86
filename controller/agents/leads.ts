import type { Roles } from '../roles/roles';
import type { SettingsReader } from '../settings/reader';
import { derivedId } from '../support/derived-id';
import type { CreatorDeps } from '../teams/creator';
import { LEAD_GRANTS } from '../wishes/grants';
import type { Launcher } from './launcher';
import { LEAD_ROLE } from './rights';
import type { Spawner } from './spawner';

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
