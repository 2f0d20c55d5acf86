export interface ChangedFile {
  /** From the top of the checkout. */
  path: string;
  change: 'added' | 'modified' | 'deleted' | 'renamed';
  /** Where a renamed file was; else its path. */
  basePath: string;
}

/** A team's or an agent's work, committed or not, against where it began. */
export interface Changes {
  /** Whose work it is. A wish's agent that has no worktree of its own, or no longer, stands for its team. */
  subject: { team: string } | { agent: string };
  name: string;
  folder: string;
  /** A commit, or the empty tree. */
  base: string;
  files: ChangedFile[];
}

/** Lines count from 1. */
export interface ReviewComment {
  file: string;
  line: number;
  endLine: number;
  /** `base` for lines as they were before the work. */
  side: 'base' | 'work';
  /** The lines themselves, by which they can be found after they have moved. */
  quote: string;
  text: string;
}
