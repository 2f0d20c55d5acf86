import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import {
  client,
  MessageTooLargeError,
  ndJsonStream,
  PROTOCOL_VERSION,
  type ClientContext,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
} from '@agentclientprotocol/sdk';
import { oneLine } from '../../../../protocol/text';
import { asFields, asList, asText } from '../../../domain/log-format';
import type { BridgeSpec } from '../wire';
import { EVENT_METHOD, readEvent, SUBSCRIPTION, type ModelEvent } from './copilot-events';
import { causeOf } from './failures';

/** Copilot CLI has taken 26 s on a busy machine. */
const START_PATIENCE_MS = Number(process.env.GENIE_ACP_START_MS ?? 90_000);
const EXIT_PATIENCE_MS = 500;
const TAIL_LENGTH = 600;

export interface AgentListener {
  onUpdate(notification: SessionNotification): void;
  onRequest(request: RequestPermissionRequest): Promise<RequestPermissionResponse>;
  onEvent(event: ModelEvent): void;
  /** It has printed something that is no part of the protocol. */
  onStray(text: string): void;
}

export interface Session {
  id: string;
  model: string | null;
  takesImages: boolean;
}

/** The agent's program, and the connection to it. */
export class AgentProcess {
  readonly peer: ClientContext;
  /** Resolves with the cause, once nothing more can be asked of it. */
  readonly ended: Promise<string>;
  private readonly child: ChildProcessWithoutNullStreams;
  /** The end of what it has printed besides the protocol. */
  private tail = '';

  constructor(
    private readonly spec: BridgeSpec,
    listener: AgentListener,
  ) {
    const [program = '', ...args] = spec.argv;
    // In a group of its own, so that a wrapper and the program behind it can be ended together.
    const env = { ...process.env, ...spec.env, ELECTRON_RUN_AS_NODE: undefined };
    const child = (this.child = spawn(program, args, { cwd: spec.cwd, env, detached: true }));
    child.stdin.on('error', () => undefined);
    child.stderr.on('data', (chunk: Buffer) => this.keep(chunk.toString()));
    const stream = ndJsonStream(
      Writable.toWeb(child.stdin),
      Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>,
    );
    this.watchForStrays(listener);
    const connection = client({ name: 'genie' })
      .onNotification('session/update', ({ params }) => listener.onUpdate(params))
      .onNotification(EVENT_METHOD, readEvent, ({ params }) => {
        if (params) listener.onEvent(params);
      })
      .onRequest('session/request_permission', ({ params }) => listener.onRequest(params))
      .connect(stream);
    this.peer = connection.agent;

    const exited = new Promise<string>((resolve) => {
      child.on('error', (error) => resolve(`could not be run: ${error.message}`));
      child.on('exit', (code, signal) =>
        resolve(signal ? `was ended by ${signal}` : `exited with code ${code ?? 0}`),
      );
    });
    const cutOff = connection.closed
      .catch(() => undefined)
      .then(() => sleep(EXIT_PATIENCE_MS, `broke off the connection: ${causeOf(connection.signal.reason)}`));
    this.ended = Promise.race([exited, cutOff]).then((how) => {
      // The library then closes the pipe, and the agent's exit is only a result of that.
      const reason: unknown = connection.signal.reason;
      return reason instanceof MessageTooLargeError
        ? `${spec.label} sent a message that is too large to read: ${reason.message}`
        : this.explain(how);
    });
  }

  get exitCode(): number | null {
    return this.child.exitCode;
  }

  kill(): void {
    try {
      if (this.child.pid) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  }

  /** Loads the spec's conversation, or starts one. */
  async open(): Promise<Session> {
    const { spec, peer } = this;
    const { protocolVersion, agentCapabilities: can } = await this.inTime(
      'initialize',
      peer.request('initialize', {
        protocolVersion: PROTOCOL_VERSION,
        clientCapabilities: { _meta: SUBSCRIPTION },
      }),
    );
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw new Error(
        `${spec.label} speaks version ${protocolVersion} of the Agent Client Protocol, and genie version ${PROTOCOL_VERSION}. Install a release of it that speaks that too.`,
      );
    }
    if (spec.session && !can?.loadSession)
      throw new Error(`${spec.label} can't load a conversation, so it can't be resumed. Spawn a new agent.`);

    const env = Object.entries(process.env).flatMap(([name, value = '']) =>
      name.startsWith('GENIE_') ? [{ name, value }] : [],
    );
    // The server may start a controller, which must not find the sandbox's shell on its PATH.
    const server = spec.sandbox
      ? { command: '/bin/sh', args: ['-c', 'PATH=$1 exec "$0" mcp', spec.genie, process.env.PATH ?? ''] }
      : { command: spec.genie, args: ['mcp'] };
    const place = { cwd: spec.cwd, mcpServers: [{ name: 'genie', ...server, env }] };
    const opened = asFields(
      spec.session
        ? await this.inTime(
            'session/load',
            peer.request('session/load', { ...place, sessionId: spec.session }),
          )
        : await this.inTime('session/new', peer.request('session/new', place)),
    );
    const id = spec.session ?? asText(opened.sessionId);
    if (id === '') throw new Error(`${spec.label} answered session/new without a session's id.`);

    const choice = asList(opened.configOptions)
      .map(asFields)
      .find(({ category }) => category === 'model');
    const current = asText(choice?.currentValue ?? asFields(opened.models).currentModelId) || null;
    if (spec.setsModel && spec.model && spec.model !== current) {
      if (!choice) throw new Error(`${spec.label} offers no choice of model. Start it without naming one.`);
      const change = { sessionId: id, configId: asText(choice.id), value: spec.model };
      await this.inTime('session/set_config_option', peer.request('session/set_config_option', change));
    }
    return { id, model: spec.model ?? current, takesImages: can?.promptCapabilities?.image ?? false };
  }

  /** Its answer, or an error with the cause: it has ended, has refused, or is silent. */
  private async inTime<Answer>(method: string, request: Promise<Answer>): Promise<Answer> {
    const over = new AbortController();
    const silence = sleep(START_PATIENCE_MS, undefined, { signal: over.signal }).then(() =>
      this.explain(
        `did not answer ${method} within ${START_PATIENCE_MS / 1000} s. Check that its command starts it as an ACP agent`,
      ),
    );
    const fail = (cause: string): never => {
      throw new Error(cause);
    };
    const answer = request.catch(async (error: unknown) => {
      const { code } = asFields(error);
      if (typeof code !== 'number') return fail(await this.ended);
      throw Object.assign(new Error(`${this.spec.label} refused ${method}: ${causeOf(error)}`), { code });
    });
    return Promise.race([answer, silence.then(fail), this.ended.then(fail)]).finally(() => over.abort());
  }

  private watchForStrays(listener: AgentListener): void {
    let isAtLineStart = true;
    this.child.stdout.on('data', (chunk: Buffer) => {
      const text = `${isAtLineStart ? '\n' : ''}${chunk.toString()}`;
      isAtLineStart = text.endsWith('\n');
      const stray = /\n([^{\s].*)/.exec(text)?.[1];
      if (stray === undefined) return;
      this.keep(`${stray}\n`);
      listener.onStray(stray);
    });
  }

  private keep(text: string): void {
    this.tail = (this.tail + text).slice(-TAIL_LENGTH);
  }

  private explain(what: string): string {
    const printed = oneLine(stripVTControlCharacters(this.tail), TAIL_LENGTH);
    return `${this.spec.label} ${what}.${printed && ` It printed: ${printed}`}`;
  }
}
