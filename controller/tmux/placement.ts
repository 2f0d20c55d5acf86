import type { Layout } from '../../protocol/agents';
import { tmuxColor } from '../domain/color';
import type { Connection } from './connection';
import { CAPACITY, ROOMY, TMUX_LAYOUT, windowSize, type Size } from './layout';
import { isTagged, listPanes, type PaneRow } from './listing';
import { keyOf, label, sessionName, windowName } from './names';
import { literalFormat, type Command } from './quoting';
import type { Placement } from './types';

const PRINT_ID = ['-d', '-P', '-F', '#{pane_id}'];

/** A window's panes, in order. */
type Window = [PaneRow, ...PaneRow[]];

/** Starts `command` in a new pane. `rows` must be current, so calls may not overlap. */
export async function placePane(
  connection: Connection,
  rows: PaneRow[],
  command: string[],
  placement: Placement,
): Promise<void> {
  const { layout, color } = placement;
  const group = placement.ownWindow ? '' : keyOf(placement.window);
  const borderColor = color === undefined ? '' : tmuxColor(color);
  const [id = ''] = (await connection.run(...creation(rows, command, placement, group))).flat();
  await connection.run(
    ['set-option', '-p', '-t', id, '--', '@genie-title', label(placement.title)],
    ['set-option', '-p', '-t', id, '@genie-color', borderColor],
    ['set-option', '-t', id, '@genie-workspace', keyOf(placement.workspace)],
    setWindow(id, '@genie-group', group),
    setWindow(id, '@genie-layout', layout),
  );
  await arrangeWindows(connection);
}

function creation(rows: PaneRow[], command: string[], placement: Placement, group: string): Command[] {
  const { layout, workspace, window } = placement;
  const session = sessionName(workspace, placement.session);
  const windows = windowsOf(rows.filter((row) => row.sessionName === session));
  const sessionId = windows[0]?.[0].sessionId;
  const start = ['-c', literalFormat(workspace), '--', ...command];
  if (sessionId === undefined) {
    return [['new-session', ...PRINT_ID, '-s', session, '-n', windowName(window), ...start]];
  }
  const shared = windows.filter(([first]) => group !== '' && first.group === group);
  const panes = shared.find(({ length }) => length < CAPACITY[layout]);
  if (!panes) {
    const name = shared.length === 0 ? window : `${window}-${shared.length + 1}`;
    return [['new-window', ...PRINT_ID, '-t', `${sessionId}:`, '-n', windowName(name), ...start]];
  }
  const { id, windowId } = panes.at(-1) ?? panes[0];
  const tiling = tile(windowId, layout, panes.length + 1);
  // Tiling first makes room for the split.
  return [...tiling, ['split-window', ...PRINT_ID, '-t', id, ...start], ...tiling];
}

/** Gives the pane a window that it shares with no other, now or later. */
export async function isolatePane(connection: Connection, rows: PaneRow[], pane: PaneRow): Promise<void> {
  const isAlone = rows.every((row) => row === pane || row.windowId !== pane.windowId);
  if (isAlone && pane.group === '') return;
  await connection.run(
    ...(isAlone ? [] : [['break-pane', '-d', '-s', pane.id, '-t', `${pane.sessionId}:`]]),
    setWindow(pane.id, '@genie-group', ''),
    ['rename-window', '-t', pane.id, '#{@genie-title}'],
  );
  await arrangeWindows(connection);
}

/** Retiles windows that gained or lost a pane, and gives lone panes their size back once nobody looks. */
export async function arrangeWindows(connection: Connection): Promise<void> {
  const windows = windowsOf(await listPanes(connection));
  // A window may close meanwhile, which must not keep the others from their turn.
  await Promise.allSettled(windows.map((window) => connection.run(...arrangement(window))));
}

function arrangement(panes: Window): Command[] {
  const [{ windowId, windowWidth, windowHeight, viewers, arrangedFor, layout }] = panes;
  const agents = panes.filter(isTagged).length;
  if (agents === 0) return [];
  if (agents > 1) {
    const wanted = layout === 'vertical' ? 'vertical' : 'mosaic';
    return arrangedFor === panes.length ? [] : tile(windowId, wanted, panes.length);
  }
  const isRoomy = windowWidth === ROOMY.width && windowHeight === ROOMY.height;
  if (arrangedFor === 1 && (isRoomy || viewers > 0)) return [];
  return [
    setWindow(windowId, 'pane-border-status', 'off'),
    resize(windowId, ROOMY),
    setWindow(windowId, 'window-size', 'latest'),
    setWindow(windowId, '@genie-arranged', '1'),
  ];
}

function tile(windowId: string, layout: Layout, count: number): Command[] {
  return [
    resize(windowId, windowSize(layout, count)),
    setWindow(windowId, 'pane-border-status', 'top'),
    ['select-layout', '-t', windowId, TMUX_LAYOUT[layout]],
    setWindow(windowId, '@genie-arranged', String(count)),
  ];
}

/** This also pins the size, whatever clients attach. */
function resize(windowId: string, { width, height }: Size): Command {
  return ['resize-window', '-t', windowId, '-x', String(width), '-y', String(height)];
}

function setWindow(target: string, option: string, value: string): Command {
  return ['set-option', '-w', '-t', target, option, value];
}

function windowsOf(rows: PaneRow[]): Window[] {
  const windows = new Map<string, Window>();
  for (const row of rows) {
    const panes = windows.get(row.windowId);
    if (panes) panes.push(row);
    else windows.set(row.windowId, [row]);
  }
  return [...windows.values()];
}
