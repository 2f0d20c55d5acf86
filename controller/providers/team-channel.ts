import type { Agent } from '../entities/agent';
import type { Team } from '../entities/team';
import type { Environment } from '../support/programs';

/** One piece of a team's plan, as a provider's own task list shows it. */
export interface SharedTask {
  id: string;
  subject: string;
  description: string;
  status: 'pending' | 'in_progress' | 'completed';
  owner?: string;
  blockedBy: string[];
}

/** Where a provider keeps a team: its config folder, and the name that the team has in there. */
export interface ChannelPlace {
  folder: string;
  name: string;
}

/** A call of the provider's own tool for messages, in one of its two hooks. */
export type NativeSend =
  /** About to run; `divert` is the answer that keeps the provider from delivering it. */
  | { step: 'starting'; to: string; divert: unknown }
  /** It was diverted, and has run; `report` gives the answer that tells the model how it went. */
  | { step: 'diverted'; to: string; callId: string; text: string; report(outcome: SendOutcome): unknown };

interface SendOutcome {
  success: boolean;
  message: string;
}

/** A provider's own means for teams: a roster, a shared task list and a tool for messages. */
export interface TeamChannel {
  /** A place that is the team's already, or free. Writes nothing. */
  placeFor(team: Team, member: Agent, env: Environment): ChannelPlace;
  /** This and the next two change nothing where the folder and name now belong to someone else's team. */
  showRoster(place: ChannelPlace, team: Team, members: Agent[]): void;
  showTasks(place: ChannelPlace, teamId: string, tasks: SharedTask[]): void;
  remove(place: ChannelPlace, teamId: string): void;
  readSend(payload: unknown): NativeSend | null;
}
