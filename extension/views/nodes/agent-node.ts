import * as vscode from 'vscode';
import type { AgentView } from '../../../protocol/agents';
import { describeAgent, lookOf, spokenAgent } from '../../wording/agent';
import { agentTooltip } from '../../wording/tooltips';
import { iconOf, TreeNode } from './node';

export class AgentNode extends TreeNode {
  constructor(readonly agent: AgentView) {
    super(agent.id);
  }

  render(): vscode.TreeItem {
    const { agent } = this;
    const item = this.item(agent.name);
    item.description = describeAgent(agent);
    item.iconPath = iconOf(lookOf(agent));
    item.tooltip = new vscode.MarkdownString(agentTooltip(agent));
    item.accessibilityInformation = { label: spokenAgent(agent) };
    item.contextValue = `agent.${agent.status}${agent.team === null ? '' : ' member'}`;
    item.command = { title: 'Open', command: 'genie.openTranscript', arguments: [agent.id] };
    return item;
  }
}
