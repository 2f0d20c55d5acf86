import path from 'node:path';
import * as vscode from 'vscode';
import type { Model } from '../../model/model';
import { spoken } from '../../wording/line';
import { summarize } from '../../wording/summary';
import { AgentNode } from './agent-node';
import { TreeNode } from './node';
import { TeamNode } from './team-node';

/** Has a row of its own only in a window with several workspaces. */
export class WorkspaceNode extends TreeNode {
  private readonly summary: string;

  constructor(
    readonly workspace: string,
    model: Model,
  ) {
    super(`workspace:${workspace}`, workspaceRows(workspace, model));
    this.summary = summarize(model.agents.filter((agent) => agent.workspace === workspace)) || 'no agents';
  }

  render(): vscode.TreeItem {
    const name = path.basename(this.workspace);
    const item = this.item(name);
    item.description = this.summary;
    item.iconPath = new vscode.ThemeIcon('repo');
    item.tooltip = this.workspace;
    item.accessibilityInformation = { label: `${name}, workspace, ${spoken(this.summary)}` };
    item.contextValue = 'workspace';
    return item;
  }
}

/** The teams with their agents, then the other agents. */
export function workspaceRows(workspace: string, model: Model): TreeNode[] {
  const teams = model.teams.filter((team) => team.workspace === workspace);
  const agents = model.agents.filter((agent) => agent.workspace === workspace);
  const others = agents.filter((agent) => !teams.some(({ name }) => name === agent.team));
  return [
    ...teams.map(
      (team) =>
        new TeamNode(
          team,
          agents.filter((agent) => agent.team === team.name),
          model.run(team.name),
        ),
    ),
    ...others.map((agent) => new AgentNode(agent)),
  ];
}
