import path from 'node:path';

/**
 * Why a rewind must be forced: the checkout is the user's, other agents work in it, others have committed
 * in it or in a repository inside it, or the agent's commits are pushed or merged.
 */
export type Objection = 'user' | 'neighbours' | 'foreign' | 'foreign-inside' | 'published';

/** A rewind that has begun. Until it is over, the agent gets no mail and nothing else resumes it. */
export interface Rewinding {
  /** The request's. */
  id: string;
  /** The ids of the checkpoint to go to, and of the one that is taken first. */
  to: string;
  undo: string;
  overruled: Objection[];
  /** If an agent has asked: all that its rights were checked for. */
  cleared?: string[] | undefined;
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
  /** In epoch milliseconds, as is `since`: when the checkpoint was taken that it went back to. */
  at: number;
  since?: number;
  /** All that was undone from then on, by this rewind or by earlier ones. */
  undone: LogSpan[];
  /** The start of the log in which the conversation went on. It repeats an earlier log. */
  copied?: LogSpan | undefined;
}

export function isUndone(rewinds: PastRewind[], log: string, offset: number): boolean {
  const spans = rewinds.at(-1)?.undone ?? [];
  return spans.some(({ name, from, to }) => from <= offset && offset < to && name === path.basename(log));
}

/** Whether the turn that began at this time is undone. */
export function isTurnUndone(rewinds: PastRewind[], time: number): boolean {
  const { at, since } = rewinds.at(-1) ?? {};
  if (at === undefined || since === undefined || time >= at) return false;
  return (
    time >= since ||
    isTurnUndone(
      rewinds.slice(0, -1).filter((earlier) => earlier.at < since),
      time,
    )
  );
}

/** Where a log's own lines begin. */
export function ownStartOf(rewinds: PastRewind[], log: string): number {
  return rewinds.find(({ copied }) => copied?.name === path.basename(log))?.copied?.to ?? 0;
}
