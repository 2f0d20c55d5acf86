import type { ChangedFile } from './review';

/** What a snapshot does not hold, or a restore leaves as it is. A folder's path ends in a slash. */
export interface LeftOut {
  path: string;
  why: keyof typeof WHY_LEFT_OUT;
}

const WHY_LEFT_OUT = {
  ignored: 'ignored by git',
  large: 'too large',
  crowded: 'too many untracked files',
  unreadable: 'not readable',
  repository: 'a repository of its own',
  history: "gone, and a checkpoint holds only that repository's files",
  blocked: 'something that no checkpoint holds is in its place',
  changed: 'changed since it was saved',
};

export function describeLeftOut({ path, why }: LeftOut): string {
  return `${path} (${WHY_LEFT_OUT[why]})`;
}

/** An agent's checkout as it was before a turn, and what that turn changed. Paths start at the checkout's top. */
export interface CheckpointView {
  id: string;
  /** What began the turn that follows, as its sender wrote it. Empty where there is a `reason`. */
  prompt: string;
  /** An ISO time. */
  at: string;
  /** The paths of `changes`; for a renamed file, both. */
  files: string[];
  /** What the turn changed; while it runs, so far. */
  changes: ChangedFile[];
  /** Why it was taken, if no turn follows: "before a rewind". */
  reason: string | null;
  /** Why its files were not saved. Then nothing can go back to it. */
  missed: string | null;
  /** False where `changes` is empty only because the turn's start or end was not saved. */
  areChangesKnown: boolean;
  /** A rewind has undone its turn. */
  isRewound: boolean;
  /** Besides ignored files. */
  leftOut: LeftOut[];
  /** The provider's id of the turn. */
  turn: string | null;
  /** The log of the conversation, and its length in bytes when the prompt came. */
  transcript: string | null;
  offset: number;
}

export interface Diff {
  /** The top of the checkout. */
  folder: string;
  files: ChangedFile[];
  /** In git's format, with control characters made visible. */
  patch: string;
  warnings: string[];
}
