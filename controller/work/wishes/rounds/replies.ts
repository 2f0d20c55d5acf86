import { setTimeout as pause } from 'node:timers/promises';
import { oneLine, plural } from '../../../../protocol/text';
import type { Reply } from '../../../domain/rounds';
import { derivedId } from '../../../support/derived-id';
import type { Git } from '../../../system/git/run';
import { masked } from '../publish-guard';
import { tellUser, type Look } from './context';
import { isLeftOpen, replyText, touches, type Change } from './reply-text';
import { replyKeyOf } from './voices';

/** GitHub takes 80 new comments a minute. */
const BURST = 30;
const PAUSE_MS = 1000;
const MAX_LISTED = 20;

/**
 * Posts the replies that GitHub does not have yet. Its comments are read afresh, since a killed controller, or a request
 * whose answer was lost, may have posted some.
 */
export async function sendReplies(look: Look, replies: Reply[], signal: AbortSignal): Promise<void> {
  const { teams, team, pull, calls } = look;
  const posted = new Set((await calls.everyComment()).map(replyKeyOf));
  const open: string[] = [];
  let count = 0;
  for (const reply of replies) {
    const key = derivedId(team.id, ...reply.comments);
    const change = await changeFor(teams.gitOf(team), reply);
    let refusal: string | null = null;
    if (!posted.has(key)) {
      if (++count > BURST) await pause(PAUSE_MS, undefined, { signal });
      const answer = reply.answer && (await masked(teams, team, reply.answer));
      refusal = await calls.reply(reply, replyText({ ...reply, answer }, key, change));
    }
    const why = refusal
      ? `Genie's reply was not posted. ${refusal}`
      : (reply.answer ?? 'No answer was given.');
    if (refusal ?? isLeftOpen(reply, change)) open.push(`- ${reply.url} ${oneLine(why, 300)}`);
  }
  if (open.length === 0) return;
  const lines = [
    `Team ${team.name} leaves ${plural(open.length, 'review comment')} on ${pull.url} to you. No commit shows that the request was met, or the reply did not arrive:`,
    ...open.slice(0, MAX_LISTED),
    ...(open.length > MAX_LISTED ? [`- and ${open.length - MAX_LISTED} more`] : []),
  ];
  await tellUser(look, ['left open', ...replies.flatMap(({ comments }) => comments)], lines.join('\n'));
}

/** What the base brought to the file is no change of the round's. */
async function changeFor(git: Git, { thread, from, to, base }: Reply): Promise<Change | null> {
  if (!thread || from === to) return null;
  const inFile = (...args: string[]): Promise<string> =>
    git.run(['--literal-pathspecs', ...args, '--', thread.file]);
  const commit = await inFile('rev-list', '-1', '--full-history', '--no-merges', to, '--not', from, base);
  if (commit === '') return null;
  const diffTo = (end: string): Promise<string> =>
    inFile('diff-tree', '-p', '-U0', '--no-renames', from, end);
  // A later commit may have taken the change back.
  if ((await diffTo(to)) === '') return null;
  return { commit, isAtLine: thread.line !== null && touches(await diffTo(commit), thread.line) };
}
