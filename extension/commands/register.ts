import * as vscode from 'vscode';
import { GenieError, messageOf, type ErrorCode } from '../../protocol/errors';
import type { Genie } from '../genie';
import { notify, withProgress, type Action } from '../ui/notify';
import { Row } from '../views/live-tree';
import { READ_ONLY } from '../wording/status';
import { retryOf } from './choices';
import type { Command } from './command';
import { COMMANDS } from './table';

const DOCTOR: Action = { title: 'Run Doctor', command: 'genie.runDoctor' };
const LOG: Action = { title: 'Show Log', command: 'genie.showControllerLog' };
const REMEDIES: Partial<Record<ErrorCode, Action>> = {
  tmux_missing: DOCTOR,
  tmux_failed: DOCTOR,
  provider_missing: DOCTOR,
  git_missing: DOCTOR,
  database_unavailable: DOCTOR,
  controller_failed: LOG,
  controller_lost: LOG,
  timeout: LOG,
  internal: LOG,
};

export function registerCommands(genie: Genie): vscode.Disposable {
  return vscode.Disposable.from(
    ...Object.entries(COMMANDS).map(([id, command]) =>
      vscode.commands.registerCommand(id, async (...args: unknown[]) => {
        const target = targetOf(genie, command, args);
        try {
          if (await mayRun(genie, command)) await command.run(genie, target);
        } catch (error) {
          genie.log.error(`${id} failed`, error);
          const remedy = error instanceof GenieError ? REMEDIES[error.code] : undefined;
          notify('error', messageOf(error), ...retryOf(error, id, target), ...(remedy ? [remedy] : []));
        }
      }),
    ),
  );
}

function targetOf({ needsView }: Genie, { answers }: Command, args: unknown[]): unknown {
  const [argument] = args;
  if (argument instanceof Row) return argument.node;
  // For a row that is no longer in its tree, VS Code passes undefined. The palette passes nothing.
  return answers && args.length > 0 && argument === undefined ? needsView.departures.id : argument;
}

async function mayRun({ connection, feed }: Genie, { readOnly, offline }: Command): Promise<boolean> {
  if (!readOnly && !vscode.workspace.isTrusted) {
    notify('warning', READ_ONLY, {
      title: 'Manage Workspace Trust',
      command: 'workbench.trust.manage',
    });
    return false;
  }
  if (offline) return true;
  if (connection.state.kind === 'stopped') {
    const question = "Genie's controller is stopped. Start it?";
    if (!(await vscode.window.showInformationMessage(question, { modal: true }, 'Start'))) return false;
  }
  if (connection.state.kind !== 'connected') await withProgress('Connecting to Genie…', connection.start());
  await feed.loaded();
  return true;
}
