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

const run = vscode.commands.executeCommand;

/** Before each test, empties the window and leaves only these folders in it. The controller is cleared from outside. */
export function useWindow(folders: string[], ready: (genie: Genie) => void): void {
  beforeEach('reset the window', async () => {
    const genie = await extension.activate();
    ready(genie);
    await waitFor('a snapshot', () => genie.feed.state.kind === 'connected');
    await run('workbench.action.closeQuickOpen');
    for (const terminal of vscode.window.terminals) terminal.dispose();
    await waitFor('the editors to close', async () => {
      if (vscode.window.tabGroups.all.every(({ tabs }) => tabs.length === 0)) return true;
      await run('workbench.action.revertAndCloseActiveEditor');
      return false;
    });
    if (folders.length > 0) await setFolders(...folders);
    await waitForOutline();
    await waitFor('no need and no wish', () => genie.needs.all.length === 0 && !genie.wishes.all?.length);
    await run('notifications.clearAll');
  });
  afterEach(restore);
}

/** The first must stay the same, or the extension host restarts. */
export async function setFolders(...folders: string[]): Promise<void> {
  const open = () => vscode.workspace.workspaceFolders!.map(({ uri }) => uri.fsPath);
  const kept = open().filter((folder, index) => folder === folders[index]).length;
  const added = folders.slice(kept).map((folder) => ({ uri: vscode.Uri.file(folder) }));
  await waitFor(
    'the folders to be accepted',
    () =>
      open().join() === folders.join() ||
      vscode.workspace.updateWorkspaceFolders(kept, open().length - kept, ...added),
  );
  const { model } = extension.exports;
  await waitFor('their snapshots', () => model.folders.map(({ path }) => path).join() === folders.join());
}

/** A shell agent, once the editor knows of it. */
export async function shellAgent(cwd: string, name: string, ...flags: string[]) {
  const { id } = await cli(cwd, 'spawn', name, '--provider', 'shell', ...flags);
  return waitFor(`${name} to run`, () => {
    const agent = extension.exports.model.agent(id);
    return agent?.status === 'running' && agent;
  });
}

/** A team without a lead, once the editor knows of it. */
export async function emptyTeam(cwd: string, name: string, ...flags: string[]) {
  await cli(cwd, 'team', 'create', name, '--no-spawn', ...flags);
  return waitFor(`${name} to be active`, () =>
    extension.exports.model.teams.find((team) => team.name === name && team.phase === 'active'),
  );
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
function restore(): void {
  for (const undo of replaced.splice(0)) undo();
}

/**
 * Answers the next quick picks, text boxes and dialogs in order: a pick by part of its label, the others by their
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
  replace(extension.exports.writer, 'ask', dialogs.showInputBox);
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
