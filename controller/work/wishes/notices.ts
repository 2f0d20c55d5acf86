// What the run writes to its agents.
import { quoted } from '../../../protocol/text';
import { someOf } from '../../system/git/changes';
import { describeRefusal, type MessageRefusal } from '../../domain/commits/draft';
import { nameOf, type Run, type Task, type TestChange } from '../../domain/run';
import type { Stranded } from '../../domain/stranded';
import { strandedAdvice, strandedList } from './stranded-wording';

const NAMED_FILES = 30;
const WAY_OUT = 'If you can\'t, signal `genie blocked --reason "<why>"`: that is an honourable way out.';

export function failedValidation(
  { leftOut, stranded = [] }: Task,
  output: string,
  triesLeft: number,
): string {
  const tries = triesLeft === 1 ? 'One try is left' : `${triesLeft} tries are left`;
  const without =
    leftOut.length > 0 ? ` It ran without the files that you have not committed: ${someOf(leftOut)}.` : '';
  const lacking = stranded.length > 0 ? ` It ran without your ${strandedList(stranded)}.` : '';
  return `Your work was not merged. ${output}\n\nFix the cause in your worktree, then signal \`genie done\` again. ${tries}.${without}${lacking}`;
}

export function newFiles(files: string[], stranded: Stranded[]): string {
  const uncommitted = `These new files are in none of your commits: ${someOf(files, NAMED_FILES)}. Commit those that belong to the work, and delete the others.`;
  const paragraphs = [...(files.length > 0 ? [uncommitted] : []), ...strandedAdvice(stranded)];
  return (
    `Your work was not merged yet. ${paragraphs.join('\n\n')}\n\n` +
    'Then signal `genie done` again. Whatever of this is still there is left out, saved, and named in the pull request.'
  );
}

export function held(output: string): string {
  return (
    `Your work was not merged, because it must not be published. ${output}\n\n` +
    'Take that out, or delete the file, and signal `genie done` again. Leave your earlier commits as they are: if they hold it, genie merges your work as one commit without them. ' +
    'If it has to be published, only a person can let it through: signal `genie blocked --reason "<why>"`.'
  );
}

export function taintedHistory(output: string): string {
  return (
    `Your work was not merged yet. Its files are fine, but its commits must not be published. ${output}\n\n` +
    'Signal `genie done` again, and genie merges your work as one commit without them.'
  );
}

export function refusedMessage(refusal: MessageRefusal, convention: string, isMerge: boolean): string {
  const what = isMerge ? "its merge with the team's branch" : 'its commit';
  const blame = refusal.by === 'genie' ? 'That is no fault of yours, and uses' : 'That uses';
  return (
    `Your work was not merged yet, because ${what} needs another message. ${describeRefusal(refusal, 'agent')}\n\n` +
    `${blame} up no try. Signal \`genie done --message "<commit message>"\` with one that the hook accepts. ${convention}`
  );
}

export function noChange({ isRequested }: Task): string {
  const otherwise = isRequested
    ? ''
    : ' If nothing has to change, say why with `genie done --reason "<why>"`; the reviewer and the pull request will show it.';
  return `Your work was not merged, because you changed nothing. Ignored files, stashes, other branches and what you pulled don't count. Do the work in your worktree, then signal \`genie done\` again.${otherwise} ${WAY_OUT}`;
}

export function testsChanged({ files, check }: TestChange): string {
  return (
    `Your work was not merged yet. You changed existing tests, or what runs them: ${someOf(files, NAMED_FILES)}. With those files as they were, this check fails:\n${quoted(check, 'bash')}\n\n` +
    `Put them back, make the code pass them, and signal \`genie done\` again. ${WAY_OUT} ` +
    'If your assignment calls for the change, say why with `genie done --reason "<why>"`. The reviewer sees the change, and without a reason the pull request is a draft.'
  );
}

export function conflict(files: string[]): string {
  return (
    `Your work conflicts with what has been merged since you started, in: ${files.join(', ')}. ` +
    "The team's branch is now being merged into your worktree. Resolve each file so that both changes keep working (a binary or deleted one has no markers), stage it with `git add`, then signal `genie done` again."
  );
}

export function unresolvedConflict(output: string): string {
  return `Your work was not merged, because the conflict is still there. ${output}\n\nResolve it and signal \`genie done\` again or, if you can't, signal \`genie blocked --reason "<why>"\`.`;
}

export function reminder({ kind }: Task): string {
  const signal =
    kind === 'review'
      ? 'Give your verdict with `genie verdict`.'
      : 'If your work is finished, signal `genie done --summary "<what you did>"`.';
  return `You ended your turn without a signal. ${signal} If you cannot finish, signal \`genie blocked --reason "<why>"\`. Otherwise go on.`;
}

export function goOn(task: Task): string {
  return `Your assignment was blocked, and is to be tried again. It was blocked because: ${task.reason ?? ''}\n\nCheck where things stand, go on, and signal when you are finished.`;
}

export function changedGroup(text: string): string {
  return `The wish has changed. Your group now reads:\n\n${text}`;
}

export function silentMember(task: Task): string {
  return `${task.agent ?? 'The agent'} (${nameOf(task)}) rests without a signal, also after a reminder. See why with \`genie read ${task.agent ?? ''}\`, and write to it. If it still rests when your turn ends, its work is blocked.`;
}

export function stuckMember(task: Task, need: string): string {
  return `${task.agent ?? 'The agent'} (${nameOf(task)}) is stuck:\n\n${need}\n\nIf it waits for an answer, give one with \`genie answer ${task.agent ?? ''} <choice>\`, and note what you assumed for the pull request. If it is still stuck when your turn ends, its work is blocked.`;
}

export function blockedTask(task: Task, reason: string): string {
  return `${nameOf(task)} is blocked: ${reason}\n\nIndependent groups go on. If you can remove the cause, tell its agent and run \`genie team continue\`, or start it afresh with \`genie reset ${task.id}\`. Otherwise tell the person what to do, with \`genie send --to user\`.`;
}

export function askForPrText(): string {
  return 'The review says SHIP. Give your text for the pull request with `genie done --title "<title>" --summary "<text>"`: what changed for a user and why, and every assumption that you or the team made. genie adds the concerns, the groups, the evidence, the verdict and the cost.';
}

export function leadsMove(run: Run): string {
  if (run.isApproved)
    return 'The review says SHIP. Open the pull request with `genie team pr --title "<title>" --summary "<what changed, and your assumptions>"`.';
  const ready = run.tasks.filter(({ state }) => state === 'ready').map(({ id }) => id);
  return `Ready to start: group ${ready.join(', ')}. Dispatch each with \`genie work <group>\`.`;
}
