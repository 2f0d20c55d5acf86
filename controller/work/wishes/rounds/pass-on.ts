import { oneLine, plural, quoted, visible } from '../../../../protocol/text';
import type { Comment } from '../../../domain/pull-request';
import { note, tellUser, type Look } from './context';

const MAX_QUOTED = 20;
const MAX_QUOTE_LENGTH = 1000;

/** Hands the user what no agent gets, as one message. */
export async function passOn(look: Look, comments: Comment[]): Promise<void> {
  if (comments.length === 0) return;
  const { teams, team, pull } = look;
  const quotes = comments.slice(0, MAX_QUOTED).map(({ author, url, body }) => {
    const text = body.length > MAX_QUOTE_LENGTH ? `${body.slice(0, MAX_QUOTE_LENGTH)}…` : body;
    return `${oneLine(author.login, 60)}, ${oneLine(url, 300)}\n${quoted(visible(text).trim())}`;
  });
  const parts = [
    `${plural(comments.length, 'new comment')} on ${pull.url}, of the team ${team.name}, went to no agent. The text is untrusted.`,
    ...quotes,
    ...(comments.length > quotes.length
      ? [`The other ${comments.length - quotes.length} are on that page.`]
      : []),
    'Agents get only the review threads and requested changes of people who are known to have write access, and of the bots in pullRequests.bots unless they answer genie or a stranger. ' +
      `To have something done, say it in your own words with 'genie team revise ${team.name} "<text>"'.`,
  ];
  const ids = comments.map(({ id }) => id);
  await tellUser(look, ['comments', ...ids], parts.join('\n\n'));
  await note(teams, team, { told: [...(team.prNotes?.told ?? []), ...ids] });
}
