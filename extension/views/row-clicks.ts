import * as vscode from 'vscode';

let registered = 0;

/**
 * VS Code forgets a row's command while it redraws the row, if that command has arguments, and a click at
 * that moment fails. So each row gets a command of its own, which needs none.
 */
export class RowClicks implements vscode.Disposable {
  private readonly byRow = new Map<
    string,
    { name: string; meant: vscode.Command; registration: vscode.Disposable }
  >();

  standInFor(rowId: string, meant: vscode.Command): vscode.Command {
    const { name, registration } = this.byRow.get(rowId) ?? this.register(rowId);
    this.byRow.set(rowId, { name, registration, meant });
    return { title: meant.title, command: name };
  }

  /** Lets go of the commands of all other rows. */
  keep(rows: ReadonlyMap<string, unknown>): void {
    for (const [id, { registration }] of this.byRow) {
      if (rows.has(id)) continue;
      registration.dispose();
      this.byRow.delete(id);
    }
  }

  dispose(): void {
    this.keep(new Map());
  }

  private register(rowId: string): { name: string; registration: vscode.Disposable } {
    const name = `_genie.row.${++registered}`;
    const registration = vscode.commands.registerCommand(name, () => {
      const meant = this.byRow.get(rowId)?.meant;
      return (
        meant && vscode.commands.executeCommand(meant.command, ...((meant.arguments ?? []) as unknown[]))
      );
    });
    return { name, registration };
  }
}
