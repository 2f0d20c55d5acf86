import { existsSync } from 'node:fs';
import path from 'node:path';
import { isFields, type Fields } from '../../../protocol/fields';
import { takeFlags } from '../flags';
import type { Surroundings } from '../limits';
import { parseLayer, readLayer, tableAt, type Layer } from '../settings-file';
import { configFolder } from './status-file';

export function readSettings(file: string): Layer {
  return readLayer(file, JSON.parse);
}

/** The user's and the repository's settings files that Claude Code loads, the weakest first. */
export function settingsFiles({ cwd, workspace, env, extraArgs }: Omit<Surroundings, 'program'>): Layer[] {
  if (extraArgs.includes('--restricted')) return [];
  const files = {
    user: [path.join(configFolder({ cwd }, env), 'settings.json')],
    project: [path.join(cwd, '.claude/settings.json')],
    // The main checkout's also applies in its subfolders and worktrees.
    local: [workspace, cwd].map((folder) => path.join(folder, '.claude/settings.local.json')),
  };
  const chosen = takeFlags(extraArgs, ['--setting-sources']).values.at(-1);
  const loaded = Object.entries(files).flatMap(([name, ofSource]) =>
    chosen === undefined || chosen.includes(name) ? ofSource : [],
  );
  return [...new Set(loaded)].map(readSettings);
}

/**
 * Takes the user's `--settings` out of their arguments, since it would replace genie's. One that can't be read
 * stays in, for Claude Code to report.
 */
export function takeSettingsFlag({ cwd, extraArgs }: Omit<Surroundings, 'program'>): {
  flag: Layer;
  rest: string[];
} {
  const source = '--settings';
  const { values, rest } = takeFlags(extraArgs, [source]);
  const given = values.at(-1)?.trim() ?? '{}';
  const file = given.startsWith('{') ? null : path.resolve(cwd, given);
  const layer = file === null ? parseLayer(source, () => JSON.parse(given)) : readSettings(file);
  if (layer.problem || (file && !existsSync(file))) return { flag: { source, values: {} }, rest: extraArgs };
  return { flag: { source, values: anchored(layer.values, file ? path.dirname(file) : cwd) }, rest };
}

/** A rule's `/path` starts at the folder of its settings, which must hold also in genie's file. */
function anchored(values: Fields, folder: string): Fields {
  if (!isFields(values.permissions)) return values;
  const anchor = (rule: unknown): unknown =>
    typeof rule === 'string'
      ? rule.replace(/^(Read|Edit|Write)\(\/(?!\/)/, (_, tool: string) => `${tool}(/${folder}/`)
      : rule;
  const permissions = Object.entries(values.permissions).map(([key, value]) => [
    key,
    Array.isArray(value) ? value.map(anchor) : value,
  ]);
  return { ...values, permissions: Object.fromEntries(permissions) as Fields };
}

/** As Claude Code merges its sources: lists add up, and otherwise the later value wins. */
export function mergeSettings(earlier: Fields, later: Fields): Fields {
  const merged = Object.entries(later).map(([key, value]): [string, unknown] => {
    const before = earlier[key];
    if (Array.isArray(before) && Array.isArray(value))
      return [key, [...new Set<unknown>(before.concat(value))]];
    return [key, isFields(value) ? mergeSettings(tableAt(earlier, key), value) : value];
  });
  return { ...earlier, ...Object.fromEntries(merged) };
}

/** The source that turns all hooks off. No file can undo what another file says; only the flag can. */
export function hooksOffIn(files: Layer[], flag: Layer): Layer | undefined {
  if (flag.values.disableAllHooks === false) return undefined;
  return [...files, flag].find(({ values }) => values.disableAllHooks === true);
}
