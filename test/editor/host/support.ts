import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import type { Genie } from '../../../extension/genie';
import type { Row } from '../../../extension/views/live-tree';
import type { ErrorCode } from '../../../protocol/errors';
import { waitFor } from '../../rig/wait';

export const extension = vscode.extensions.getExtension<Genie>('genie-teams.genie-teams')!;

export async function connected(): Promise<Genie> {
  const genie = await extension.activate();
  await waitFor('the first snapshot', () => genie.feed.state.kind === 'connected');
  return genie;
}

/** Runs the CLI through the shim that terminals get. */
export async function cli(cwd: string, ...args: string[]): Promise<any> {
  const shim = path.join(extension.exports.paths.bin, 'genie');
  const { stdout } = await promisify(execFile)(shim, [...args, '--json'], { cwd }).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return JSON.parse(stdout);
}

/** The tree's labels, indented by depth. */
export function outline(row?: Row): string[] {
  return extension.exports.teamsView.tree
    .getChildren(row)
    .flatMap((child) => [`${child.node.render().label}`, ...outline(child).map((line) => `  ${line}`)]);
}

export function waitForOutline(...lines: string[]): Promise<unknown> {
  return waitFor(`the tree to be ${lines.join('|')}`, () => outline().join('|') === lines.join('|'), {
    explain: () => outline().join('\n'),
  });
}

const replaced: (() => void)[] = [];

function replace(owner: any, name: string, standIn: unknown): void {
  const original = owner[name];
  replaced.unshift(() => (owner[name] = original));
  owner[name] = standIn;
}

/** Ends `answering` and `loseReply`. */
export function restore(): void {
  for (const undo of replaced.splice(0)) undo();
}

/**
 * Answers the next quick picks, input boxes and dialogs in order: a pick by part of its label, the others by their
 * text. Gives the arguments of each, and the notifications.
 */
export function answering(...answers: (string | undefined)[]) {
  const asked: any[][] = [];
  const notified: string[] = [];
  const next = (args: any[]) => {
    asked.push(args);
    assert.ok(answers.length > 0, `No answer is left for ${JSON.stringify(args)}`);
    return answers.shift();
  };
  const fileOf = (name?: string) => name && vscode.Uri.file(name);
  const message = async (...args: any[]) => (args[1]?.modal ? next(args) : void notified.push(args[0]));
  const dialogs = {
    showInputBox: async (...args: any[]) => next(args),
    showSaveDialog: async (...args: any[]) => fileOf(next(args)),
    showOpenDialog: async (...args: any[]) => [fileOf(next(args))],
    showQuickPick: async (...args: any[]) => {
      const label = next(args);
      return label && args[0].find((item: any) => item.label.includes(label));
    },
    showInformationMessage: message,
    showWarningMessage: message,
    showErrorMessage: message,
  };
  for (const [name, dialog] of Object.entries(dialogs)) replace(vscode.window, name, dialog);
  return { asked, notified };
}

/** The controller carries out the next request of this name, but the editor gets an error for its reply. */
export function loseReply(method: string, code: ErrorCode): void {
  const { connection } = extension.exports;
  const from = connection.from.bind(connection);
  let isLost = false;
  replace(connection, 'from', (...where: Parameters<typeof from>) => async (name: any, params: any) => {
    const result = await from(...where)(name, params);
    if (name !== method || isLost) return result;
    isLost = true;
    // The extension's bundle has its own GenieError, so one of those is borrowed.
    const error = await from(...where)('agents/screen', { agent: 'nobody' }).catch((refusal) => refusal);
    throw Object.assign(error, { code, message: 'The reply was lost.' });
  });
}
