import { statSync, watch } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../protocol/paths';

/** A value that changes each time the file is saved, even with the same text. */
export function stampOf(file: string): string {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : 'missing';
  } catch {
    return 'unreadable';
  }
}

/** Watches the file's folder and its link target's folder, not the file, because editors save by renaming. */
export function watchFile(file: string, onChange: () => void, signal: AbortSignal): void {
  for (const each of new Set([file, canonical(file)])) {
    try {
      watch(path.dirname(each), { signal }, (_event, name) => {
        if (name === null || name === path.basename(each)) onChange();
      })
        .on('error', () => undefined)
        .unref();
    } catch {
      // The system has run out of file watches, so the next request notices the change.
    }
  }
}
