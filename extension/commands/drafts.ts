import * as vscode from 'vscode';

const unsent = new Map<string, string>();

/** Asks for text and hands it to `send`. If that fails, the next box with this key opens with the text. */
export async function askAndSend<Result>(
  key: string,
  options: vscode.InputBoxOptions,
  send: (text: string) => Promise<Result>,
): Promise<Result | undefined> {
  const text = await vscode.window.showInputBox({
    ...options,
    value: unsent.get(key) ?? options.value,
    ignoreFocusOut: true,
  });
  if (text === undefined) return undefined;
  unsent.set(key, text);
  const result = await send(text);
  unsent.delete(key);
  return result;
}
