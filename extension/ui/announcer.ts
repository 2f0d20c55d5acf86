import * as vscode from 'vscode';
import type { Need } from '../model/need';
import type { Needs } from '../model/needs';
import type { AgentTerminals } from '../terminals/terminals';
import type { Panels } from '../views/panels/panels';
import { providerLabel } from '../wording/agent';
import { fitsInNotification } from '../wording/approval';
import { announcement } from '../wording/need';
import { MERGE_MS, notificationLevel, notify, type Action } from './notify';

/** Tells the user what has entered Needs You, unless they are looking at it. */
export class Announcer implements vscode.Disposable {
  private timer: NodeJS.Timeout | undefined;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly needs: Needs,
    private readonly terminals: AgentTerminals,
    private readonly panels: Panels,
  ) {
    this.listeners = vscode.Disposable.from(
      needs.onDidChange(() => {
        this.clearWatchedTurn();
        if (needs.hasUnannounced) this.timer ??= setTimeout(() => this.announce(), MERGE_MS);
      }),
      vscode.window.onDidChangeActiveTerminal(() => this.clearWatchedTurn()),
      vscode.window.onDidChangeWindowState(() => this.clearWatchedTurn()),
      vscode.window.tabGroups.onDidChangeTabs(() => this.clearWatchedTurn()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.clearWatchedTurn()),
      panels.onDidChangeFocus(() => this.clearWatchedTurn()),
      terminals.onDidShow((agentId) => this.clearTurnOf(agentId)),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listeners.dispose();
  }

  private clearWatchedTurn(): void {
    this.clearTurnOf(this.terminals.watchedAgentId ?? this.panels.watchedAgentId);
  }

  private clearTurnOf(agentId: string | undefined): void {
    this.needs.markSeen(
      this.needs.all.filter((need) => need.kind === 'finished' && need.agent.id === agentId),
    );
  }

  private isInSight(need: Need): boolean {
    const { terminals, panels } = this;
    const isAbout = (agentId: string | undefined): boolean =>
      agentId !== undefined && need.agent?.id === agentId;
    if (need.kind === 'approval' && panels.areApprovalsWatched) return true;
    return (
      (need.kind !== 'mail' && isAbout(panels.watchedAgentId)) ||
      (isDialog(need) && isAbout(terminals.watchedAgentId))
    );
  }

  private announce(): void {
    this.timer = undefined;
    const level = notificationLevel();
    const fresh = this.needs
      .takeUnannounced()
      .filter((need) => !this.isInSight(need))
      .filter(({ kind }) => level !== 'off' && (kind !== 'finished' || level === 'all'));
    const [first] = fresh;
    if (!first) return;
    const actions =
      fresh.length > 1 ? [{ title: 'Show', command: 'genie.needsYou.focus' }] : actionsFor(first);
    const isCalm = fresh.every(({ kind }) => kind === 'finished' || kind === 'mail');
    notify(isCalm ? 'info' : 'warning', announcement(fresh), ...actions);
  }
}

/** Whether the agent's own terminal shows it. */
function isDialog(need: Need): boolean {
  return need.kind === 'prompt' || (need.kind === 'approval' && need.approval.kind === 'permission');
}

function actionsFor(need: Need): Action[] {
  const action = (title: string, command: string): Action => ({ title, command, argument: need.id });
  const show = action('Show', 'genie.openNeed');
  if (!vscode.workspace.isTrusted) return [show];
  switch (need.kind) {
    case 'approval':
      return fitsInNotification(need.approval)
        ? [action('Allow', 'genie.allow'), action('Deny', 'genie.deny'), show]
        : [action('Show Whole Input', 'genie.openNeed'), action('Deny', 'genie.deny')];
    case 'prompt':
      return [action('Answer', 'genie.answer'), show];
    case 'mail':
      return need.senders.length > 0 ? [show, action('Reply', 'genie.reply')] : [show];
    case 'trouble': {
      const { id, forkOffer } = need.agent;
      if (!forkOffer) return [show];
      return [
        {
          title: `Fork to ${providerLabel(forkOffer)}`,
          command: 'genie.forkToOtherProvider',
          argument: id,
        },
        show,
      ];
    }
    case 'start':
      return [{ title: 'Start Group', command: 'genie.startGroup', argument: need.team.id }, show];
    case 'pull-request':
    case 'finish':
      return [{ title: 'Open Pull Request', command: 'genie.openPullRequest', argument: need.team.id }, show];
    default:
      return [show];
  }
}
