import { existsSync } from 'node:fs';
import { cp, realpath, rm } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import type { Fields } from '../../../protocol/fields';
import { replaceFileQuickly } from '../../support/files';
import { runProgram } from '../../support/programs';
import type { Surroundings } from '../limits';
import { listAt, valueAt, tableAt } from '../settings-file';
import { filesWithHooks } from './front-matter-hooks';
import { configFolder } from './status-file';
import { readSettings } from './user-settings';

const LIST_DEADLINE_MS = 60_000;
const MANIFEST = '.claude-plugin/plugin.json';
const HOOKS_FILE = 'hooks/hooks.json';
/** What only a marketplace says of a plugin. */
const LISTING_KEYS = ['source', 'category', 'tags', 'strict'];

const listSchema = z.array(
  z.object({
    id: z.string(),
    scope: z.string(),
    enabled: z.boolean(),
    /** A built-in plugin has none. */
    installPath: z.string().optional(),
    readFromFolder: z.string().optional(),
  }),
);

export interface Plugin {
  id: string;
  /** It comes from a flag or a variable, not from an installation. */
  isInline: boolean;
  folder: string;
  manifest: Fields;
}

/** The plugins that Claude Code would load, by its own list. `flags` are those that add or enable some. */
export async function enabledPlugins(surroundings: Surroundings, flags: string[]): Promise<Plugin[]> {
  const { program, cwd, env } = surroundings;
  const args = [...flags, 'plugin', 'list', '--json'];
  const { stdout } = await runProgram(program, args, { cwd, env, timeout: LIST_DEADLINE_MS });
  // A wrapper script may print lines before it.
  const listed = listSchema.parse(JSON.parse(stdout.slice(stdout.search(/^\[(\]|$)/m))));
  return listed.flatMap(({ id, scope, enabled, installPath, readFromFolder: folder = installPath }) => {
    if (!enabled || folder === undefined) return [];
    const manifest = { ...listingOf(id, surroundings), ...readSettings(path.join(folder, MANIFEST)).values };
    return { id, isInline: scope === 'session', folder, manifest };
  });
}

/** A marketplace's entry can declare all that a manifest can, hooks included. */
function listingOf(id: string, { cwd, env }: Surroundings): Fields {
  const [name, marketplace = ''] = id.split('@');
  const root = env.CLAUDE_CODE_PLUGIN_CACHE_DIR ?? path.join(configFolder({ cwd }, env), 'plugins');
  const known = readSettings(path.join(root, 'known_marketplaces.json')).values;
  const location = valueAt(known, marketplace, 'installLocation');
  if (typeof location !== 'string') return { name };
  const entry = [location, path.join(location, '.claude-plugin/marketplace.json')]
    .flatMap((file) => listAt(readSettings(file).values, 'plugins'))
    .find((one) => valueAt(one, 'name') === name);
  const declared = Object.entries(tableAt(entry)).filter(([key]) => !LISTING_KEYS.includes(key));
  return { name, ...Object.fromEntries(declared) };
}

export async function hasHooks({ folder, manifest }: Plugin): Promise<boolean> {
  if (manifest.hooks !== undefined || existsSync(path.join(folder, HOOKS_FILE))) return true;
  return (await filesWithHooks(folder)).length > 0;
}

/** Its skills, commands, subagents and servers all stay. */
export async function copyWithoutHooks({ folder, manifest }: Plugin, copy: string): Promise<void> {
  await rm(copy, { recursive: true, force: true });
  await cp(await realpath(folder), copy, {
    recursive: true,
    // Through a link, the changes below would reach the user's own files.
    dereference: true,
    filter: (file) => path.basename(file) !== '.git' && existsSync(file),
  });
  await rm(path.join(copy, HOOKS_FILE), { force: true });
  replaceFileQuickly(path.join(copy, MANIFEST), JSON.stringify({ ...manifest, hooks: undefined }));
  for (const { name, withoutHooks } of await filesWithHooks(copy))
    replaceFileQuickly(path.join(copy, name), withoutHooks);
}
