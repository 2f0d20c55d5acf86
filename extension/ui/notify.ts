import * as vscode from 'vscode';
import { withoutIcons, withoutLinks } from '../wording/inert';

const CONFIRMATION_MS = 5000;

/** A button that runs a command. */
export interface Action {
  title: string;
  command: string;
  argument?: string;
}

const SHOW = {
  info: 'showInformationMessage',
  warning: 'showWarningMessage',
  error: 'showErrorMessage',
} as const;

/** Shows a notification whose text stays text, and does not wait for it to be dismissed. */
export function notify(level: keyof typeof SHOW, message: string, ...actions: Action[]): void {
  void vscode.window[SHOW[level]](withoutLinks(message), ...actions).then(
    (action) => action && vscode.commands.executeCommand(action.command, action.argument),
  );
}

/** For what went as asked, which is not worth a notification. */
export function confirm(message: string): void {
  vscode.window.setStatusBarMessage(`$(check) ${withoutIcons(message)}`, CONFIRMATION_MS);
}

/** For what came to nothing, through nobody's fault. */
export function note(message: string): void {
  vscode.window.setStatusBarMessage(`$(info) ${message}`, CONFIRMATION_MS);
}

export async function withProgress<Result>(title: string, work: Promise<Result>): Promise<Result> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, () => work);
}
