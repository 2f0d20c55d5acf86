import type { AgentView } from '../../protocol/agents';
import type { ApprovalView } from '../../protocol/approvals';
import type { Receipt } from '../../protocol/messages';
import type { TeamStatus } from '../../protocol/runs';
import type { TeamView } from '../../protocol/teams';

export interface PendingApproval {
  workspace: string;
  approval: ApprovalView;
}

export interface UnreadMail {
  workspace: string;
  /** Its body is null until it has been fetched. */
  message: Receipt & { body: string | null };
}

interface Waiting {
  /** Lasts as long as this one need does, across reconnections and reloads. */
  id: string;
  since: string;
  workspace: string;
  /** Who it comes from. */
  name: string;
}

export type ApprovalNeed = Waiting & PendingApproval & { kind: 'approval'; agent: AgentView | undefined };
export type MailNeed = Waiting & UnreadMail & { kind: 'mail'; agent: AgentView | undefined };
/** `prompt`: a dialog to answer. `trouble`: an error, a usage limit or a budget. */
export type AgentNeed = Waiting & {
  kind: 'prompt' | 'trouble' | 'failed' | 'stalled' | 'finished';
  agent: AgentView;
};

type TeamNeed = Waiting & {
  kind: 'blocked';
  team: TeamView;
  status: TeamStatus | undefined;
  holdsFiles: boolean;
  agent?: undefined;
};

/** One thing that waits for the user. */
export type Need = ApprovalNeed | MailNeed | AgentNeed | TeamNeed;

/** Whether it only wants to be noticed. The others stay until they are dealt with. */
export function isNews({ kind }: Need): boolean {
  return kind === 'finished' || kind === 'failed' || kind === 'stalled';
}

export function approvalNeed(pending: PendingApproval, agents: AgentView[]): ApprovalNeed {
  const { id, created_at: since, agent_name: name, agent_id: agentId } = pending.approval;
  const agent = agents.find((candidate) => candidate.id === agentId);
  return { ...pending, kind: 'approval', id: `approval:${id}`, since, name, agent };
}

export function mailNeed(unread: UnreadMail, agents: AgentView[]): MailNeed {
  const { id, createdAt: since, from: name } = unread.message;
  const namesakes = agents.filter((agent) => agent.workspace === unread.workspace && agent.name === name);
  // Mail names its sender, and each team can have an agent of that name.
  const agent = namesakes.length === 1 ? namesakes[0] : undefined;
  return { ...unread, kind: 'mail', id: `mail:${id}`, since, name, agent };
}

export function agentNeed(kind: AgentNeed['kind'], agent: AgentView, since = agent.since): AgentNeed {
  const id = `${kind}:${agent.id}:${agent.prompt?.id ?? since}`;
  return { kind, id, since, workspace: agent.workspace, name: agent.name, agent };
}

export function teamNeed(team: TeamView, since: string, status: TeamStatus | undefined): TeamNeed {
  return {
    kind: 'blocked',
    id: `blocked:${team.id}:${since}`,
    since,
    workspace: team.workspace,
    name: team.name,
    team,
    status,
    holdsFiles: Boolean(status?.heldFiles.length),
  };
}

/** What holds an agent up, unless one of the approvals already stands for it. */
export function obstacleOf(agent: AgentView, approvals: PendingApproval[]): AgentNeed['kind'] | null {
  const { status, activity, reason, stalled } = agent;
  if (status === 'failed') return 'failed';
  if (activity !== 'needs-you') return stalled ? 'stalled' : null;
  if (reason === 'error' || reason === 'limit' || reason === 'budget') return 'trouble';
  const isQueued = approvals.some(
    ({ approval }) => approval.kind === 'permission' && approval.agent_id === agent.id,
  );
  return reason === 'approval' && isQueued ? null : 'prompt';
}
