import { appendFileSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import type { LogLine } from '../wire';

const RETRY_MS = 1000;

/** Appends lines to a transcript. On a full disk they wait, since that must cost neither the agent nor a line. */
export class LogFile {
  private readonly waiting: string[] = [];
  /** A write that failed, or an earlier bridge, may have left half a line. */
  private isMidLine = true;
  private retry: NodeJS.Timeout | undefined;

  constructor(
    private readonly file: string,
    private readonly onHeldUp: (error: unknown) => void,
  ) {
    mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, '', { mode: 0o600 });
  }

  append(line: LogLine): void {
    this.waiting.push(JSON.stringify(line));
    this.write();
  }

  private write(): void {
    clearTimeout(this.retry);
    try {
      for (; this.waiting.length > 0; this.waiting.shift()) {
        appendFileSync(this.file, `${this.isMidLine ? '\n' : ''}${this.waiting[0] ?? ''}\n`, { mode: 0o600 });
        this.isMidLine = false;
      }
      this.retry = undefined;
    } catch (error) {
      if (!this.retry) this.onHeldUp(error);
      this.isMidLine = true;
      this.retry = setTimeout(() => this.write(), RETRY_MS);
    }
  }
}
