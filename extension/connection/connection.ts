import { existsSync, watch, type FSWatcher } from 'node:fs';
import type { Socket } from 'node:net';
import path from 'node:path';
import * as vscode from 'vscode';
import {
  ControllerClient,
  controllerLost,
  requester,
  toGenieError,
  type Request,
} from '../../protocol/client';
import { dial, dialOrStart, pause } from '../../protocol/dial';
import { GenieError, messageOf } from '../../protocol/errors';
import { EVENT_NOTIFICATION, type GenieEvent } from '../../protocol/events';
import { releaseHeld } from '../../protocol/held-place';
import type { Hold } from '../../protocol/methods/controller';
import type { Backup } from '../../protocol/methods/data';
import type { StartOptions } from '../../protocol/start';
import { loginIn } from '../../protocol/login';
import { inEditorWords } from '../wording/actions';
import { STOPPED } from '../wording/status';
import { withDeadline } from './deadline';
import type { Link } from './link';
import { reworded, rewordedReply } from './reworded';
import { isDown, type ConnectionState } from './state';

/** After this many starts in a row that failed or did not last, the editor stops starting it. */
const MAX_ATTEMPTS = 4;
const BACKOFF_MS = 200;
const LASTING_MS = 10_000;

/** Keeps one link to the controller, across its crashes, restarts and updates. */
export class Connection implements vscode.Disposable {
  private readonly states = new vscode.EventEmitter<ConnectionState>();
  private readonly events = new vscode.EventEmitter<GenieEvent>();
  readonly onDidChangeState = this.states.event;
  readonly onEvent = this.events.event;
  state: ConnectionState = { kind: 'connecting' };

  private socket: Socket | null = null;
  private link: Link | null = null;
  private attempts = 0;
  private startRequested = false;
  private wake: (() => void) | null = null;
  private disposed = false;

