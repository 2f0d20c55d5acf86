import * as vscode from 'vscode';
import { withoutIcons } from '../wording/inert';
import { pickOne } from './pick-one';

/** A row that changes something about the choice. Its list then shows again. */
export interface OptionRow extends vscode.QuickPickItem {
  edit: () => Promise<void>;
}

/** Asks until a row is picked that is no option. */
export async function pickWithOptions<Item extends vscode.QuickPickItem>(
  rows: () => (Item | OptionRow)[],
  settings: vscode.QuickPickOptions,
): Promise<Item | undefined> {
  for (;;) {
    const picked = await pickOne(rows(), settings);
    if (!picked || !('edit' in picked)) return picked;
    await picked.edit();
  }
}

/** An option that is typed, and kept in `values[key]`. An empty box takes it back to `unset`. */
export function textOption<Key extends string>(
  values: Partial<Record<Key, string>>,
  key: Key,
  { icon, title, unset, prompt }: Record<'icon' | 'title' | 'unset' | 'prompt', string>,
  check?: (typed: string) => Promise<string | undefined>,
): OptionRow {
  return {
    label: `$(${icon}) ${title}`,
    description: withoutIcons(values[key] ?? unset),
    edit: async () => {
      const box = { title, prompt, placeHolder: unset, value: values[key], ignoreFocusOut: true };
      const typed = await vscode.window.showInputBox({
        ...box,
        validateInput: (text) => (text.trim() ? check?.(text) : undefined),
      });
      if (typed !== undefined) values[key] = typed.trim() || undefined;
    },
  };
}

export function baseOption(values: { base?: string }): OptionRow {
  const prompt = 'The branch that the team starts from, and that its pull request is for.';
  return textOption(values, 'base', {
    icon: 'git-branch',
    title: 'Base Branch',
    unset: 'the default',
    prompt,
  });
}

export function separator(label: string): vscode.QuickPickItem {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}
