import type { PlanView } from '../../protocol/plans';

/** What came of running a wish's checks on the code as it is. */
export interface Trial {
  passing: string[];
  /** Why some checks, or all, could not be tried, in whole sentences. */
  obstacle: string | null;
}

/** A planner's work on its wish. It is part of the agent's row, so it outlives the controller. */
export interface Planning extends PlanView {
  /** The top of the checkout that it reads. */
  checkout: string;
  /** Whether a sandbox could start on this machine when the planner did. */
  hasSandbox: boolean;
  /** How often it was sent back for errors, and for weak checks, since a person last wrote to it. */
  corrections: number;
  advices: number;
  /** What it has asked the person, until they write to it. */
  question: string | null;
  /** The digest of the wish as genie last checked it. */
  checked: string | null;
  /** The doubts that it has been told of. */
  told: string[];
  /** `commands` are all that the trial was for. */
  trial: (Trial & { commands: string[] }) | null;
  /** Mail that is due, stored with the state that it belongs to. */
  outbox: { id: string; to: 'planner' | 'person'; body: string } | null;
  /** What the person was last told, and the digest of the wish then. */
  notice: { id: string; body: string; digest: string | null } | null;
  /** A person has started the wish, or another planner has taken over its file. */
  isOver: boolean;
}
