import path from 'node:path';

/**
 * Why a rewind must be forced: the checkout is the user's, other agents work in it, others have committed,
 * or the agent's commits are pushed or merged.
 */
export type Objection = 'user' | 'neighbours' | 'foreign' | 'published';

/** A rewind that has begun. Until it is over, the agent gets no mail and nothing else resumes it. */
export interface Rewinding {
  /** The request's. */
  id: string;
  /** The ids of the checkpoint to go to, and of the one that is taken first. */
  to: string;
  undo: string;
  overruled: Objection[];
  wasRunning: boolean;
  wasInTurn: boolean;
}

/** Bytes of a log. It is known by its file's name, which it keeps when it moves. */
export interface LogSpan {
  name: string;
  from: number;
  to: number;
}

/** What a finished rewind did to an agent's conversation. */
export interface PastRewind extends Pick<Rewinding, 'id' | 'undo'> {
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
