import type { Fields } from '../../../protocol/fields';
import { takeFlags } from '../flags';
import { refuseIfBlocked, type Surroundings } from '../limits';
import { listAt, tableAt } from '../settings-file';
import { silencingFlags, whyHooksAreMissing } from './hook-limits';
import { flagHookKey, SESSION_FLAGS, type OwnHook } from './hooks';
import {
  CONFIG_FLAGS,
  HOOK_FEATURES,
  hooksOffIn,
  inOrder,
  managedLayers,
  readLayers,
  type Layers,
} from './layers';
import { askCodex, type CodexReport } from './report';
import { toml, type TomlValue } from './toml';

/** The flags that add genie's hooks, and the keys by which Codex then lists those. */
export interface HookFlags {
  flags: string[];
  keys: string[];
}

/**
 * Lets genie's hooks run, and no others that the user has turned off. Throws where settings are known to forbid
 * that. `extraArgs` is what is left of the user's arguments.
 */
export async function setUpHooks(
  surroundings: Surroundings,
  ownHooks: OwnHook[],
  trusted: boolean,
): Promise<HookFlags & { extraArgs: string[] }> {
  refuseIfBlocked(silencingFlags(surroundings));
  const layers = readLayers(surroundings, trusted);
  const areTheirsOff = hooksOffIn(inOrder(layers)) !== undefined;
  const given = areTheirsOff ? {} : hooksInFlags(layers);
  const extraArgs = withoutHookFlags(surroundings.extraArgs);
  const own = hookFlags(ownHooks, given);
  // Asking before the launch delays it, so it is done only where there is a sign of need.
  const isManaged = managedLayers().some(({ values }) => Object.keys(values).length > 0);
  if (!areTheirsOff && !isManaged) return { ...own, extraArgs };

  // Codex takes no profile when it is asked, so the profile's hooks go in as flags.
  const asked = hookFlags(ownHooks, { ...tableAt(layers.profile.at(-1)?.values, 'hooks'), state: {} });
  const report = await askCodex(surroundings, [...asked.flags, ...trustFlags(surroundings, trusted)]);
  refuseIfBlocked(whyHooksAreMissing(report, asked.keys));
  if (!areTheirsOff) return { ...own, extraArgs };
  const theirs = report.hooks.filter(({ key }) => !asked.keys.includes(key));
  return { ...hookFlags(ownHooks, { state: disabling(theirs, layers) }), extraArgs };
}

/** Trusts the workspace for one launch, without a word in the user's file. */
export function trustFlags({ workspace }: Surroundings, trusted: boolean): string[] {
  return trusted ? ['-c', `projects=${toml({ [workspace]: { trust_level: 'trusted' } })}`] : [];
}

/** Genie's hooks follow those in `given`, which keep their keys. */
export function hookFlags(ownHooks: OwnHook[], given: Fields): HookFlags {
  const hooks = { ...given };
  const state = { ...tableAt(given, 'state') };
  const keys = ownHooks.map(({ event, group, hash }) => {
    const before = listAt(hooks, event);
    const key = flagHookKey(event, before.length);
    hooks[event] = [...before, group];
    // Codex's /hooks page can disable a key for good, in the user's file.
    state[key] = { enabled: true, trusted_hash: hash };
    return key;
  });
  return { flags: ['--enable', 'hooks', '-c', `hooks=${toml({ ...hooks, state } as TomlValue)}`], keys };
}

/** Of two `-c` values for one key only the last counts, so genie's must repeat the user's. */
function hooksInFlags({ flags }: Layers): Fields {
  return Object.fromEntries(flags.flatMap(({ values }) => Object.entries(tableAt(values, 'hooks'))));
}

function withoutHookFlags(extraArgs: string[]): string[] {
  const { rest } = takeFlags(extraArgs, ['--disable'], (name) => HOOK_FEATURES.includes(name));
  return takeFlags(rest, CONFIG_FLAGS, (override) => /^\s*hooks\s*[.=]/.test(override)).rest;
}

/** The `hooks.state` under which none of the user's hooks runs. */
function disabling(listed: CodexReport['hooks'], { user, profile }: Layers): Fields {
  const state: Fields = {};
  // The list lacks the hooks of a project that is yet to be trusted, but only those named here could run.
  for (const { values } of [user, ...profile])
    for (const key of Object.keys(tableAt(values, 'hooks', 'state'))) state[key] = { enabled: false };
  for (const { key, currentHash } of listed) {
    const ownKey = key.replace(SESSION_FLAGS, () => profile.at(-1)?.source ?? SESSION_FLAGS);
    // Without its hash, Codex would ask for a review even of a disabled hook.
    state[ownKey] = { enabled: false, trusted_hash: currentHash };
  }
  return state;
}
