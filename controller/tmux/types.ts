import type { Layout } from '../../protocol/agents';

export interface Pane {
  tag: string;
  id: string;
  pid: number;
  dead: boolean;
  exitCode: number | null;
  /** tmux 3.2 doesn't tell: there, a pane that a signal ended has neither code nor signal. */
  signal: number | null;
  /** People's clients that show its window. */
  viewers: number;
}

export interface Screen {
  /** The visible rows, plain. */
  text: string;
  /** The same rows with their SGR sequences. */
  styled: string;
  title: string;
  /** The name of the program in the foreground. */
  command: string;
  cursorX: number;
  cursorY: number;
  width: number;
  height: number;
  /** In copy mode. */
  inMode: boolean;
  /** At least this long since a viewer of the window attached or pressed a key; null with no viewer. */
  viewerIdleMs: number | null;
}

export interface Placement {
  /** Its path. Each workspace has a session. */
  workspace: string;
  /** A session to use in place of the workspace's. */
  session?: string;
  /** Panes with the same window name share a window while it has room. */
  window: string;
  ownWindow: boolean;
  layout: Layout;
  title: string;
  color?: string;
}

export interface OpenOptions {
  tag: string;
  argv: string[];
  cwd: string;
  placement: Placement;
}

export type AttachTarget = { tag: string; bare: boolean } | { workspace: string };

export type TmuxEvent =
  /** The pane's screen or title may have changed. */
  | { type: 'output'; tag: string }
  /** A pane came, died or vanished, its viewers changed, or the server went away or came back. */
  | { type: 'panes' };
