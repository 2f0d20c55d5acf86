import path from 'node:path';
import type * as vscode from 'vscode';
import type { AgentView } from '../../protocol/agents';
import { GenieError } from '../../protocol/errors';
import type { TeamView } from '../../protocol/teams';
import type { Genie } from '../genie';
import type { Model } from '../model/model';
import { isTeamNeed } from '../model/need';
import { notify } from '../ui/notify';
import { AgentNode } from '../views/nodes/agent-node';
import { NeedNode } from '../views/nodes/need-node';
import { TreeNode } from '../views/nodes/node';
import { TeamNode } from '../views/nodes/team-node';
import { GroupNode, WishNode } from '../views/nodes/wish-node';
import { describeAgent, lookOf } from '../wording/agent';
import { withoutIcons } from '../wording/inert';
import { dotted } from '../wording/line';
import { lookOfTeam } from '../wording/team';
import { pickOne } from './pick-one';

interface AgentChoice {
  title: string;
  /** Which agents the palette offers. */
  among?: (agent: AgentView) => boolean;
  /** What to say when there are none. */
  none?: string;
}

/** The agent of the row that was clicked, as it is now; else one that the user picks. */
export async function pickAgent(
  { model }: Genie,
  target: unknown,
  { title, among = () => true, none = 'There are no agents yet.' }: AgentChoice,
): Promise<AgentView | undefined> {
  const hasAgent = target instanceof AgentNode || target instanceof GroupNode;
  const subject = target instanceof NeedNode ? target.need : hasAgent ? target : undefined;
  const id = subject ? subject.agent?.id : target;
  if (typeof id === 'string') {
    const agent = model.agent(id);
    if (!agent) throw new GenieError('not_found', 'That agent is gone. The Teams view shows the others.');
    return agent;
  }
  const items = liveFirst(model.agents.filter(among)).map((agent) => ({ agent, ...agentItem(model, agent) }));
  if (items.length === 0) {
    notify('info', none, { title: 'New Agent', command: 'genie.newAgent' });
    return undefined;
  }
  const options = { title, placeHolder: 'Select an agent', matchOnDescription: true };
  return (await pickOne(items, options))?.agent;
}

/** The team of the row that was clicked, as it is now; else one that the user picks. */
export async function pickTeam(
  { model }: Genie,
  target: unknown,
  title: string,
  { among = () => true, none }: { among?: (team: TeamView) => boolean; none?: string } = {},
): Promise<TeamView | undefined> {
  const hasTeam = target instanceof TeamNode || target instanceof WishNode || target instanceof GroupNode;
  const waiting = target instanceof NeedNode && isTeamNeed(target.need) ? target.need.team.id : undefined;
  const id = hasTeam ? target.team?.id : (waiting ?? target);
  if (typeof id === 'string') {
    const team = model.teams.find((candidate) => candidate.id === id);
    if (!team) throw new GenieError('not_found', 'That team is gone. The Teams view shows the others.');
    return team;
  }
  const items = model.teams.filter(among).map((team) => ({ team, ...teamItem(model, team) }));
  if (items.length === 0) {
    if (none) notify('info', none);
    else notify('info', 'There are no teams yet.', { title: 'New Team', command: 'genie.newTeam' });
    return undefined;
  }
  const options = { title, placeHolder: 'Select a team', matchOnDescription: true };
  return (await pickOne(items, options))?.team;
}

export interface TeamOrAgent {
  name: string;
  workspace: string;
  /** As a request names it. */
  address: { team?: string; agent?: string };
}

/** For what applies to both. `target` may also be the id of either. */
export async function pickTeamOrAgent(
  genie: Genie,
  target: unknown,
  title: string,
  among: (agent: AgentView) => boolean = () => true,
): Promise<TeamOrAgent | undefined> {
  const { model } = genie;
  const ofTeam = ({ name, workspace }: TeamView): TeamOrAgent => ({
    name,
    workspace,
    address: { team: name },
  });
  const ofAgent = ({ name, workspace, id }: AgentView): TeamOrAgent => ({
    name,
    workspace,
    address: { agent: id },
  });
  const isAgent =
    target instanceof AgentNode ||
    target instanceof GroupNode ||
    (target instanceof NeedNode && target.need.agent !== undefined) ||
    (typeof target === 'string' && !model.team(target));
  if (isAgent) {
    const agent = await pickAgent(genie, target, { title });
    return agent && ofAgent(agent);
  }
  if (target instanceof TreeNode || typeof target === 'string') {
    const team = await pickTeam(genie, target, title);
    return team && ofTeam(team);
  }
  const items = [
    ...model.teams.map((team) => ({ choice: ofTeam(team), ...teamItem(model, team) })),
    ...model.agents.filter(among).map((agent) => ({ choice: ofAgent(agent), ...agentItem(model, agent) })),
  ];
  if (items.length === 0) {
    notify('info', 'There are no teams or agents yet.', { title: 'New Agent', command: 'genie.newAgent' });
    return undefined;
  }
  const options = { title, placeHolder: 'Select a team or an agent', matchOnDescription: true };
  return (await pickOne(items, options))?.choice;
}

function liveFirst(agents: AgentView[]): AgentView[] {
  const rank = ({ status }: AgentView): number => (status === 'running' ? 0 : status === 'suspended' ? 1 : 2);
  return agents.toSorted((one, other) => rank(one) - rank(other));
}

function agentItem(model: Model, agent: AgentView): vscode.QuickPickItem {
  const description = describedIn(model, agent.workspace, agent.team, describeAgent(agent));
  return { label: `$(${lookOf(agent).icon}) ${agent.name}`, description };
}

function teamItem(model: Model, { name, phase, workspace, branch }: TeamView): vscode.QuickPickItem {
  const { icon, words } = lookOfTeam(phase, model.run(name));
  return { label: `$(${icon}) ${name}`, description: describedIn(model, workspace, words, branch) };
}

function describedIn(model: Model, workspace: string, ...facts: (string | null)[]): string {
  const place = model.workspaces.length > 1 && path.basename(workspace);
  return withoutIcons(dotted(place, ...facts));
}
