import * as vscode from 'vscode';

const isTerminal = ({ input }: vscode.Tab): boolean => input instanceof vscode.TabInputTerminal;

/**
 * A terminal can only open in front, where it would take the keys that were meant for an editor.
 * This shows the tab from before again, once the terminals that `open` counts have their tabs.
 */
export async function openBehind(open: () => Promise<number>): Promise<void> {
  const { tabGroups } = vscode.window;
  const terminalTabs = (): number => tabGroups.all.flatMap(({ tabs }) => tabs).filter(isTerminal).length;
  const { activeTab, tabs } = tabGroups.activeTabGroup;
  // New tabs go after the active one, which so keeps its index.
  const index = activeTab ? tabs.indexOf(activeTab) : -1;
  const expected = terminalTabs() + (await open());
  if (index < 0) return;
  while (terminalTabs() < expected) await nextTabChange();
  await vscode.commands.executeCommand('workbench.action.openEditorAtIndex', index);
}

/**
 * Until VS Code has restored its window, which nothing signals, it takes a new terminal's tab for a file that it
 * cannot read. Showing the terminal after that gives it a real tab.
 */
export async function replaceFailedTabs(
  opened: readonly vscode.Tab[],
  terminals: vscode.Terminal[],
): Promise<void> {
  const failed = opened.filter(
    ({ input }) => input instanceof vscode.TabInputText && input.uri.scheme === 'vscode-terminal',
  );
  if (failed.length === 0 || terminals.length === 0) return;
  await vscode.window.tabGroups.close(failed, true);
  for (const terminal of terminals) terminal.show(true);
}

function nextTabChange(): Promise<void> {
  return new Promise((resolve) => {
    const listener = vscode.window.tabGroups.onDidChangeTabs(() => {
      listener.dispose();
      resolve();
    });
  });
}
