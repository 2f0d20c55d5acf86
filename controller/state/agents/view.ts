import {
  LINK_PREFIX,
  offeredFork,
  type AgentLine,
  type AgentView,
  type Prompt,
} from '../../../protocol/agents';
import type { PlanView } from '../../../protocol/plans';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import { activityOf, needOf, stallOf, wasInterrupted, type Need } from './progress';

export function viewOf(agent: Agent): AgentView {
  const isRunning = agent.status === 'running';
  const isWorking = isRunning && activityOf(agent) === 'working';
  const need = isRunning ? needOf(agent) : null;
  return {
    id: agent.id,
    name: agent.name,
    role: agent.role,
    team: agent.team,
    status: agent.status,
    statusDetail: agent.statusDetail,
    activity: isRunning ? activityOf(agent) : null,
    since: agent.since.toISOString(),
    reason: need?.reason ?? null,
    prompt: need && promptOf(agent, need),
    ...(need?.reason === 'limit' && agent.options.forkOffer && { forkOffer: agent.options.forkOffer }),
    ...agent.readout,
    costIsEstimate: agent.readout.costIsEstimate ?? false,
    ...(providerOf(agent.provider).usageIsLowerBound && { usageIsLowerBound: true }),
    action: isWorking ? agent.readout.action : null,
    stalled: isWorking ? stallOf(agent) : null,
    ...(wasInterrupted(agent.progress) && { interrupted: true }),
    ...(agent.options.sandbox && { sandboxed: true }),
    ...(agent.options.planning && { plan: planView(agent.options.planning) }),
    parent: agent.parentId,
    pane: agent.pane,
    pid: agent.pid,
    provider: agent.provider,
    model: agent.model,
    cwd: agent.cwd,
    workspace: agent.workspace,
    host: agent.host,
    ...(agent.options.spawnedFrom !== undefined && { spawnedFrom: agent.options.spawnedFrom }),
    source: agent.source,
    transcript: agent.transcript,
    session: agent.session,
    ...(agent.options.rewinds && { rewinds: agent.options.rewinds.length }),
    link: `${LINK_PREFIX}${agent.id}`,
    createdAt: agent.createdAt.toISOString(),
  };
}

export function planView({ slug, file, state, issue }: PlanView): PlanView {
  return { slug, file, state, issue };
}

function promptOf(agent: Agent, need: Need): Prompt {
  const prompt: Prompt & Partial<Need> = { ...need, id: `${agent.id.slice(0, 8)}-${need.id}` };
  delete prompt.reason;
  return prompt;
}

export function lineOf(view: AgentView): AgentLine {
  const { name, status, activity, pane, provider, model, team, host, remote, workspace } = view;
  return {
    name,
    status,
    activity,
    pane,
    provider,
    model,
    team,
    host,
    remote,
    workspace,
    detail: detailOf(view) ?? undefined,
    offer: offeredFork(view),
  };
}

function detailOf({
  status,
  statusDetail,
  activity,
  reason,
  prompt,
  budgetWarning,
  interrupted,
}: AgentView): string | null {
  if (activity === 'needs-you') return [reason, prompt?.text].filter(Boolean).join(': ');
  return status === 'failed'
    ? statusDetail
    : status === 'running'
      ? (budgetWarning ?? (interrupted ? 'interrupted' : null))
      : null;
}
