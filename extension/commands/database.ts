import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Request } from '../../protocol/client';
import type { Loaded } from '../../protocol/methods/data';
import type { Genie } from '../genie';
import { agrees, note, notify, withProgress } from '../ui/notify';
import type { Run } from './command';
import { askAndSend, required } from './drafts';
import { pickOne } from './pick-one';

const TITLE = 'Manage Database';
const RESTARTS = 'The controller restarts, and agents keep running.';

export const manageDatabase: Run = async (genie) => {
  const { database } = await genie.connection.from(genie.paths.home)('controller/status', {});
  const isEmbedded = database === 'embedded';
  const actions = [
    isEmbedded && { label: '$(history) Back Up Now', description: 'besides the daily backup', act: backUp },
    { label: '$(export) Export...', description: 'everything, to a file', act: exportAll },
    {
      label: '$(desktop-download) Import...',
      description: 'an export; all or nothing, and never over other rows',
      act: importAll,
    },
    {
      label: '$(server) Move to a Postgres Server...',
      description: 'which several machines can share',
      act: moveToServer,
    },
    !isEmbedded && {
      label: '$(vm) Move to the Embedded Database',
      description: 'on this machine',
      act: moveBack,
    },
  ].filter((action) => action !== false);
  const placeHolder = `Genie uses ${isEmbedded ? 'its embedded database' : database}`;
  await (await pickOne(actions, { title: TITLE, placeHolder }))?.act(genie);
};

export const restoreBackup: Run = async (genie) => {
  const { state } = genie.connection;
  if (state.kind !== 'failed' || !state.backup) {
    note('There is nothing to restore.');
    return;
  }
  const question = `Go back to the backup of ${new Date(state.backup.createdAt).toLocaleString()}?`;
  const detail =
    'Agents keep running, and no code is touched. Mail, approvals and teams from after that time stay behind in the damaged database, whose folder is kept.';
  if (await agrees(question, detail, 'Restore'))
    await load(genie, 'Restored the backup.', (request, databaseUrl) =>
      request('db/restore', { databaseUrl }),
    );
};

async function backUp({ connection, paths }: Genie): Promise<void> {
  const { file } = await withProgress('Backing up…', connection.from(paths.home)('db/backup', {}));
  notify('info', `Backed the database up to ${file}.`);
}

async function exportAll({ connection, paths }: Genie): Promise<void> {
  const defaultUri = vscode.Uri.file(path.join(homedir(), 'genie.jsonl.gz'));
  const uri = await vscode.window.showSaveDialog({ title: 'Export the Database', defaultUri });
  if (!uri) return;
  // The dialog has asked before it chose a file that exists.
  const exporting = connection.from(paths.home)('db/export', { file: uri.fsPath, force: true });
  notify('info', `Exported the database to ${(await withProgress('Exporting…', exporting)).file}.`);
}

async function importAll(genie: Genie): Promise<void> {
  const file = (await vscode.window.showOpenDialog({ title: 'Import an Export' }))?.[0]?.fsPath;
  if (file !== undefined && (await agrees(`Import ${path.basename(file)}?`, RESTARTS, 'Import')))
    await load(genie, `Imported ${file}.`, (request, databaseUrl) =>
      request('db/import', { file, databaseUrl }),
    );
}

async function moveToServer(genie: Genie): Promise<void> {
  const box = {
    title: 'Move to a Postgres Server',
    placeHolder: 'postgres://user:password@host:port/database',
    prompt: `Everything moves there, and database.url is set. ${RESTARTS}`,
    validateInput: required("Type the server's URL."),
  };
  await askAndSend(box.title, box, (url) => move(genie, url.trim()));
}

async function moveBack(genie: Genie): Promise<void> {
  if (await agrees('Move everything to the embedded database?', RESTARTS, 'Move'))
    await move(genie, 'embedded');
}

function move(genie: Genie, to: string): Promise<void> {
  return load(genie, 'Moved the database.', (request, databaseUrl) =>
    request('db/move', { to, databaseUrl }),
  );
}

/** For work after which the controller exits. The editor's own connection gives up on one that has no database. */
async function load(
  { connection, paths }: Genie,
  headline: string,
  work: (request: Request, databaseUrl: string | undefined) => Promise<Loaded>,
): Promise<void> {
  const loading = connection.apart(paths.home, ({ request }) =>
    work(request, connection.options.env.GENIE_DATABASE_URL),
  );
  const { keptAt, warnings } = await withProgress('Loading the database…', loading);
  const kept = keptAt ? [`The embedded database as it was is kept in ${keptAt}.`] : [];
  notify(warnings.length > 0 ? 'warning' : 'info', [headline, ...kept, ...warnings].join(' '));
  await connection.start();
}
