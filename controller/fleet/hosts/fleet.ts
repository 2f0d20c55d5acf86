import { coalesce } from '../../../protocol/coalesce';
import { messageOf } from '../../../protocol/errors';
import type { GenieEvent } from '../../../protocol/events';
import type { ServiceHandlers } from '../../system/rpc/handlers';
import type { FleetContext, FleetDependencies } from './context';
import { Forwarding } from './forwarding';
import { acceptsRemote } from './handlers';
import type { Worker } from './job-queue';
import { listingHandlers } from './listings';
import { Locator } from './locator';
import { mailHandlers, refusalOf } from './mail';
import { reportFailures } from './mail-failures';
import { membershipHandlers } from './membership';
import { Projects } from './projects';
import { RemoteRows } from './remote-rows';
import { Requests } from './requests';
import { Roster } from './roster';
import type { FleetConnection } from './fleet-connection';
import { sessionHandlers } from './sessions';
import { fleetSignalHandlers } from './signals';
import { IncomingRequests } from './incoming-requests';
import type { Job } from './wire';

const SHARED_EVENTS: GenieEvent['type'][] = ['agent', 'team', 'run', 'approval', 'message', 'chat'];

/** This host's part in a fleet: its handlers reach the other hosts, and it serves them in turn. */
export class Fleet {
  readonly handlers: ServiceHandlers;
  private readonly context: FleetContext;
  private readonly incoming: IncomingRequests;
  private isServing = true;
  private worker: Worker | undefined;
  /** Set until a catch-up has got through, so that the next heartbeat tries again. */
  private isBehind = true;

  constructor(
    deps: FleetDependencies,
    private readonly connection: FleetConnection,
    handlers: ServiceHandlers,
  ) {
    const { store, host, paths, log, registry, directory, teams, queue, rights, rules } = deps;
    const { link, hostName } = connection;
    const { db } = store;
    const roster = new Roster(db, host);
    const projects = new Projects(db, host, () => {
      link.tell({ type: 'changed' });
      roster.emit('change');
    });
    const accepts = (): boolean => acceptsRemote(paths);
    const locator = new Locator({ db, host, registry, directory, teams, queue, projects, roster });
    const requests = new Requests({ db, hostName, link, roster });
    const forwarding = new Forwarding({
      db,
      host,
      directory,
      rights,
      rules,
      locator,
      roster,
      requests,
      handlers,
    });
    const routed = forwarding.handlers();
    this.context = {
      ...deps,
      db,
      link,
      roster,
      projects,
      handlers,
      acceptsRemote: accepts,
      locator,
      forwarding,
      routed,
      offering: new Set(),
      rows: new RemoteRows(store, roster),
    };
    this.incoming = new IncomingRequests({
      db,
      host,
      link,
      roster,
      directory,
      handlers,
      acceptsRemote: accepts,
      log,
    });
    const mail = mailHandlers(this.context);
    this.handlers = {
      ...routed,
      ...listingHandlers(this.context),
      ...sessionHandlers(this.context),
      ...mail,
      ...fleetSignalHandlers(this.context, mail['messages/send']),
      ...membershipHandlers(this.context),
    };
  }

  /** A host that takes requests has to be there for them. */
  get isNeeded(): boolean {
    return this.context.acceptsRemote();
  }

  async start(): Promise<void> {
    const { bus, link, roster, projects, decisions, log } = this.context;
    const tellSenders = coalesce(() => reportFailures(this.context));
    bus.subscribe((event) => {
      if (!SHARED_EVENTS.includes(event.type)) return;
      link.tell({ type: 'event', event });
      this.attempt(projects.announce(event.workspace));
    });
    link.on('notice', (_from, notice) => {
      if (notice.type === 'changed') this.attempt(roster.refresh());
      const event = notice.type === 'event' ? notice.event : undefined;
      if (event?.type === 'message' && event.message.state === 'failed') this.attempt(tellSenders());
    });
    roster.on('change', () => this.attempt(Promise.all([tellSenders(), this.incoming.sweep()])));
    link.on('beat', () => this.attempt(this.isBehind ? this.catchUp() : roster.refresh()));
    link.on('down', () => {
      this.isBehind = true;
      this.stopWorker();
      roster.loseSight();
      decisions.suspend();
    });
    link.on('up', () => {
      decisions.resume();
      this.attempt(this.catchUp());
    });
    link.on('displaced', ({ message }) => {
      log.error('This controller has lost its host name', message);
      process.kill(process.pid, 'SIGTERM');
    });
    await this.catchUp();
  }

  /** Before the services close, so that requests under way can still end. */
  async stopServing(): Promise<void> {
    this.isServing = false;
    this.stopWorker();
    await this.incoming.close();
  }

  /** At the start, and after each outage. A new worker, since the old one may back off for a minute. */
  private readonly catchUp = coalesce(async () => {
    const { link, roster, projects, registry, teams } = this.context;
    if (!this.isBehind || !this.isServing) return;
    this.isBehind = false;
    try {
      this.stopWorker();
      await roster.refresh();
      await this.takeMail();
      await this.context.chat.load();
      this.worker = await this.connection.startWorker((job) => this.work(job as Job));
      link.tell({ type: 'changed' });
      this.attempt(
        projects.announceAll([...registry.all(), ...teams.all()].map(({ workspace }) => workspace)),
      );
    } catch (error) {
      this.isBehind = true;
      throw error;
    }
  });

  private stopWorker(): void {
    this.worker?.stop();
    this.worker = undefined;
  }

  private async work(job: Job): Promise<void> {
    if (job.type !== 'mail') return this.incoming.take(job);
    await this.takeMail();
    if (job.hasChat) await this.context.chat.load();
  }

  private readonly takeMail = coalesce(() =>
    this.context.mailbox.takeIn((offer) => refusalOf(this.context, offer)),
  );

  private attempt(task: Promise<unknown>): void {
    task.catch((error: unknown) => {
      if (this.isServing) this.context.log.error('Could not keep up with the fleet', messageOf(error));
    });
  }
}
