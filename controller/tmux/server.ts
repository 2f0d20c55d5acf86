import { existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectTo } from '../../protocol/dial';
import { GenieError, messageOf } from '../../protocol/errors';
import type { GeniePaths } from '../../protocol/paths';
import { sendSignal } from '../system/processes/table';
import { replaceFile } from '../support/files';
import type { Log } from '../support/log';
import { findProgram } from '../support/programs';
import { KeyedQueue } from '../support/serial';
import { CONFIG, CONTROL_SESSION } from './config';
import { Connection } from './connection';
import { homeWatch } from './home-watch';
import { checkProgram, tmuxMissing } from './program';
import { readRecord, runningServer, writeRecord } from './server-record';
import type { TmuxEvent } from './types';
import { SUBSCRIBE, Watcher } from './watcher';

/** A server that is exiting or remaking its socket needs a moment. */
const CONNECT_DELAYS_MS = [0, 20, 50, 150, 400, 900, 1500];
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 30_000;
const EXIT_POLL_MS = 20;
const POLLS_BEFORE_KILL = 150;

/** A connection to the server, and what is known through it. */
export interface ServerSession {
  connection: Connection;
  watcher: Watcher;
  program: string;
}

/** Finds, starts, reaches and stops genie's tmux server. */
export class Server {
  private link: ServerSession | null = null;
  /** The tmux that `require` last accepted. */
  private program: string | null = null;
  private readonly queue = new KeyedQueue();
  private reaching: Promise<ServerSession | null> | null = null;
  private retry: NodeJS.Timeout | undefined;
  private disconnected = false;

  constructor(
    private readonly paths: GeniePaths,
    private readonly log: Log,
    private readonly emit: (event: TmuxEvent) => void,
  ) {}

  async require(searchPath: string | undefined): Promise<void> {
    const program =
      findProgram('tmux', searchPath) ?? installed(this.program, (await runningServer(this.paths))?.program);
    if (!program) throw tmuxMissing();
    if (program !== this.program) await checkProgram(program);
    this.program = program;
  }

  /** Null only when no server runs. Never starts one. */
  reach(): Promise<ServerSession | null> {
    this.reaching ??= this.inTurn(() => this.connect(false)).finally(() => (this.reaching = null));
    return this.reaching;
  }

  async start(): Promise<ServerSession> {
    const link = await this.inTurn(() => this.connect(true));
    if (!link) throw new GenieError('tmux_failed', "Genie's tmux server did not start. Try again.");
    return link;
  }

  /** Has the server make its socket again if a cleaner of temporary files took it. */
  async restoreSocket(): Promise<void> {
    for (const delay of CONNECT_DELAYS_MS) {
      if (existsSync(this.paths.tmuxSocket)) return;
      const running = await runningServer(this.paths);
      if (running) this.askForSocket(running.pid);
      await sleep(delay);
    }
  }

  async stop(): Promise<void> {
    // Connect first, because that records a server that no controller has recorded yet. A
    // recorded one is stopped even if it can't be reached.
    if (!(await runningServer(this.paths))) await this.reach();
    await this.inTurn(async () => {
      this.link?.connection.close();
      for (let polls = 0; ; polls += 1) {
        const running = await runningServer(this.paths);
        if (!running) return;
        if (polls === 0) sendSignal(running.pid, 'SIGTERM', 'SIGCONT');
        if (polls === POLLS_BEFORE_KILL) sendSignal(running.pid, 'SIGKILL');
        if (polls === 2 * POLLS_BEFORE_KILL) throw unreachable(running.pid, 'it does not exit');
        await sleep(EXIT_POLL_MS);
      }
    });
  }

  disconnect(): void {
    this.disconnected = true;
    clearTimeout(this.retry);
    this.link?.connection.close();
  }

  private inTurn<T>(task: () => Promise<T>): Promise<T> {
    return this.queue.run('server', task);
  }

