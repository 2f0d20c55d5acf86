import path from 'node:path';
import type { Fields } from '../../../protocol/fields';
import { replaceFileQuickly } from '../../support/files';
import { refuseIfBlocked, type Surroundings } from '../limits';
import { hooksThatWouldWake, mayPolicySilence, silencingModes, silencingPolicies } from './hook-limits';
import { ownHooksOnly } from './own-hooks-only';
import { guardPlugin, KEEP_GUARD } from './plugin-guard';
import { askPolicy } from './policy';
import { hooksOffIn, mergeSettings, settingsFiles, takeSettingsFlag } from './user-settings';

const HOOKS_ON = { disableAllHooks: false, enabledPlugins: { 'genie@inline': true } };

export interface HookSetup {
  /** The user's own `--settings`, with what the hooks need on top. */
  settings: Fields;
  args: string[];
  /** What is left of the user's arguments. */
  extraArgs: string[];
}

/** Lets genie's hooks run, and no others that the user has turned off. Throws where settings are known to forbid that. */
export async function setUpHooks(surroundings: Surroundings, folder: string): Promise<HookSetup> {
  refuseIfBlocked(silencingModes(surroundings));
  const files = settingsFiles(surroundings);
  const { flag, rest: extraArgs } = takeSettingsFlag(surroundings);
  const off = hooksOffIn(files, flag);
  // Asking takes a start of Claude Code, which most launches can do without.
  const policy = off || mayPolicySilence(surroundings) ? await askPolicy(surroundings) : {};
  refuseIfBlocked(silencingPolicies(surroundings, policy));
  if (!off) return { settings: mergeSettings(flag.values, HOOKS_ON), args: [], extraArgs };

  refuseIfBlocked(await hooksThatWouldWake(surroundings, { files, off, policy }));
  const own = await ownHooksOnly({
    surroundings: { ...surroundings, extraArgs },
    files,
    flag,
    policy,
    folder: path.join(folder, 'their-plugins'),
  });
  const settings = [{ ...flag.values, hooks: undefined }, own.settings, HOOKS_ON, KEEP_GUARD].reduce(
    mergeSettings,
  );
  const guard = path.join(folder, 'guard');
  for (const [name, text] of Object.entries(guardPlugin(path.join(folder, 'plugin'))))
    replaceFileQuickly(path.join(guard, name), text);
  return { settings, args: [...own.args, '--plugin-dir', guard], extraArgs: own.extraArgs };
}
