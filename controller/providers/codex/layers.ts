import { existsSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'smol-toml';
import { takeFlags } from '../flags';
import type { Surroundings } from '../limits';
import { parseLayer, readLayer, valueAt, type Layer } from '../settings-file';
import { codexHome } from './user-config';

const SYSTEM_FOLDER = '/etc/codex';
/** The feature's name, and its former one. */
export const HOOK_FEATURES = ['hooks', 'codex_hooks'];
export const CONFIG_FLAGS = ['-c', '--config'];

/** Codex's configuration, by where it comes from. */
export interface Layers {
  system: Layer;
  user: Layer;
  /** The one that `--profile` chooses. */
  profile: Layer[];
  /** From the checkout's top down to the working folder. */
  project: Layer[];
  flags: Layer[];
}

export function readConfig(file: string): Layer {
  return readLayer(file, parse);
}

/** What an administrator has set, and no flag can override. */
export function managedLayers(): Layer[] {
  return ['requirements.toml', 'managed_config.toml'].map((name) =>
    readConfig(path.join(SYSTEM_FOLDER, name)),
  );
}

export function workingFolder({ cwd, extraArgs }: Pick<Surroundings, 'cwd' | 'extraArgs'>): string {
  return path.resolve(cwd, takeFlags(extraArgs, ['-C', '--cd']).values.at(-1) ?? '.');
}

export function parseOverride(override: string): Layer {
  const layer = parseLayer(`-c ${override}`, () => parse(override));
  if (layer.problem === undefined) return layer;
  // Codex takes a value that is no TOML for a string.
  const quoted = override.replace(/=(.*)/s, (_, value: string) => `=${JSON.stringify(value.trim())}`);
  return parseLayer(layer.source, () => parse(quoted));
}

/** `trusted`: genie has Codex trust the workspace. */
export function readLayers(surroundings: Omit<Surroundings, 'program'>, trusted: boolean): Layers {
  const { cwd, workspace, env, extraArgs } = surroundings;
  const home = path.resolve(cwd, codexHome(env));
  const given = (...names: string[]): string[] => takeFlags(extraArgs, names).values;
  const switched = (flag: string, value: boolean): Layer[] =>
    given(flag).map((name) => ({ source: `${flag} ${name}`, values: { features: { [name]: value } } }));
  const user = readConfig(path.join(home, 'config.toml'));
  // A project that nobody has judged yet counts, since Codex goes on only once it is trusted.
  const isDistrusted = !trusted && valueAt(user.values, 'projects', workspace, 'trust_level') === 'untrusted';
  return {
    system: readConfig(path.join(SYSTEM_FOLDER, 'config.toml')),
    user,
    profile: given('-p', '--profile').map((name) => readConfig(path.join(home, `${name}.config.toml`))),
    project: (isDistrusted ? [] : projectFolders(workingFolder(surroundings)))
      .map((folder) => path.join(folder, '.codex'))
      .filter((folder) => folder !== home)
      .map((folder) => readConfig(path.join(folder, 'config.toml'))),
    flags: [
      ...given(...CONFIG_FLAGS).map(parseOverride),
      ...switched('--enable', true),
      ...switched('--disable', false),
    ],
  };
}

function projectFolders(cwd: string): string[] {
  const folders = [];
  for (let folder = cwd; ; folder = path.dirname(folder)) {
    folders.unshift(folder);
    if (existsSync(path.join(folder, '.git'))) return folders;
    if (folder === path.dirname(folder)) return [cwd];
  }
}

/** The weakest first. */
export function inOrder({ system, user, profile, project, flags }: Layers): Layer[] {
  return [system, user, ...profile, ...project, ...flags];
}

/** The layer that turns the hooks feature off, unless a stronger one turns it on. */
export function hooksOffIn(layers: Layer[]): Layer | undefined {
  for (const name of HOOK_FEATURES) {
    const switchOf = ({ values }: Layer): unknown => valueAt(values, 'features', name);
    const deciding = layers.findLast((layer) => switchOf(layer) !== undefined);
    if (deciding) return switchOf(deciding) === false ? deciding : undefined;
  }
  return undefined;
}
