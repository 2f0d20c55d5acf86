import * as vscode from 'vscode';
import type { ChangedFile } from '../../protocol/review';
import { formatCount } from '../../protocol/usage';
import { notify } from '../ui/notify';

/** The editor reads every file at once. More than this is rarely an agent's own writing. */
const MAX_FILES = 500;

/** Opens the diffs of these files in one tab. `whereAll` says how to see those that don't fit. */
export async function showChanges(
  title: string,
  files: ChangedFile[],
  sidesOf: (file: ChangedFile) => [before: vscode.Uri, after: vscode.Uri],
  whereAll: string,
): Promise<void> {
  const resources = files.slice(0, MAX_FILES).map((file) => {
    const [before, after] = sidesOf(file);
    return [
      after,
      file.change === 'added' ? undefined : before,
      file.change === 'deleted' ? undefined : after,
    ];
  });
  // An earlier tab has the list of files as it was then.
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  await vscode.window.tabGroups.close(tabs.filter(({ label }) => label.replace(/ \([^(]*\)$/, '') === title));
  await vscode.commands.executeCommand('vscode.changes', title, resources);
  // As a preview, it would give way to the next file that is looked up.
  await vscode.commands.executeCommand('workbench.action.keepEditor');
  if (files.length > MAX_FILES)
    notify('warning', `This shows the first ${MAX_FILES} of ${formatCount(files.length)} files. ${whereAll}`);
}
