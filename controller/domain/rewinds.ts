import path from 'node:path';

/** Bytes of a log. It is known by its file's name, which it keeps when it moves. */
export interface LogSpan {
  name: string;
  from: number;
  to: number;
}

/** What a finished rewind did to an agent's conversation. */
export interface PastRewind {
  /** In epoch milliseconds. */
  at: number;
  /** All that was undone from then on, by this rewind or by earlier ones. */
  undone: LogSpan[];
  /** The start of the log in which the conversation went on. It repeats an earlier log. */
  copied?: LogSpan | undefined;
}

export function isUndone(rewinds: PastRewind[], log: string, offset: number): boolean {
  const spans = rewinds.at(-1)?.undone ?? [];
  return spans.some(({ name, from, to }) => from <= offset && offset < to && name === path.basename(log));
}

/** Where a log's own lines begin. */
export function ownStartOf(rewinds: PastRewind[], log: string): number {
  return rewinds.find(({ copied }) => copied?.name === path.basename(log))?.copied?.to ?? 0;
}
