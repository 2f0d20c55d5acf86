import { DEFAULT_SETTINGS, settingsSchema, type Settings } from './schema';

/** One value that a file sets, under its key as the schema spells it. */
export interface Entry {
  path: string[];
  value: unknown;
}

/** What one file says. */
export interface Layer {
  entries: Entry[];
  warnings: string[];
}

/** Lists from both files apply, so that a repository cannot drop the user's `deny`. */
const JOINED = [
  'permissions.allow',
  'permissions.ask',
  'permissions.deny',
  'pullRequests.bots',
  'sandbox.domains',
  'sandbox.read',
  'sandbox.write',
  'sandbox.sockets',
];

export function keyOf({ path }: Entry): string {
  return path.join('.');
}

/** The settings that these checked entries give; a later one wins. */
export function settingsOf(entries: Entry[]): Settings {
  return settingsSchema.parse(nest(entries));
}

/** The user's entries without a model whose provider the workspace replaces: its name means nothing to another. */
export function withoutStrayModels(user: Entry[], workspace: Entry[]): Entry[] {
  const valueIn = (entries: Entry[], key: string): unknown =>
    entries.findLast((entry) => keyOf(entry) === key)?.value;
  const usual = valueIn(user, 'agents.defaults.provider') ?? DEFAULT_SETTINGS.agents.defaults.provider;
  return user.filter((entry) => {
    if (!['agents.defaults.model', 'wishes.reviewer.model'].includes(keyOf(entry))) return true;
    const key = keyOf(entry).replace(/model$/, 'provider');
    const own = valueIn(user, key);
    const replacement = valueIn(workspace, key) ?? own ?? valueIn(workspace, 'agents.defaults.provider');
    return replacement === undefined || replacement === (own ?? usual);
  });
}

export function nest(entries: Entry[]): object {
  type Group = Record<string, unknown>;
  // Without a prototype, since a model under `prices` can have any name.
  const newGroup = (): Group => Object.create(null) as Group;
  const root = newGroup();
  for (const entry of entries) {
    const group = entry.path
      .slice(0, -1)
      .reduce((parent, name) => (parent[name] ??= newGroup()) as Group, root);
    const name = entry.path.at(-1) ?? '';
    const earlier = group[name];
    const joins = JOINED.includes(keyOf(entry)) && Array.isArray(earlier);
    group[name] = joins ? [...new Set([earlier, entry.value].flat())] : entry.value;
  }
  return root;
}
