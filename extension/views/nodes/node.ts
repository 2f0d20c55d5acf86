import * as vscode from 'vscode';
import type { Look } from '../../wording/agent';

/** What a row shows. Nodes are made anew on every change; their ids keep selection and expansion. */
export abstract class TreeNode {
  protected constructor(
    readonly id: string,
    readonly children: TreeNode[] = [],
  ) {}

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
