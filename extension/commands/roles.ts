import path from 'node:path';
import * as vscode from 'vscode';
import type { RoleView } from '../../protocol/methods/roles';
import { withoutIcons } from '../wording/inert';
import type { Run } from './command';
import { nameCheck, type NameCheck } from './names';
import { pickFolder } from './pick-folder';

const TITLE = 'Edit Role';

/** Opens a role's identity files. One that has none gets files of comments, which change nothing yet. */
export const editRole: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder) return;
  const request = genie.connection.from(folder.path);
  const roles = await request('roles/list', {});
  const name = await pickRole(TITLE, roles, {
    label: 'New role',
    hint: 'type a name for a new one',
    check: nameCheck(request, 'agent'),
  });
  if (!name) return;
  const home =
    roles.find((role) => role.name === name)?.folder ?? (await request('roles/init', { name })).folder;
  const files = (await vscode.workspace.fs.readDirectory(vscode.Uri.file(home)))
    .map(([file]) => file)
    .filter((file) => /^(agents|heartbeat|soul)\.md$/i.test(file));
  // SOUL.md, the one to start with, ends up in front.
  for (const file of files.sort((one, other) => one.localeCompare(other)))
    await vscode.window.showTextDocument(vscode.Uri.file(path.join(home, file)), { preview: false });
};

interface OtherName {
  label: string;
  hint: string;
  check: NameCheck;
}

/** A role from the list, or whatever name was typed. A bad name says why, and can't be picked. */
export function pickRole(
  title: string,
  roles: RoleView[],
  other: OtherName,
  earlier = '',
): Promise<string | undefined> {
  const known = roles.map(({ name, description, problem }) => ({
    name,
    label: name,
    description: withoutIcons(problem ?? description),
  }));
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { name: string }>();
  picker.title = title;
  picker.placeholder = `Select a role, or ${other.hint}`;
  // A panel takes the focus back late when the palette closes.
  picker.ignoreFocusOut = true;
  const offer = async (value: string): Promise<void> => {
    const name = value.trim();
    const isNew = name !== '' && !roles.some((role) => role.name.toLowerCase() === name.toLowerCase());
    // No label to match, so that it sorts after the roles that do.
    const plain = {
      name,
      label: `$(add) ${other.label}`,
      description: withoutIcons(name),
      alwaysShow: true,
    };
    picker.items = isNew ? [...known, plain] : known;
    const problem = isNew ? await other.check(name) : undefined;
    if (problem === undefined || picker.value !== value) return;
    // A row holds one line in each place.
    const [cause = '', remedy] = withoutIcons(problem).split(/(?<=\.) (?=Use|Choose)/);
    picker.items = [...known, { ...plain, label: '$(error)', description: cause, detail: remedy }];
  };
  picker.onDidChangeValue((value) => void offer(value));
  picker.value = earlier;
  void offer(earlier);
  return new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(async () => {
      const [item] = picker.selectedItems;
      if (item && (known.some((role) => role === item) || !(await other.check(item.name))))
        resolve(item.name);
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}
