import { createHash } from 'node:crypto';
import type * as vscode from 'vscode';

const KEY = 'unsent';
const MAX_TEXTS = 20;

export interface UnsentText {
  text: string;
  /** Set if a try to send it may have counted. */
  requestId?: string;
}

/** The latest texts that were typed and not sent. With `memory`, they outlast the window. */
export class Unsent {
  /** Oldest first. */
  private readonly texts: Map<string, UnsentText>;

  constructor(private readonly memory?: vscode.Memento) {
    this.texts = new Map(memory?.get<[string, UnsentText][]>(KEY, []));
  }

  get(key: string): UnsentText | undefined {
    return this.texts.get(digestOf(key));
  }

  set(key: string, unsent: UnsentText | undefined): void {
    const digest = digestOf(key);
    this.texts.delete(digest);
    if (unsent?.text || unsent?.requestId) this.texts.set(digest, unsent);
    for (const old of [...this.texts.keys()].slice(0, -MAX_TEXTS)) this.texts.delete(old);
    void this.memory?.update(KEY, [...this.texts]);
  }
}

/** A key can hold a whole selection. */
function digestOf(key: string): string {
  return createHash('sha256').update(key).digest('base64');
}
