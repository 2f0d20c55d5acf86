import { EventEmitter, getEventListeners } from 'node:events';
import { createServer } from 'node:net';
import type { Duplex } from 'node:stream';
import {
  createConnection,
  ResponseError,
  type CancellationToken,
  type Connection,
  type InitializeParams,
  type InitializeResult,
} from 'vscode-languageserver';
import { createProtocolConnection } from 'vscode-languageserver/node';
import { requester, type Request } from '../../../protocol/client';
import { GENIE_RPC_ERROR } from '../../../protocol/errors';
import { EVENT_NOTIFICATION, type GenieEvent } from '../../../protocol/events';
import type { Log } from '../../support/log';
import type { Peer } from './confinement';
import { dispatch, explained, turnedAway, type HandlerSource } from './dispatch';
import { BoundedWriter, guardedReader } from './framing';

/** Requests as a client in that folder would make them. A subscription's events go to `notify`. */
export type Requests = (cwd: string, notify?: (event: GenieEvent) => void) => Request;

/** Serves LSP on an editor's connection until `closed` aborts. */
export type LanguageServer = (
  connection: Connection,
  params: InitializeParams,
  from: Requests,
  closed: AbortSignal,
) => InitializeResult;

/** JSON-RPC for every client, and LSP for those that ask. Emits `vacant` when the last client leaves. */
export class RpcServer extends EventEmitter<{ vacant: [] }> {
  readonly listener = createServer((socket) => this.accept(socket));
  /** Per client, the calls that are running or that still listen to their signal. */
  private readonly clients = new Set<Set<AbortController>>();
  private readonly running = new Map<AbortController, Promise<unknown>>();
  private draining = false;

  constructor(
    private readonly handlerFor: HandlerSource,
    private readonly loadLanguageServer: () => Promise<LanguageServer>,
    private readonly log: Log,
  ) {
    super();
  }

  get hasClients(): boolean {
    return this.clients.size > 0;
  }

  /** Refuses further requests, cancels those that wait, and resolves when the others have ended, `except` for one. */
  async drain(reason: Error | undefined, except?: AbortSignal): Promise<void> {
    this.draining = true;
    for (const calls of this.clients) for (const call of calls) call.abort(reason);
    await Promise.allSettled(
      [...this.running].flatMap(([call, reply]) => (call.signal === except ? [] : [reply])),
    );
  }

  /** Serves a connection. With a `peer`, it comes from that agent's sandbox. */
  accept(socket: Duplex, peer?: Peer): void {
    const calls = new Set<AbortController>();
    this.clients.add(calls);
    socket.on('error', () => socket.destroy());
    const drop = (why: string): void => {
      if (!socket.destroyed) this.log.info(`Dropped a client: ${why}`);
      socket.destroy();
    };
    // With the stock watchdog, the process would exit along with its first client.
    const connection = createConnection(
      () => createProtocolConnection(guardedReader(socket, drop), new BoundedWriter(socket, drop)),
      { shutdownReceived: false, initialize: () => undefined, exit: () => socket.end() },
    );
    const notify = (event: GenieEvent): void => {
      if (socket.writable) void connection.sendNotification(EVENT_NOTIFICATION, event);
    };
    connection.onInitialize(async (params) => {
      // The language server calls as a person, and reads files.
      if (peer) return { capabilities: {} };
      // Only an editor asks, so no other client and no start pays for loading it.
      const serve = await this.loadLanguageServer();
      const session = new AbortController();
      if (socket.destroyed) session.abort();
      calls.add(session);
      const from: Requests = (cwd, listener = () => undefined) =>
        requester((name, own) => this.answer(name, own, session.signal, listener), { kind: 'editor', cwd });
      return serve(connection, params, from, session.signal);
    });
    connection.onRequest(async (name: string, params: unknown, token: CancellationToken) => {
      const call = new AbortController();
      calls.add(call);
      token.onCancellationRequested(() => call.abort());
      const reply = this.answer(name, params, call.signal, notify, peer);
      this.running.set(call, reply);
      try {
        return await reply;
      } finally {
        this.running.delete(call);
        if (getEventListeners(call.signal, 'abort').length === 0) calls.delete(call);
      }
    });
    socket.on('close', () => {
      connection.dispose();
      for (const call of calls) call.abort();
      this.clients.delete(calls);
      if (!this.hasClients) this.emit('vacant');
    });
    connection.listen();
  }

  private async answer(
    name: string,
    params: unknown,
    signal: AbortSignal,
    notify: (event: GenieEvent) => void,
    peer?: Peer,
  ): Promise<unknown> {
    try {
      if (this.draining) throw turnedAway();
      return await dispatch(name, params, { signal, notify }, this.handlerFor, peer);
    } catch (error) {
      const { code, message, details } = explained(name, error, signal, this.log);
      throw new ResponseError(GENIE_RPC_ERROR, message, { ...details, code });
    }
  }
}
