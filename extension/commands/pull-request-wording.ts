import * as vscode from 'vscode';
import { MAX_TITLE_LENGTH } from '../../protocol/pull-requests';
import type { TeamView } from '../../protocol/teams';

export interface Wording {
  title?: string | undefined;
  summary?: string | undefined;
  draft?: boolean;
}

/** Asks for what `team pr` takes as `--title`, `--summary` and `--draft`. Null if the user cancels. */
export async function askWording({ name, pr }: TeamView): Promise<Wording | null> {
  const step = (number: number): { title: string; ignoreFocusOut: true } => ({
    title: `Pull Request for ${name} (${number}/3)`,
    ignoreFocusOut: true,
  });
  const title = await vscode.window.showInputBox({
    ...step(1),
    placeHolder: 'Title',
    prompt: pr ? 'Leave it empty to keep the title.' : 'Leave it empty to have genie word it from the work.',
    validateInput: (text) =>
      text.trim().length > MAX_TITLE_LENGTH ? `A title has at most ${MAX_TITLE_LENGTH} characters.` : null,
  });
  if (title === undefined) return null;
  const summary = await vscode.window.showInputBox({
    ...step(2),
    placeHolder: 'What changed, and why',
    prompt: pr ? 'Leave it empty to add no note.' : 'Leave it empty to have genie describe the change.',
  });
  if (summary === undefined) return null;
  const kinds = [
    {
      label: pr ? 'As it is' : 'Ready for review',
      description: 'unless a concern holds it back',
      draft: false,
    },
    { label: 'Draft', draft: true },
  ];
  const kind = await vscode.window.showQuickPick(kinds, {
    ...step(3),
    placeHolder: 'Select whether it is a draft',
  });
  if (!kind) return null;
  return { title: title.trim() || undefined, summary: summary.trim() || undefined, draft: kind.draft };
}
