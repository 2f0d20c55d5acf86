import * as vscode from 'vscode';
import type { FromPage, ToPage, WriterContract, WriterView } from '../../webviews/contracts';
import { loadPage } from './page';

export interface WriterOptions extends WriterView {
  /** Leaves the editor in sight, for text that is about it. */
  isBeside?: boolean;
  onChange?: (text: string) => void;
  /** Closes the tab. */
  token?: vscode.CancellationToken;
}

/** Asks for text in a tab of its own. VS Code's input box holds one line, and turns pasted line breaks into spaces. */
export class Writer {
  constructor(private readonly extensionUri: vscode.Uri) {}

  /** Undefined if the user escapes, or closes the tab. */
  ask({ isBeside = false, onChange, token, ...view }: WriterOptions): Promise<string | undefined> {
    const column = isBeside ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const tab = vscode.window.createWebviewPanel('genie.writer', view.title, column, {
      retainContextWhenHidden: true,
    });
    let value = view.value;
    let answer: string | undefined;
    const post = (message: ToPage<WriterView>): void => void tab.webview.postMessage(message);
    tab.onDidChangeViewState(() => post({ type: 'sight', isVisible: tab.visible }));
    tab.webview.onDidReceiveMessage((message: FromPage) => {
      if (message.type === 'ready') {
        const frame = { subject: { id: '', workspace: '' }, outage: null, isReadOnly: false, drafts: [] };
        post({ type: 'frame', frame: { ...frame, view: { ...view, value } } });
      } else if (message.type === 'request') {
        const name = message.name as keyof WriterContract['requests'];
        value = (message.params as { text: string }).text;
        onChange?.(value);
        if (name === 'finish') answer = value;
        if (name !== 'change') tab.dispose();
      }
    });
    const cancellation = token?.onCancellationRequested(() => void tab.dispose());
    tab.onDidDispose(() => void cancellation?.dispose());
    loadPage(tab.webview, this.extensionUri, 'writer');
    return new Promise((resolve) => tab.onDidDispose(() => resolve(answer)));
  }
}
