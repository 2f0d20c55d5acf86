import * as vscode from 'vscode';
import type { Look } from '../../wording/agent';

/** A row. Nodes are made anew on every change; their ids keep selection and expansion. */
export abstract class TreeNode {
  parent: TreeNode | undefined;

  protected constructor(
    readonly id: string,
    readonly children: TreeNode[] = [],
  ) {
    for (const child of children) child.parent = this;
  }

  abstract render(): vscode.TreeItem;

  protected item(label: string): vscode.TreeItem {
    const { Expanded, None } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(label, this.children.length > 0 ? Expanded : None);
    item.id = this.id;
    return item;
  }
}

export function iconOf({ icon, color }: Look): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
}

export function findNode(nodes: TreeNode[], id: string): TreeNode | undefined {
  for (const node of nodes) {
    const found = node.id === id ? node : findNode(node.children, id);
    if (found) return found;
  }
  return undefined;
}
