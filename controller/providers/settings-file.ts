import { existsSync, readFileSync } from 'node:fs';
import { messageOf } from '../../protocol/errors';
import { isFields, type Fields } from '../../protocol/fields';
import { decodeText, oneLine } from '../../protocol/text';
import type { Limit } from './limits';

/** One source of a provider's settings. */
export interface Layer {
  /** A file's path, or the flag that gave the values. */
  source: string;
  values: Fields;
  /** Why it can't be read. Its values are then empty. */
  problem?: string;
}

export function parseLayer(source: string, parse: () => unknown): Layer {
  try {
    const values = parse();
    return isFields(values) ? { source, values } : { source, values: {}, problem: 'it holds no object' };
  } catch (error) {
    return { source, values: {}, problem: oneLine(messageOf(error), 120) };
  }
}

/** A missing or blank file has no values. */
export function readLayer(file: string, parse: (text: string) => unknown): Layer {
  if (!existsSync(file)) return { source: file, values: {} };
  return parseLayer(file, () => {
    const bytes = readFileSync(file);
    const text = decodeText(bytes) ?? bytes.toString();
    return text.trim() === '' ? {} : parse(text);
  });
}

export function valueAt(values: unknown, ...keys: string[]): unknown {
  return keys.reduce((value, key) => (isFields(value) ? value[key] : undefined), values);
}

/** Empty where there is no such table. */
export function tableAt(values: unknown, ...keys: string[]): Fields {
  const value = valueAt(values, ...keys);
  return isFields(value) ? value : {};
}

/** Empty where there is no such list. */
export function listAt(values: unknown, ...keys: string[]): unknown[] {
  const value = valueAt(values, ...keys);
  return Array.isArray(value) ? value : [];
}

export function unreadable(layers: Layer[], consequence: string): Limit[] {
  return layers.flatMap(({ source, problem }) =>
    problem === undefined
      ? []
      : {
          effect: 'hinders',
          detail: `${source} can't be read (${problem}), so ${consequence}.`,
          remedy: 'Correct the file.',
        },
  );
}
