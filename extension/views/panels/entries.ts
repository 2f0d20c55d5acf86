import type { Request } from '../../../protocol/client';
import type { Entry } from '../../../protocol/transcripts';
import type { NumberedEntry } from '../../webviews/contracts';

/** More than this of one text would make scrolling stutter; the rest opens in an editor. */
const MAX_TEXT_LENGTH = 20_000;

/** Entries `from` to `to`, or as many of them as there are. */
export async function readEntries(
  request: Request,
  agent: string,
  from: number,
  to: number,
): Promise<NumberedEntry[]> {
  const read: NumberedEntry[] = [];
  while (from + read.length <= to) {
    const next = from + read.length;
    const { entries } = await request('transcripts/range', { agent, from: next, count: to - next + 1 });
    if (entries.length === 0) break;
    read.push(...entries.map((entry, index) => shortened(entry, next + index)));
  }
  return read;
}

export function wholeText({ text, toolCall }: Entry): string {
  return toolCall && toolCall.command === undefined ? JSON.stringify(toolCall.input, null, 2) : text;
}

function shortened(entry: Entry, number: number): NumberedEntry {
  const cut: string[] = [];
  const json = JSON.stringify(entry, (key, value: unknown) => {
    if (typeof value !== 'string' || value.length <= MAX_TEXT_LENGTH) return value;
    cut.push(key);
    return value.slice(0, MAX_TEXT_LENGTH);
  });
  return { ...(JSON.parse(json) as Entry), number, isCut: cut.length > 0 };
}
