import path from 'node:path';
import * as vscode from 'vscode';
import type { AgentView, ProviderName } from '../../protocol/agents';
import { GenieError } from '../../protocol/errors';
import type { TeamView } from '../../protocol/teams';
import type { Genie } from '../genie';
import type { Folder } from '../model/model';
import { notify } from '../ui/notify';
import { AgentNode } from '../views/nodes/agent-node';
import { NeedNode } from '../views/nodes/need-node';
import { TeamNode } from '../views/nodes/team-node';
import { WorkspaceNode } from '../views/nodes/workspace-node';
import { describeAgent, lookOf, PROVIDER_LABELS } from '../wording/agent';
import { withoutIcons } from '../wording/inert';
import { PHASES } from '../wording/team';

export interface AgentChoice {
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
  const subject = target instanceof NeedNode ? target.need : target instanceof AgentNode ? target : undefined;
  const id = subject ? subject.agent?.id : target;
  if (typeof id === 'string') {
    const agent = model.agent(id);
    if (!agent) throw new GenieError('not_found', 'That agent is gone. The Teams view shows the others.');
    return agent;
  }
  const items = model.agents.filter(among).map((agent) => ({
    agent,
    label: `$(${lookOf(agent).icon}) ${agent.name}`,
    description: withoutIcons(
      [model.workspaces.length > 1 && path.basename(agent.workspace), agent.team, describeAgent(agent)]
        .filter(Boolean)
        .join(' · '),
    ),
  }));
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
): Promise<TeamView | undefined> {
  const id = target instanceof TeamNode ? target.team.id : target;
  if (typeof id === 'string') {
    const team = model.teams.find((candidate) => candidate.id === id);
    if (!team) throw new GenieError('not_found', 'That team is gone. The Teams view shows the others.');
    return team;
  }
  const items = model.teams.map((team) => ({
    team,
    label: `$(${PHASES[team.phase].icon}) ${team.name}`,
    description: withoutIcons(
      [model.workspaces.length > 1 && path.basename(team.workspace), PHASES[team.phase].words, team.branch]
        .filter(Boolean)
        .join(' · '),
    ),
  }));
  if (items.length === 0) {
    notify('info', 'There are no teams yet.', { title: 'New Team', command: 'genie.newTeam' });
    return undefined;
  }
  const options = { title, placeHolder: 'Select a team', matchOnDescription: true };
  return (await vscode.window.showQuickPick(items, options))?.team;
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
