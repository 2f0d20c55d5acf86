import type { AgentView } from './agents';
import type { ApprovalView } from './approvals';
import type { CouncilProgress } from './council';
import type { ChatLine } from './chat';
import type { Receipt } from './messages';
import type { TeamStatus } from './runs';
import type { SessionEvent } from './sessions';
import type { TeamView } from './teams';

/** The notification that carries a `GenieEvent` to subscribed clients. */
export const EVENT_NOTIFICATION = 'genie/event';

/** A turn of an agent has started or ended. A turn is `cut` when its process ends first. */
export type TurnChange = { agentId: string } & (
  { state: 'started' } | { state: 'ended'; outcome: TurnOutcome }
);

/** `unannounced`: the agent was seen to rest, and gave no word of how its turn ended. */
export type TurnOutcome = 'completed' | 'interrupted' | 'failed' | 'unannounced' | 'cut';

/** Each event holds the whole new state of its subject, so a client never needs to ask again. */
export type GenieEvent = { workspace: string } & (
  | { type: 'agent'; agent: AgentView }
  | { type: 'turn'; turn: TurnChange }
  | { type: 'team'; team: TeamView }
  | { type: 'message'; message: Receipt }
  /** Without its body, which can be large. */
  | { type: 'chat'; chat: Pick<ChatLine, 'id' | 'team' | 'from'> }
  | { type: 'run'; status: TeamStatus }
  | { type: 'approval'; approval: ApprovalView }
  /** An agent has a new checkpoint, or a turn's changed files are known. Ask `checkpoints/list` for them. */
  | { type: 'checkpoints'; agentId: string }
  /** Someone asked for this agent to be brought to the front. */
  | { type: 'focus'; agentId: string }
  /** Only on the connection that asked the council. */
  | { type: 'council'; progress: CouncilProgress }
  /** Only on a connection that asked for `sessions/watch`. */
  | { type: 'session'; session: SessionEvent }
);
