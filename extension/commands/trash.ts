import path from 'node:path';
import * as vscode from 'vscode';
import type { TrashEntry } from '../../protocol/methods/rescue';
import { megabytes, oneLine } from '../../protocol/text';
import type { Genie } from '../genie';
import { notify, withProgress, type Action } from '../ui/notify';
import { withoutIcons, withoutLinks } from '../wording/inert';
import type { Run } from './command';
import { pickOne } from './pick-one';

export const SHOW_TRASH: Action = { title: 'Restore…', command: 'genie.restoreWorktree' };

/** `target` is an entry's name, where a notification has given one. */
export const restoreWorktree: Run = async (genie, target) => {
  const request = genie.connection.from(genie.paths.home);
  const name =
    typeof target === 'string' ? target : await pickEntry(await request('rescue/list', { all: true }));
  if (name === undefined) return;
  const { folder, notes } = await withProgress(`Restoring ${name}…`, request('rescue/restore', { name }));
  const news = [`Restored ${name} in ${folder}.`, ...notes];
  const open = (): Thenable<unknown> =>
    vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(folder), { forceNewWindow: true });
  void vscode.window
    .showInformationMessage(withoutLinks(news.join(' ')), 'Open Folder')
    .then((answer) => answer && open());
};

/** Gives the name of the entry to restore. */
async function pickEntry(entries: TrashEntry[]): Promise<string | undefined> {
  if (entries.length === 0) {
    notify('info', 'The trash is empty. A worktree goes there when Genie removes it.');
    return undefined;
  }
  const section = (label: string, some: TrashEntry[]): EntryItem[] =>
    some.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...some.map(itemOf)] : [];
  const items = [
    ...section(
      'unsaved work',
      entries.filter(({ unsaved }) => unsaved !== null),
    ),
    ...section(
      'nothing unsaved',
      entries.filter(({ unsaved }) => unsaved === null),
    ),
  ];
  const options = { placeHolder: 'Select a removed worktree', matchOnDescription: true, matchOnDetail: true };
  const entry = (await pickOne(items, { title: 'Restore Worktree from Trash', ...options }))?.entry;
  if (!entry?.isEarlier) return entry?.name;
  // What an earlier release saved comes with its own instructions.
  await vscode.window.showTextDocument(vscode.Uri.file(path.join(entry.folder, 'README.txt')));
  return undefined;
}

type EntryItem = vscode.QuickPickItem & { entry?: TrashEntry };

function itemOf(entry: TrashEntry): EntryItem {
  const { name, label, workspace, removedAt, bytes, unsaved } = entry;
  const facts = [
    workspace && path.basename(workspace),
    label,
    new Date(removedAt).toLocaleString(vscode.env.language, { dateStyle: 'medium', timeStyle: 'short' }),
    bytes !== null && megabytes(bytes),
  ];
  return {
    entry,
    label: `$(archive) ${withoutIcons(name)}`,
    description: withoutIcons(facts.filter(Boolean).join(' · ')),
    ...(unsaved !== null && { detail: withoutIcons(oneLine(unsaved, 200)) }),
  };
}

/** Says what a team's end at `since` or later has put into the trash, with a button that brings it back. */
export async function offerRestore(genie: Genie, team: string, since: number, news: string): Promise<void> {
  const all = await genie.connection.from(genie.paths.home)('rescue/list', { team });
  const saved = all.filter(({ removedAt }) => Date.parse(removedAt) >= since);
  const [only] = saved.length === 1 ? saved : [];
  if (!only) notify('info', `${news} Its unsaved work is in the trash.`, SHOW_TRASH);
  else {
    const restore = { ...SHOW_TRASH, title: 'Restore', argument: only.name };
    notify('info', `${news} The trash keeps its unsaved work: ${oneLine(only.unsaved ?? '', 200)}`, restore);
  }
}
