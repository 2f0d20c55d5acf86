import type { TeamStatus } from '../../protocol/runs';
import type { HostState } from '../domain/needs';
import type { Team } from '../entities/team';
import type { AgentRegistry } from './agents/registry';
import { viewOf } from './agents/view';
import type { ApprovalQueue } from './approvals/queue';
import { approvalView } from './approvals/view';
import { messageView, type Mailbox } from './messages/mailbox';
import type { Teams } from './teams/teams';

export interface HostStateSources {
  registry: AgentRegistry;
  teams: Teams;
  queue: ApprovalQueue;
  mailbox: Mailbox;
  engine: { statusOf(team: Team): TeamStatus };
}

/** What this host has in all its workspaces. It reads only memory. */
export function ownState({ registry, teams, queue, mailbox, engine }: HostStateSources): HostState {
  return {
    host: registry.host,
    agents: registry.all().map(viewOf),
    teams: teams.all().map((team) => ({ team: teams.viewOf(team), status: engine.statusOf(team) })),
    approvals: queue.pending().map((row) => ({ workspace: row.workspace, approval: approvalView(row) })),
    mail: mailbox.unreadByUser().map((row) => ({ workspace: row.workspace, message: messageView(row) })),
  };
}
