import path from 'node:path';
import { GenieError } from '../../protocol/errors';
import type { Caller } from '../../protocol/methods/define';
import { canonical, type GeniePaths } from '../../protocol/paths';
import type { Directory } from '../state/agents/directory';
import { checkPerson } from '../agents/approvals/rights';
import { workspaceOf } from '../system/git/workspace';
import type { HandlersOf } from '../system/rpc/handlers';
import type { SettingsReader } from '../config/settings/reader';
import { isFolder } from '../support/files';
import { checkName, sameName, suggestion } from '../support/names';
import { AGENTS, findEntry, hasIdentityFiles, HEARTBEAT, SOUL } from '../config/roles/identity-files';
import { parseProfile } from '../config/roles/profile';
import type { Registration } from '../config/roles/registrations';
import type { Roles } from '../config/roles/roles';
import { scaffold } from '../config/roles/scaffold';

export interface RoleHandlerDependencies {
  paths: GeniePaths;
  directory: Directory;
  settings: SettingsReader;
  roles: Roles;
}

export function roleHandlers({
  paths,
  directory,
  settings,
  roles,
}: RoleHandlerDependencies): HandlersOf<'roles'> {
  const { registrations } = settings.definitions;

  function workspaceToChange(caller: Caller): Promise<string> {
    checkPerson(directory.agentOf(caller), 'change which agents can be spawned');
    return directory.workspaceOf(caller);
  }

  async function identityFolder(given: string, caller: Caller): Promise<Registration['folder']> {
    const folder = canonical(path.resolve(caller.cwd, given));
    if (!hasIdentityFiles(folder)) {
      const problem = isFolder(folder) ? `holds no ${SOUL}, ${HEARTBEAT} or ${AGENTS}` : 'is no folder';
      throw new GenieError(
        'invalid_folder',
        `${folder} ${problem}. Give --dir the folder of the identity files.`,
      );
    }
    const isUsersOwn = path.dirname(folder) === path.join(paths.home, 'agents');
    return { path: folder, owner: isUsersOwn ? null : await workspaceOf(folder) };
  }

  function notRegistered(name: string, workspace: string, isGlobal: boolean): GenieError {
    const elsewhere = registrations.find(name, isGlobal ? workspace : null);
    const known = roles.list(workspace).find((role) => sameName(role.name, name));
    const registered = registrations.all().map((other) => other.name);
    const hint = elsewhere
      ? ` Run it ${isGlobal ? 'without' : 'with'} --global.`
      : known?.folder
        ? ` It is defined by ${known.folder}; remove that folder.`
        : `${suggestion(name, registered)} 'genie agent ls' shows where each comes from.`;
    return new GenieError(
      'not_found',
      `"${name}" is not registered ${isGlobal ? 'globally' : 'here'}.${hint}`,
    );
  }

  return {
    'roles/list': async (_params, { caller }) => roles.list(await directory.workspaceOf(caller)),

    async 'roles/register'({ name, dir, role, global, ...flags }, { caller }) {
      const workspace = await workspaceToChange(caller);
      checkName('agent', name);
      const registration: Registration = {
        name,
        workspace: global ? null : workspace,
        folder: dir === undefined ? undefined : await identityFolder(dir, caller),
        role: role === undefined ? undefined : roles.checkBase(workspace, name, role),
        profile: parseProfile(flags, 'agent register').profile,
      };
      settings.definitions.check(registration);
      const replaced = registrations.find(name, registration.workspace) !== undefined;
      registrations.put(registration);
      const agent = roles.view(workspace, name);
      return { agent, replaced, warnings: [...agent.warnings, ...(agent.problem ? [agent.problem] : [])] };
    },

    async 'roles/unregister'({ name, global = false }, { caller }) {
      const workspace = await workspaceToChange(caller);
      const scope = global ? null : workspace;
      if (!registrations.find(name, scope)) throw notRegistered(name, workspace, global);
      registrations.remove(name, scope);
      return { name };
    },

    async 'roles/init'({ name, global }, { caller }) {
      const workspace = await workspaceToChange(caller);
      checkName('agent', name);
      const main = settings.checkouts.mainOf(workspace);
      const parents = global ? [paths.home] : [path.join(main, '.genie'), main];
      const existing = parents
        .map((parent) => findEntry(path.join(parent, 'agents'), name))
        .find((folder) => folder && hasIdentityFiles(folder));
      const folder = existing ?? path.join(global ? paths.home : path.join(main, '.genie'), 'agents', name);
      return { folder, ...scaffold(folder) };
    },
  };
}
