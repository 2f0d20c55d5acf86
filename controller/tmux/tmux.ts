import path from 'node:path';
import type { AttachCommand } from '../../protocol/agents';
import { GenieError } from '../../protocol/errors';
import type { GeniePaths } from '../../protocol/paths';
import { isFolder } from '../support/files';
import type { Log } from '../support/log';
import { KeyedQueue } from '../support/serial';
import { checkColor } from '../domain/color';
import { CommandFailed, type Connection } from './connection';
import { settledPanes } from './exits';
import { pasteText, pressKeys, typeText } from './input';
import { listPanes, paneNotFound, taggedCommand } from './listing';
import { arrangeWindows, placePane } from './placement';
import { readHistory, readScreen } from './screen';
import { Server } from './server';
import type { AttachTarget, OpenOptions, Pane, Screen, TmuxEvent } from './types';
import { focusPane, nothingToView, removeAbandonedViews, viewPane, viewWorkspace } from './viewers';

/**
 * Genie's own tmux server. Panes are named by tag, never by a stored id, since a new server uses the same
 * ids again. An unknown tag throws `not_found`; input for a dead pane throws `invalid_state`.
 */
export class Tmux {
  private readonly server: Server;
  private readonly listeners = new Set<(event: TmuxEvent) => void>();
  private readonly queue = new KeyedQueue();
  private tidyingDue = false;

  constructor(
    private readonly paths: GeniePaths,
    private readonly log: Log,
  ) {
    this.server = new Server(paths, log, (event) => this.publish(event));
  }

  /** Events flow once any other call has reached the server. */
  subscribe(listener: (event: TmuxEvent) => void): void {
    this.listeners.add(listener);
  }

  /** Finds a usable tmux, or throws `tmux_missing`. Starts no server. */
  require(searchPath: string | undefined): Promise<void> {
    return this.server.require(searchPath);
  }

  /** Empty only when there are none: a server that runs but can't be reached throws `tmux_failed`. */
  async panes(): Promise<Pane[]> {
    const link = await this.server.reach();
    try {
      return link ? await settledPanes(link.connection) : [];
    } catch (error) {
      if (link?.connection.isOpen) throw error;
      const next = await this.server.reach();
      return next ? settledPanes(next.connection) : [];
    }
  }

  /** Starts the server if need be. A tag that already has a pane gets that pane. */
  async open({ tag, argv, cwd, placement }: OpenOptions): Promise<Pane> {
    const command = taggedCommand(tag, path.resolve(cwd), argv);
    if (placement.color !== undefined) checkColor(placement.color);
    if (!isFolder(cwd)) {
      throw new GenieError('invalid_folder', `${cwd} is not a folder. Create it, or choose another.`);
    }
    const { connection, watcher } = await this.server.start();
    await this.changeWindows(async () => {
      const rows = await listPanes(connection);
      if (rows.some((row) => row.tag === tag)) return;
      watcher.forget(tag);
      await placePane(connection, rows, command, placement);
    });
    const pane = (await settledPanes(connection)).find((candidate) => candidate.tag === tag);
    if (!pane) throw paneNotFound(tag);
    return pane;
  }

  screen(tag: string): Promise<Screen> {
    return this.withPane(tag, readScreen);
  }

  /** Scroll-back and screen as plain text, or its last `lines` lines. Works on dead panes. */
  history(tag: string, lines?: number): Promise<string> {
    return this.withPane(tag, (connection, id) => readHistory(connection, id, lines));
  }

  /** A bracketed paste and its Enter arrive together or not at all. NUL and end-of-paste are made visible. */
  paste(tag: string, text: string, options: { submit: boolean }): Promise<void> {
    return this.sendInput(tag, (connection, id) => pasteText(connection, id, text, options.submit));
  }

  /** Takes tmux's key names. */
  press(tag: string, ...keys: string[]): Promise<void> {
    return this.sendInput(tag, (connection, id) => pressKeys(connection, id, keys));
  }

  type(tag: string, text: string): Promise<void> {
    return this.sendInput(tag, (connection, id) => typeText(connection, id, text));
  }

  /** Removes the pane if there is one. Its program only gets a hang-up; see `endProcessTree`. */
  async close(tag: string): Promise<void> {
    try {
      await this.changeWindows(() =>
        this.withPane(tag, async (connection, id) => {
          await connection.run(['kill-pane', '-t', id]);
          await arrangeWindows(connection);
        }),
      );
    } catch (error) {
      if (error instanceof GenieError && error.code === 'not_found') return;
      // The server may have gone meanwhile, and the pane with it.
      if ((await this.panes()).some((pane) => pane.tag === tag)) throw error;
    }
  }

  async attachCommand(target: AttachTarget): Promise<AttachCommand> {
    const link = await this.server.reach();
    if (!link) throw 'tag' in target ? paneNotFound(target.tag) : nothingToView(target.workspace);
    await this.server.restoreSocket();
    const socket = this.paths.tmuxSocket;
    return 'tag' in target
      ? this.changeWindows(() => viewPane(link, socket, target.tag, target.bare))
      : viewWorkspace(link, socket, target.workspace);
  }

  /** Shows the pane in every client that is attached to a workspace's session. */
  focus(tag: string): Promise<void> {
    return this.withPane(tag, focusPane);
  }

  /** Resolves when the server has exited. A later `open` starts a new one. */
  stopServer(): Promise<void> {
    return this.server.stop();
  }

  /** For good: the panes run on, and later calls throw `tmux_failed`. */
  disconnect(): void {
    this.listeners.clear();
    this.server.disconnect();
  }

  private async withPane<T>(
    tag: string,
    action: (connection: Connection, id: string) => Promise<T>,
  ): Promise<T> {
    const link = await this.server.reach();
    const id = await link?.watcher.idOf(tag);
    if (!link || id === undefined) throw paneNotFound(tag);
    try {
      return await action(link.connection, id);
    } catch (error) {
      throw error instanceof CommandFailed && error.reason.startsWith("can't find")
        ? paneNotFound(tag)
        : error;
    }
  }

  /** Input reaches a pane in the order of the calls. */
  private sendInput(tag: string, send: (connection: Connection, id: string) => Promise<void>): Promise<void> {
    return this.queue.run(`input ${tag}`, () => this.withPane(tag, send));
  }

  private changeWindows<T>(change: () => Promise<T>): Promise<T> {
    return this.queue.run('windows', change);
  }

  private publish(event: TmuxEvent): void {
    if (event.type === 'panes') this.tidySoon();
    for (const listener of this.listeners) {
      try {
        listener(event);
      } catch (error) {
        this.log.error(`A listener failed on tmux's ${event.type} event`, error);
      }
    }
  }

  private tidySoon(): void {
    if (this.tidyingDue) return;
    this.tidyingDue = true;
    this.changeWindows(async () => {
      this.tidyingDue = false;
      const link = await this.server.reach();
      if (!link) return;
      await removeAbandonedViews(link.connection);
      await arrangeWindows(link.connection);
    }).catch((error: unknown) => this.log.error('Could not arrange the windows', error));
  }
}
