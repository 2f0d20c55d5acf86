// When an agent or a team waits for a person. Every list of what needs the user follows these rules.
import { LEAD_ROLE, type AgentView } from './agents';
import type { ApprovalView } from './approvals';
import { COUNCIL_SOURCE } from './council';
import { WISH_SOURCE, type TaskView, type TeamStatus } from './runs';
import type { TeamView } from './teams';

/** `prompt`: a dialog to answer. `trouble`: an error, a usage limit or a budget. */
export type Obstacle = 'prompt' | 'trouble' | 'failed' | 'stalled';

/**
 * `start`: a group is ready. `finish`: the review says SHIP, and the pull request is still to be opened.
 * `pull-request`: genie can't mend it.
 */
export type TeamWait = 'blocked' | 'start' | 'finish' | 'pull-request';

/** What holds an agent up, unless one of the pending approvals already stands for it. */
export function obstacleOf(agent: AgentView, pending: ApprovalView[]): Obstacle | null {
  const { status, activity, reason, stalled } = agent;
  if (status === 'failed') return 'failed';
  if (activity !== 'needs-you') return stalled ? 'stalled' : null;
  if (reason === 'error' || reason === 'limit' || reason === 'budget') return 'trouble';
  const isQueued = pending.some(
    ({ kind, agent_id: agentId }) => kind === 'permission' && agentId === agent.id,
  );
  return reason === 'approval' && isQueued ? null : 'prompt';
}

/** What a team waits for a person to do. Without a lead, that includes all that a lead would be told. */
export function waitsOf(team: TeamView, status: TeamStatus | undefined, agents: AgentView[]): TeamWait[] {
  if (team.phase === 'blocked') return ['blocked'];
  if (team.phase === 'disbanded') return [];
  if (team.pullRequest?.needsYou) return ['pull-request'];
  if (!status || team.phase === 'done') return [];
  const hasLead = agents.some(
    (agent) => agent.team === team.name && agent.role === LEAD_ROLE && agent.status !== 'killed',
  );
  // A team's change of phase arrives before its run's.
  if (hasLead || status.phase === 'blocked' || status.phase === 'done') return [];
  const waits: TeamWait[] = [];
  if (blockedTasks(status).length > 0) waits.push('blocked');
  if (groupsToStart(status).length > 0) waits.push('start');
  if (status.awaitsPr) waits.push('finish');
  return waits;
}

/** Whether the end of this agent's turn is news to the user. `team` is its own. */
export function worksAlone(agent: AgentView, team: TeamView | undefined): boolean {
  if (agent.parent !== null || agent.provider === 'shell') return false;
  if (agent.source === WISH_SOURCE || agent.source === COUNCIL_SOURCE) return false;
  // Genie tells when a planner's wish is ready, which may take several turns.
  if (agent.plan) return false;
  if (agent.remote && !agent.startedHere) return false;
  // The controller gives a wish's lead its turns, so their ends are no news.
  return !team?.wish;
}

export function groupsToStart({ groups }: TeamStatus): TaskView[] {
  return groups.filter(({ awaitsStart }) => awaitsStart);
}

export function blockedTasks({ groups, fixes }: TeamStatus): TaskView[] {
  return [...groups, ...fixes].filter(({ state }) => state === 'blocked');
}
