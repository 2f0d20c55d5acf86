import * as vscode from 'vscode';
import type { Genie } from '../genie';

/** Brings an agent to the front when `genie sessions focus` asks for it. */
export function followFocusRequests({ connection, model, teamsView }: Genie): vscode.Disposable {
  return connection.onEvent((event) => {
    if (event.type !== 'focus' || !model.agent(event.agentId)) return;
    teamsView.select(event.agentId);
    if (vscode.workspace.isTrusted) void vscode.commands.executeCommand('genie.openTerminal', event.agentId);
  });
}
