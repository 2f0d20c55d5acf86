import { parseDocument } from 'yaml';
import { messageOf } from '../../../protocol/errors';
import { isFields } from '../../../protocol/fields';
import { oneLine } from '../../../protocol/text';
import { invalidSettings, spelledAs } from '../settings/parse';
import { parseRule, splitToolList } from '../../domain/rules/rule';
import { cutFrontMatter, spacedYaml } from './front-matter';
import { forModel } from './identity-files';
import { parseProfile, type Profile, type ReadProfile } from './profile';

const SHARED_KEYS = ['description', 'model', 'permissionMode', 'color'];
const LIMITS = { tools: 'OnlyTools', disallowedTools: 'WithoutTools' };
const BEFORE_KEY = /^(?=["']?[\w-]+["']?[ \t]*:)/m;

/** The role that a subagent's file defines. Without a name it is none, such as a README. */
export function subagentName(text: string): string | undefined {
  const { name } = looseFields(cutFrontMatter(text).yaml ?? '');
  if (typeof name !== 'string' && typeof name !== 'number') return undefined;
  return String(name)
    .trim()
    .split('\n')[0]
    ?.replace(/[\s:/]+/g, '-');
}

/** Like the provider, it passes over unknown keys and bad values. Only a limit that can't be read is an error. */
export function parseSubagent(
  text: string,
  file: string,
  provider: Profile['provider'],
): ReadProfile & { instructions: string | undefined } {
  const { yaml, isClosed, body } = cutFrontMatter(text);
  if (!isClosed) throw invalidSettings(file, 'its front matter is never closed. Add a line "---" after it.');
  const read: ReadProfile = { profile: {}, warnings: [] };
  const deny: string[] = [];
  for (const [given, value] of Object.entries(looseFields(yaml ?? ''))) {
    const key = spelledAs([...SHARED_KEYS, ...Object.keys(LIMITS)], given);
    if (key === 'tools' || key === 'disallowedTools') deny.push(...limitOf(key, value, file));
    else if (key && !(key === 'model' && /^inherit$/i.test(String(value)))) {
      try {
        Object.assign(read.profile, parseProfile({ [key]: value }, file).profile);
      } catch (error) {
        read.warnings.push(`${messageOf(error)} It is ignored.`);
      }
    }
  }
  // The names of its model and tools mean nothing to another provider.
  const bound = read.profile.model !== undefined || deny.length > 0 ? { provider } : {};
  return {
    profile: { ...read.profile, ...bound, 'permissions.deny': deny },
    warnings: read.warnings,
    instructions: forModel(body),
  };
}

function limitOf(key: keyof typeof LIMITS, value: unknown, file: string): string[] {
  const entries = [value ?? []]
    .flat()
    .flatMap((entry: unknown) => (typeof entry === 'string' ? splitToolList(entry) : JSON.stringify(entry)));
  const ruleFor = (tools: string[]): string => `${LIMITS[key]}(${tools.join(', ')})`;
  const bad = entries.find((entry) => !parseRule(ruleFor([entry])));
  if (bad !== undefined) {
    throw invalidSettings(
      file,
      `"${key}" must be a list of tools, such as "Read, Grep". Correct ${oneLine(bad, 80)}.`,
      key,
    );
  }
  return (key === 'tools' ? entries.includes('*') : entries.length === 0) ? [] : [ruleFor(entries)];
}

/** Where the whole is no YAML, each key is read by itself, and a value that is no YAML is its text. */
function looseFields(yaml: string): Record<string, unknown> {
  const spaced = spacedYaml(yaml);
  const entries = (part: string): [string, unknown][] => {
    const colon = part.indexOf(':');
    const key = part.slice(0, colon).replace(/["'\s]/g, '');
    return Object.entries(fieldsOf(part) ?? { [key]: part.slice(colon + 1).trim() });
  };
  return fieldsOf(spaced) ?? Object.fromEntries(dedented(spaced).split(BEFORE_KEY).flatMap(entries));
}

function dedented(yaml: string): string {
  const indent = /^ *(?=[^\s#])/m.exec(yaml)?.[0].length ?? 0;
  return yaml.replace(new RegExp(`^ {0,${indent}}`, 'gm'), '');
}

function fieldsOf(yaml: string): Record<string, unknown> | undefined {
  try {
    const document = parseDocument(yaml, { logLevel: 'error' });
    const data: unknown = document.errors.length === 0 ? document.toJS() : undefined;
    return isFields(data) ? data : undefined;
  } catch {
    return undefined;
  }
}
