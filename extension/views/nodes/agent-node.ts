import * as vscode from 'vscode';
import type { AgentView } from '../../../protocol/agents';
import { reachOf } from '../../../protocol/reach';
import type { TeamStatus } from '../../../protocol/runs';
import { describeAgent, hasConversation, isInTurn, lookOf, spokenAgent } from '../../wording/agent';
import { agentTooltip } from '../../wording/tooltips';
import { iconOf, TreeNode } from './node';

export class AgentNode extends TreeNode {
  /** `run` is that of its team. */
  constructor(
    readonly agent: AgentView,
    private readonly run?: TeamStatus,
  ) {
    super(agent.id);
  }

  render(): vscode.TreeItem {
    const { agent } = this;
    const item = this.item(agent.name);
    item.description = describeAgent(agent);
    item.iconPath = iconOf(lookOf(agent));
    item.tooltip = new vscode.MarkdownString(agentTooltip(agent));
    item.accessibilityInformation = { label: spokenAgent(agent) };
    const isSpent = reachOf(agent, this.run) === 'never';
    item.contextValue = [
      `agent.${agent.status}`,
      agent.team !== null && 'member',
      isSpent && 'spent',
      hasConversation(agent) && 'talks',
      isInTurn(agent) && 'busy',
    ]
      .filter(Boolean)
      .join(' ');
    item.command = { title: 'Open', command: 'genie.openTranscript', arguments: [agent.id] };
    return item;
  }
}
