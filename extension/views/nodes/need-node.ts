import * as vscode from 'vscode';
import { offeredIn } from '../../../protocol/sandbox';
import type { Need } from '../../model/need';
import { ruleOffers } from '../../wording/approval';
import { describeNeed, lookOfNeed, spokenNeed, whoNeeds } from '../../wording/need';
import { needTooltip } from '../../wording/tooltips';
import { iconOf, TreeNode } from './node';

export class NeedNode extends TreeNode {
  constructor(
    readonly need: Need,
    private readonly hasNamesake: boolean,
  ) {
    super(need.id);
  }

  render(): vscode.TreeItem {
    const { need } = this;
    // The team would take the room of the command.
    const item = this.item(
      whoNeeds({
        ...need,
        agent: need.agent && !this.hasNamesake ? { ...need.agent, team: null } : need.agent,
      }),
    );
    item.description = describeNeed(need);
    item.iconPath = iconOf(lookOfNeed(need));
    item.tooltip = new vscode.MarkdownString(needTooltip(need));
    item.accessibilityInformation = { label: spokenNeed(need) };
    item.contextValue = [
      `need.${need.kind}`,
      need.agent?.status === 'running' && 'running',
      need.kind === 'mail' && need.senders.length > 0 && 'answerable',
      need.kind === 'trouble' && need.agent.reason === 'budget' && 'budget',
      need.kind === 'trouble' && need.agent.forkOffer && 'forkable',
      need.kind === 'approval' && ruleOffers(need.approval).length > 0 && 'always',
      need.kind === 'blocked' && need.holdsFiles && 'held',
      need.kind === 'blocked' && offeredIn(need.status?.refused).length > 0 && 'refused',
    ]
      .filter(Boolean)
      .join(' ');
    item.command = { title: 'Open', command: 'genie.openNeed', arguments: [need.id] };
    return item;
  }
}
