import * as vscode from 'vscode';
import { isDown } from '../connection/state';
import type { Feed } from '../model/feed';
import type { Model } from '../model/model';
import { withoutLinks } from '../wording/inert';
import { reconnectionOf } from '../wording/status';
import { LiveTree, reveal, setMessage } from './live-tree';
import type { TreeNode } from './nodes/node';
import { WorkspaceNode, workspaceRows } from './nodes/workspace-node';

export class TeamsView implements vscode.Disposable {
  readonly tree = new LiveTree();
  readonly view = vscode.window.createTreeView('genie.teams', { treeDataProvider: this.tree });
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly model: Model,
    private readonly feed: Feed,
  ) {
    this.listeners = vscode.Disposable.from(
      this.tree,
      this.view,
      model.onDidChange(() => this.update()),
      feed.onDidChange(() => {
        // Picks the welcome text.
        void vscode.commands.executeCommand('setContext', 'genie.controller', feed.state.kind);
        const hasBackup = feed.state.kind === 'failed' && feed.state.backup !== undefined;
        void vscode.commands.executeCommand('setContext', 'genie.offersBackup', hasBackup);
        this.update();
      }),
    );
  }

  /** Selects an agent's row, without opening a sidebar that the user has closed. */
  select(agentId: string): void {
    if (this.view.visible) reveal(this.view, this.tree.row(agentId));
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private update(): void {
    const { state, problems } = this.feed;
    // Without a controller nobody knows what the agents do, so their old rows would be untrue.
    this.tree.show(isDown(state) ? [] : this.buildRoots());
    setMessage(this.view, reconnectionOf(state) ?? withoutLinks(problems.join('\n')));
  }

  private buildRoots(): TreeNode[] {
    const { model } = this;
    if (model.agents.length === 0 && model.teams.length === 0) return [];
    return model.workspaces.length > 1
      ? model.workspaces.map((workspace) => new WorkspaceNode(workspace, model))
      : model.workspaces.flatMap((workspace) => workspaceRows(workspace, model));
  }
}
