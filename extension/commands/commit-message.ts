import { GenieError } from '../../protocol/errors';
import type { Genie } from '../genie';
import { agrees } from '../ui/notify';

export function isRefusedMessage(error: unknown): boolean {
  return (
    error instanceof GenieError && error.code === 'commit_hook_failed' && error.details.refused === 'message'
  );
}

/** Shows why a hook refused a message, and asks for another. Null if the user cancels. */
export async function askCommitMessage(
  { writer }: Genie,
  team: string,
  refusal: string,
  earlier?: string,
): Promise<string | undefined | null> {
  if (!(await agrees(`${team} needs a commit message.`, refusal, 'Write a Message'))) return null;
  const message = await writer.ask({
    title: `Commit Message for ${team}`,
    placeHolder: 'Commit message',
    prompt: 'Leave it empty to have genie try its own again.',
    value: earlier,
    button: 'Commit',
  });
  return message === undefined ? null : message.trim() || undefined;
}
