import path from 'node:path/posix';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify, parse } from 'jsonc-parser';
import { blocksOf, JUSTFILES, MAKEFILES, type Block } from './recipes';

/**
 * A file, such as package.json, with parts for both the product and the tests. A missing
 * version is the empty string.
 */
export interface MixedFile {
  before: string;
  after: string;
  /** The scripts or targets in it that decide whether a check passes. */
  reached: ReadonlySet<string>;
  /** Whether settings that the file did not have may hide an existing test. */
  mayHide: (tool: string, text: string) => boolean;
}

/** Gives the file as it is after the change, with the tests' parts as they were. */
type Restorer = (file: MixedFile) => string;

const RESTORERS: [name: RegExp, restore: Restorer][] = [
  [/^(package|composer)\.json$/, manifest],
  [/^tsconfig.*\.json$/, compilerSettings],
  [/^(pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml)$/, sections],
  [/^\.npmrc$/, (file) => matches(file, /^(script-shell|ignore-scripts|if-present)\b.*\n?/gm)],
  [/\.rs$/, inlineTests],
];

export function restorerOf(file: string, isReached: boolean): Restorer | undefined {
  const name = path.basename(file);
  const restore = RESTORERS.find(([pattern]) => pattern.test(name))?.[1];
  return restore ?? (isReached || [...MAKEFILES, ...JUSTFILES].includes(name) ? recipes : undefined);
}

function objectOf(value: unknown): Record<string, unknown> {
  return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {};
}

function valueAt(json: string, keys: string[]): unknown {
  return keys.reduce<unknown>((value, key) => objectOf(value)[key], parse(json));
}

export function scriptsOf(manifest: string): Map<string, string> {
  const scripts = Object.entries(objectOf(valueAt(manifest, ['scripts'])));
  return new Map(scripts.map(([name, script]) => [name, [script].flat().join('\n')]));
}

