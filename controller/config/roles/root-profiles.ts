import { KNOWN_PROVIDERS } from '../../../protocol/agents';
import { isFields } from '../../../protocol/fields';
import { invalidSettings } from '../settings/parse';
import { isName, nameKey } from '../../support/names';
import { BUILT_IN_ROLES } from './built-in-roles';
import { cutFrontMatter, splitFrontMatter } from './front-matter';
import { asciiOf, readMarkdown } from './identity-files';
import { parseProfile, profileKey } from './profile';

const AGENTS_BLOCK = /^[ \t{]*["']?agents["']?[ \t]*:.*(?:\n(?:[ \t#-].*)?$)*/im;
const DENY_KEY = /deny\\?["']?\s*:/i;
const WORD_BEFORE_COLON = /[\w.-]+(?=["']?[ \t]*:)/g;

/**
 * Whether a root AGENTS.md may hold profiles. Any other is its provider's business, in whatever encoding
 * and with whatever front matter, since other tools use `agents:` too.
 */
export function mayHoldProfiles(file: string): boolean {
  // The keys are ASCII, so they also show in a file that is not UTF-8, which is then refused.
  const yaml = cutFrontMatter(asciiOf(file)).yaml ?? '';
  const block = AGENTS_BLOCK.exec(yaml)?.[0];
  if (block === undefined) return false;
  if (DENY_KEY.test(yaml)) return true;
  return isWellFormed(file) || (block.match(WORD_BEFORE_COLON) ?? []).some(setsUpAgent);
}

/** The entries under `agents:` that are profiles. Throws rather than pass over a deny rule. */
export function rootProfiles(text: string, file: string): [string, unknown][] {
  const { data } = splitFrontMatter(text, file);
  const agents = Object.entries(data).find(([key]) => nameKey(key) === 'agents')?.[1] ?? {};
  const entries = isFields(agents) ? Object.entries(agents) : [];
  const strays = entries.filter(([name]) => !isName(name) || /^(permissions(\.deny)?|deny)$/i.test(name));
  if (hasDeny(isFields(agents) ? Object.fromEntries(strays) : agents)) {
    throw invalidSettings(
      file,
      '"agents" has a deny rule outside a profile. It must hold a profile under the name of each role, such as "engineer:".',
    );
  }
  return entries.filter(([name, value]) => isName(name) && isProfile(name, value, file));
}

function isProfile(name: string, value: unknown, file: string): boolean {
  if (hasDeny(value)) return true;
  if (!isFields(value)) return false;
  const keys = Object.keys(value);
  if (keys.every(profileKey)) return true;
  // With keys that genie doesn't know, it is a profile only if the rest reads as one.
  if (!keys.some(setsUpAgent) && !Object.hasOwn(BUILT_IN_ROLES, nameKey(name))) return false;
  try {
    // Any name could be a provider from the user's settings, but other tools name their model's maker there.
    const { provider } = parseProfile(value, file).profile;
    return provider === undefined || KNOWN_PROVIDERS.some((known) => known === provider);
  } catch {
    return false;
  }
}

/** Anything may have a description. */
function setsUpAgent(key: string): boolean {
  return (profileKey(key) ?? 'description') !== 'description';
}

function hasDeny(value: unknown): boolean {
  return DENY_KEY.test(JSON.stringify(value));
}

function isWellFormed(file: string): boolean {
  try {
    splitFrontMatter(readMarkdown(file), file);
    return true;
  } catch {
    return false;
  }
}
