import type { Word, WordPart } from 'unbash';

// What can't be known before a command runs stays in its words, as one of these characters.
/** Any text. */
export const UNKNOWN = '\x01';
/** A glob's `*`. */
export const STAR = '\x02';
/** A glob's `?` or `[…]`. */
const ANY_CHARACTER = '\x03';

const OPEN_PART = new RegExp(`[${UNKNOWN}${STAR}${ANY_CHARACTER}]`);
/** Ends a word even in quotes, as between the words of `"$@"`. */
export const WORD_BREAK = '\0';
const MAX_ALTERNATIVES = 64;

/** Where the first part of the word is that is not known yet, or -1. */
export function firstOpenPart(word: string): number {
  return word.search(OPEN_PART);
}

/** Whether a word with open parts can turn out to be `text`. */
export function couldBe(word: string, text: string): boolean {
  const hasFixedLength = !word.includes(STAR) && !word.includes(UNKNOWN);
  return (!hasFixedLength || word.length === text.length) && matchesPieces(word.split(OPEN_PART), text);
}

/** Whether `text` is these pieces with anything between them. Linear, unlike a regular expression with several `.*`. */
export function matchesPieces([first = '', ...rest]: string[], text: string): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** The text that a variable or a substitution stands for. */
export type Lookup = (part: WordPart) => string;

/** The words that the shell makes of one. */
export function expand(word: Word, lookup: Lookup): string[] {
  let texts = [word.parts ? '' : word.value];
  for (const part of word.parts ?? []) {
    const endings = alternativesOf(part, lookup);
    const fitting = texts.length * endings.length > MAX_ALTERNATIVES ? [UNKNOWN] : endings;
    texts = texts.flatMap((text) => fitting.map((ending) => text + ending));
  }
  const isQuoted = word.parts?.some(({ type }) => type.endsWith('Quoted')) ?? true;
  return texts.flatMap((text) => text.split(WORD_BREAK)).filter((text) => text !== '' || isQuoted);
}

/** The text of parts that the shell does not split, as in double quotes or an assignment. */
export function textOf(parts: readonly WordPart[], lookup: Lookup): string {
  return parts
    .map((part) => {
      if (part.type === 'DoubleQuoted' || part.type === 'LocaleString') return textOf(part.parts, lookup);
      return 'value' in part ? part.value : lookup(part);
    })
    .join('');
}

function alternativesOf(part: WordPart, lookup: Lookup): string[] {
  switch (part.type) {
    case 'Glob':
      // A bracket can hold a substitution, which runs.
      textOf(part.parts ?? [], lookup);
      return [part.kind === 'star' ? STAR : ANY_CHARACTER];
    case 'BraceExpansion':
      return /^\{[\w./-]*(,[\w./-]*)+\}$/.test(part.text)
        ? part.text.slice(1, -1).split(',')
        : [lookup(part)];
    case 'SimpleExpansion':
    case 'ParameterExpansion':
    case 'CommandExpansion':
      return [lookup(part).replace(/\s+/g, WORD_BREAK).replaceAll('*', STAR)];
    default:
      return [textOf([part], lookup)];
  }
}
