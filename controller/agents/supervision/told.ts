import { existsSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { readJson, replaceFileQuickly } from '../../support/files';

/** How many keys are kept of what has ended, in case it shows again. */
const MAX_ENDED = 1000;

const stored = z.record(z.string(), z.boolean());

/** The keys of the notices that were sent, kept across restarts. */
export class Told {
  /** Nothing was on record. */
  readonly isNew: boolean;
  /** Oldest first, each with whether it recurs. */
  private readonly keys: Map<string, boolean>;
  private saved: string | null;

  constructor(private readonly file: string) {
    const record = stored.safeParse(readJson(file)).data;
    this.isNew = record === undefined;
    this.keys = new Map(Object.entries(record ?? {}));
    this.saved = record ? JSON.stringify(record) : null;
  }

  has(key: string): boolean {
    return this.keys.has(key);
  }

  add(key: string, recurs = false): void {
    this.keys.set(key, recurs);
  }

  /** Forgets what has ended and may recur, and the oldest of the rest that has ended. */
  keepTo(present: Set<string>): void {
    const ended = [...this.keys].filter(([key]) => !present.has(key));
    for (const [index, [key, recurs]] of ended.entries())
      if (recurs || index < ended.length - MAX_ENDED) this.keys.delete(key);
  }

  save(): void {
    const text = JSON.stringify(Object.fromEntries(this.keys));
    // A home that was deleted must not come back for this.
    if (text !== this.saved && existsSync(path.dirname(this.file))) replaceFileQuickly(this.file, text);
    this.saved = text;
  }
}
