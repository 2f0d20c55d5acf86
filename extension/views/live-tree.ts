import * as vscode from 'vscode';
import type { TreeNode } from './nodes/node';
import { Pacer } from './pacer';
import { RowClicks } from './row-clicks';

/** What VS Code holds and hands to commands. It lasts as long as its id, while its node is replaced. */
export class Row {
  parent: Row | undefined;
  children: Row[] = [];
  /** What it showed last. */
  appearance = '';
  icon = '';

  constructor(public node: TreeNode) {}
}

/**
 * Redraws only the rows that changed. During a redraw of the whole tree VS Code forgets every row,
 * and a click at that moment reaches its command without one.
 */
export class LiveTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private roots: Row[] = [];
  private rows = new Map<string, Row>();
  /** What has changed since VS Code was last told. */
  private readonly changed = new Set<Row>();
  private isReshaped = false;
  private readonly clicks = new RowClicks();
  private readonly pacer = new Pacer(() => {
    this.changes.fire(this.isReshaped ? undefined : [...this.changed]);
    this.changed.clear();
    this.isReshaped = false;
  });

  getChildren(row?: Row): Row[] {
    return row ? row.children : this.roots;
  }

  getParent(row: Row): Row | undefined {
    return row.parent;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const item = row.node.render();
    item.command &&= this.clicks.standInFor(row.node.id, item.command);
    return item;
  }

  row(id: string): Row | undefined {
    return this.rows.get(id);
  }

  show(nodes: TreeNode[]): void {
    // A row that has just gone can still be clicked, so its command goes one change later.
    this.clicks.keep(this.rows);
    const shape = shapeOf(this.roots);
    const earlier = this.rows;
    const newStates: Row[] = [];
    const place = (node: TreeNode, parent?: Row): Row => {
      const row = earlier.get(node.id) ?? new Row(node);
      const item = node.render();
      const [appearance, icon] = [appearanceOf(item), JSON.stringify(item.iconPath)];
      if (icon !== row.icon) newStates.push(row);
      if (appearance !== row.appearance) this.changed.add(row);
      row.node = node;
      row.parent = parent;
      row.appearance = appearance;
      row.icon = icon;
      row.children = node.children.map((child) => place(child, row));
      this.rows.set(node.id, row);
      return row;
    };
    this.rows = new Map();
    this.roots = nodes.map((node) => place(node));
    this.isReshaped ||= shapeOf(this.roots) !== shape;
    if (this.isReshaped || newStates.length > 0) this.pacer.request();
    else if (this.changed.size > 0) this.pacer.requestSoon();
  }

  dispose(): void {
    this.pacer.dispose();
    this.clicks.dispose();
    this.changes.dispose();
  }
}

/** Setting a view's message holds up its next redraw, even if it is the same. */
export function setMessage(view: vscode.TreeView<Row>, message: string): void {
  if ((view.message ?? '') !== message) view.message = message;
}

/** An update can overtake the request, which then fails though the row is there to be seen. */
export function reveal(view: vscode.TreeView<Row>, row: Row | undefined, options?: { expand: true }): void {
  if (row) view.reveal(row, options).then(undefined, () => undefined);
}

function shapeOf(rows: Row[]): string {
  return rows.map(({ node, children }) => `${node.id}(${shapeOf(children)})`).join();
}

function appearanceOf(item: vscode.TreeItem): string {
  const { tooltip } = item;
  // A MarkdownString keeps its text in a private field.
  return JSON.stringify([item, tooltip instanceof vscode.MarkdownString && tooltip.value]);
}
