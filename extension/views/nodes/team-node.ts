import * as vscode from 'vscode';
import type { AgentView } from '../../../protocol/agents';
import type { TeamStatus } from '../../../protocol/runs';
import type { TeamView } from '../../../protocol/teams';
import { plural } from '../../../protocol/text';
import { spoken } from '../../wording/line';
import { describeTeam, iconOfTeam, isMergeable } from '../../wording/team';
import { teamTooltip } from '../../wording/tooltips';
import { AgentNode } from './agent-node';
import { iconOf, TreeNode } from './node';

export class TeamNode extends TreeNode {
  constructor(
    readonly team: TeamView,
    private readonly members: AgentView[],
    private readonly status: TeamStatus | undefined,
  ) {
    super(
      `team:${team.id}`,
      members.map((agent) => new AgentNode(agent, status)),
    );
  }

  render(): vscode.TreeItem {
    const { team, members, status } = this;
    const item = this.item(team.name);
    const description = describeTeam(team, members, status);
    // A row that began without a twistie stays collapsed when its first member comes.
    item.collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
    item.description = description;
    item.iconPath = iconOf(iconOfTeam(team, status));
    item.tooltip = new vscode.MarkdownString(teamTooltip(team, status));
    item.accessibilityInformation = {
      label: `${team.name}, team of ${plural(members.length, 'agent')}, ${spoken(description)}`,
    };
    item.contextValue = `team.${team.phase}${status?.heldFiles.length ? ' held' : ''}${isMergeable(team) ? ' mergeable' : ''}`;
    item.command = { title: 'Open Team', command: 'genie.openTeam', arguments: [team.id] };
    return item;
  }
}
