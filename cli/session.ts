import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Duplex } from 'node:stream';
import { dialChannel, dialChannelOrWait, ownChannel } from '../protocol/channel';
import { callerEnvironment, ControllerClient, type Request } from '../protocol/client';
import { dial, dialOrStart } from '../protocol/dial';
import { GenieError } from '../protocol/errors';
import { loginIn } from '../protocol/login';
import type { Caller } from '../protocol/methods/define';
import { geniePaths, type GeniePaths } from '../protocol/paths';
import type { Output } from './output';

/** What a command has to work with: the controller, and the terminal. */
export class Session {
  readonly paths: GeniePaths = geniePaths();
  private readonly channel = ownChannel();
  private client: ControllerClient | null = null;
  private isCancelled = false;

  constructor(readonly out: Output) {}

  /** The `env` parameter of the methods that start programs. */
  get env(): Record<string, string> {
    return callerEnvironment(process.env);
  }

  /** Someone who stopped the controller does not want a command's retry to bring it back. */
  private get wasStopped(): boolean {
    return existsSync(this.paths.stopMarker);
  }

  /**
   * Asks the controller, starting it if need be, and asks again if it goes away before it replies.
   * So the method must be safe to repeat, by nature or through a `requestId`; for others there is `requestOnce`.
   */
  readonly request: Request = (name, params) => this.againIf(isLost, () => this.ask(name, params));

  /** For a method that is not safe to repeat. */
  readonly requestOnce: Request = async (name, params) => {
    // An exiting controller drops a connection that it has not accepted yet. That loss falls on this request.
    await this.request('controller/status', {});
    return this.ask(name, params);
  };

  /** Asks again only where an exiting controller says that it has not begun. */
  private readonly ask: Request = (name, params) =>
    this.againIf(isNotBegun, async () => (await this.connect()).request(name, params));

  async connect(): Promise<ControllerClient> {
    if (!this.client) {
      const caller = describeCaller();
      this.client = new ControllerClient(await this.reachController(), caller, loginIn(process.env));
    }
    return this.client;
  }

  /** A session with a connection of its own. */
  fork(): Session {
    return new Session(this.out);
  }

  /** Ends the request under way, without a retry. */
  cancel(): void {
    this.isCancelled = true;
    this.close();
  }

  /** A connection of the caller's own to the controller, if one is running. */
  async connectIfRunning(cwd = this.paths.home): Promise<ControllerClient | null> {
    const socket = await (this.channel ? dialChannel(this.channel) : dial(this.paths));
    return socket && new ControllerClient(socket, { ...callerIdentity(), cwd });
  }

  close(): void {
    this.client?.close();
    this.client = null;
  }

  private reachController(): Promise<Duplex> {
    if (this.channel) return dialChannelOrWait(this.channel);
    return dialOrStart({
      paths: this.paths,
      distDir: programsFor(this.paths),
      env: process.env,
      onWarning: (message) => this.out.warn(message),
      onStart: () => this.out.hint('Starting the controller...'),
    });
  }

  private async againIf<Reply>(
    isSafe: (error: unknown) => boolean,
    ask: () => Promise<Reply>,
  ): Promise<Reply> {
    try {
      return await ask();
    } catch (error) {
      if (!isSafe(error) || this.isCancelled || this.wasStopped) throw error;
      this.close();
      return ask();
    }
  }
}

/** An update may delete this installation while a request waits. Its retry then starts the spare, as the shims do. */
function programsFor({ spare }: GeniePaths): string {
  return [__dirname, spare].find((folder) => existsSync(path.join(folder, 'controller.js'))) ?? __dirname;
}

function isNotBegun(error: unknown): boolean {
  return error instanceof GenieError && error.details.notBegun === true;
}

export function isLost(error: unknown): boolean {
  return error instanceof GenieError && error.code === 'controller_lost';
}

/** A version 4 UUID. It has to be unique, not secret, and loading `crypto` would slow every such command. */
export function newRequestId(): string {
  const digit = (range: number, from = 0): string => (from + Math.floor(Math.random() * range)).toString(16);
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (slot) =>
    slot === 'x' ? digit(16) : digit(4, 8),
  );
}

function callerIdentity(): Omit<Caller, 'cwd'> {
  return { kind: 'cli', session: process.env.GENIE_SESSION ? process.env.GENIE_SESSION : undefined };
}

function describeCaller(): Caller {
  try {
    return { ...callerIdentity(), cwd: process.cwd() };
  } catch {
    throw new GenieError('invalid_folder', 'The current folder no longer exists. Change to one that does.');
  }
}
