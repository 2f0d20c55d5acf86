import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { z } from 'zod';
import { GenieError } from '../../../protocol/errors';
import { providerName } from '../../../protocol/methods/define';
import { oneLine } from '../../../protocol/text';
import { suggestion } from '../../support/names';
import { readableAllowList } from './allow-list';
import { keyOf, nest, type Entry, type Layer } from './layer';
import { settingsSchema, USER_ONLY } from './schema';

export type Scope = 'user' | 'workspace';

const MAX_WARNINGS = 20;

/** Reads the text of a settings file. Only a skipped allow rule is quoted, since other values could hold a password. */
export function parseSettings(text: string, file: string, scope: Scope): Layer {
  const lineOf = (offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;
  const entries = new Map<string, Entry>();
  const warnings = new Set<string>();
  const warn = (describe: () => string): void => {
    if (warnings.size < MAX_WARNINGS) warnings.add(`${file}: ${describe()}`);
  };

  /** `names` is what is left of a dotted key, below `path`. */
  function visit(path: string[], names: string[], node: Node): void {
    const schema = schemaAt(path);
    if (scope === 'workspace' && USER_ONLY.includes(path[0] ?? '')) {
      warn(() => `"${path.join('.')}" is ignored. Only your own settings.json can set it.`);
    } else if (names.length > 0) {
      const [name, rest] = childOf(schema, names);
      if (name === undefined) warn(() => unknownKey([...path, ...names].join('.')));
      else visit([...path, name], rest, node);
    } else if (node.type === 'object' && isGroup(schema)) {
      for (const { children: [key, value] = [] } of node.children ?? []) {
        if (key && value && key.value !== '$schema') visit(path, String(key.value).split('.'), value);
      }
    } else if (node.type !== 'null') {
      if (isGroup(schema)) throw badValue(file, path);
      const entry = { path, value: respelled(schema, getNodeValue(node)) };
      if (/^(permissions|repositories\..+)\.allow$/.test(keyOf(entry)))
        entry.value = readableAllowList(entry.value, keyOf(entry), (text) =>
          warnings.add(`${file}: ${text}`),
        );
      if (entries.has(keyOf(entry))) warn(() => `"${keyOf(entry)}" is set twice; the last one counts.`);
      entries.set(keyOf(entry), entry);
    }
  }

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const problem = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw invalidSettings(
      file,
      `line ${lineOf(errors[0].offset)} is not valid JSON (${problem}). Correct it.`,
    );
  }
  if (root) visit([], [], root);
  const [issue] = settingsSchema.safeParse(nest([...entries.values()])).error?.issues ?? [];
  if (issue) throw badValue(file, issue.path);
  return { entries: [...entries.values()], warnings: [...warnings] };
}

export function invalidSettings(file: string, problem: string, key?: string): GenieError {
  return new GenieError('invalid_settings', `${file}: ${problem}`, { file, ...(key && { key }) });
}

function badValue(file: string, place: PropertyKey[]): GenieError {
  const path = place.filter((name) => typeof name === 'string');
  const key = oneLine(path.join('.'), 200);
  const expected = schemaAt(path).description ?? 'an object, in { }';
  return invalidSettings(
    file,
    `${key ? `"${key}"` : 'the settings'} must be ${expected}.${whichEntry(place)}`,
    key,
  );
}

/** Points at the bad entry of a list. */
export function whichEntry(place: PropertyKey[] = []): string {
  const index = place.at(-1);
  return typeof index === 'number' ? ` Correct entry ${index + 1}.` : '';
}

function unknownKey(key: string): string {
  const known = keysUnder([]);
  const lastName = (dotted: string): string => plain(dotted.slice(dotted.lastIndexOf('.') + 1));
  const misplaced = known.find((candidate) => lastName(candidate) === lastName(key));
  const hint = suggestion(key, known) || (misplaced ? suggestion(misplaced, known) : '');
  return `the unknown key "${oneLine(key, 80)}" is ignored.${hint}`;
}

/** Every key and group of keys, each group before its members. */
export function keysUnder(path: string[]): string[] {
  const schema = schemaAt(path);
  const names = schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
  return names.flatMap((name) => [[...path, name].join('.'), ...keysUnder([...path, name])]);
}

/** The child that the first of `names` means, and the names that are left. */
function childOf(schema: z.ZodType, names: string[]): [string | undefined, string[]] {
  if (schema instanceof z.ZodRecord) {
    // A model's name has dots of its own, as in "prices.gpt-5.1.input".
    const [field] = names.length > 1 ? childOf(schema.valueType as z.ZodType, names.slice(-1)) : [];
    return field ? [names.slice(0, -1).join('.'), [field]] : [names.join('.'), []];
  }
  const known = schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
  const [name = '', ...rest] = names;
  const isOpen = schema instanceof z.ZodObject && schema.def.catchall !== undefined;
  return [
    spelledAs(known, name) ??
      (isOpen && providerName.safeParse(name).success ? name.toLowerCase() : undefined),
    rest,
  ];
}

export function respelled(schema: z.ZodType, value: unknown): unknown {
  if (!(schema instanceof z.ZodEnum) || typeof value !== 'string') return value;
  return spelledAs(schema.options.map(String), value) ?? value;
}

export function spelledAs(known: string[], given: string): string | undefined {
  return known.find((name) => plain(name) === plain(given));
}

function plain(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

function isGroup(schema: z.ZodType): boolean {
  return schema instanceof z.ZodObject || schema instanceof z.ZodRecord;
}

function childIn({ shape, def }: z.ZodObject, name: string): unknown {
  return Object.hasOwn(shape, name) ? shape[name] : def.catchall;
}

function schemaAt(path: string[]): z.ZodType {
  return path.reduce<z.ZodType>((parent, name) => {
    let child: unknown =
      parent instanceof z.ZodRecord ? parent.valueType : childIn(parent as z.ZodObject, name);
    while (
      child instanceof z.ZodOptional ||
      child instanceof z.ZodDefault ||
      child instanceof z.ZodPrefault
    ) {
      child = child.unwrap();
    }
    return child as z.ZodType;
  }, settingsSchema);
}
