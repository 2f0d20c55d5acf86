import type * as vscode from 'vscode';
import type { ChatLine } from '../../protocol/chat';
import type { TeamView } from '../../protocol/teams';
import type { Genie } from '../genie';

const LATEST = 200;

type ChatTeam = Pick<TeamView, 'name' | 'workspace'>;

const titleOf = ({ name }: ChatTeam): string => `${name} (chat)`;

export async function showChatOf(genie: Genie, team: ChatTeam): Promise<void> {
  await genie.reports.show(titleOf(team), await textOf(genie, team), { wraps: true });
}

/** Keeps the chats that are open up to date. */
export function followChats(genie: Genie): vscode.Disposable {
  const { connection, reports, log } = genie;
  return connection.onEvent((event) => {
    if (event.type !== 'chat') return;
    const team = { name: event.chat.team, workspace: event.workspace };
    if (!reports.isOpen(titleOf(team))) return;
    textOf(genie, team).then(
      (text) => reports.update(titleOf(team), text),
      (error: unknown) => log.error(`Could not read the chat of ${team.name}`, error),
    );
  });
}

/** Newest first, so that a new message shows without scrolling. */
async function textOf({ connection }: Genie, { name, workspace }: ChatTeam): Promise<string> {
  const { lines } = await connection.from(workspace)('chat/list', { team: name, last: LATEST });
  if (lines.length === 0) return 'No chat yet. "Genie: Message Team" writes to every member.\n';
  return lines.reverse().map(paragraph).join('\n');
}

/** The body is indented, so that it can't pass for another message's heading. */
function paragraph({ from, createdAt, body }: ChatLine): string {
  return `${from} · ${new Date(createdAt).toLocaleString()}\n${body.replace(/^/gm, '  ')}\n`;
}
