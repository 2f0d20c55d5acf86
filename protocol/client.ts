import type { Duplex } from 'node:stream';
import {
  createMessageConnection,
  ErrorCodes,
  StreamMessageReader,
  StreamMessageWriter,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import { GENIE_RPC_ERROR, GenieError, messageOf, type ErrorCode, type ErrorDetails } from './errors';
import { EVENT_NOTIFICATION, type GenieEvent } from './events';
import type { Login } from './login';
import type { MethodName, Params, Result } from './methods';
import type { Caller } from './methods/define';

/** Rejects only with a `GenieError`. */
export type Request = <Name extends MethodName>(name: Name, params: Params<Name>) => Promise<Result<Name>>;

/** Replies that came just before the connection closed are still being decoded when it does. */
const DRAIN_MS = 50;

/** Typed requests over any JSON-RPC connection: `requester((name, params) => client.sendRequest(name, params), caller)`. */
export function requester(
  send: (name: string, params: object) => Promise<unknown>,
  caller: Caller,
  login?: Login,
): Request {
  return async <Name extends MethodName>(name: Name, params: Params<Name>) => {
    try {
      return (await send(name, { ...params, caller, login })) as Result<Name>;
    } catch (error) {
      throw toGenieError(error);
    }
  };
}

/** What a failed `sendRequest` means. Whatever the controller did not send itself is a lost connection. */
export function toGenieError(error: unknown): GenieError {
  if (error instanceof GenieError) return error;
  const { code: rpcCode, data } = (error ?? {}) as { code?: unknown; data?: ErrorDetails };
  if (rpcCode === GENIE_RPC_ERROR && typeof data?.code === 'string') {
    const { code, ...details } = data;
    return new GenieError(code as ErrorCode, messageOf(error), details);
  }
  if (rpcCode === ErrorCodes.InternalError) return new GenieError('internal', messageOf(error));
  return controllerLost();
}

export function controllerLost(): GenieError {
  return new GenieError(
    'controller_lost',
    "The connection to the controller was lost. Try again; 'genie controller logs' may say why.",
  );
}

/** The `env` parameter of the methods that start programs. */
export function callerEnvironment(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter(
      (entry): entry is [string, string] => entry[1] !== undefined && entry[0] !== 'ELECTRON_RUN_AS_NODE',
    ),
  );
}

/** One plain JSON-RPC connection to the controller. */
export class ControllerClient {
  readonly request: Request;
  /** Resolves when the connection has ended, from either side. */
  readonly closed: Promise<void>;
  private readonly connection: MessageConnection;

  constructor(
    private readonly socket: Duplex,
    caller: Caller,
    login?: Login,
  ) {
    const reader = new StreamMessageReader(socket);
    // Its timer would keep the process alive after half a reply.
    reader.partialMessageTimeout = 0;
    this.connection = createMessageConnection(reader, new StreamMessageWriter(socket));
    this.request = requester((name, params) => this.connection.sendRequest(name, params), caller, login);
    this.closed = new Promise((resolve) => {
      this.connection.onDispose(() => resolve());
    });
    const drain = (): void => {
      const timer = setTimeout(() => setImmediate(() => this.close()), DRAIN_MS);
      void this.closed.then(() => clearTimeout(timer));
    };
    if (socket.destroyed) drain();
    else socket.once('close', drain);
    this.connection.listen();
  }

  /** Events flow once `events/subscribe` has been requested. */
  onEvent(listener: (event: GenieEvent) => void): void {
    this.connection.onNotification(EVENT_NOTIFICATION, listener);
  }

  close(): void {
    this.connection.dispose();
    this.socket.destroy();
  }
}
