import path from 'node:path';
import type { Fields } from '../../../protocol/fields';
import { ASK_ADMINISTRATOR, silenced, type Limit, type Surroundings } from '../limits';
import { tableAt, valueAt, type Layer } from '../settings-file';
import { filesWithHooks } from './front-matter-hooks';
import { allowsOnlyPluginHooks, managedFiles } from './policy';
import { configFolder } from './status-file';

/** Managed settings under which the plugin with genie's hooks does not run. */
const SILENCING_POLICIES = ['allowManagedHooksOnly', 'disableAllHooks', 'disableSideloadFlags'];
/** The modes that skip hooks, each as a flag and as a variable. */
const HOOKLESS_MODES = { '--bare': 'CLAUDE_CODE_SIMPLE', '--safe-mode': 'CLAUDE_CODE_SAFE_MODE' };

export function isOn(variable: unknown): boolean {
  return /^(1|true|yes|on)$/i.test(String(variable).trim());
}

/** Whether a file says so. Only Claude Code knows if that file is the one in force. */
export function mayPolicySilence(surroundings: Surroundings): boolean {
  return managedFiles(surroundings).some(({ values }) => SILENCING_POLICIES.some((key) => values[key]));
}

export function managedSource(surroundings: Surroundings, key: string): string {
  const file = managedFiles(surroundings).findLast(({ values }) => key in values);
  return `Claude Code's managed settings${file ? ` (${file.source})` : ''}`;
}

export function silencingPolicies(surroundings: Surroundings, policy: Fields): Limit[] {
  return SILENCING_POLICIES.filter((key) => policy[key] === true).map((key) =>
    silenced(`"${key}" is set in ${managedSource(surroundings, key)}`, ASK_ADMINISTRATOR),
  );
}

export function silencingModes({ env, extraArgs }: Surroundings): Limit[] {
  return Object.entries(HOOKLESS_MODES).flatMap(([flag, variable]) => {
    if (extraArgs.includes(flag))
      return silenced(`Claude Code is given ${flag}`, 'Spawn the agent without that flag.');
    return isOn(env[variable])
      ? silenced(`${variable} is set in the environment`, 'Unset it, and spawn the agent anew.')
      : [];
  });
}

export function silencingVariables(layers: Layer[]): Limit[] {
  return layers.flatMap(({ source, values }) =>
    Object.values(HOOKLESS_MODES)
      .filter((variable) => isOn(valueAt(values, 'env', variable)))
      .map((variable) => silenced(`"env" in ${source} sets ${variable}`, 'Remove it.')),
  );
}

/** Under managed settings, genie may have no way to keep off the hooks that `off` disables. */
export async function hooksThatWouldWake(
  surroundings: Surroundings,
  { files, off, policy }: { files: Layer[]; off: Layer; policy: Fields },
): Promise<Limit[]> {
  if (allowsOnlyPluginHooks(policy)) return [];
  const sources = files
    .filter(({ values }) => Object.keys(tableAt(values, 'hooks')).length > 0)
    .map(({ source }) => source);
  const { cwd, workspace, env } = surroundings;
  const folders = [configFolder({ cwd }, env), ...[workspace, cwd].map((one) => path.join(one, '.claude'))];
  for (const folder of new Set(folders))
    for (const { name } of await filesWithHooks(folder)) sources.push(path.join(folder, name));
  if (sources.length === 0) return [];
  return [
    {
      effect: 'blocks',
      detail: `"disableAllHooks" is set in ${off.source}. Under this machine's managed settings, genie can't run its own hooks and keep off those in ${sources.join(', ')}.`,
      remedy:
        'Remove those hooks or "disableAllHooks", or ask your administrator to set "parentSettingsBehavior" to "merge".',
    },
  ];
}
