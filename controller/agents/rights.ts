import type { PermissionMode } from '../../protocol/agents';
import { GenieError } from '../../protocol/errors';
import type { Agent } from '../entities/agent';
import { providers } from '../providers/providers';
import type { AgentRegistry } from './registry';

export const LEAD_ROLE = 'team-lead';

/** How much each mode allows unasked. */
const BREADTH: Record<PermissionMode, number> = {
  plan: 0,
  dontAsk: 1,
  manual: 1,
  default: 1,
  acceptEdits: 2,
  auto: 3,
  bypassPermissions: 4,
};

function refuse(what: string): never {
  throw new GenieError('forbidden', `An agent may not ${what}. Ask the person you work for to do it.`);
}

/** A child has no more rights than its parent. */
export function checkChild(parent: Agent, child: Agent): void {
  if (!providers[child.provider].converses) refuse('start a shell');
  if (child.options.extraArgs.length > 0) refuse('pass --extra-args');
  if (child.workspace !== parent.workspace) refuse('start an agent in another workspace');
  const breadthOf = ({ options }: Agent): number => BREADTH[options.permissionMode ?? 'manual'];
  if (breadthOf(child) > breadthOf(parent))
    refuse('start an agent with a wider permission mode than its own');
}

/** Text for a shell is a command. */
export function checkMail(recipient: Agent): void {
  if (!providers[recipient.provider].converses) refuse('type into a shell');
}

/** An agent manages itself, those that descend from it and, as a lead, its team. */
export function mayManage(manager: Agent, target: Agent, registry: AgentRegistry): boolean {
  if (manager.role === LEAD_ROLE && manager.team !== null && manager.team === target.team) return true;
  for (let agent: Agent | undefined = target; agent; agent = registry.get(agent.parentId)) {
    if (agent.id === manager.id) return true;
  }
  return false;
}

export function checkManage(manager: Agent | undefined, target: Agent, registry: AgentRegistry): void {
  if (manager && !mayManage(manager, target, registry))
    refuse(`manage "${target.name}", which it did not start`);
}
