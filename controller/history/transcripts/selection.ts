import { GenieError } from '../../../protocol/errors';
import type { Page } from '../../../protocol/methods/transcripts';
import type { Entry, Stretch } from '../../../protocol/transcripts';
import type { Conversation, Visit } from './conversation';
import type { Filter } from './filter';

/** A page ends with the line that fills it. */
const PAGE_BYTES = 1024 * 1024;
/** A search that finds little still shows it as it goes. */
const PAGE_SCAN_BYTES = 64 * 1024 * 1024;

export interface Reading {
  conversation: Conversation;
  filter: Filter;
  signal: AbortSignal;
}

export function startsExchange(entry: Entry): boolean {
  return entry.role === 'user' && !entry.isNotice;
}

/** Fills in the open ends of a range, and cuts it to what exists. `noun` is what is counted, in the plural. */
export function fitRange(
  { from = 1, to = Infinity }: { from?: number | undefined; to?: number | undefined },
  total: number,
  noun: string,
): { from: number; to: number; total: number } {
  if (from > to)
    throw new GenieError('usage', `The range ${from}-${to} ends before it starts. Use ${to}-${from}.`);
  if (from <= Math.max(total, 1)) return { from, to: Math.min(to, total), total };
  const remedy = total > 0 ? `Use a range within 1-${total}.` : 'Try again later.';
  throw new GenieError(
    'usage',
    `The range starts at ${from}, but the number of ${noun} is ${total}. ${remedy}`,
  );
}

/** The end of a stretch that holds its last `count` entries that pass the filter, and how many those are. */
export function lastEntries(reading: Reading, stretch: Stretch, count: number): Promise<Tail> {
  return tailOf(reading, stretch, count, (incoming) => reading.filter.narrow(incoming));
}

/** The end of a stretch, from the prompt that began its last `count` exchanges. */
export function lastExchanges(reading: Reading, stretch: Stretch, count: number): Promise<Tail> {
  return tailOf(reading, stretch, count, (incoming) =>
    incoming.map((visit) => ({
      ...visit,
      entries: visit.entries.filter(({ entry }) => startsExchange(entry)),
    })),
  );
}

interface Tail {
  stretch: Stretch;
  count: number;
}

async function tailOf(
  { conversation, signal }: Reading,
  stretch: Stretch,
  wanted: number,
  narrow: (incoming: Visit[]) => Visit[] | Promise<Visit[]>,
): Promise<Tail> {
  let count = 0;
  for await (const incoming of conversation.walk(stretch, 'backward', signal)) {
    for (const { log, line, entries } of await narrow(incoming)) {
      const first = entries[entries.length - (wanted - count)];
      if (first) {
        return {
          stretch: { ...stretch, start: { log, offset: line.offset, skip: first.index } },
          count: wanted,
        };
      }
      count += entries.length;
    }
  }
  return { stretch, count };
}

export async function readPage(
  { conversation, filter, signal }: Reading,
  stretch: Stretch,
  { reverse = false, raw }: { reverse?: boolean | undefined; raw?: 'all' | 'matching' | undefined },
): Promise<Page> {
  const page: Page = { entries: [], lines: [], unreadable: 0, rest: null };
  let [taken, scanned] = [0, 0];
  for await (const incoming of conversation.walk(stretch, reverse ? 'backward' : 'forward', signal)) {
    for (const { log, line, entries, isReadable } of await filter.narrow(incoming)) {
      const isTaken = raw === 'all' || entries.length > 0;
      const isCopied = isTaken && raw !== undefined && line.text !== null;
      if (isCopied) page.lines.push(line.text ?? '');
      else if (!isReadable) page.unreadable++;
      else for (const { entry } of reverse ? entries.reverse() : entries) page.entries.push(entry);

      scanned += line.end - line.offset;
      if (isTaken) taken += line.end - line.offset;
      if (taken < PAGE_BYTES && scanned < PAGE_SCAN_BYTES) continue;
      const rest = reverse ? { end: { log, offset: line.offset } } : { start: { log, offset: line.end } };
      return { ...page, rest: { ...stretch, ...rest } };
    }
  }
  return page;
}

/** All entries that pass the filter, with their numbers, counted from 1. */
export async function* numbered({
  conversation,
  filter,
  signal,
}: Reading): AsyncGenerator<[number, Entry][]> {
  const end = await conversation.end();
  if (!end) return;
  let before = 0;
  for await (const incoming of conversation.walk(conversation.upTo(end), 'forward', signal)) {
    const passed = new Set((await filter.narrow(incoming)).flatMap(({ entries }) => entries));
    const all = incoming.flatMap(({ entries }) => entries);
    yield all.flatMap((found, at): [number, Entry][] =>
      passed.has(found) ? [[before + at + 1, found.entry]] : [],
    );
    before += all.length;
  }
}
