// The page holds a run of entries that slides along the conversation, so its size does not depend on the conversation's.
import type { NumberedEntry } from '../contracts';

const PAGE = 80;
/** Folded tool calls are the smallest rows, and this many of them overfill the tallest screen. */
export const MAX_HELD = 4 * PAGE;

export type Goal = { kind: 'end' | 'earlier' | 'later' } | { kind: 'around'; number: number };

interface Span {
  from: number;
  to: number;
}

export function spanOf(held: NumberedEntry[]): Span {
  return { from: held[0]?.number ?? 1, to: held.at(-1)?.number ?? 0 };
}

/** The entries to fetch on the way to a goal; null once it is reached. */
export function missingFor(goal: Goal, held: Span, total: number): Span | null {
  const within = (from: number, to: number): Span | null => {
    const span = { from: Math.max(1, from), to: Math.min(total, to) };
    return span.from <= span.to ? span : null;
  };
  switch (goal.kind) {
    case 'end':
      return within(Math.max(held.to + 1, total - PAGE + 1), total);
    case 'earlier':
      return within(held.from - PAGE, held.from - 1);
    case 'later':
      return within(held.to + 1, held.to + PAGE);
    case 'around':
      return goal.number >= held.from && goal.number <= held.to
        ? null
        : within(goal.number - PAGE / 2, goal.number + PAGE / 2);
  }
}

/** Adds entries at the end that they adjoin, and drops from the other. Others replace all. */
export function joined(held: NumberedEntry[], fetched: NumberedEntry[]): NumberedEntry[] {
  if (fetched.length === 0) return held;
  const [old, added] = [spanOf(held), spanOf(fetched)];
  if (added.from === old.to + 1) return [...held, ...fetched].slice(-MAX_HELD);
  return added.to === old.from - 1 ? [...fetched, ...held].slice(0, MAX_HELD) : fetched;
}

/** An entry, or a tool call with its result. */
export interface Row {
  entry: NumberedEntry;
  result?: NumberedEntry;
}

export function rowsOf(entries: NumberedEntry[]): Row[] {
  const calls = new Map<string, Row>();
  return entries.flatMap((entry) => {
    const call = entry.toolResult && calls.get(entry.toolResult.callId);
    if (call && !call.result) {
      call.result = entry;
      return [];
    }
    const row: Row = { entry };
    if (entry.toolCall) calls.set(entry.toolCall.id, row);
    return row;
  });
}