function restoreKeys({ before, after }: MixedFile, paths: string[][]): string {
  return paths.reduce((text, keys) => {
    const former = valueAt(before, keys);
    if (isDeepStrictEqual(former, valueAt(text, keys))) return text;
    try {
      return applyEdits(
        text,
        modify(text, keys, former, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
      );
    } catch {
      // The key's parent is no longer an object, so restore the whole file.
      return before;
    }
  }, after);
}

const MANIFEST_KEYS =
  'jest mocha ava tap jasmine vitest nyc c8 eslintConfig eslintIgnore prettier stylelint xo standard'.split(
    ' ',
  );
const TOOL_OF_KEY: Record<string, string> = {
  nyc: 'coverage',
  c8: 'coverage',
  eslintConfig: 'eslint',
  eslintIgnore: 'eslint',
};

function manifest(file: MixedFile): string {
  const former = scriptsOf(file.before);
  const exists = (name: string): boolean =>
    former.has(name) && !former.get(name)?.includes('no test specified');
  const scripts = [...file.reached].filter((name) => exists(name) || exists(name.replace(/^(pre|post)/, '')));
  if (file.after === '') return scripts.length > 0 ? file.before : '';
  const keys = MANIFEST_KEYS.filter((key) => {
    const value = valueAt(file.after, [key]);
    if (valueAt(file.before, [key]) !== undefined) return true;
    return value !== undefined && file.mayHide(TOOL_OF_KEY[key] ?? key, JSON.stringify({ [key]: value }));
  });
  return restoreKeys(file, [...scripts.map((name) => ['scripts', name]), ...keys.map((key) => [key])]);
}

const STRICTNESS = /^(strict|noImplicit|noUnused|noUnchecked|noFallthrough|noCheck|checkJs|exactOptional)/;

function compilerSettings(file: MixedFile): string {
  if (file.before === '' || file.after === '') return file.after;
  const options = [file.before, file.after].flatMap((json) =>
    Object.keys(objectOf(valueAt(json, ['compilerOptions']))),
  );
  const strictness = options.filter((name) => STRICTNESS.test(name));
  return restoreKeys(file, [['exclude'], ...strictness.map((name) => ['compilerOptions', name])]);
}

const HEADER = /^(?=\[\[?[\w.:"' *,-]+\]\]?\s*(?:#.*)?$)/m;
const TOOL_SECTION =
  /^\[+(?:tool[.:]|workspace\.)?(pytest|coverage|ruff|flake8|pylint|mypy|pyright|black|isort|lints)\b/;

/** Restores the test tools' sections of a TOML or INI file. It works on the text, so that the rest keeps its layout. */
function sections({ before, after, mayHide }: MixedFile): string {
  const toolOf = (section: string): string => TOOL_SECTION.exec(section)?.[1] ?? '';
  const [former, present] = [before.split(HEADER), after.split(HEADER)];
  const textOf = (all: string[], tool: string): string =>
    all.flatMap((section) => (toolOf(section) === tool ? `${section.trim()}\n` : [])).join('');
  const tools = [...new Set([...former, ...present].map(toolOf))].filter((tool) => {
    const [was, is] = [textOf(former, tool), textOf(present, tool)];
    return tool !== '' && was !== is && (was !== '' || mayHide(tool, is));
  });
  if (tools.length === 0) return after;
  const kept = present.filter((section) => !tools.includes(toolOf(section)));
  return [kept.join(''), ...tools.map((tool) => textOf(former, tool))].join('\n');
}

function matches({ before, after }: MixedFile, pattern: RegExp): string {
  const [was, is] = [before, after].map((text) => text.match(pattern)?.join('').trim() ?? '');
  return was === is ? after : `${after.replace(pattern, '')}\n${was ?? ''}\n`;
}

/** Restores Rust's `#[cfg(test)]` modules, provided that they are laid out as rustfmt does. */
function inlineTests(file: MixedFile): string {
  const module = /^#\[cfg\(test\)\]\s+mod \w+ \{$[^]*?^\}\n?/gm;
  return file.after !== '' && file.before.match(module) ? matches(file, module) : file.after;
}

const BUILD_INPUT = /\.(c|cc|cpp|cxx|h|hpp|m|o|a|s|go|rs|java|zig|f90|ml)$|^-[lLI]./;
const TEST_VARIABLE = /TEST|CHECK|LINT|^\.IGNORE$/;

function recipes({ before, after, reached }: MixedFile): string {
  if (reached.size === 0) return after;
  if (after === '') return before;
  const keyOf = ({ kind, names }: Block): string | undefined =>
    names.find((name) => (kind === 'rule' && reached.has(name)) || TEST_VARIABLE.test(name));
  const former = blocksOf(before);
  let blocks = blocksOf(after);
  let hasChanged = false;
  for (const key of new Set([...former, ...blocks].map(keyOf))) {
    const isIt = (block: Block): boolean => keyOf(block) === key;
    const was = former.filter(isIt);
    if (key === undefined || (was.length === 0 && key !== '.IGNORE')) continue;
    if (onlyGainsSources(was, blocks.filter(isIt))) continue;
    // Put the old block where the new one is: the first rule is the default, and a variable must come before its use.
    const at = blocks.findIndex(isIt);
    blocks = blocks.filter((block) => !isIt(block)).toSpliced(at < 0 ? blocks.length : at, 0, ...was);
    hasChanged = true;
  }
  return hasChanged ? blocks.map(({ text }) => text).join('') : after;
}

function onlyGainsSources(was: Block[], is: Block[]): boolean {
  const wordsOf = (blocks: Block[]): string[] => blocks.flatMap(({ text }) => text.match(/[^\s\\]+/g) ?? []);
  const former = wordsOf(was);
  const kept = wordsOf(is).filter((word) => former.includes(word) || !BUILD_INPUT.test(word));
  return isDeepStrictEqual(kept, former);
}
