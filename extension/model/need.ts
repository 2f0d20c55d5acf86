import type { AgentView } from '../../protocol/agents';
import type { ApprovalView } from '../../protocol/approvals';
import type { Receipt } from '../../protocol/messages';
import { reachOf } from '../../protocol/reach';
import type { TeamStatus } from '../../protocol/runs';
import type { TeamView } from '../../protocol/teams';
import type { Obstacle, TeamWait } from '../../protocol/waiting';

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
export type MailNeed = Waiting &
  UnreadMail & {
    kind: 'mail';
    agent: AgentView | undefined;
    /** Those who may have written it, and can be answered. */
    senders: AgentView[];
  };
export type AgentNeed = Waiting & {
  kind: Obstacle | 'finished';
  agent: AgentView;
};

export type TeamNeed = Waiting & {
  kind: TeamWait;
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

export function isTeamNeed(need: Need): need is TeamNeed {
  return 'team' in need;
}

export function approvalNeed(pending: PendingApproval, agents: AgentView[]): ApprovalNeed {
  const { id, created_at: since, agent_name: name, agent_id: agentId } = pending.approval;
  const agent = agents.find((candidate) => candidate.id === agentId);
  return { ...pending, kind: 'approval', id: `approval:${id}`, since, name, agent };
}

export function mailNeed(
  unread: UnreadMail,
  agents: AgentView[],
  runOf: (team: string) => TeamStatus | undefined,
): MailNeed {
  const { id, createdAt: since, from: name } = unread.message;
  const namesakes = agents.filter(
    (agent) => agent.workspace === unread.workspace && agent.name === name && agent.createdAt <= since,
  );
  // Mail names its sender, and each team can have an agent of that name.
  const agent = namesakes.length === 1 ? namesakes[0] : undefined;
  // A shell would run the reply as a command.
  const senders = namesakes.filter(
    (each) => each.provider !== 'shell' && reachOf(each, runOf(each.team ?? '')) !== 'never',
  );
  return { ...unread, kind: 'mail', id: `mail:${id}`, since, name, agent, senders };
}

export function agentNeed(kind: AgentNeed['kind'], agent: AgentView, since = agent.since): AgentNeed {
  const id = `${kind}:${agent.id}:${agent.prompt?.id ?? since}`;
  return { kind, id, since, workspace: agent.workspace, name: agent.name, agent };
}

export function teamNeed(
  kind: TeamWait,
  team: TeamView,
  since: string,
  status: TeamStatus | undefined,
): TeamNeed {
  return {
    kind,
    id: `${kind}:${team.id}:${since}`,
    since,
    workspace: team.workspace,
    name: team.name,
    team,
    status,
    holdsFiles: Boolean(status?.heldFiles.length),
  };
}
