// Whose a commit is. An agent commits under its user's name, so that goes by when the commit came.
import type { Period } from './tool-times';

export interface CommitFacts {
  /** The committer's, in epoch milliseconds. Git keeps whole seconds. */
  time: number;
  /** It came onto the branch during one of the agent's turns. */
  cameInTurn: boolean;
  /** Its committer is whom git names in this checkout. */
  hasLocalName: boolean;
  /** Another branch has it, or a remote. */
  isElsewhere: boolean;
}

export interface Circumstances {
  /** Others work in the same checkout. */
  isShared: boolean;
  /** The agent has left the branch, so its turns' ends do not show what it did there. */
  hasLeftBranch: boolean;
  toolTimes: Period[] | null;
}

/** `borrowed`: the agent took it in from another branch, on which it stays. */
export type Owner = 'agent' | 'borrowed' | 'other';

export function ownerOf(commit: CommitFacts, { isShared, hasLeftBranch, toolTimes }: Circumstances): Owner {
  const { time, cameInTurn, hasLocalName, isElsewhere } = commit;
  const wasAtWork = toolTimes?.some(({ from, to }) => from < time + 1000 && time <= to) ?? false;
  if (wasAtWork && hasLocalName && (cameInTurn || hasLeftBranch)) return 'agent';
  if (!cameInTurn || isShared) return 'other';
  if (isElsewhere && !wasAtWork) return 'borrowed';
  return wasAtWork || hasLocalName ? 'agent' : 'other';
}
