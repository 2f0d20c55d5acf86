import { existsSync } from 'node:fs';
import type { Entry } from '../../protocol/transcripts';
import type { CostReport, LineContent, LogFormat, UsageRecord } from './log-format';
import { decodeLine, LogFile, type Line } from '../support/log-file';

/** How far a log has been read. Plain JSON, to be stored; it stays valid when the log is moved. */
export interface LogPosition {
  offset: number;
  lines: number;
  /** Tells whether the bytes before `offset` are still those that were read. */
  mark: string;
}

export const LOG_START: LogPosition = Object.freeze({ offset: 0, lines: 0, mark: '' });

export interface LogBatch {
  entries: Entry[];
  usage: UsageRecord[];
  costs: CostReport[];
  /** The lines of this batch that could not be read. */
  unreadable: number;
  position: LogPosition;
  /** The file was cut or replaced, and this batch is the first from its start. */
  restarted: boolean;
}

/**
 * Reads what a log holds past `from`, a slice at a time. A line without its line feed is left for the next
 * call. Yields nothing where nothing is new, or the file is missing.
 */
export async function* readLog(file: string, format: LogFormat, from: LogPosition): AsyncIterable<LogBatch> {
  const log = await LogFile.open(file);
  if (!log) return;
  try {
    let restarted = from.offset > log.size || (await log.markAt(from.offset)) !== from.mark;
    let position = restarted ? LOG_START : from;
    for await (const lines of log.forward(position.offset, await log.lineStart(log.size, position.offset))) {
      const offset = lines.at(-1)?.end ?? position.offset;
      position = { offset, lines: position.lines + lines.length, mark: await log.markAt(offset) };
      yield { ...contentOfLines(lines, format), position, restarted };
      restarted = false;
    }
    if (restarted) yield { entries: [], usage: [], costs: [], unreadable: 0, position, restarted };
  } finally {
    await log.close();
  }
}

/** The position after the log's last whole line. */
export async function endOf(file: string): Promise<LogPosition> {
  const end = await LogFile.using(file, async (log) => {
    const offset = await log.lineStart(log.size, 0);
    return { offset, lines: await log.countLines(), mark: await log.markAt(offset) };
  });
  return end ?? LOG_START;
}

/** Where a log is now, since a provider may move it. Null if it is gone. */
export function locateLog(file: string, format: LogFormat | undefined): string | null {
  return existsSync(file) ? file : (format?.relocate(file) ?? null);
}

/** A position from which only what follows `offset` is read. Its lines count from there. */
export async function positionAt(file: string, offset: number): Promise<LogPosition> {
  const mark = await LogFile.using(file, (log) => log.markAt(offset));
  return mark ? { offset, lines: 0, mark } : LOG_START;
}

const NOTHING: LineContent = { entries: [] };

/** Null for a line that can't be read. */
export function contentOfLine(line: Line, format: LogFormat): LineContent | null {
  const fields = decodeLine(line);
  if (fields === 'unreadable') return null;
  try {
    return fields === 'blank' ? NOTHING : (format.parseLine(fields) ?? NOTHING);
  } catch {
    // JSON can be nested too deeply to be written out again.
    return null;
  }
}

function contentOfLines(lines: Line[], format: LogFormat): Omit<LogBatch, 'position' | 'restarted'> {
  const entries: Entry[] = [];
  const usage: UsageRecord[] = [];
  const costs: CostReport[] = [];
  let unreadable = 0;
  for (const line of lines) {
    const content = contentOfLine(line, format);
    if (!content) unreadable++;
    for (const entry of content?.entries ?? []) entries.push(entry);
    if (content?.usage) usage.push(content.usage);
    for (const report of content?.costs ?? []) costs.push(report);
  }
  return { entries, usage, costs, unreadable };
}
