import { createWriteStream } from 'node:fs';
import { mkdir, rename, stat } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { isFields, type Fields } from '../../protocol/fields';
import { decodeLine, LogFile } from '../support/log-file';

export interface CopyRequest {
  /** It is only read. */
  transcript: string;
  /** In bytes, as `startOfTurn` gives it. Without it, the whole conversation is copied. */
  end?: number | undefined;
  /** A UUID for the copy. A second call with the same one writes the same file again. */
  session: string;
  /** The transcript whose latest model and permissions the copy gets, where a resume takes them from there. */
  settingsFrom?: string | null | undefined;
  /** The top of the checkout that the conversation was in, and of the one in which the copy goes on. */
  move?: { from: string; to: string } | undefined;
}

/** With this `session` and `transcript` in an agent's row, its next launch resumes the copy. */
export interface ConversationCopy {
  session: string;
  transcript: string;
  /** The copy's size. What comes after that is its own. */
  bytes: number;
}

/** How a provider's conversation goes on from an earlier point. */
export interface ConversationCopier {
  /** The byte offset at which the conversation stood before this turn; null if the transcript does not tell. */
  startOfTurn(transcript: string, turn: string): Promise<number | null>;
  /** The copy's responses have no tokens, so nothing is counted twice. Null if there is nothing to resume. */
  copy(request: CopyRequest): Promise<ConversationCopy | null>;
}

/** The whole, readable lines of a log before `end`, each with the offset after it. None if the log is missing. */
export async function* recordsOf(
  file: string,
  end = Infinity,
): AsyncGenerator<{ record: Fields; end: number }> {
  const log = await LogFile.open(file);
  if (!log) return;
  try {
    for await (const lines of log.forward(0, await log.lineStart(Math.min(end, log.size)))) {
      for (const line of lines) {
        const record = decodeLine(line);
        if (typeof record !== 'string') yield { record, end: line.end };
      }
    }
  } finally {
    await log.close();
  }
}

/** The file appears whole or not at all. Returns its size. */
export async function writeRecords(file: string, records: AsyncIterable<Fields>): Promise<number> {
  const draft = `${file}.tmp`;
  await mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
  await pipeline(
    async function* () {
      for await (const record of records) yield `${JSON.stringify(record)}\n`;
    },
    createWriteStream(draft, { mode: 0o600, flush: true }),
  );
  await rename(draft, file);
  return (await stat(file)).size;
}

/** The same JSON, with `change` applied to each string, number, boolean and null in it. */
function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (!isFields(value)) return change(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change)]));
}

export function zeroed(counts: unknown): unknown {
  return mapLeaves(counts, (leaf) => (typeof leaf === 'number' ? 0 : leaf));
}

/** The same JSON, in which each path inside the old checkout names its place in the new one. */
export function moved(value: unknown, move: CopyRequest['move']): unknown {
  if (!move) return value;
  const { from, to } = move;
  return mapLeaves(value, (leaf) =>
    typeof leaf === 'string' && `${leaf}/`.startsWith(`${from}/`) ? to + leaf.slice(from.length) : leaf,
  );
}
