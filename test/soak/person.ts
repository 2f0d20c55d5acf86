import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDiskFull } from '../../controller/support/disk-full';
import { ControllerClient } from '../../protocol/client';
import { dialOrStart } from '../../protocol/dial';
import type { ErrorCode, GenieError } from '../../protocol/errors';
import type { MethodName, Params, Result } from '../../protocol/methods';
import { CLI, waitFor, type Sandbox } from '../rig';
import type { Record } from './record';

/** Whatever takes longer than this, faults and all, is stuck. */
export const PATIENCE_MS = 240_000;

/** What an outage may answer. Anyone would try again after these. */
const PASSING: ErrorCode[] = [
  'controller_lost',
  'controller_failed',
  'database_unavailable',
  'tmux_failed',
  'git_failed',
  'internal',
];

/** A client that, like the editor, keeps its connection and starts a controller when there is none. */
export class Person {
  private readonly clients = new Map<string | undefined, Promise<ControllerClient>>();

  constructor(
    private readonly box: Sandbox,
    private readonly record: Record,
    private readonly over: AbortSignal,
  ) {}

  /** Repeats the request through outages. With `session`, it is made as that agent. */
  async ask<Name extends MethodName>(name: Name, params: Params<Name>, session?: string) {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(300)) {
      this.over.throwIfAborted();
      try {
        return (await (await this.connect(session)).request(name, params)) as Result<Name>;
      } catch (error) {
        const { code, message } = error as GenieError;
        if (!(PASSING.includes(code) || isDiskFull(error)) || Date.now() > deadline) throw error;
        if (code !== 'controller_lost') this.record.note(`${name}: ${code}: ${message}`, { quiet: true });
      }
    }
  }

  async agents() {
    return this.ask('agents/list', {});
  }

  async agent(id: string) {
    return (await this.agents()).find((agent) => agent.id === id)!;
  }

  async until<T>(description: string, probe: () => Promise<T> | T, explain?: () => Promise<string>) {
    const options = { timeout: PATIENCE_MS, interval: 250, explain };
    const value = await waitFor(description, () => this.over.aborted || probe(), options);
    this.over.throwIfAborted();
    return value as Exclude<typeof value, true>;
  }

  async leave(): Promise<void> {
    for (const client of this.clients.values()) (await client.catch(() => undefined))?.close();
  }

  private connect(session: string | undefined): Promise<ControllerClient> {
    const { paths, env, repo } = this.box;
    let client = this.clients.get(session);
    if (client) return client;
    client = dialOrStart({ paths, env, distDir: path.dirname(CLI) }).then(
      (socket) => new ControllerClient(socket, { kind: 'cli', cwd: repo, session }),
    );
    this.clients.set(session, client);
    const forget = () => this.clients.delete(session);
    client.then(({ closed }) => closed).then(forget, forget);
    return client;
  }
}
