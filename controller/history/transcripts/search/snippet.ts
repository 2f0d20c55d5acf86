import type { SearchHit } from '../../../../protocol/search';
import { visible } from '../../../../protocol/text';
import { lowered } from './words';

/** Punctuation, so `wordsOf` never lets one through. */
export const [MARK_START, MARK_END] = ['[', ']'];
const SNIPPET_LENGTH = 160;
const LEAD_IN = 40;

type Range = [number, number];

/** The part of `text` with the most different matches. `marked` is its words, with each match between marks. */
export function snippetOf(text: string, marked: string): Pick<SearchHit, 'snippet' | 'matches'> {
  const matches = locate(lowered(text), marked);
  const variety = ([from]: Range): number => {
    const near = matches.filter(([start, end]) => start >= from && end <= from + SNIPPET_LENGTH - LEAD_IN);
    return new Set(near.map((range) => text.slice(...range).toLowerCase())).size;
  };
  const varieties = matches.map(variety);
  const [anchor] = matches[varieties.indexOf(Math.max(...varieties))] ?? [0];
  const wanted = Math.max(0, Math.min(anchor - LEAD_IN, text.length - SNIPPET_LENGTH));
  const from = wanted === 0 ? 0 : wanted + text.slice(wanted, anchor).search(/\s/) + 1;
  const to = Math.min(text.length, from + SNIPPET_LENGTH);

  const clean = (start: number, end: number): string => visible(text.slice(start, end)).replace(/\s+/g, ' ');
  const result = { snippet: from > 0 ? '…' : '', matches: [] as Range[] };
  let at = from;
  for (const [start, end] of matches.filter((range) => range[0] >= from && range[1] <= to)) {
    result.snippet += clean(at, start);
    result.matches.push([result.snippet.length, result.snippet.length + end - start]);
    result.snippet += text.slice(start, end);
    at = end;
  }
  result.snippet += `${clean(at, to).trimEnd()}${to < text.length ? '…' : ''}`;
  return result;
}

/** The words come in the order of the text, so each is the next of its spelling there. */
function locate(text: string, marked: string): Range[] {
  const ranges: Range[] = [];
  let at = 0;
  for (const piece of marked.match(/\[[^\]]*\]|[^\s[]+/g) ?? []) {
    const isMatch = piece.startsWith(MARK_START);
    const word = isMatch ? piece.slice(1, -1) : piece;
    const start = text.indexOf(word, at);
    if (start < 0) continue;
    at = start + word.length;
    if (isMatch) ranges.push([start, at]);
  }
  return ranges;
}
