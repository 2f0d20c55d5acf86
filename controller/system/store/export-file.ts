// An export is JSON lines: a header, then for each table a heading and its rows, then a trailer.
// Values are in Postgres's text form, which every version and engine reads back exactly.
import { createReadStream, createWriteStream } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { pipeline as connect, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { z } from 'zod';
import { GenieError, messageOf, systemCodeOf } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';

export const FORMAT = 'genie-export';
/** Of the file's layout. The tables' layout is told by the header's migrations. */
export const FORMAT_VERSION = 1;

const GZIP_MAGIC = 0x1f8b;
/** Far above any row, whose texts are limited to 1 MiB each. */
const MAX_LINE_LENGTH = 128 * 2 ** 20;

const identity = z.object({ format: z.literal(FORMAT), version: z.number() });
const header = identity.extend({
  release: z.string(),
  createdAt: z.string(),
  migrations: z.array(z.string()),
  /** By the id of each `GENIE_HOME`, the host name of its rows. */
  homes: z.record(z.string(), z.string()).optional(),
});
const heading = z.object({ table: z.string(), columns: z.array(z.string()).min(1) });
const trailer = z.object({ end: z.literal(true), rows: z.number() });

export type Header = z.output<typeof header>;
export type Heading = z.output<typeof heading>;
export type Row = (string | null)[];
export type Entry = Header | Heading | Row | z.output<typeof trailer>;

/** The file gets its name only when it is whole. A name that ends in `.gz` is compressed. */
export async function writeExportFile(file: string, batches: AsyncIterable<Entry[]>): Promise<void> {
  async function* text(): AsyncGenerator<string> {
    for await (const batch of batches) yield batch.map((entry) => `${JSON.stringify(entry)}\n`).join('');
  }
  const draft = `${file}.${process.pid}.tmp`;
  const output = createWriteStream(draft, { mode: 0o600, flush: true });
  try {
    await (/\.gz$/i.test(file) ? pipeline(text, createGzip(), output) : pipeline(text, output));
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

function badExport(file: string, problem: string): GenieError {
  return new GenieError('invalid_export', `${file} ${problem}`);
}

/** Yields the header, then headings and rows. It ends without an error only if the file is whole. */
export async function* readExportFile(
  file: string,
  knownMigrations: string[],
): AsyncGenerator<Header | Heading | Row> {
  let isFirst = true;
  let isEnded = false;
  let width = -1;
  let rows = 0;
  for await (const { text, number, isLast } of linesOf(file)) {
    const value = parsed(text);
    if (isFirst) {
      isFirst = false;
      yield checkedHeader(file, value, knownMigrations);
    } else if (!isEnded && isRow(value, width)) {
      rows += 1;
      yield value;
    } else {
      const next = isEnded ? undefined : heading.or(trailer).safeParse(value).data;
      if (!next)
        throw isLast && !isEnded ? cutOff(file) : damaged(file, `line ${number} is not as it was written`);
      if ('table' in next) {
        width = next.columns.length;
        yield next;
      } else if (next.rows === rows) isEnded = true;
      else throw damaged(file, `it should have ${next.rows} rows and has ${rows}`);
    }
  }
  if (!isEnded) throw cutOff(file);
}

/** Reads it all, to find what is wrong with it before anything is touched. */
export async function checkExportFile(file: string, knownMigrations: string[]): Promise<void> {
  const entries = readExportFile(file, knownMigrations);
  while (!(await entries.next()).done);
}

function checkedHeader(file: string, value: unknown, knownMigrations: string[]): Header {
  const version = identity.safeParse(value).data?.version;
  if (version === undefined)
    throw badExport(file, "is not an export of genie's. 'genie db export' makes one.");
  const found = header.safeParse(value).data;
  if (version > FORMAT_VERSION || found?.migrations.some((name) => !knownMigrations.includes(name))) {
    const release = found ? ` (${oneLine(found.release, 40)})` : '';
    throw new GenieError(
      'database_too_new',
      `${file} was written by a newer Genie Teams${release}. Update Genie Teams, then try again.`,
    );
  }
  if (!found) throw damaged(file, 'line 1 is not as it was written');
  return found;
}

function isRow(value: unknown, width: number): value is Row {
  return (
    Array.isArray(value) &&
    value.length === width &&
    value.every((cell) => cell === null || typeof cell === 'string')
  );
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Without blank ones. `readline` would also split at a U+2028 inside a value. */
async function* linesOf(file: string): AsyncGenerator<{ text: string; number: number; isLast: boolean }> {
  // It drops a BOM, and JSON takes the CR of a CRLF for white space.
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let rest = '';
  let number = 0;
  try {
    for await (const chunk of (await contentOf(file)) as AsyncIterable<Buffer>) {
      const [first = '', ...others] = decoder.decode(chunk, { stream: true }).split('\n');
      const lines = [rest + first, ...others];
      rest = lines.pop() ?? '';
      if (rest.length > MAX_LINE_LENGTH) throw damaged(file, `line ${number + 1} does not end`);
      for (const text of lines) {
        number += 1;
        if (text.trim()) yield { text, number, isLast: false };
      }
    }
  } catch (error) {
    throw unreadable(file, error);
  }
  if (rest.trim()) yield { text: rest, number: number + 1, isLast: true };
}

async function contentOf(file: string): Promise<Readable> {
  const handle = await open(file);
  const start = await handle.read(Buffer.alloc(2), 0, 2, 0).finally(() => handle.close());
  const bytes = createReadStream(file);
  // A failure of either stream reaches the reader of the last.
  return start.buffer.readUInt16BE() === GZIP_MAGIC ? connect(bytes, createGunzip(), () => undefined) : bytes;
}

function unreadable(file: string, error: unknown): GenieError {
  if (error instanceof GenieError) return error;
  const code = systemCodeOf(error) ?? '';
  if (code === 'ENOENT') return new GenieError('not_found', `${file} does not exist.`);
  if (code === 'Z_BUF_ERROR') return cutOff(file);
  if (code.startsWith('Z_')) return damaged(file, messageOf(error));
  if (code.startsWith('ERR_ENCODING')) return badExport(file, 'is not UTF-8 text, as an export is.');
  return badExport(file, `cannot be read: ${messageOf(error)}.`);
}

function cutOff(file: string): GenieError {
  return badExport(file, 'is cut off. Copy it or export it again.');
}

export function damaged(file: string, how: string): GenieError {
  return badExport(file, `is damaged: ${how}. Copy it or export it again.`);
}
