import { createHash } from 'node:crypto';
import { open, type FileHandle } from 'node:fs/promises';
import type { z } from 'zod';
import { systemCodeOf } from '../../protocol/errors';
import { isFields, type Fields } from '../../protocol/fields';

/** What is read and parsed between two turns of the event loop. */
const CHUNK_BYTES = 256 * 1024;
const MAX_LINE_BYTES = 64 * 1024 * 1024;
const MARK_BYTES = 256;
const LINE_FEED = 0x0a;

export interface Line {
  offset: number;
  /** Where the next line starts. */
  end: number;
  /** Null for a line too long to hold. */
  text: string | null;
}

/** An open file of lines, as long as it was when it was opened. */
export class LogFile {
  private constructor(
    private readonly handle: FileHandle,
    readonly size: number,
  ) {}

  /** Null where there is no such file. */
  static async open(file: string): Promise<LogFile | null> {
    try {
      const handle = await open(file);
      return new LogFile(handle, (await handle.stat()).size);
    } catch (error) {
      if (systemCodeOf(error) === 'ENOENT' || systemCodeOf(error) === 'ENOTDIR') return null;
      throw error;
    }
  }

  /** Undefined where there is no such file. */
  static async using<T>(file: string, task: (log: LogFile) => Promise<T>): Promise<T | undefined> {
    const log = await LogFile.open(file);
    try {
      return log ? await task(log) : undefined;
    } finally {
      await log?.close();
    }
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  /** The lines from `start` to `end`, a chunk at a time. The last need not end in a line feed. */
  async *forward(start: number, end: number): AsyncGenerator<Line[]> {
    let offset = start;
    let pieces: Buffer[] = [];
    const finish = (last: Buffer, next: number): Line => {
      const isTooLong = next - offset > MAX_LINE_BYTES;
      const text = isTooLong
        ? null
        : (pieces.length > 0 ? Buffer.concat([...pieces, last]) : last).toString();
      const line = { offset, end: next, text };
      [offset, pieces] = [next, []];
      return line;
    };
    for await (const { bytes, at } of this.chunks(start, end)) {
      const lines: Line[] = [];
      let from = 0;
      for (let feed = bytes.indexOf(LINE_FEED); feed >= 0; feed = bytes.indexOf(LINE_FEED, from)) {
        lines.push(finish(bytes.subarray(from, feed), at + feed + 1));
        from = feed + 1;
      }
      if (at + bytes.length === end && offset < end) lines.push(finish(bytes.subarray(from), end));
      else if (at - offset > MAX_LINE_BYTES) pieces = [];
      else if (from < bytes.length) pieces.push(Buffer.from(bytes.subarray(from)));
      if (lines.length > 0) yield lines;
    }
  }

  /** The same lines as `forward`, last first. */
  async *backward(start: number, end: number): AsyncGenerator<Line[]> {
    for (let to = end; to > start;) {
      const from = await this.lineStart(Math.max(start, to - CHUNK_BYTES), start);
      const batches: Line[][] = [];
      for await (const lines of this.forward(from, to)) batches.push(lines);
      yield batches.flat().reverse();
      to = from;
    }
  }

  /** The start of the line that `offset` lies in, but no earlier than `floor`. */
  async lineStart(offset: number, floor = 0): Promise<number> {
    for (let to = offset, step = 4096; to > floor; to -= step, step = CHUNK_BYTES) {
      const from = Math.max(floor, to - step);
      const feed = (await this.read(from, to)).lastIndexOf(LINE_FEED);
      if (feed >= 0) return from + feed + 1;
    }
    return floor;
  }

  async countLines(): Promise<number> {
    let count = 0;
    for await (const { bytes } of this.chunks(0, this.size)) {
      for (let feed = bytes.indexOf(LINE_FEED); feed >= 0; feed = bytes.indexOf(LINE_FEED, feed + 1)) count++;
    }
    return count;
  }

  /** Stays the same while the file is only appended to or moved, and changes when it is cut or replaced. */
  async markAt(offset: number): Promise<string> {
    if (offset === 0) return '';
    return createHash('sha1')
      .update(await this.read(0, Math.min(offset, MARK_BYTES)))
      .update(await this.read(Math.max(0, offset - MARK_BYTES), offset))
      .digest('base64url');
  }

  /** Each chunk's bytes are overwritten by the next. */
  private async *chunks(start: number, end: number): AsyncGenerator<{ bytes: Buffer; at: number }> {
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(CHUNK_BYTES, end - start)));
    for (let at = start; at < end;) {
      const { bytesRead } = await this.handle.read(buffer, 0, Math.min(buffer.length, end - at), at);
      if (bytesRead === 0) return;
      yield { bytes: buffer.subarray(0, bytesRead), at };
      at += bytesRead;
    }
  }

  private async read(from: number, to: number): Promise<Buffer> {
    const { buffer, bytesRead } = await this.handle.read(Buffer.allocUnsafe(to - from), 0, to - from, from);
    return buffer.subarray(0, bytesRead);
  }
}

const SUSPECT_ESCAPE = /\\u(0000|d[89a-f])/i;
const UNSTORABLE = /[\0\p{Surrogate}]/gu;

function storable(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? value.replace(UNSTORABLE, '\ufffd') : value;
}

/** A line's JSON object, with strings that Postgres accepts. */
export function decodeLine({ text }: Line): Fields | 'blank' | 'unreadable' {
  if (text === null) return 'unreadable';
  // A crash can leave a run of NUL bytes in front of the next line. `trim` also drops a BOM and a CR.
  const json = (text.includes('\0') ? text.replaceAll('\0', '') : text).trim();
  if (json === '') return text.includes('\0') ? 'unreadable' : 'blank';
  if (!json.startsWith('{') || !json.endsWith('}')) return 'unreadable';
  try {
    const value: unknown = JSON.parse(json, SUSPECT_ESCAPE.test(json) ? storable : undefined);
    return isFields(value) ? value : 'unreadable';
  } catch {
    return 'unreadable';
  }
}

/** The last line of a log that fits `schema`; undefined where there is none, or the log can't be read. */
export function lastLineOf<Fits>(file: string, schema: z.ZodType<Fits>): Promise<Fits | undefined> {
  const search = async (log: LogFile): Promise<Fits | undefined> => {
    for await (const lines of log.backward(0, log.size)) {
      for (const line of lines) {
        const { data } = schema.safeParse(decodeLine(line));
        if (data) return data;
      }
    }
    return undefined;
  };
  return LogFile.using(file, search).catch(() => undefined);
}

/** The lines at the end of a log whose `timestamp` is not before `time`, last first. None if it can't be read. */
export async function linesSince(file: string, time: number): Promise<Fields[]> {
  const found: Fields[] = [];
  const search = async (log: LogFile): Promise<void> => {
    for await (const lines of log.backward(0, log.size)) {
      for (const line of lines) {
        const fields = decodeLine(line);
        if (typeof fields === 'string') continue;
        if (Date.parse(String(fields.timestamp)) < time) return;
        found.push(fields);
      }
    }
  };
  await LogFile.using(file, search).catch(() => undefined);
  return found;
}
