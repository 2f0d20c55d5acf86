import * as vscode from 'vscode';

/**
 * When the palette or an earlier list closes, a panel behind it takes the focus back late. That would close this
 * list, so it stays until it is answered or escaped.
 */
export function pickOne<Item extends vscode.QuickPickItem>(
  items: readonly Item[] | Thenable<readonly Item[]>,
  options: vscode.QuickPickOptions,
): Thenable<Item | undefined> {
  return vscode.window.showQuickPick(items, { ...options, ignoreFocusOut: true });
}
