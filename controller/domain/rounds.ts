// What genie remembers of its work on a pull request that is open.

/** A review thread, or a review that requests changes, as a round's agent got it. */
export interface Ask {
  /** What the agent calls it in its answer. */
  number: number;
  /** The ids of the comments that are new work. */
  comments: string[];
  author: string;
  url: string;
  /** Null for a review. `first` is the REST id of the thread's first comment; `line` is null unless the head commit has it. */
  thread: { first: number | null; file: string; line: number | null } | null;
}

/** One way from the pull request through the checks and the review, and back to it. */
export interface Round {
  /** The pull request's commit when it began. */
  head: string;
  /** What it does, in a few words. */
  purpose: string;
  /** The id of the task that got its findings. Null if it only merges the base in. */
  fix: string | null;
  /** The keys of the failed checks that the task got. */
  checks: string[];
  asks: Ask[];
  /** The commit that had passed before, which stands if the round changes nothing. */
  validated: string | null;
}

/** A reply that is decided on, and not known to be on GitHub yet. */
export interface Reply extends Ask {
  /** The agent's own words. */
  answer: string | null;
  /** The commits of the pull request before and after the round, and the base's commit in the latter. */
  from: string;
  to: string;
  base: string;
}

/** Why no further round starts, and what a person can do about it. */
export interface Halt {
  cause: string;
  remedy: string;
}

/** Git or gh could not reach GitHub. It holds the team for as long as `blocker` is the run's. */
export interface Outage {
  blocker: string;
  retries: number;
  /** By GitHub's clock. */
  retriedAt: string | null;
}

/** Why the pull request needs its base merged in, at the commit `head`. */
export interface Obstacle {
  head: string;
  kind: 'conflict' | 'behind';
}

export interface Rounds {
  /** How many have begun since a person last let the team go on. */
  count: number;
  current: Round | null;
  /** The ids of the comments and reviews that a round has dealt with. */
  handled: string[];
  /** The keys of the failed checks that an agent has had. */
  tried: string[];
  replies: Reply[];
  halt: Halt | null;
  /** What genie waits for between two rounds. */
  waitsFor: string | null;
  outage: Outage | null;
}

export const NO_ROUNDS: Rounds = {
  count: 0,
  current: null,
  handled: [],
  tried: [],
  replies: [],
  halt: null,
  waitsFor: null,
  outage: null,
};

/** A workflow run that is repeated. It is `due` from before the request until GitHub has answered. */
export interface Rerun {
  run: number;
  /** The ids of its checks that had failed. */
  checks: string[];
  state: 'due' | 'asked' | 'refused';
  /** By GitHub's clock. */
  at: string;
}

/** The part that a team without a wish has too. */
export interface PullRequestNotes {
  reruns?: Rerun[];
  /** As GitHub last knew it. */
  obstacle?: Obstacle | null;
  /** The ids of the comments that were passed on to the user. */
  told?: string[];
  /** The latest commit of others that the team's branch took in, and genie's last push at that time. */
  takenIn?: { commit: string; after: string | null };
  /** The pull request is merged, and the team was left for a person to remove. */
  isKept?: true;
}
