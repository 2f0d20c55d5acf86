import { setTimeout as pause } from 'node:timers/promises';
import { Not, type DataSource } from 'typeorm';
import { GenieError, messageOf } from '../../../protocol/errors';
import { atHost } from '../../../protocol/hosts';
import { methods } from '../../../protocol/methods';
import { callerSchema, type Caller } from '../../../protocol/methods/define';
import { oneLine } from '../../../protocol/text';
import { VERSION } from '../../../protocol/version';
import type { Directory } from '../../state/agents/directory';
import { Agent } from '../../entities/agent';
import { loginEnvironment } from '../../system/processes/login-path';
import { checked, explained } from '../../system/rpc/dispatch';
import { runHandler, type ServiceHandlers } from '../../system/rpc/handlers';
import { outageIn } from '../../system/store/outage';
import type { Environment } from '../../support/programs';
import type { Log } from '../../support/log';
import type { FleetLink } from './link';
import { refusalBy, type Roster } from './roster';
import { isForwardable } from './routes';
import type { RemoteRequest, Reply } from './wire';

const RETRY_MS = 1000;
const CLOSE_PATIENCE_MS = 5000;
/** These variables give access to the controller's database, so agents don't inherit them. */
const DATABASE_VARIABLES = /^(GENIE_DATABASE_URL|PG[A-Z_]+)$/;

export interface IncomingRequestsDependencies {
  db: DataSource;
  host: string;
  link: FleetLink;
  roster: Roster;
  directory: Directory;
  /** This host's own, which forward nothing. */
  handlers: ServiceHandlers;
  acceptsRemote: () => boolean;
  log: Log;
}

/** Carries out other hosts' requests. */
export class IncomingRequests {
  private readonly running = new Map<
    string,
    { request: RemoteRequest; over: AbortController; done: Promise<void> }
  >();
  private isClosed = false;

  constructor(private readonly deps: IncomingRequestsDependencies) {
    deps.link.on('notice', (_from, notice) => {
      if (notice.type === 'withdrawn') this.running.get(notice.id)?.over.abort();
    });
    deps.roster.on('change', () => {
      for (const { request, over } of this.running.values()) {
        const asker = deps.roster.find(request.from);
        if (!asker?.isOnline || asker.instance !== request.instance) over.abort();
      }
    });
  }

  /** Returns once the request has started, so that one which waits holds up no other. */
  async take(request: RemoteRequest): Promise<void> {
    const { db, host, roster } = this.deps;
    if (this.isClosed) return;
    if (roster.find(request.from)?.instance !== request.instance) await roster.refresh();
    // A job can come twice, or after its sender has given up.
    const [, started] = await db.query<[unknown, number]>(
      "UPDATE remote_calls SET state = 'started' WHERE id = $1 AND host = $2 AND state = 'sent' AND start_by >= now()",
      [request.id, host],
    );
    if (started === 0) return;
    const over = new AbortController();
    const done = this.replyTo(request, over.signal)
      .then((reply) => this.deliver(request.id, reply))
      .finally(() => this.running.delete(request.id));
    this.running.set(request.id, { request, over, done });
  }

  /** Removes what senders that went away left behind. */
  async sweep(): Promise<void> {
    await this.deps.db.query(
      "DELETE FROM remote_calls WHERE host = $1 AND start_by < now() - interval '1 hour' AND id <> ALL($2::uuid[])",
      [this.deps.host, [...this.running.keys()]],
    );
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const incoming = [...this.running.values()];
    for (const { over } of incoming) over.abort();
    await Promise.race([Promise.all(incoming.map(({ done }) => done)), pause(CLOSE_PATIENCE_MS)]);
  }

  private async replyTo(request: RemoteRequest, signal: AbortSignal): Promise<Reply> {
    try {
      return { result: await this.carryOut(request, signal) };
    } catch (error) {
      const { code, message, details } = explained(request.method, error, signal, this.deps.log);
      return { error: { code, message, details } };
    }
  }

  private async carryOut(request: RemoteRequest, signal: AbortSignal): Promise<unknown> {
    const { host, handlers, acceptsRemote } = this.deps;
    const { method, from } = request;
    if (!acceptsRemote()) throw refusalBy(host);
    if (!isForwardable(method) || 'logFile' in request.params) {
      throw new GenieError(
        'unsupported',
        `Genie Teams ${VERSION} does not take "${oneLine(method, 80)}" from other hosts. Run the command there, or update it.`,
      );
    }
    const params = checked<object>(method, methods[method].params, request.params);
    const caller = await this.callerOf(request, checked(method, callerSchema, request.caller));
    const own = 'env' in params ? { env: await ownEnvironment(), spawnedFrom: from } : {};
    return runHandler(handlers, method, { ...params, ...own }, { caller, signal, notify: () => undefined });
  }

  /**
   * The caller of another host's request. An agent keeps its mode, its ancestors and its deny
   * rules here; its role, team and grants count only on its own host.
   */
  private async callerOf({ from, deny }: RemoteRequest, caller: Caller): Promise<Caller> {
    if (caller.session === undefined) return caller;
    const where = { id: caller.session, host: from, status: Not('killed' as const) };
    const agent = await this.deps.db.manager.findOneBy(Agent, where);
    if (!agent) throw new GenieError('forbidden', 'The agent that asks was killed.');
    return this.deps.directory.admit(
      caller,
      Object.assign(agent, {
        name: atHost(agent.name, from),
        workspace: caller.cwd,
        cwd: caller.cwd,
        team: null,
        role: null,
        options: { ...agent.options, grants: undefined, personas: undefined, homeDeny: deny },
      }),
    );
  }

  private async deliver(id: string, reply: Reply): Promise<void> {
    const { db, link, log } = this.deps;
    for (;;) {
      try {
        await db.query(
          "UPDATE remote_calls SET state = 'answered', reply = $2, start_by = now() WHERE id = $1",
          [id, JSON.stringify(reply)],
        );
        link.tell({ type: 'answered', id });
        return;
      } catch (error) {
        if (this.isClosed || !outageIn(error)) {
          log.error('Could not answer another host', messageOf(error));
          return;
        }
        await pause(RETRY_MS);
      }
    }
  }
}

/** What a terminal on this host would have. */
async function ownEnvironment(): Promise<Environment> {
  const base = Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) =>
      value === undefined || DATABASE_VARIABLES.test(name) ? [] : [[name, value] as const],
    ),
  );
  const env = await loginEnvironment(base);
  if (env) return env;
  throw new GenieError(
    'setup_failed',
    `The login shell (${base.SHELL ?? 'the default'}) gave no environment within 5 seconds. Check that its profile asks for no input.`,
  );
}
