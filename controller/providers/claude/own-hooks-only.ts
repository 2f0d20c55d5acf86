// `disableAllHooks` would silence genie's hooks too, so genie overrides it, and keeps all others off by other means.
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import type { Fields } from '../../../protocol/fields';
import { isFolder } from '../../support/files';
import { takeFlags } from '../flags';
import type { Surroundings } from '../limits';
import { tableAt, valueAt, type Layer } from '../settings-file';
import { copyWithoutHooks, enabledPlugins, hasHooks, type Plugin } from './plugins';
import { allowsOnlyPluginHooks, PLUGIN_HOOKS_ONLY } from './policy';
import { mergeSettings } from './user-settings';

/** `disableAllHooks` covers these commands too. */
const COMMAND_SETTINGS = ['statusLine', 'subagentStatusLine', 'fileSuggestion'];

export interface Silencing {
  /** Their arguments, without their `--settings`. */
  surroundings: Surroundings;
  files: Layer[];
  flag: Layer;
  policy: Fields;
  /** Where copies of plugins go. */
  folder: string;
}

/** The settings and flags under which only genie's hooks and an administrator's run, and the user's remaining arguments. */
export async function ownHooksOnly({
  surroundings,
  files,
  flag,
  policy,
  folder,
}: Silencing): Promise<{ settings: Fields; args: string[]; extraArgs: string[] }> {
  const theirs = [...files, flag].map(({ values }) => values).reduce(mergeSettings);
  const settings: Fields = {};
  for (const key of COMMAND_SETTINGS) if (theirs[key]) settings[key] = { type: 'command', command: 'true' };

  const plugins = await enabledPlugins(surroundings, pluginFlags(surroundings.extraArgs, flag));
  // One that is not listed would be installed at start-up, with hooks that nobody has looked at.
  const off = Object.keys(tableAt(theirs, 'enabledPlugins')).filter(
    (id) => !id.endsWith('@builtin') && !plugins.some((plugin) => plugin.id === id),
  );
  const args = allowsOnlyPluginHooks(policy) ? [...PLUGIN_HOOKS_ONLY] : [];
  const pluginConfigs: Fields = {};
  let { extraArgs } = surroundings;
  for (const [at, plugin] of plugins.entries()) {
    const isManaged = valueAt(policy, 'enabledPlugins', plugin.id) === true;
    if (isManaged || !(await hasHooks(plugin))) continue;
    const inlineId = plugin.id.replace(/@.*/, '@inline');
    if (plugin.isInline) extraArgs = withoutPlugin(plugin, extraArgs, surroundings.cwd);
    else off.push(plugin.id);
    // A plugin of the same name that a flag gives takes an installed one's place.
    if (!plugin.isInline && plugins.some(({ id }) => id === inlineId)) continue;
    const copy = path.join(folder, String(at));
    await copyWithoutHooks(plugin, copy);
    args.push('--plugin-dir', copy);
    pluginConfigs[inlineId] = valueAt(theirs, 'pluginConfigs', plugin.id);
  }
  const enabled = Object.fromEntries(off.map((id) => [id, false]));
  return { settings: { ...settings, enabledPlugins: enabled, pluginConfigs }, args, extraArgs };
}

function pluginFlags(extraArgs: string[], flag: Layer): string[] {
  const given = ['--plugin-dir', '--plugin-url', '--setting-sources'].flatMap((name) =>
    takeFlags(extraArgs, [name]).values.map((value) => `${name}=${value}`),
  );
  return [...given, `--settings=${JSON.stringify({ enabledPlugins: flag.values.enabledPlugins })}`];
}

function withoutPlugin({ id, folder }: Plugin, extraArgs: string[], cwd: string): string[] {
  const real = (one: string): string => (isFolder(one) ? realpathSync(one) : one);
  const isItsFolder = (value: string): boolean => real(path.resolve(cwd, value)) === real(folder);
  const { values, rest } = takeFlags(extraArgs, ['--plugin-dir'], isItsFolder);
  if (values.length > 0) return rest;
  throw new GenieError(
    'unsupported',
    `"disableAllHooks" is set, but genie can't keep the hooks of the plugin ${id} off while its own run. Give that plugin's own folder with --plugin-dir, or leave it out.`,
  );
}
