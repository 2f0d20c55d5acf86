import * as vscode from 'vscode';
import { ControllerClient } from '../../protocol/client';
import { dialOrStart } from '../../protocol/dial';
import type { StartOptions } from '../../protocol/start';
import type { Loaded } from '../../protocol/methods/data';
import { note, notify, withProgress } from '../ui/notify';
import type { Run } from './command';

export const restoreBackup: Run = async ({ connection }) => {
  const { state } = connection;
  if (state.kind !== 'failed' || !state.backup) {
    note('There is nothing to restore.');
    return;
  }
  const question = `Go back to the backup of ${new Date(state.backup.createdAt).toLocaleString()}?`;
  const detail =
    'Agents keep running, and no code is touched. Mail, approvals and teams from after that time stay behind in the damaged database, whose folder is kept.';
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Restore'))) return;
  const { keptAt, warnings } = await withProgress('Restoring the backup…', restore(connection.options));
  await connection.start();
  const kept = keptAt ? [`The damaged database is kept in ${keptAt}.`] : [];
  notify(warnings.length > 0 ? 'warning' : 'info', ['Restored the backup.', ...kept, ...warnings].join(' '));
};

/** On a connection of its own: the editor's gives up on a controller that has no database. */
async function restore(options: StartOptions): Promise<Loaded> {
  const client = new ControllerClient(await dialOrStart(options), {
    kind: 'editor',
    cwd: options.paths.home,
  });
  try {
    return await client.request('db/restore', { databaseUrl: options.env.GENIE_DATABASE_URL });
  } finally {
    client.close();
  }
}
