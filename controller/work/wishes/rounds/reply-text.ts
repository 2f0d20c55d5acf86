// Genie's reply to a thread or a review. What it says in its own voice comes from git; the agent is only quoted.
import { oneLine } from '../../../../protocol/text';
import type { Reply } from '../../../domain/rounds';
import { markerFor } from './voices';

const MAX_ANSWER_LENGTH = 1500;
/** A line that is added beside a commented one answers it as well as a change of the line itself. */
const NEARBY_LINES = 1;

/** The pushed commit that last changed the thread's file in the round, and whether its lines changed. */
export interface Change {
  commit: string;
  isAtLine: boolean;
}

export function replyText(reply: Reply, key: string, change: Change | null): string {
  const { answer, thread, url, author } = reply;
  const words =
    answer === null
      ? `The agent gave no answer to this ${thread ? 'thread' : 'review'}${isLeftOpen(reply, change) ? ', so it is left for a person' : ''}.`
      : `The agent's answer:\n\n> ${inert(answer)}`;
  const about = thread ? '' : `, on [the review by ${inert(author)}](${url})`;
  return `${markerFor(key)}\n**Genie** (an automated reply${about}): ${outcomeOf(reply, change)}\n\n${words}`;
}

/** Whether nothing shows that the request was met, so that the user should look at it. */
export function isLeftOpen({ thread, from, to, answer }: Reply, change: Change | null): boolean {
  if (from === to) return true;
  if (!thread) return answer === null;
  return change === null || (answer === null && thread.line !== null && !change.isAtLine);
}

/** Whether a diff without context changes this line of the old file, or adds one beside it. */
export function touches(diff: string, line: number): boolean {
  return [...diff.matchAll(/^@@ -(\d+)(?:,(\d+))? /gm)].some(([, start, count = '1']) => {
    const [first, length] = [Number(start), Number(count)];
    return length === 0
      ? line >= first && line <= first + NEARBY_LINES
      : line >= first && line < first + length;
  });
}

function outcomeOf({ thread, from, to }: Reply, change: Change | null): string {
  if (from === to) return 'Nothing was changed for this.';
  if (!thread) return `The pull request is now at ${to}.`;
  if (!change) return `This file was not changed. The pull request is now at ${to}, with changes elsewhere.`;
  const now = change.commit === to ? '' : ` The pull request is now at ${to}.`;
  if (thread.line === null) return `This file has changed, as of ${change.commit}.${now}`;
  return change.isAtLine
    ? `The code here has changed, as of ${change.commit}.${now}`
    : `This line was not changed. Other parts of the file were, as of ${change.commit}.${now}`;
}

/** The reply comes from the user's account, so the agent's words must not mention anybody or command a bot. */
function inert(text: string): string {
  return oneLine(text, MAX_ANSWER_LENGTH)
    .replace(/[\\<[&]/g, '\\$&')
    .replace(/@|^\//g, '$&\u200b');
}
