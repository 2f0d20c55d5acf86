// Reads values from a configuration in JavaScript or TypeScript without running it. It works on tokens, which
// the two languages share.
import { tokenizer, tokTypes } from 'acorn';

const SEVERITIES = new Map([
  ['Disabled', 0],
  ['Warning', 1],
  ['Error', 2],
]);
/** Limits the work on nested lists, and on constants that refer to each other. */
const MAX_DEPTH = 8;
const MAX_STEPS = 100_000;
const END_OF_VALUE = /^([,;})\]]|as|satisfies|const|let|var|export|module|)$/;

/**
 * The first value of each property whose name matches, at any depth. It follows strings, numbers, lists and
 * the file's own constants. Whatever is computed reads as undefined.
 */
export function propertiesIn(source: string, wanted: RegExp): Record<string, unknown> {
  const tokens = [...tokenizer(source, { ecmaVersion: 'latest', sourceType: 'module' })];
  const words = tokens.map(({ start, end }) => source.slice(start, end));
  const constants = new Map(words.flatMap((word, at) => (words[at - 1] === 'const' ? [[word, at]] : [])));
  let steps = 0;

  /** The value that starts at a token, and the token that follows it. Null if it is computed. */
  function read(at: number, depth: number): [value: unknown, next: number] | null {
    if (depth > MAX_DEPTH || ++steps > MAX_STEPS) return null;
    const found = words[at] === '[' ? readList(at + 1, depth + 1) : readWord(at, depth + 1);
    return found && END_OF_VALUE.test(words[found[1]] ?? '') ? found : null;
  }

  function readWord(at: number, depth: number): [unknown, number] | null {
    const [type, word = ''] = [tokens[at]?.type, words[at]];
    if (type === tokTypes.string) return [word.slice(1, -1), at + 1];
    if (type === tokTypes.num) return [Number(word), at + 1];
    if (words[at + 1] === '.') return [SEVERITIES.get(words[at + 2] ?? ''), at + 3];
    const declared = constants.get(word);
    const value = declared === undefined ? null : read(words.indexOf('=', declared) + 1, depth);
    return value && [value[0], at + 1];
  }

  function readList(start: number, depth: number): [unknown, number] | null {
    const values: unknown[] = [];
    let at = start;
    while (words[at] !== ']') {
      const isSpread = words[at] === '...';
      const item = read(isSpread ? at + 1 : at, depth);
      if (!item) return null;
      values.push(...(isSpread ? [item[0]].flat() : [item[0]]));
      at = item[1] + (words[item[1]] === ',' ? 1 : 0);
    }
    return [values, at + 1];
  }

  const properties = tokens.flatMap(({ type }, at): [string, unknown][] => {
    const name = words[at - 1]?.replace(/^['"]|['"]$/g, '') ?? '';
    return type === tokTypes.colon && wanted.test(name) ? [[name, read(at + 1, 0)?.[0]]] : [];
  });
  return Object.fromEntries(properties.reverse());
}
