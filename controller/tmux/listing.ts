import { constants } from 'node:os';
import { GenieError } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import type { Connection } from './connection';
import type { Pane } from './types';

const MAX_TAG_LENGTH = 128;
const TAG = new RegExp(`^[\\w.-]{1,${MAX_TAG_LENGTH}}$`);
const TAGGED = /^"?\/bin\/sh -c .{1,60}? genie-pane=([\w.-]+) /;

/** No other session's name can hold a "+", because `sessionName` replaces it. */
export const VIEW_PREFIX = 'view+';

/** A pane, its window and its session, as tmux lists them. */
export interface PaneRow extends Omit<Pane, 'tag'> {
  /** Null for a pane that a person opened. */
  tag: string | null;
  /** Changes whenever the screen may have, except within one second of `activeAt`. */
  appearance: string;
  /** The second of the window's last output. */
  activeAt: number;
  windowId: string;
  windowWidth: number;
  windowHeight: number;
  /** Windows with the same group take further panes of it; empty for a window that takes none. */
  group: string;
  layout: string;
  /** The number of panes that the window was last arranged for. */
  arrangedFor: number;
  sessionId: string;
  sessionName: string;
  workspaceKey: string;
}

export type TaggedRow = PaneRow & { tag: string };

export const APPEARANCE = '#{window_activity}/#{pane_width}x#{pane_height}/#{pane_in_mode}';

const FIELDS = {
  id: '#{pane_id}',
  pid: '#{pane_pid}',
  dead: '#{pane_dead}',
  exitCode: '#{pane_dead_status}',
  signal: '#{pane_dead_signal}',
  viewers: '#{window_active_clients}',
  appearance: APPEARANCE,
  windowId: '#{window_id}',
  windowWidth: '#{window_width}',
  windowHeight: '#{window_height}',
  group: '#{@genie-group}',
  layout: '#{@genie-layout}',
  arrangedFor: '#{@genie-arranged}',
  sessionId: '#{session_id}',
  sessionName: '#{session_name}',
  workspaceKey: '#{@genie-workspace}',
  command: `#{=${MAX_TAG_LENGTH + 100}:pane_start_command}`,
};
const FIELD_NAMES = Object.keys(FIELDS);
// tmux escapes tabs and line breaks in names and commands.
const FORMAT = Object.values(FIELDS).join('\t');

/**
 * The start command of a pane. It carries the tag, so no pane ever exists without one, and it changes
 * folder itself, because tmux would quietly start somewhere else if the folder were gone.
 */
export function taggedCommand(tag: string, cwd: string, argv: string[]): string[] {
  if (!TAG.test(tag)) throw new GenieError('internal', `"${oneLine(tag, 60)}" is not a valid pane tag.`);
  return ['/bin/sh', '-c', 'cd "$1" && shift && exec "$@"', `genie-pane=${tag}`, cwd, ...argv];
}

/** Every pane once, under its own session rather than a viewer's. */
export async function listPanes(connection: Connection): Promise<PaneRow[]> {
  const [lines = []] = await connection.run(['list-panes', '-a', '-F', FORMAT]);
  const rows = new Map<string, PaneRow>();
  for (const row of lines.map(parseRow)) {
    if (!rows.has(row.id) || !row.sessionName.startsWith(VIEW_PREFIX)) rows.set(row.id, row);
  }
  return [...rows.values()];
}

export function isTagged(row: PaneRow): row is TaggedRow {
  return row.tag !== null;
}

export function toPane({ tag, id, pid, dead, exitCode, signal, viewers }: TaggedRow): Pane {
  return { tag, id, pid, dead, exitCode, signal, viewers };
}

export function paneNotFound(tag: string): GenieError {
  return new GenieError('not_found', `There is no pane for ${oneLine(tag, MAX_TAG_LENGTH)}.`);
}

/** tmux gives a number on Linux, and a name such as "kill" on macOS. */
export function signalNumber(signal: string): number | null {
  if (/^\d+$/.test(signal)) return Number(signal);
  const numbers: Partial<Record<string, number>> = constants.signals;
  return numbers[`SIG${signal.toUpperCase()}`] ?? null;
}

function parseRow(line: string): PaneRow {
  const values = line.split('\t');
  if (values.length < FIELD_NAMES.length) {
    throw new GenieError('tmux_failed', `tmux listed a pane in an unknown form: ${oneLine(line, 200)}`);
  }
  const field = (name: keyof typeof FIELDS): string => values[FIELD_NAMES.indexOf(name)] ?? '';
  return {
    tag: TAGGED.exec(field('command'))?.[1] ?? null,
    id: field('id'),
    pid: Number(field('pid')),
    dead: field('dead') === '1',
    exitCode: field('exitCode') === '' ? null : Number(field('exitCode')),
    signal: signalNumber(field('signal')),
    viewers: Number(field('viewers')),
    appearance: field('appearance'),
    activeAt: parseInt(field('appearance'), 10),
    windowId: field('windowId'),
    windowWidth: Number(field('windowWidth')),
    windowHeight: Number(field('windowHeight')),
    group: field('group'),
    layout: field('layout'),
    arrangedFor: Number(field('arrangedFor')),
    sessionId: field('sessionId'),
    sessionName: field('sessionName'),
    workspaceKey: field('workspaceKey'),
  };
}
