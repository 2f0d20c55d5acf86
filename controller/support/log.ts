import { appendFileSync, renameSync, statSync } from 'node:fs';
import { visible } from '../../protocol/text';

export interface Log {
  info(message: string): void;
  error(message: string, cause?: unknown): void;
}

const MAX_LOG_BYTES = 5 * 1024 * 1024;
const MAX_ENTRY_LENGTH = 4000;

/** Appends to `file`. At `maxBytes` the file becomes `file.1`, so logs never take more than twice that. */
export function fileLog(file: string, maxBytes: number = MAX_LOG_BYTES): Log {
  function write(level: string, message: string): void {
    const entry = `${new Date().toISOString()} ${level} ${visible(message.slice(0, MAX_ENTRY_LENGTH))}\n`;
    try {
      const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
      if (size > 0 && size + Buffer.byteLength(entry) > maxBytes) renameSync(file, `${file}.1`);
      appendFileSync(file, entry, { mode: 0o600 });
    } catch {
      // A full disk must not take the controller down with it.
    }
  }
  return {
    info: (message) => write('info ', message),
    error: (message, cause) => write('error', cause === undefined ? message : `${message}: ${trace(cause)}`),
  };
}

// Never the whole object: a database error carries the query's parameters.
function trace(cause: unknown): string {
  return cause instanceof Error ? (cause.stack ?? cause.message) : String(cause);
}
