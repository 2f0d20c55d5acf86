import { EventEmitter } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import pg from 'pg';
import { coalesce } from '../../../protocol/coalesce';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import type { HostName } from './host-name';
import { partJoiner, toParts, type Notice } from './wire';

const CHANNEL = 'genie_fleet';
const BEAT_MS = 2000;
/** A connection that leaves a heartbeat unanswered for so many beats is given up. */
const MAX_MISSED_BEATS = 5;
const MAX_RECONNECT_MS = 2000;

interface LinkEvents {
  /** Connected again. Notices were missed in both directions. */
  up: [];
  down: [cause: unknown];
  beat: [];
  notice: [from: string, notice: Notice];
  /** Another controller took the name while this one was away. */
  displaced: [cause: GenieError];
}

/** The connection on which this host holds its name, beats, and exchanges notices. It comes back by itself. */
export class FleetLink extends EventEmitter<LinkEvents> {
  private client: pg.PoolClient | null = null;
  private outbox: Notice[] = [];
  private readonly statements = new KeyedQueue();
  private missedBeats = 0;
  private heart: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly pool: pg.Pool,
    private readonly hostName: HostName,
    private readonly log: Log,
  ) {
    super();
    this.setMaxListeners(0);
  }

  async open(): Promise<void> {
    await this.connect();
    this.heart = setInterval(() => this.beat(), BEAT_MS).unref();
  }

  /** To every other host, in order. While the link is down it is dropped. */
  tell(notice: Notice): void {
    this.outbox.push(notice);
    void this.flush();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.heart);
    await this.use((client) => this.hostName.release(client));
    this.outbox.push({ type: 'changed' });
    await this.flush();
    this.client?.release(true);
    this.client = null;
  }

  private readonly flush = coalesce(async () => {
    const notices = this.outbox.splice(0);
    if (notices.length === 0) return;
    const parts = toParts({ from: this.hostName.name, notices });
    await this.use((client) =>
      client.query('SELECT pg_notify($1, part) FROM unnest($2::text[]) AS part', [CHANNEL, parts]),
    );
  });

  private async connect(): Promise<void> {
    const client = await this.pool.connect();
    const join = partJoiner();
    client.on('error', (error) => this.drop(client, error));
    client.on('notification', ({ payload = '' }) => {
      try {
        const batch = join(payload) as { from: string; notices: Notice[] } | undefined;
        if (!batch || batch.from === this.hostName.name) return;
        for (const notice of batch.notices) this.emit('notice', batch.from, notice);
      } catch (error) {
        this.log.error("Could not take in another host's notice", messageOf(error));
      }
    });
    try {
      await this.hostName.claim(client);
      // Heartbeats and notices need not wait for the disk.
      await client.query(`SET synchronous_commit = off; LISTEN ${CHANNEL}`);
    } catch (error) {
      client.release(true);
      throw error;
    }
    this.client = client;
    this.missedBeats = 0;
  }

  /** One statement at a time. Never rejects: a failure takes the link down. */
  private use(task: (client: pg.PoolClient) => Promise<unknown>): Promise<void> {
    const { client } = this;
    return this.statements.run('link', async () => {
      if (client && client === this.client)
        await task(client).catch((error: unknown) => this.drop(client, error));
    });
  }

  private beat(): void {
    if (!this.client) return;
    if (this.missedBeats >= MAX_MISSED_BEATS) {
      this.drop(this.client, new Error('The server does not answer.'));
    } else if (this.missedBeats++ === 0) {
      void this.use(async (client) => {
        if (!(await this.hostName.renew(client))) throw new Error('Its row in hosts was replaced.');
        this.missedBeats = 0;
        this.emit('beat');
      });
    }
  }

  private drop(client: pg.PoolClient, cause: unknown): void {
    if (client !== this.client) return;
    this.client = null;
    client.release(true);
    if (this.isClosed) return;
    this.log.error('Lost the link to the other hosts', messageOf(cause));
    this.emit('down', cause);
    void this.reconnect();
  }

  private async reconnect(): Promise<void> {
    for (let delayMs = 100; !this.client; delayMs = Math.min(2 * delayMs, MAX_RECONNECT_MS)) {
      await pause(delayMs * (0.5 + Math.random() / 2));
      if (this.isClosed) return;
      try {
        await this.connect();
      } catch (error) {
        if (!(error instanceof GenieError) || error.code !== 'host_taken') continue;
        this.emit('displaced', error);
        return;
      }
    }
    this.log.info('The link to the other hosts is back');
    this.emit('up');
  }
}

/** For the link and the job queue, which both hold a connection for good. */
export function fleetPool(config: pg.PoolConfig): pg.Pool {
  const pool = new pg.Pool(config);
  // Whoever uses a connection hears of its failure; an idle one is simply replaced.
  pool.on('error', () => undefined).on('connect', (client) => client.on('error', () => undefined));
  return pool;
}
