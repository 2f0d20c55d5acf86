import path from 'node:path';
import type { Fields } from '../../../protocol/fields';
import { namesIn } from '../../support/folders';
import { askProgram } from '../ask-program';
import type { Surroundings } from '../limits';
import { listAt, tableAt, valueAt, type Layer } from '../settings-file';
import { configFolder } from './status-file';
import { readSettings } from './user-settings';

export const MANAGED_FOLDER =
  process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

/** Leaves only plugins' hooks on, and genie's are a plugin's. An administrator's settings displace this flag. */
export const PLUGIN_HOOKS_ONLY = [
  '--managed-settings',
  JSON.stringify({ strictPluginOnlyCustomization: ['hooks'] }),
];

/** The managed settings that are files. Others come from a device profile or a server. */
export function managedFiles({ cwd, env }: Surroundings): Layer[] {
  const dropIns = path.join(MANAGED_FOLDER, 'managed-settings.d');
  return [
    path.join(MANAGED_FOLDER, 'managed-settings.json'),
    ...namesIn(dropIns)
      .filter((name) => name.endsWith('.json'))
      .map((name) => path.join(dropIns, name)),
    path.join(configFolder({ cwd }, env), 'remote-settings.json'),
  ].map(readSettings);
}

/** The managed settings in force under `PLUGIN_HOOKS_ONLY`, from all their sources, as Claude Code reports them. */
export function askPolicy(surroundings: Surroundings): Promise<Fields> {
  const args = [
    ...['--print', '--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'],
    // Nothing of the user's is run, but their way to sign in applies.
    ...['--safe-mode', '--setting-sources', 'user', '--no-session-persistence'],
    ...PLUGIN_HOOKS_ONLY,
  ];
  const request = { type: 'control_request', request_id: 'genie', request: { subtype: 'get_settings' } };
  const env = { ...surroundings.env };
  if (env.CLAUDE_CONFIG_DIR) env.CLAUDE_CONFIG_DIR = configFolder(surroundings, env);
  return askProgram({ ...surroundings, env }, args, [request], (message) => {
    if (valueAt(message, 'type') !== 'control_response') return undefined;
    const sources = listAt(message, 'response', 'response', 'sources');
    return tableAt(
      sources.find((source) => valueAt(source, 'source') === 'policySettings'),
      'settings',
    );
  });
}

export function allowsOnlyPluginHooks(policy: Fields): boolean {
  const key = 'strictPluginOnlyCustomization';
  return policy[key] === true || listAt(policy, key).includes('hooks');
}
