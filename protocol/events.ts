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

/** Each event holds the whole new state of its subject, so a client never needs to ask again. */
export type GenieEvent = { workspace: string } & (
  | { type: 'agent'; agent: AgentView }
  | { type: 'team'; team: TeamView }
  | { type: 'message'; message: Receipt }
  /** Without its body, which can be large. */
  | { type: 'chat'; chat: Pick<ChatLine, 'id' | 'team' | 'from'> }
  | { type: 'run'; status: TeamStatus }
  | { type: 'approval'; approval: ApprovalView }
  /** Someone asked for this agent to be brought to the front. */
  | { type: 'focus'; agentId: string }
  /** Only on the connection that asked the council. */
  | { type: 'council'; progress: CouncilProgress }
  /** Only on a connection that asked for `sessions/watch`. */
  | { type: 'session'; session: SessionEvent }
);
