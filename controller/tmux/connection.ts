import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { GenieError } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import { ControlParser, type ControlMessage } from './control-parser';
import { tmuxEnvironment } from './program';
import { commandLine, type Command } from './quoting';

/** Counted in ticks, so that a sleeping machine or a busy controller isn't taken for a silent server. */
const SILENT_TICKS = 10;
const TICK_MS = 1000;

/**
 * tmux holds on to a client until its last reply is read, and can't exit meanwhile. The second cat reads
 * what a controller that died left unread.
 */
const DRAINED = '"$@" | { command -p cat; command -p cat >/dev/null; }';

export interface ConnectionListener {
  notified(): void;
  /** The server answers again after a silence. */
  recovered(): void;
  closed(): void;
}

interface Request {
  replies: string[][];
  error: string | null;
  resolve(replies: string[][]): void;
  reject(error: GenieError): void;
}

/** tmux answered, with an error. */
export class CommandFailed extends GenieError {
  constructor(readonly reason: string) {
    super('tmux_failed', `tmux refused a command: ${oneLine(reason, 300)}`);
  }
}

/** One control-mode client. Ids read through it mean something only on it. */
export class Connection {
  private readonly client: ChildProcessWithoutNullStreams;
  private readonly parser = new ControlParser();
  private readonly requests: Request[] = [];
  /** Echoed after each request, since a line can give any number of replies. */
  private readonly endMark = randomUUID();
  private watchdog: NodeJS.Timeout | undefined;
  private silentTicks = 0;
  private complaint = '';
  private ended = false;

  constructor(
    program: string,
    args: string[],
    private readonly listener: ConnectionListener,
  ) {
    this.client = spawn('/bin/sh', ['-c', DRAINED, 'genie-tmux', program, ...args], {
      cwd: '/',
      env: tmuxEnvironment(),
      detached: true,
    });
    // Until the client has a session, tmux would run its commands ahead of the one that attaches it.
    this.client.stdin.cork();
    this.client.stdout.setEncoding('utf8').on('data', (chunk: string) => this.receive(chunk));
    this.client.stderr.setEncoding('utf8').on('data', (chunk: string) => (this.complaint += chunk));
    // A broken pipe is followed by the client's exit.
    this.client.stdin.on('error', () => undefined);
    this.client.on('error', (error) => {
      this.complaint = error.message;
      this.close();
    });
    this.client.on('close', () => this.close());
  }

  get isOpen(): boolean {
    return !this.ended;
  }

  /** Sends the commands as one line, which tmux takes whole or not at all. Resolves with each one's output. */
  run(...commands: Command[]): Promise<string[][]> {
    // An empty line would detach.
    if (commands.length === 0) return Promise.resolve([]);
    return new Promise((resolve, reject) => {
      if (this.ended) throw this.lost();
      if (this.silentTicks >= SILENT_TICKS) throw silent();
      this.client.stdin.write(`${commandLine(commands)}\ndisplay-message -p ${this.endMark}\n`);
      this.requests.push({ replies: [], error: null, resolve, reject });
      this.watchdog ??= setInterval(() => this.tick(), TICK_MS);
    });
  }

  close(): void {
    if (this.ended) return;
    this.ended = true;
    this.stopWatchdog();
    for (const stream of [this.client.stdin, this.client.stdout, this.client.stderr]) stream.destroy();
    // It leaves at the end of its input. Killing one that is still introducing itself crashes the server.
    this.client.unref();
    for (const request of this.requests.splice(0)) request.reject(this.lost());
    this.listener.closed();
  }

  private receive(chunk: string): void {
    const wasSilent = this.silentTicks >= SILENT_TICKS;
    this.silentTicks = 0;
    for (const message of this.parser.push(chunk)) this.handle(message);
    if (this.requests.length === 0) this.stopWatchdog();
    if (wasSilent) this.listener.recovered();
  }

  private handle(message: ControlMessage): void {
    if (message.type === 'notification') {
      if (message.line.startsWith('%session-changed ')) this.client.stdin.uncork();
      this.listener.notified();
      return;
    }
    const request = this.requests[0];
    if (!request) return;
    if (message.failed) {
      request.error ??= message.lines.join(' ');
    } else if (message.lines[0] !== this.endMark) {
      request.replies.push(message.lines);
    } else {
      this.requests.shift();
      if (request.error === null) request.resolve(request.replies);
      else request.reject(new CommandFailed(request.error));
    }
  }

  private tick(): void {
    this.silentTicks += 1;
    if (this.silentTicks < SILENT_TICKS) return;
    // The requests are rejected but stay in the queue, because a server that wakes up still answers them in order.
    for (const request of this.requests) request.reject(silent());
  }

  private stopWatchdog(): void {
    clearInterval(this.watchdog);
    this.watchdog = undefined;
  }

  private lost(): GenieError {
    const cause = this.complaint ? ` (${oneLine(this.complaint, 300)})` : '';
    return new GenieError('tmux_failed', `The connection to genie's tmux server ended${cause}. Try again.`);
  }
}

function silent(): GenieError {
  return new GenieError(
    'tmux_failed',
    `Genie's tmux server has not answered for ${(SILENT_TICKS * TICK_MS) / 1000} seconds. If it is paused, continue it with 'kill -CONT'.`,
  );
}
