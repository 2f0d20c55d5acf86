import { GenieError } from '../../../protocol/errors';
import type { Bookmark, Entry, Stretch } from '../../../protocol/transcripts';
import type { LogFormat } from '../../domain/log-format';
import { isUndone, ownStartOf, type PastRewind } from '../../domain/rewinds';
import { decodeLine, LogFile, type Line } from '../../support/log-file';
import { contentOfLine } from '../../domain/log-reader';

/** One line of a log, as a walk meets it. */
export interface Visit {
  log: string;
  line: Line;
  isReadable: boolean;
  /** In the log's order, each with its index among all the entries of the line. */
  entries: { entry: Entry; index: number }[];
}

/** The logs of one agent, oldest first, read as if they were one. Missing logs, and what a rewind copied, are left out. */
export class Conversation {
  constructor(
    readonly logs: string[],
    readonly format: LogFormat,
    private readonly rewinds: PastRewind[] = [],
  ) {}

  startOf(log: string): number {
    return ownStartOf(this.rewinds, log);
  }

  /** The entries of the log's line at `offset`, marked if a rewind has undone them. */
  marked(entries: Entry[], log: string, offset: number): Entry[] {
    return isUndone(this.rewinds, log, offset)
      ? entries.map((entry) => ({ ...entry, isRewound: true }))
      : entries;
  }

  /** Where it ends now: before a last line that is still being written. */
  async end(): Promise<(Bookmark & { isTorn: boolean }) | null> {
    const log = this.logs.at(-1);
    if (log === undefined) return null;
    const end = await LogFile.using(log, async (file) => {
      const lastLine = await file.lineStart(file.size);
      let isTorn = false;
      for await (const lines of file.forward(lastLine, file.size)) {
        isTorn = lines.some((line) => decodeLine(line) === 'unreadable');
      }
      const offset = isTorn ? lastLine : file.size;
      return { log, offset, mark: await file.markAt(offset), isTorn };
    });
    return end ?? null;
  }

  /** From the very start to `end`. */
  upTo({ log, offset }: Bookmark): Stretch {
    return { start: { log: this.logs[0] ?? log, offset: 0 }, end: { log, offset } };
  }

  /** Visits every line of a stretch, a slice at a time. */
  async *walk(
    stretch: Stretch,
    direction: 'forward' | 'backward',
    signal: AbortSignal,
  ): AsyncGenerator<Visit[]> {
    const { start, end } = stretch;
    const logs = this.logs.slice(this.indexOf(start.log), this.indexOf(end.log) + 1);
    for (const log of direction === 'forward' ? logs : logs.reverse()) {
      const file = await LogFile.open(log);
      if (!file) continue;
      try {
        const from = Math.max(this.startOf(log), log === start.log ? start.offset : 0);
        const to = log === end.log ? Math.min(end.offset, file.size) : file.size;
        for await (const lines of file[direction](from, to)) {
          signal.throwIfAborted();
          yield lines.map((line) => this.visit(log, line, stretch));
        }
      } finally {
        await file.close();
      }
    }
  }

  private visit(log: string, line: Line, { start, end }: Stretch): Visit {
    const content = contentOfLine(line, this.format);
    const skip = log === start.log && line.offset === start.offset ? start.skip : undefined;
    const keep = log === end.log && line.end === end.offset ? end.keep : undefined;
    const entries = this.marked(content?.entries ?? [], log, line.offset)
      .map((entry, index) => ({ entry, index }))
      .slice(skip, keep);
    return { log, line, isReadable: content !== null, entries };
  }

  private indexOf(log: string): number {
    const index = this.logs.indexOf(log);
    if (index >= 0) return index;
    throw new GenieError(
      'not_found',
      `The log ${log} was moved or deleted while it was being read. Try again.`,
    );
  }
}
