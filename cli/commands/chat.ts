import type { ChatLine } from '../../protocol/chat';
import { positiveInteger } from '../arguments';
import { command, type Family } from '../command';
import type { Line } from '../output';

interface Flags {
  team?: string;
  lines?: number;
  follow?: boolean;
}

export const register: Family = (program, session) => {
  command(program, 'chat', "show a team's chat", 'chat --team auth-fix -n 10', 'chat -f')
    .option('--team <team>', 'whose chat (default: your own team, or the only one)')
    .option('-n, --lines <count>', 'only the last messages (default: 50)', positiveInteger)
    .option('-f, --follow', 'go on printing new messages')
    .action(async (flags: Flags) => {
      const { request, out } = session;
      const { team, lines } = await request('chat/list', { team: flags.team, last: flags.lines });
      if (!flags.follow) {
        const empty = `No chat in "${team}" yet. Write with 'genie send "…" --to team --team ${team}'.`;
        out.result(lines, () => (lines.length > 0 ? lines.flatMap(printed) : [empty]));
        return;
      }
      for (let news = { lines, isOver: false }, after = 0; out.isRead;) {
        for (const line of news.lines) out.result(line, () => printed(line));
        if (news.isOver) {
          out.note('The team was disbanded, so nothing more will come.');
          return;
        }
        after = news.lines.at(-1)?.position ?? after;
        news = await request('chat/wait', { team, after });
      }
    });
};

/** The body is indented, so that it can't pass for another message's heading. */
function printed({ from, createdAt, body }: ChatLine): Line[] {
  const heading: Line = [
    { text: from, color: 'bold' },
    { text: `  ${createdAt}`, color: 'dim' },
  ];
  return [heading, ...body.split('\n').map((line) => `  ${line}`)];
}
