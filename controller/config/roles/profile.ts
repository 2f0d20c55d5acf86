import { z } from 'zod';
import { PERMISSION_MODES, PROMPT_MODES } from '../../../protocol/agents';
import { agentProvider } from '../../../protocol/methods/define';
import { isFields } from '../../../protocol/fields';
import { oneLine } from '../../../protocol/text';
import { readableAllowList } from '../settings/allow-list';
import { invalidSettings, respelled, spelledAs, whichEntry } from '../settings/parse';
import { oneOf, rules, word } from '../settings/schema';
import { suggestion } from '../../support/names';
import { askRules } from '../../domain/rules/rule';
import { isColor } from '../../domain/color';

const name = z.union([word, z.number().transform(String)]);

// A value's description completes the sentence "… must be".
const VALUES = {
  description: z.string().trim().describe('a line of text'),
  provider: agentProvider,
  model: name.describe("a model's name"),
  permissionMode: oneOf(PERMISSION_MODES),
  team: name.describe("a team's name"),
  skill: name.describe("a skill's name"),
  color: z.string().refine(isColor).describe('a colour, such as blue or "#3b82f6"'),
  promptMode: oneOf(PROMPT_MODES),
  heartbeat: z.number().min(0).describe('a number of seconds, 0 or more'),
  'permissions.allow': rules,
  'permissions.ask': rules,
  'permissions.deny': rules,
};
type Key = keyof typeof VALUES;
const KEYS = Object.keys(VALUES) as Key[];

/** How an agent of some role is started, and the rules that join the settings' for it. */
export type Profile = { [Name in Key]?: z.output<(typeof VALUES)[Name]> };

export interface ReadProfile {
  profile: Profile;
  warnings: string[];
}

/** `prefix` is where in the file's front matter `data` stands, such as `agents.qa.`. */
export function parseProfile(data: Record<string, unknown>, file: string, prefix = ''): ReadProfile {
  const profile: Record<string, unknown> = {};
  const warnings: string[] = [];
  for (const [given, value] of flattened(data, file, prefix)) {
    const key = spelledAs(KEYS, given) as Key | undefined;
    const shown = oneLine(`${prefix}${key ?? given}`, 120);
    if (key === undefined) {
      const misplaced = spelledAs(KEYS, `permissions.${given}`);
      const hint = suggestion(misplaced ?? given, KEYS);
      // The folder gives the name; other tools want it in the file too.
      if (given !== 'name') warnings.push(`${file}: the unknown key "${shown}" is ignored.${hint}`);
    } else if (value !== null && value !== undefined) {
      const schema: z.ZodType = VALUES[key];
      const meant = respelled(schema, asMeant(key, value));
      const parsed = schema.safeParse(
        key === 'permissions.allow'
          ? readableAllowList(meant, shown, (warning) => warnings.push(`${file}: ${warning}`))
          : meant,
      );
      if (!parsed.success)
        throw invalidSettings(
          file,
          `"${shown}" must be ${schema.description ?? ''}.${whichEntry(parsed.error.issues[0]?.path)}`,
          shown,
        );
      profile[key] = parsed.data;
    }
  }
  const { 'permissions.ask': ask, ...rest }: Profile = profile;
  if (ask) rest['permissions.deny'] = [...(rest['permissions.deny'] ?? []), ...askRules(ask)];
  return { profile: rest, warnings };
}

/** The key of a profile that `given` means, if any. */
export function profileKey(given: string): string | undefined {
  return spelledAs([...KEYS, 'permissions'], given);
}

/** The keys whose values widen what an agent may do unasked, and so need a repository's trust. */
export function wideningKeys(profile: Profile): Key[] {
  const keys: Key[] = [];
  if ((profile.permissionMode ?? 'plan') !== 'plan') keys.push('permissionMode');
  if (profile['permissions.allow']?.length) keys.push('permissions.allow');
  return keys;
}

/** A later profile wins. Rules add up, so that a repository cannot drop the user's `deny`. */
export function joinProfiles(profiles: Profile[]): Profile {
  const all = (key: 'permissions.allow' | 'permissions.deny'): string[] => [
    ...new Set(profiles.flatMap((profile) => profile[key] ?? [])),
  ];
  return {
    ...profiles.reduce(
      (earlier, later) => ({
        ...earlier,
        // A model's name belongs to one provider, so a profile that changes the provider drops the earlier model.
        ...(later.provider &&
          earlier.provider &&
          later.provider !== earlier.provider && { model: undefined }),
        ...later,
      }),
      {},
    ),
    'permissions.allow': all('permissions.allow'),
    'permissions.deny': all('permissions.deny'),
  };
}

function flattened(data: Record<string, unknown>, file: string, prefix: string): [string, unknown][] {
  return Object.entries(data).flatMap(([key, value]): [string, unknown][] => {
    if (spelledAs(['permissions'], key) === undefined) return [[key, value]];
    if (value === null) return [];
    if (!isFields(value)) {
      throw invalidSettings(
        file,
        `"${prefix}permissions" must hold "allow", "ask" or "deny", each a list of rules.`,
      );
    }
    return Object.entries(value).map(([list, entries]) => [`permissions.${list}`, entries]);
  });
}

/** YAML leaves it open whether one rule is a list, and whether a number is quoted. */
function asMeant(key: Key, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (key.startsWith('permissions.')) return [value];
  return key === 'heartbeat' && /^\d+$/.test(value.trim()) ? Number(value) : value;
}
