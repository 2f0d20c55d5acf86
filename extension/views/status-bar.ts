import * as vscode from 'vscode';
import type { Feed } from '../model/feed';
import type { Model } from '../model/model';
import type { Needs } from '../model/needs';
import { spoken } from '../wording/line';
import { statusOf } from '../wording/status';

export class StatusBar implements vscode.Disposable {
  readonly item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left);
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly model: Model,
    private readonly needs: Needs,
    private readonly feed: Feed,
  ) {
    this.item.name = 'Genie';
    this.listeners = vscode.Disposable.from(
      this.item,
      needs.onDidChange(() => this.update()),
      feed.onDidChange(() => this.update()),
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private update(): void {
    const { item, feed } = this;
    const status = statusOf(feed.state, this.model.agents, this.needs.all);
    item.text = status ? `$(${status.icon}) ${status.text}` : '';
    if (!status) {
      item.hide();
      return;
    }
    item.tooltip = status.tooltip;
    item.command = status.command;
    item.accessibilityInformation = { label: `Genie: ${spoken(status.text)}` };
    item.backgroundColor =
      feed.state.kind === 'failed' ? new vscode.ThemeColor('statusBarItem.errorBackground') : undefined;
    item.show();
  }
}
