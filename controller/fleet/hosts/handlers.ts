import { GenieError } from '../../../protocol/errors';
import type { HostView } from '../../../protocol/hosts';
import { oneLine } from '../../../protocol/text';
import { VERSION } from '../../../protocol/version';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import type { GeniePaths } from '../../../protocol/paths';
import type { HandlersOf } from '../../system/rpc/handlers';
import { readUserSettings } from '../../config/settings/reader';
import { sameName } from '../../support/names';

/** While the settings file is broken, the answer is no. */
export function acceptsRemote(paths: GeniePaths): boolean {
  try {
    return readUserSettings(paths).settings.host.acceptRemote;
  } catch {
    return false;
  }
}

/** On the embedded database there is no host but this one. */
export function refuseOtherHost(name: string | undefined, own: string): void {
  if (name === undefined || sameName(name, own)) return;
  throw new GenieError(
    'not_found',
    `There is no host "${oneLine(name, 80)}": this one, ${own}, is alone on its embedded database. Give every machine the same Postgres server as database.url in its settings.`,
  );
}

/** What this host can say by itself. The fleet adds the others. */
export function hostHandlers(deps: {
  host: string;
  paths: GeniePaths;
  registry: AgentRegistry;
  directory: Directory;
}): HandlersOf<'hosts'> {
  const { host, paths, registry, directory } = deps;
  return {
    'hosts/list': async (_params, { caller }): Promise<HostView[]> => [
      {
        name: host,
        state: 'online',
        self: true,
        acceptRemote: acceptsRemote(paths),
        version: VERSION,
        lastSeen: new Date().toISOString(),
        agents: registry.running().length,
        checkout: await directory.workspaceOf(caller),
      },
    ],
    'hosts/forget'({ name }) {
      refuseOtherHost(name, host);
      throw new GenieError('invalid_state', `"${host}" is this host. Only an offline one can be forgotten.`);
    },
  };
}
