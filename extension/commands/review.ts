import * as vscode from 'vscode';
import { formatCount } from '../../protocol/usage';
import { keyOf, uriOf, type Reviewed } from '../review/address';
import { notify, withProgress } from '../ui/notify';
import type { Run } from './command';
import { pickTeamOrAgent } from './pickers';

/** The editor reads every file at once. More than this is rarely an agent's own writing. */
const MAX_FILES = 500;

export const reviewChanges: Run = async (genie, target) => {
  const picked = await pickTeamOrAgent(genie, target, 'Review Changes');
  if (!picked) return;
  const { workspace, address } = picked;
  const changes = genie.connection.from(workspace)('review/changes', address);
  const { subject, name, base, files } = await withProgress('Comparing…', changes);
  if (files.length === 0) {
    notify('info', `${name} has changed no file yet.`);
    return;
  }
  const reviewed: Reviewed = { workspace, subject, name };
  const resources = files.slice(0, MAX_FILES).map(({ path, basePath, change }) => {
    const now = uriOf({ ...reviewed, path });
    const before = uriOf({ ...reviewed, path: basePath, base });
    return [now, change === 'added' ? undefined : before, change === 'deleted' ? undefined : now];
  });
  const title = `Changes of ${name}`;
  // An earlier tab has the list of files as it was then.
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  await vscode.window.tabGroups.close(tabs.filter(({ label }) => label.replace(/ \(.*\)$/, '') === title));
  genie.reviewDocuments.renew(keyOf(reviewed));
  await vscode.commands.executeCommand('vscode.changes', title, resources);
  // As a preview, it would give way to the next file that is looked up.
  await vscode.commands.executeCommand('workbench.action.keepEditor');
  if (files.length > MAX_FILES) {
    const total = formatCount(files.length);
    notify(
      'warning',
      `This shows the first ${MAX_FILES} of ${total} files. Git shows all: git diff ${base.slice(0, 12)}`,
    );
  }
};
