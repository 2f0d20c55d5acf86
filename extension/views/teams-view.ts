import * as vscode from 'vscode';
import { isDown } from '../connection/state';
import type { Feed } from '../model/feed';
import type { Model } from '../model/model';
import { withoutLinks } from '../wording/inert';
import { needsYouCount } from '../wording/summary';
import { findNode, type TreeNode } from './nodes/node';
import { WorkspaceNode, workspaceRows } from './nodes/workspace-node';

const RECONNECTING = 'Reconnecting to the controller… Your agents keep running.';

export class TeamsView implements vscode.TreeDataProvider<TreeNode>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  readonly view = vscode.window.createTreeView('genie.teams', { treeDataProvider: this });
  private roots: TreeNode[] = [];
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly model: Model,
    private readonly feed: Feed,
  ) {
    this.listeners = vscode.Disposable.from(
      this.changes,
      this.view,
      model.onDidChange(() => this.update()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.update()),
      feed.onDidChange(() => {
        // Picks the welcome text.
        void vscode.commands.executeCommand('setContext', 'genie.controller', feed.state.kind);
        this.update();
      }),
    );
  }

  getChildren(node?: TreeNode): TreeNode[] {
    return node ? node.children : this.roots;
  }

  getParent(node: TreeNode): TreeNode | undefined {
    return node.parent;
  }

  getTreeItem(node: TreeNode): vscode.TreeItem {
    return node.render();
  }

  /** Selects an agent's row, without opening a sidebar that the user has closed. */
  select(agentId: string): void {
    const node = findNode(this.roots, agentId);
    // An update can overtake the request, and the row is still there to be seen.
    if (node && this.view.visible) this.view.reveal(node).then(undefined, () => undefined);
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private update(): void {
    const { state, problems } = this.feed;
    // Without a controller nobody knows what the agents do, so their old rows would be untrue.
    const down = isDown(state);
    const waiting = down ? 0 : this.model.needingYou.length;
    this.roots = down ? [] : this.buildRoots();
    this.view.badge = { value: waiting, tooltip: waiting > 0 ? needsYouCount(waiting) : '' };
    this.view.message = state.kind === 'reconnecting' ? RECONNECTING : withoutLinks(problems.join('\n'));
    this.changes.fire(undefined);
  }

  private buildRoots(): TreeNode[] {
    const { model } = this;
    if (model.agents.length === 0 && model.teams.length === 0) return [];
    return model.workspaces.length > 1
      ? model.workspaces.map((workspace) => new WorkspaceNode(workspace, model))
      : model.workspaces.flatMap((workspace) => workspaceRows(workspace, model));
  }
}
