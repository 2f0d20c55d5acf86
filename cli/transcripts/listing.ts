import type { Params } from '../../protocol/methods';
import { visible } from '../../protocol/text';
import { unreadableWarning, type Stretch } from '../../protocol/transcripts';
import { isTerminal, toJson } from '../output';
import type { Session } from '../session';
import { entryLines } from './entry-lines';

/** `json` is one object with an array `entries`; `ndjson` is an entry a line. */
export type Style = 'brief' | 'full' | 'json' | 'ndjson' | 'raw';

export interface Listing {
  query: Omit<Params<'transcripts/page'>, 'stretch'>;
  style: Style;
  /** The other fields of the `json` object. */
  head?: object;
}

/** Prints a stretch page by page, so that its size does not matter. Returns the number of entries printed. */
export async function printStretch(
  { request, out }: Session,
  stretch: Stretch | null,
  { query, style, head }: Listing,
): Promise<number> {
  // Held back until the first entry, so that an early failure is still the only JSON value printed.
  const opening = toJson({ ok: true, ...head, entries: [] }).slice(0, -']}'.length);
  let [count, unreadable] = [0, 0];
  for (let rest = stretch; rest && out.isRead;) {
    const page = await request('transcripts/page', { ...query, stretch: rest });
    if (style === 'raw') {
      const text = page.lines.map((line) => `${line}\n`).join('');
      out.text(isTerminal(1) ? visible(text) : text);
    } else if (style === 'ndjson') {
      out.text(page.entries.map((entry) => `${toJson(entry)}\n`).join(''));
    } else if (style !== 'json') {
      out.result(null, () => page.entries.flatMap((entry) => entryLines(entry, style === 'full')));
    } else if (page.entries.length > 0) {
      out.text(`${count === 0 ? opening : ','}${page.entries.map(toJson).join(',')}`);
    }
    count += page.entries.length;
    unreadable += page.unreadable;
    rest = page.rest;
  }
  if (style === 'json') out.text(`${count === 0 ? opening : ''}]}\n`);
  if (unreadable > 0) out.warn(unreadableWarning(unreadable));
  return count;
}
