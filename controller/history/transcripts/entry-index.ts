import type { Stretch } from '../../../protocol/transcripts';
import { KeyedQueue } from '../../support/serial';
import type { Conversation } from './conversation';
import { LOG_START, positionAt, readLog, type LogPosition } from '../../domain/log-reader';

const MAX_LOGS = 64;

interface LogIndex {
  log: string;
  position: LogPosition;
  total: number;
  /** Each slice of the log that holds entries, with the number of entries before it. */
  slices: { offset: number; end: number; before: number }[];
}

export interface Numbering {
  total: number;
  /** Entries `from` to `to`, counted from 1. Null where either does not exist. */
  stretchOf(from: number, to: number): Promise<Stretch | null>;
}

/** Finds entries by number. A log is read once; after that, only what was added to it. */
export class EntryIndex {
  /** The least recently used first. */
  private readonly indexes = new Map<string, LogIndex>();
  private readonly turns = new KeyedQueue();

  async number(conversation: Conversation, signal: AbortSignal): Promise<Numbering> {
    const indexes: LogIndex[] = [];
    for (const log of conversation.logs) {
      indexes.push(await this.turns.run(log, () => this.update(log, conversation, signal)));
    }
    return {
      total: indexes.reduce((sum, { total }) => sum + total, 0),
      async stretchOf(from, to) {
        const first = await locate(conversation, indexes, from, signal);
        const last = await locate(conversation, indexes, to, signal);
        if (!first || !last) return null;
        return {
          start: { log: first.log, offset: first.offset, skip: first.index },
          end: { log: last.log, offset: last.end, keep: last.index + 1 },
        };
      },
    };
  }

  private async update(log: string, conversation: Conversation, signal: AbortSignal): Promise<LogIndex> {
    const fresh = (): LogIndex => ({ log, position: LOG_START, total: 0, slices: [] });
    const index = this.indexes.get(log) ?? {
      ...fresh(),
      position: await positionAt(log, conversation.startOf(log)),
    };
    this.indexes.delete(log);
    this.indexes.set(log, index);
    for (const stale of [...this.indexes.keys()].slice(0, -MAX_LOGS)) this.indexes.delete(stale);

    for await (const { entries, position, restarted } of readLog(log, conversation.format, index.position)) {
      if (restarted) Object.assign(index, fresh());
      const slice = { offset: index.position.offset, end: position.offset, before: index.total };
      if (entries.length > 0) index.slices.push(slice);
      index.total += entries.length;
      index.position = position;
      signal.throwIfAborted();
    }
    return { ...index };
  }
}

async function locate(
  conversation: Conversation,
  indexes: LogIndex[],
  number: number,
  signal: AbortSignal,
): Promise<{ log: string; offset: number; end: number; index: number } | null> {
  let left = number - 1;
  for (const { log, total, slices } of indexes) {
    const slice = left < total ? slices.findLast(({ before }) => before <= left) : undefined;
    left -= slice?.before ?? total;
    if (!slice) continue;
    const stretch = { start: { log, offset: slice.offset }, end: { log, offset: slice.end } };
    for await (const incoming of conversation.walk(stretch, 'forward', signal)) {
      for (const { line, entries } of incoming) {
        if (left < entries.length) return { log, offset: line.offset, end: line.end, index: left };
        left -= entries.length;
      }
    }
    break;
  }
  return null;
}
