import * as vscode from 'vscode';
import { visible } from '../../protocol/text';

const SCHEME = 'genie-report';
/** A language whose only setting, in package.json, is word wrap. */
const WRAPPED = 'genie-text';

const uriOf = (title: string): vscode.Uri => vscode.Uri.from({ scheme: SCHEME, path: title });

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
    const uri = uriOf(title);
    this.update(title, text);
    if (wraps)
      await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), WRAPPED);
    await vscode.window.showTextDocument(uri, { preview: true });
  }

  /** Shows two texts in the diff editor. The end of `name` gives them their language. */
  async compare(title: string, name: string, before: string, after: string): Promise<void> {
    const [left, right] = [`/before/${name}`, `/after/${name}`];
    this.update(left, before);
    this.update(right, after);
    await vscode.commands.executeCommand('vscode.diff', uriOf(left), uriOf(right), title);
  }

  /** Changes a report's text without bringing it to the front. */
  update(title: string, text: string): void {
    const uri = uriOf(title);
    this.texts.set(uri.path, visible(text));
    this.changes.fire(uri);
  }

  isOpen(title: string): boolean {
    return vscode.workspace.textDocuments.some(({ uri }) => uri.toString() === uriOf(title).toString());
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
