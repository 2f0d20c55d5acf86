import * as vscode from 'vscode';
import type { TreeNode } from './nodes/node';

/** What VS Code holds and hands to commands. It lasts as long as its id, while its node is replaced. */
export class Row {
  parent: Row | undefined;
  children: Row[] = [];
  /** What it showed last. */
  appearance = '';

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

  getChildren(row?: Row): Row[] {
    return row ? row.children : this.roots;
  }

  getParent(row: Row): Row | undefined {
    return row.parent;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row.node.render();
  }

  row(id: string): Row | undefined {
    return this.rows.get(id);
  }

  show(nodes: TreeNode[]): void {
    const shape = shapeOf(this.roots);
    const earlier = this.rows;
    const changed: Row[] = [];
    const place = (node: TreeNode, parent?: Row): Row => {
      const row = earlier.get(node.id) ?? new Row(node);
      const appearance = appearanceOf(node.render());
      if (appearance !== row.appearance) changed.push(row);
      row.node = node;
      row.parent = parent;
      row.appearance = appearance;
      row.children = node.children.map((child) => place(child, row));
      this.rows.set(node.id, row);
      return row;
    };
    this.rows = new Map();
    this.roots = nodes.map((node) => place(node));
    if (shapeOf(this.roots) !== shape) this.changes.fire(undefined);
    else if (changed.length > 0) this.changes.fire(changed);
  }

  dispose(): void {
    this.changes.dispose();
  }
}

function shapeOf(rows: Row[]): string {
  return rows.map(({ node, children }) => `${node.id}(${shapeOf(children)})`).join();
}

function appearanceOf(item: vscode.TreeItem): string {
  const { tooltip } = item;
  // A MarkdownString keeps its text in a private field.
  return JSON.stringify([item, tooltip instanceof vscode.MarkdownString && tooltip.value]);
}
