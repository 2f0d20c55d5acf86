import { causeOfError, GenieError } from '../../protocol/errors';
import type { TeamView } from '../../protocol/teams';
import type { Genie } from '../genie';
import { agrees } from '../ui/notify';
import { writeAndSend } from './drafts';

export function isRefusedMessage(error: unknown): boolean {
  return (
    error instanceof GenieError && error.code === 'commit_hook_failed' && error.details.refused === 'message'
  );
}

/** Shows why a hook refused a message, and asks for another until `commit` takes it. Undefined if the user cancels. */
export async function askCommitMessage<Result>(
  genie: Genie,
  team: TeamView,
  refusal: string,
  commit: (message: string | undefined) => Promise<Result>,
): Promise<Result | undefined> {
  if (!(await agrees(`${team.name} needs a commit message.`, refusal, 'Write a Message'))) return undefined;
  const box = {
    title: `Commit Message for ${team.name}`,
    placeHolder: 'Commit message',
    prompt: 'Leave it empty to have genie try its own again.',
    button: 'Commit',
  };
  try {
    return await writeAndSend(genie, `commit ${team.id}`, box, (text) => commit(text.trim() || undefined));
  } catch (error) {
    if (!isRefusedMessage(error)) throw error;
    return askCommitMessage(genie, team, causeOfError(error), commit);
  }
}
