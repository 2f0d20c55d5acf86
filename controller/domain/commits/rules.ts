// Reads the rules for commit messages from the files of the tools that enforce them.
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';
import { STANDARD_TYPES, type Rules, type SubjectCase } from './convention';
import { propertiesIn } from './script-config';

type Reader = (text: string) => Rules | undefined;

/** A value of the wrong shape counts as missing. */
const limit = z.number().int().positive().optional().catch(undefined);
const names = z.array(z.string()).min(1).optional().catch(undefined);
const table = z.record(z.string(), z.unknown()).catch({});
const lintRule = z.tuple([z.number(), z.unknown().optional(), z.unknown().optional()]);

const CONVENTIONAL_PRESET = {
  'type-enum': [2, 'always', STANDARD_TYPES],
  'subject-case': [2, 'never', ['sentence-case']],
  'subject-full-stop': [2, 'never'],
  'header-max-length': [2, 'always', 100],
  'body-max-line-length': [2, 'always', 100],
};
const ANGULAR_PRESET = {
  ...CONVENTIONAL_PRESET,
  'type-enum': [2, 'always', STANDARD_TYPES.filter((type) => type !== 'chore')],
  'header-max-length': [2, 'always', 72],
};
const CASES: Partial<Record<string, SubjectCase>> = {
  lowercase: 'lower',
  sentencecase: 'upper-first',
  uppercase: 'upper',
};

/** By file name. Where two files say the same thing, the earlier one counts. */
const READERS: [RegExp, Reader][] = [
  [/^package\.json$/, (text) => commitlint(table.parse(JSON.parse(text)).commitlint)],
  [/^\.commitlintrc(\.json|\.ya?ml)?$/, (text) => commitlint(parseYaml(text, { logLevel: 'error' }))],
  [/^(\.commitlintrc|commitlint\.config)\.[cm]?[jt]s$/, commitlintScript],
  [/^\.gitlint$/, gitlint],
  [/^\.?committed\.toml$/, committed],
  [/^cog\.toml$/, (text) => ({ isConventional: true, scopes: names.parse(parseToml(text).scopes) })],
  [/^\.pre-commit-config\.yaml$/, conventionalIf(/^[\s-]*id: *(conventional-pre-commit|commitizen)\s*$/m)],
  [/^(pyproject|\.?cz)\.toml$|^\.?cz\.(json|yaml)$/, conventionalIf(/\bcz_conventional_commits\b/)],
];

export function holdsRules(file: string): boolean {
  return READERS.some(([pattern]) => pattern.test(file));
}

/** `files` has the texts of files at the top of a repository, by name. One that does not parse says nothing. */
export function rulesIn(files: Map<string, string>): Rules {
  const found = READERS.flatMap(([pattern, read]) =>
    [...files].flatMap(([file, text]) => {
      try {
        return pattern.test(file) ? Object.entries(read(text.replace(/^\ufeff/, '')) ?? {}) : [];
      } catch {
        return [];
      }
    }),
  );
  return Object.fromEntries(found.filter(([, value]) => value !== undefined).reverse());
}

function conventionalIf(sign: RegExp): Reader {
  return (text) => (sign.test(text) ? { isConventional: true } : undefined);
}

function commitlintScript(text: string): Rules | undefined {
  const rules = propertiesIn(text, /^(extends|[a-z]+(-[a-z]+)+)$/);
  return commitlint({ extends: rules.extends, rules });
}

function commitlint(config: unknown): Rules | undefined {
  if (config === undefined) return undefined;
  const { extends: presets, rules: own } = table.parse(config);
  const extended = [presets].flat().join(' ');
  const rules: Record<string, unknown> = {
    ...(extended.includes('angular') && ANGULAR_PRESET),
    ...(extended.includes('conventional') && CONVENTIONAL_PRESET),
    ...table.parse(own),
  };
  /** Whether the rule is on, and applies in this direction. */
  const is = (name: string, when: 'always' | 'never'): boolean => {
    const [level = 0, direction = 'always'] = lintRule.safeParse(rules[name]).data ?? [];
    return level > 0 && direction === when;
  };
  const valueOf = (name: string, when: 'always' | 'never' = 'always'): unknown =>
    is(name, when) ? lintRule.parse(rules[name])[2] : undefined;
  const casesOf = (when: 'always' | 'never'): SubjectCase[] =>
    [valueOf('subject-case', when)].flat().flatMap((name) => CASES[String(name).replace('-', '')] ?? []);
  const lines = ['body', 'footer'].flatMap((part) => limit.parse(valueOf(`${part}-max-line-length`)) ?? []);
  return {
    isConventional: is('type-enum', 'always') || is('type-empty', 'never') || undefined,
    types: names.parse(valueOf('type-enum')),
    scopes: names.parse(valueOf('scope-enum')),
    scope: is('scope-empty', 'never') ? 'required' : is('scope-empty', 'always') ? 'forbidden' : undefined,
    subjectCase:
      casesOf('always')[0] ?? (casesOf('never').includes('upper-first') ? 'lower-first' : undefined),
    hasFullStop: is('subject-full-stop', 'never') ? false : is('subject-full-stop', 'always') || undefined,
    maxHeader: limit.parse(valueOf('header-max-length')),
    maxSubject: limit.parse(valueOf('subject-max-length')),
    maxLine: lines.length > 0 ? Math.min(...lines) : undefined,
    needsBody: is('body-empty', 'never') || undefined,
    signsOff:
      is('signed-off-by', 'always') || /^Signed-off-by/.test(String(valueOf('trailer-exists'))) || undefined,
  };
}

function gitlint(text: string): Rules {
  const valueOf = (section: string, key: string): string | undefined =>
    new RegExp(`^\\[${section}\\][^[]*?^${key} *= *(.*)`, 'm').exec(text)?.[1];
  const lengthOf = (section: string): number | undefined =>
    limit.parse(Number(valueOf(section, 'line-length')));
  const [contrib = '', ignored = ''] = ['contrib', 'ignore'].map((key) => valueOf('general', key));
  return {
    isConventional: /conventional-commits|CT1/.test(contrib) || undefined,
    types: valueOf('contrib-title-conventional-commits', 'types')?.match(/[\w-]+/g) ?? undefined,
    hasFullStop: false,
    maxHeader: lengthOf('title-max-length'),
    maxLine: lengthOf('body-max-line-length') ?? 80,
    needsBody: !/body-is-missing|B6/.test(ignored),
    signsOff: /signed-off-by|CC1/.test(contrib) || undefined,
  };
}

function committed(text: string): Rules {
  const config = parseToml(text);
  return {
    isConventional: config.style === 'conventional' || undefined,
    types: names.parse(config.allowed_types),
    scopes: names.parse(config.allowed_scopes),
    subjectCase: config.subject_capitalized === false ? undefined : 'upper-first',
    maxHeader: limit.parse(config.subject_length ?? 50),
    maxLine: limit.parse(config.line_length ?? 72),
  };
}
