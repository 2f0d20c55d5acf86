import { appendFileSync, mkdirSync } from 'node:fs';
import path from 'node:path';

/** The seven promises, and the clean house that must be left. */
export type Subject =
  'mail' | 'status' | 'survival' | 'work' | 'permission' | 'validation' | 'set-up' | 'leftovers' | 'progress';

/** What a soak did, and what it found. */
export class Record {
  readonly counts = new Map<string, number>();
  readonly breaches: string[] = [];
  readonly journal: string[] = [];

  constructor(
    private readonly print: (line: string) => void,
    private readonly folder?: string,
  ) {
    if (folder) mkdirSync(folder, { recursive: true });
  }

  count(what: string, by = 1): void {
    this.counts.set(what, this.countOf(what) + by);
  }

  countOf(what: string): number {
    return this.counts.get(what) ?? 0;
  }

  /** Stamped like the controller's log, to be read beside it. */
  note(text: string, { quiet = false } = {}): void {
    const line = `${new Date().toISOString()} ${text}`;
    this.journal.push(line);
    if (this.folder) appendFileSync(path.join(this.folder, 'journal.log'), `${line}\n`);
    if (!quiet) this.print(line);
  }

  demand(holds: unknown, subject: Subject, otherwise: string): void {
    const breach = `${subject}: ${otherwise}`;
    if (holds || this.breaches.includes(breach)) return;
    this.breaches.push(breach);
    this.note(`BREACH ${breach}`);
  }
}
