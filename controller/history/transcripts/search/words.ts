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

/** For `websearch_to_tsquery`: each term is split as `wordsOf` splits text, and its parts must stay together. */
export function queryOf(typed: string): string {
  const terms = typed.match(/-?"[^"]*"?|\S+/g) ?? [];
  return terms
    .flatMap((term) => {
      if (term.toLowerCase() === 'or') return 'or';
      const words = wordsOf(term).trim();
      // `--force` is a flag to look for, not a word to leave out.
      return words === '' ? [] : `${/^-[^-]/.test(term) ? '-' : ''}"${words}"`;
    })
    .join(' ');
}
