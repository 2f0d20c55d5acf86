const PUNCTUATION = /[^\p{L}\p{N}\p{M}]/gu;
/** Scripts without spaces: each character counts as a word, and a run of them is searched as a phrase. */
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/gu;

/**
 * The text that Postgres gets to parse. Left alone, it takes `src/token.ts` for one word and drops whatever
 * looks like a tag, so nobody could search for part of a path or of markup.
 */
export function wordsOf(text: string): string {
  return lowered(text).replace(PUNCTUATION, ' ').replace(UNSPACED, ' $& ');
}

/** A server in the C locale lowers only ASCII. Every character keeps its offset. */
export function lowered(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase();
}
