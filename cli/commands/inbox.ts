import { atHost } from '../../protocol/hosts';
import type { MessageView } from '../../protocol/messages';
import { command, TEAM_FIRST, type Family } from '../command';
import type { Line } from '../output';

export const register: Family = (program, session) => {
  command(
    program,
    'inbox',
    'show unread mail; reading your own marks it as read',
    'inbox',
    'inbox engineer --all',
  )
    .argument('[agent]', 'whose mail (default: your own)')
    .option('--all', 'also mail that has been delivered, or has failed')
    .option(...TEAM_FIRST)
    .action(async (agent: string | undefined, { all, team }: { all?: boolean; team?: string }) => {
      const mail = await session.requestOnce('messages/inbox', { agent, all, team });
      session.out.result(mail, () =>
        mail.length > 0 ? mail.flatMap(letter).slice(0, -1) : [all ? 'No mail.' : 'No unread mail.'],
      );
    });
};

/** The body is indented, so that it can't pass for another message's heading. */
function letter({ from, host, via, createdAt, state, detail, body }: MessageView): Line[] {
  const heading: Line = [
    { text: `From ${host ? atHost(from, host) : from}${via ? ' in team chat' : ''}`, color: 'bold' },
    { text: `  ${createdAt}  ${state}${detail ? `: ${detail}` : ''}`, color: 'dim' },
  ];
  return [heading, ...body.split('\n').map((line) => `  ${line}`), ''];
}
