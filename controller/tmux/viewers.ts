import type { AttachCommand } from '../../protocol/agents';
import { GenieError } from '../../protocol/errors';
import type { Connection } from './connection';
import { listPanes, paneNotFound, VIEW_PREFIX } from './listing';
import { keyOf, sessionName } from './names';
import { isolatePane } from './placement';
import type { Command } from './quoting';
import type { ServerSession } from './server';

const AGENT_LABEL = '#{?#{@genie-color},#[fg=#{@genie-color}],}#[bold] #{@genie-title} ';

/**
 * Runs in the viewer's terminal, perhaps much later. It checks that the ids are still those of the same
 * server, and that this terminal is not itself part of the view, which would mirror it without end.
 */
const ATTACH_SCRIPT = [
  'tmux=$1 socket=$2 server=$3 scope=$4 target=$5; shift 5; unset TMUX TMUX_PANE',
  `panes=$("$tmux" -N -S "$socket" list-panes "$scope" "$target" -F '<#{pid}><#{?pane_dead,,#{pane_tty}}>' 2>/dev/null)`,
  `case $panes in "<$server>"*) ;; *) echo 'That pane is gone. Attach again.' >&2; exit 1;; esac`,
  `case $panes in *"<$(command -p tty)>"*) echo 'This terminal is already part of that view.'; exit 0;; esac`,
  'exec "$tmux" -u -N -S "$socket" "$@"',
].join('; ');

/** The viewer makes its own session, so a command that is never run leaves nothing behind. */
export async function viewPane(
  link: ServerSession,
  socket: string,
  tag: string,
  bare: boolean,
): Promise<AttachCommand> {
  const { connection } = link;
  const rows = await listPanes(connection);
  const pane = rows.find((row) => row.tag === tag);
  if (!pane) throw paneNotFound(tag);
  await isolatePane(connection, rows, pane);
  const look: Command[] = bare
    ? [
        ['set-option', 'status', 'off'],
        ['set-option', 'prefix', 'None'],
      ]
    : [['set-option', 'status-format[0]', `${AGENT_LABEL}#[default]#[align=right]#{T:status-right}`]];
  return attachCommand(
    link,
    socket,
    ['-t', pane.id],
    [
      ['new-session', '-s', `${VIEW_PREFIX}#{client_pid}`, '/bin/sh', '-c', 'read line'],
      ...look,
      ['link-window', '-k', '-s', pane.id, '-t', ':^'],
    ],
  );
}

export async function viewWorkspace(
  link: ServerSession,
  socket: string,
  workspace: string,
): Promise<AttachCommand> {
  const rows = await listPanes(link.connection);
  const [name, key] = [sessionName(workspace), keyOf(workspace)];
  const pane = rows.find((row) => row.sessionName === name) ?? rows.find((row) => row.workspaceKey === key);
  if (!pane) throw nothingToView(workspace);
  return attachCommand(link, socket, ['-st', pane.sessionId], [['attach-session', '-t', pane.sessionId]]);
}

/**
 * Not left to tmux's `destroy-unattached`, which frees a session that a departing client still uses,
 * and so can crash the server.
 */
export async function removeAbandonedViews(connection: Connection): Promise<void> {
  const abandoned = `#{&&:#{m:${VIEW_PREFIX}*,#{session_name}},#{==:#{session_attached},0}}`;
  const [ids = []] = await connection.run(['list-sessions', '-f', abandoned, '-F', '#{session_id}']);
  await Promise.allSettled(ids.map((id) => connection.run(['kill-session', '-t', id])));
}

/** Shows the pane in the attached clients, except in those that view a single agent. */
export async function focusPane(connection: Connection, id: string): Promise<void> {
  const pane = (await listPanes(connection)).find(
    (row) => row.id === id && !row.sessionName.startsWith(VIEW_PREFIX),
  );
  if (!pane) return;
  const [clients = []] = await connection.run(
    ['list-clients', '-F', '#{client_control_mode}\t#{client_name}\t#{session_name}'],
    ['select-window', '-t', `${pane.sessionId}:${pane.windowId}`],
    ['select-pane', '-t', id],
  );
  for (const [isControl, name = '', session = ''] of clients.map((client) => client.split('\t'))) {
    if (isControl === '1' || session.startsWith(VIEW_PREFIX)) continue;
    await connection.run(['switch-client', '-c', name, '-t', pane.sessionId]);
  }
}

export function nothingToView(workspace: string): GenieError {
  return new GenieError('not_found', `No agent is running in ${workspace}. Start one with 'genie spawn'.`);
}

async function attachCommand(
  { connection, program }: ServerSession,
  socket: string,
  shownPanes: [scope: string, target: string],
  commands: Command[],
): Promise<AttachCommand> {
  const [serverPid = ''] = (await connection.run(['display-message', '-p', '#{pid}'])).flat();
  const words = commands.flatMap((command) => [';', ...command]).slice(1);
  return {
    command: '/bin/sh',
    args: ['-c', ATTACH_SCRIPT, 'genie-attach', program, socket, serverPid, ...shownPanes, ...words],
  };
}
