import * as vscode from 'vscode';
import { visible } from '../../protocol/text';

const SCHEME = 'genie-report';
/** A language whose only setting, in package.json, is word wrap. */
const WRAPPED = 'genie-text';

/** Shows text in a read-only editor. Showing the same title again updates that tab. */
export class Reports implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;
  private readonly texts = new Map<string, string>();
  private readonly registration = vscode.Disposable.from(
    this.changes,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
  );

  /** With `wraps`, the end of a long line cannot hide beyond the window's edge. */
  async show(title: string, text: string, { wraps = false } = {}): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: title });
    this.texts.set(uri.path, visible(text));
    this.changes.fire(uri);
    if (wraps)
      await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), WRAPPED);
    await vscode.window.showTextDocument(uri, { preview: true });
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return (
      this.texts.get(uri.path) ?? 'This report is from before the window was reloaded. Run its command again.'
    );
  }

  dispose(): void {
    this.registration.dispose();
  }
}
