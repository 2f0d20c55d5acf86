import { Option, type Command } from 'commander';
import { messageOf } from '../../protocol/errors';
import { atHost } from '../../protocol/hosts';
import type { MessageView } from '../../protocol/messages';
import { command, TEAM_FIRST, type Family } from '../command';
import { tellOfElsewhere } from '../elsewhere';
import type { Line } from '../output';
import type { Session } from '../session';

interface Flags {
  all?: boolean;
  team?: string;
  everywhere?: boolean;
}

type Letter = MessageView & { workspace?: string };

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
    .addOption(
      new Option('--everywhere', 'your unread mail of every repository and host').conflicts(['all', 'team']),
    )
    .action(async (agent: string | undefined, { all, team, everywhere }: Flags, inbox: Command) => {
      if (everywhere && agent !== undefined)
        inbox.error('--everywhere reads your own mail. Leave out the agent.');
      const mail: Letter[] = everywhere
        ? (await session.request('report/everywhere', {})).mail
        : await session.requestOnce('messages/inbox', { agent, all, team });
      session.out.result(mail, () =>
        mail.length > 0 ? mail.flatMap(letter).slice(0, -1) : [all ? 'No mail.' : 'No unread mail.'],
      );
      if (everywhere) await markAsRead(session, mail);
      else if ((agent ?? team) === undefined) await tellOfElsewhere(session, 'mail', mail);
    });
};

async function markAsRead({ request, out }: Session, mail: Letter[]): Promise<void> {
  for (const { id, from } of mail) {
    await request('messages/markRead', { id }).catch((error: unknown) =>
      out.warn(`The mail from ${from} stays unread. ${messageOf(error)}`),
    );
  }
}

/** The body is indented, so that it can't pass for another message's heading. */
function letter({ from, host, via, createdAt, state, detail, body, files = [], workspace }: Letter): Line[] {
  const heading: Line = [
    {
      text: `From ${host ? atHost(from, host) : from}${via ? ' in team chat' : ''}${workspace ? ` in ${workspace}` : ''}`,
      color: 'bold',
    },
    { text: `  ${createdAt}  ${state}${detail ? `: ${detail}` : ''}`, color: 'dim' },
  ];
  const lines = [...body.split('\n'), ...files.map((name) => `Attached: ${name}`)];
  return [heading, ...lines.map((line) => `  ${line}`), ''];
}
