import type { Connection } from './connection';
import type { Screen } from './types';

const FACTS = '#{window_id} #{cursor_x} #{cursor_y} #{pane_width} #{pane_height} #{pane_in_mode}';
/** tmux 3.2 can't be told not to write this. */
const DEATH_NOTICE = /^Pane is dead \((status|signal) .*\)$/;

export async function readScreen(connection: Connection, id: string): Promise<Screen> {
  const [text = [], styled = [], facts = [], title = [], command = [], clients = []] = await connection.run(
    ['capture-pane', '-p', '-t', id],
    ['capture-pane', '-p', '-e', '-t', id],
    ['display-message', '-p', '-t', id, FACTS],
    ['display-message', '-p', '-t', id, '#{pane_title}'],
    ['display-message', '-p', '-t', id, '#{pane_current_command}'],
    ['list-clients', '-F', '#{window_id} #{client_activity}'],
  );
  const [windowId, cursorX, cursorY, width, height, modes] = facts.join().split(' ');
  const keySeconds = clients
    .map((client) => client.split(' '))
    .filter(([shown]) => shown === windowId)
    .map(([, second]) => Number(second));
  return {
    text: text.join('\n'),
    styled: styled.join('\n'),
    title: title.join(' '),
    command: command.join(' '),
    cursorX: Number(cursorX),
    cursorY: Number(cursorY),
    width: Number(width),
    height: Number(height),
    inMode: modes !== '0',
    // tmux keeps whole seconds; the key may have come at the very end of its second.
    viewerIdleMs:
      keySeconds.length > 0 ? Math.max(0, Date.now() - (Math.max(...keySeconds) + 1) * 1000) : null,
  };
}

/** The last `count` lines, or all of them. */
export async function readHistory(connection: Connection, id: string, count?: number): Promise<string> {
  // All of it, because nobody knows how many rows `count` wrapped lines take.
  const [rows = []] = await connection.run(['capture-pane', '-p', '-J', '-S', '-', '-t', id]);
  return plainHistory(rows, count);
}

export function plainHistory(rows: string[], count = Infinity): string {
  const lines = rows.map((row) => row.trimEnd());
  const dropBlanks = (): void => {
    while (lines.at(-1) === '') lines.pop();
  };
  dropBlanks();
  if (DEATH_NOTICE.test(lines.at(-1) ?? '')) lines.pop();
  dropBlanks();
  return lines.slice(Math.max(0, lines.length - count)).join('\n');
}
