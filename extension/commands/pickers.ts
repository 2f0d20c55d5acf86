import path from 'node:path';
import * as vscode from 'vscode';
import type { AgentView, ProviderName } from '../../protocol/agents';
import { GenieError } from '../../protocol/errors';
import type { TeamView } from '../../protocol/teams';
import type { Genie } from '../genie';
import type { Folder, Model } from '../model/model';
import { notify } from '../ui/notify';
import { AgentNode } from '../views/nodes/agent-node';
import { NeedNode } from '../views/nodes/need-node';
import { TreeNode } from '../views/nodes/node';
import { TeamNode } from '../views/nodes/team-node';
import { GroupNode, WishNode } from '../views/nodes/wish-node';
import { WorkspaceNode } from '../views/nodes/workspace-node';
import { describeAgent, lookOf, PROVIDER_LABELS } from '../wording/agent';
import { withoutIcons } from '../wording/inert';
import { PHASES } from '../wording/team';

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
  const items = model.agents.filter(among).map((agent) => ({ agent, ...agentItem(model, agent) }));
  if (items.length === 0) {
    notify('info', none, { title: 'New Agent', command: 'genie.newAgent' });
    return undefined;
  }
  const options = { title, placeHolder: 'Select an agent', matchOnDescription: true };
  return (await vscode.window.showQuickPick(items, options))?.agent;
}

/** The team of the row that was clicked, as it is now; else one that the user picks. */
export async function pickTeam(
  { model }: Genie,
  target: unknown,
  title: string,
  { among = () => true, none }: { among?: (team: TeamView) => boolean; none?: string } = {},
): Promise<TeamView | undefined> {
  const hasTeam = target instanceof TeamNode || target instanceof WishNode || target instanceof GroupNode;
  const blocked =
    target instanceof NeedNode && target.need.kind === 'blocked' ? target.need.team.id : undefined;
  const id = hasTeam ? target.team?.id : (blocked ?? target);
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
  return (await vscode.window.showQuickPick(items, options))?.team;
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
  return (await vscode.window.showQuickPick(items, options))?.choice;
}

function agentItem(model: Model, agent: AgentView): vscode.QuickPickItem {
  const description = describedIn(model, agent.workspace, agent.team, describeAgent(agent));
  return { label: `$(${lookOf(agent).icon}) ${agent.name}`, description };
}

function teamItem(model: Model, { name, phase, workspace, branch }: TeamView): vscode.QuickPickItem {
  const { icon, words } = PHASES[phase];
  return { label: `$(${icon}) ${name}`, description: describedIn(model, workspace, words, branch) };
}

function describedIn(model: Model, workspace: string, ...facts: (string | null)[]): string {
  const place = model.workspaces.length > 1 && path.basename(workspace);
  return withoutIcons([place, ...facts].filter(Boolean).join(' · '));
}

/** The folder that a row belongs to, or the only one; else one that the user picks. */
export async function pickFolder(
  { model, feed }: Genie,
  target: unknown,
  title: string,
): Promise<Folder | undefined> {
  const workspace = workspaceOf(target);
  const folders = model.folders.filter((folder) => workspace === undefined || folder.workspace === workspace);
  if (folders.length === 0) {
    throw new GenieError('invalid_folder', feed.problems[0] ?? 'Open a folder, then try again.');
  }
  if (folders.length === 1 || target instanceof TeamNode) return folders[0];
  const items = folders.map((folder) => ({
    folder,
    label: `$(folder) ${withoutIcons(path.basename(folder.path))}`,
    description: withoutIcons(path.dirname(folder.path)),
  }));
  return (await vscode.window.showQuickPick(items, { title, placeHolder: 'Select a folder' }))?.folder;
}

export function workspaceOf(target: unknown): string | undefined {
  if (target instanceof TeamNode) return target.team.workspace;
  return target instanceof WorkspaceNode ? target.workspace : undefined;
}

/** A choice without a provider leaves it to the role's profile and the settings. */
export async function pickProvider<Name extends ProviderName>(
  title: string,
  names: readonly Name[],
): Promise<{ provider?: Name } | undefined> {
  const items: (vscode.QuickPickItem & { provider?: Name })[] = [
    { label: 'Default', description: 'Claude Code, unless the role or your settings name another' },
    ...names.map((provider) => ({ provider, label: PROVIDER_LABELS[provider] })),
  ];
  return vscode.window.showQuickPick(items, { title, placeHolder: 'Select the program to run' });
}