  constructor(
    readonly options: StartOptions,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  open(): void {
    void this.maintain();
  }

  /** Requests made from this folder. They wait for a connection that is on its way. */
  from(cwd: string, cancellation?: vscode.CancellationToken): Request {
    const send = async (name: string, params: object): Promise<unknown> => {
      const link = await this.currentLink();
      return cancellation ? link.sendRequest(name, params, cancellation) : link.sendRequest(name, params);
    };
    const request = requester(
      (name, params) => withDeadline(name, send(name, params)),
      { kind: 'editor', cwd },
      loginIn(process.env),
    );
    return (name, params) => rewordedReply(request(name, params));
  }

  /** For work that needs a connection of its own: one that closing cancels, or that ends the controller. */
  async apart<Result>(cwd: string, work: (client: ControllerClient) => Promise<Result>): Promise<Result> {
    const client = new ControllerClient(
      await rewordedReply(dialOrStart(this.options)),
      { kind: 'editor', cwd },
      loginIn(process.env),
    );
    try {
      return await rewordedReply(work(client));
    } finally {
      client.close();
    }
  }

  /** Starts a controller that was stopped or had failed. */
  async start(): Promise<void> {
    if (isDown(this.state)) {
      this.startRequested = true;
      this.enter({ kind: 'connecting' });
      this.wake?.();
    }
    await this.currentLink();
  }

  /** Returns the hold that this has ended, if there was one. */
  async restart(): Promise<Hold | undefined> {
    const { link } = this;
    const { paths } = this.options;
    const stopped = link && (await this.from(paths.home)('controller/stop', { restarting: true }));
    // Also where no controller was there to do it, as when the held database is gone.
    releaseHeld(paths);
    if (link) {
      this.attempts = 0;
      await withDeadline(
        'controller/stop',
        this.until(() => this.link !== link),
      );
    }
    await this.start();
    return stopped?.held;
  }

  /** Resolves at once when connected, else at the next connection, however long that takes. */
  whenConnected(): Promise<void> {
    return this.until(() => this.state.kind === 'connected');
  }

  dispose(): void {
    this.disposed = true;
    this.states.dispose();
    this.events.dispose();
    this.socket?.destroy();
    this.wake?.();
  }

  private async maintain(): Promise<void> {
    const { paths } = this.options;
    let cause = '';
    let backup: Backup | undefined;
    while (!this.disposed) {
      const isStopped = !this.startRequested && existsSync(paths.stopMarker);
      if (isStopped || this.startRequested) this.attempts = 0;
      this.startRequested = false;
      try {
        if (isStopped) await this.serve(await this.waitForOthers({ kind: 'stopped' }));
        else if (this.attempts >= MAX_ATTEMPTS)
          await this.serve(await this.waitForOthers({ kind: 'failed', cause, backup }));
        else await this.serve(await this.startAnother());
        cause = `The controller keeps exiting. See ${paths.log}.`;
        backup = undefined;
      } catch (error) {
        cause = inEditorWords(messageOf(error));
        backup = toGenieError(error).details.backup as Backup | undefined;
        this.log.error(cause);
        await pause(BACKOFF_MS * this.attempts);
      }
    }
  }

  private startAnother(): Promise<Socket> {
    this.attempts += 1;
    if (this.state.kind !== 'connecting') this.enter({ kind: 'reconnecting' });
    return dialOrStart({ ...this.options, onWarning: (message) => this.log.warn(message) });
  }

  /** Returns when the socket has closed. */
  private async serve(socket: Socket | null): Promise<void> {
    if (!socket) return;
    this.socket = socket;
    try {
      // Loaded here to keep it out of activation.
      const { Link } = await import('./link');
      if (this.disposed) return;
      const link = new Link(socket, this.log);
      link.onNotification(EVENT_NOTIFICATION, (event: GenieEvent) => this.events.fire(reworded(event)));
      await Promise.race([this.greet(link), link.closed.then(() => Promise.reject(controllerLost()))]);
      const connectedAt = Date.now();
      this.link = link;
      this.startRequested = false;
      this.enter({ kind: 'connected' });
      await link.closed;
      if (Date.now() - connectedAt >= LASTING_MS) this.attempts = 0;
    } finally {
      this.link = null;
      socket.destroy();
    }
  }

  /** A controller listens before its database is open; its status comes after, or says why not. */
  private async greet(link: Link): Promise<void> {
    await withDeadline('initialize', link.start());
    const request = requester((name, params) => withDeadline(name, link.sendRequest(name, params)), {
      kind: 'editor',
      cwd: this.options.paths.home,
    });
    const { pid, version } = await request('controller/status', {});
    this.log.info(`Connected to controller ${version} (pid ${pid}).`);
  }

  /** The socket of a controller that someone else started; null when woken for another reason. */
  private async waitForOthers(state: ConnectionState): Promise<Socket | null> {
    const { paths } = this.options;
    const woken = new Promise<void>((resolve) => (this.wake = resolve));
    let watcher: FSWatcher | undefined;
    try {
      watcher = watch(paths.controller, (_change, file) => {
        if (file === path.basename(paths.info)) this.wake?.();
      }).on('error', (error) => this.log.warn(error.message));
    } catch (error) {
      this.log.warn(`A controller that starts elsewhere will go unnoticed: ${messageOf(error)}`);
    }
    try {
      const socket = await dial(paths).catch(() => null);
      if (socket) return socket;
      this.enter(state);
      await woken;
      return null;
    } finally {
      watcher?.close();
    }
  }

  private async currentLink(): Promise<Link> {
    await this.until(() => this.link !== null || isDown(this.state));
    if (this.link) return this.link;
    const cause = this.state.kind === 'failed' ? this.state.cause : STOPPED;
    throw new GenieError('controller_failed', cause);
  }

  private until(holds: () => boolean): Promise<void> {
    if (holds()) return Promise.resolve();
    return new Promise((resolve) => {
      const listener = this.onDidChangeState(() => {
        if (!holds()) return;
        listener.dispose();
        resolve();
      });
    });
  }

  private enter(state: ConnectionState): void {
    this.state = state;
    this.states.fire(state);
  }
}
