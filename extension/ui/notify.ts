import * as vscode from 'vscode';
import { withoutIcons, withoutLinks } from '../wording/inert';

const CONFIRMATION_MS = 5000;
/** What comes within this time of the first news shares its notification. */
export const MERGE_MS = 1000;

/** A button that runs a command. */
export interface Action {
  title: string;
  command: string;
  argument?: unknown;
}

const SHOW = {
  info: 'showInformationMessage',
  warning: 'showWarningMessage',
  error: 'showErrorMessage',
} as const;

/** Shows a notification whose text stays text, and does not wait for it to be dismissed. */
export function notify(level: keyof typeof SHOW, message: string, ...actions: Action[]): void {
  void vscode.window[SHOW[level]](withoutLinks(message), ...actions).then((action) => {
    // An argument of undefined would stand for a row that has gone.
    const args = action?.argument === undefined ? [] : [action.argument];
    return action && vscode.commands.executeCommand(action.command, ...args);
  });
}

/** One notification for all of a reply's warnings, if it has any. */
export function warnOf(warnings: string[]): void {
  if (warnings.length > 0) notify('warning', warnings.join(' '));
}

/** The setting `genie.notifications`. It covers what comes unasked. */
export function notificationLevel(): string | undefined {
  return vscode.workspace.getConfiguration('genie').get('notifications');
}

export async function agrees(question: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, button)) !== undefined;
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
