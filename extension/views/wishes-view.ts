import * as vscode from 'vscode';
import { isDown } from '../connection/state';
import type { Feed } from '../model/feed';
import type { Model } from '../model/model';
import { withUnlisted, type Wishes } from '../model/wishes';
import { withoutLinks } from '../wording/inert';
import { reconnectionOf } from '../wording/status';
import { LiveTree, reveal, setMessage } from './live-tree';
import { WishNode } from './nodes/wish-node';

/** Up to this many wishes show their groups unasked. */
const FEW = 3;

export class WishesView implements vscode.Disposable {
  readonly tree = new LiveTree();
  readonly view = vscode.window.createTreeView('genie.wishes', {
    treeDataProvider: this.tree,
    showCollapseAll: true,
  });
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly wishes: Wishes,
    private readonly model: Model,
    private readonly feed: Feed,
  ) {
    this.listeners = vscode.Disposable.from(
      this.tree,
      this.view,
      model.onDidChange(() => this.update()),
      feed.onDidChange(() => this.update()),
      wishes.onDidChange(() => {
        // Until then, the welcome text would claim that there are none.
        void vscode.commands.executeCommand('setContext', 'genie.wishesRead', true);
        this.update();
      }),
    );
  }

  /** Shows a wish's groups, without opening a sidebar that the user has closed. */
  expand(file: string): void {
    if (this.view.visible) reveal(this.view, this.tree.row(`wish:${file}`), { expand: true });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private update(): void {
    const { all: listed } = this.wishes;
    const all = isDown(this.feed.state) || !listed ? [] : withUnlisted(listed, this.model);
    this.tree.show(all.map((wish) => new WishNode(wish, this.model, all.length > FEW)));
    setMessage(this.view, reconnectionOf(this.feed.state) ?? withoutLinks(this.wishes.problems.join('\n')));
  }
}
