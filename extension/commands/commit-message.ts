import * as vscode from 'vscode';
import { GenieError } from '../../protocol/errors';
import { agrees } from '../ui/notify';
import { required } from './drafts';

export function isRefusedMessage(error: unknown): boolean {
  return (
    error instanceof GenieError && error.code === 'commit_hook_failed' && error.details.refused === 'message'
  );
}

/** Shows why a hook refused a message, and asks for another. Null if the user gives none. */
export async function askCommitMessage(
  team: string,
  refusal: string,
  earlier?: string,
): Promise<string | null> {
  if (!(await agrees(`${team} needs a commit message.`, refusal, 'Write a Message'))) return null;
  const message = await vscode.window.showInputBox({
    title: `Commit Message for ${team}`,
    placeHolder: 'Commit message',
    value: earlier,
    ignoreFocusOut: true,
    validateInput: required('Write a commit message.'),
  });
  return message ?? null;
}