  private async connect(mayStart: boolean): Promise<ServerSession | null> {
    if (this.link) return this.link;
    let cause = `nothing listens on ${this.paths.tmuxSocket}`;
    for (const delay of CONNECT_DELAYS_MS) {
      if (delay > 0) await sleep(delay);
      const listening = await this.isListening();
      const running = await runningServer(this.paths);
      if (this.disconnected) throw new GenieError('tmux_failed', 'The controller is stopping. Try again.');
      if (!listening && running) {
        this.askForSocket(running.pid);
        continue;
      }
      if (!listening && !mayStart) return null;
      // After an upgrade, a running server may only understand the tmux that started it.
      const link = this.attach(this.chooseProgram(running?.program), !listening);
      try {
        await this.greet(link);
        return link;
      } catch (error) {
        // An open connection is waiting for a silent server, and reports when that wakes.
        if (link.connection.isOpen) throw error;
        cause = messageOf(error);
      }
    }
    const running = await runningServer(this.paths);
    this.retryLater(FIRST_RETRY_MS);
    throw running
      ? unreachable(running.pid, cause)
      : new GenieError('tmux_failed', `tmux could not start on ${this.paths.tmuxSocket}: ${cause}`);
  }

  private chooseProgram(ofRunningServer: string | undefined): string {
    const program =
      installed(ofRunningServer, this.program, readRecord(this.paths)?.program) ??
      findProgram('tmux', process.env.PATH);
    if (!program) throw tmuxMissing();
    return program;
  }

  /** A server that this starts forks away from the controller by itself. */
  private attach(program: string, startServer: boolean): ServerSession {
    const config = path.join(this.paths.controller, 'tmux.conf');
    if (startServer) replaceFile(config, CONFIG + homeWatch(this.paths.homeId));
    const args = [
      ...['-u', '-C', '-S', this.paths.tmuxSocket, '-f', config, ...(startServer ? [] : ['-N'])],
      ...['new-session', '-A', '-s', CONTROL_SESSION, '-f', 'no-output,ignore-size', '/bin/sh', '-c', ':'],
    ];
    const connection = new Connection(program, args, {
      notified: () => watcher.look(),
      recovered: () => {
        this.greet(link).catch((error: unknown) => this.log.error('Could not greet tmux again', error));
        this.emit({ type: 'panes' });
      },
      closed: () => {
        watcher.stop();
        this.link = null;
        if (!this.disconnected && watcher.hasSeenPanes) this.emit({ type: 'panes' });
      },
    });
    const watcher = new Watcher(connection, this.emit, this.log);
    const link = { connection, watcher, program };
    this.link = link;
    return link;
  }

  private async greet({ connection, watcher, program }: ServerSession): Promise<void> {
    const [pid] = await connection.run(['display-message', '-p', '#{pid}'], SUBSCRIBE);
    await writeRecord(this.paths, Number(pid?.[0]), program);
    watcher.look();
  }

  private async isListening(): Promise<boolean> {
    const socket = await connectTo(this.paths.tmuxSocket);
    socket?.destroy();
    return socket !== null;
  }

  private askForSocket(pid: number): void {
    try {
      mkdirSync(this.paths.sockets, { recursive: true, mode: 0o700 });
      sendSignal(pid, 'SIGUSR1');
    } catch (error) {
      this.log.error("Could not make the folder for tmux's socket", error);
    }
  }

  /** Nothing tells when an unreachable server is back, or gone. */
  private retryLater(delayMs: number): void {
    clearTimeout(this.retry);
    if (this.disconnected) return;
    this.retry = setTimeout(() => {
      this.reach().then(
        () => this.emit({ type: 'panes' }),
        () => this.retryLater(Math.min(delayMs * 2, LAST_RETRY_MS)),
      );
    }, delayMs).unref();
  }
}

function installed(...programs: (string | null | undefined)[]): string | undefined {
  return programs.find((program): program is string => !!program && findProgram(program, '') !== null);
}

function unreachable(pid: number, cause: string): GenieError {
  return new GenieError(
    'tmux_failed',
    `Genie's tmux server (pid ${pid}) is running but out of reach: ${cause}. If it stays so, end that process; agents then resume.`,
  );
}
