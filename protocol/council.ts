/** Each specialist, and what it looks at. */
export const SPECIALISTS = {
  questioner: 'assumptions',
  benchmarker: 'evidence of speed',
  simplifier: 'less code',
  sentinel: 'security',
  ergonomist: 'developer experience',
  architect: 'the whole system',
  operator: 'running it',
  deployer: 'set-up and scale',
  measurer: 'observability',
  tracer: 'debugging in production',
} as const;
export type Specialist = keyof typeof SPECIALISTS;
export const SPECIALIST_NAMES = Object.keys(SPECIALISTS) as Specialist[];

/** The `source` of a council's agents. The council follows their turns, so they never call for a person. */
export const COUNCIL_SOURCE = 'council';

export interface Contribution {
  name: Specialist;
  /** What it said alone. */
  answer: string | null;
  /** What it said after reading the others. */
  secondAnswer: string | null;
  /** Why it dropped out. */
  failure: string | null;
}

export interface Deliberation {
  question: string;
  members: Contribution[];
  synthesis: string | null;
}

export interface CouncilReport extends Deliberation {
  /** All of it, as Markdown. */
  report: string;
  /** Where that is saved; null if it could not be. */
  path: string | null;
  warnings: string[];
}

export interface CouncilProgress {
  /** One line for people. */
  text: string;
  /** In turns; those that a failed member will not take count as finished. */
  finished: number;
  total: number;
}
