import { existsSync } from 'node:fs';
import { z } from 'zod';
import { controllerLost, type ControllerClient } from '../../protocol/client';
import { pause } from '../../protocol/dial';
import { sessionMethods } from '../../protocol/methods/sessions';
import { WATCH_STATES, type SessionEvent } from '../../protocol/sessions';
import { isLost, type Session } from '../session';

/** Changes that come together, as a snapshot's do, go into one reply. */
const GATHER_MS = 100;
/** The longest that a timer can run. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export const WATCH_TOOL = {
  description:
    'Wait until siblings enter one of `states`, and return those events. A change between two calls is kept for the next. With `snapshot`, the first call also returns the siblings that are in such a state already.',
  inputSchema: {
    ...sessionMethods['sessions/watch'].params.shape,
    timeoutMs: z.int().positive().max(MAX_TIMEOUT_MS).default(300_000),
  },
};

export type WatchParams = z.output<z.ZodObject<typeof WATCH_TOOL.inputSchema>>;

/** `sessions watch` as request and reply. It keeps listening between calls, so that no change falls between two. */
export class Watcher {
  private client: Promise<ControllerClient> | undefined;
  /** Each sibling's latest event, unless a call has returned it. */
  private readonly untold = new Map<string, SessionEvent>();
  private readonly lastKeys = new Map<string, string>();
  private readonly waiting = new Set<() => void>();

  constructor(private readonly session: Session) {}

  async next(
    { states, snapshot, timeoutMs }: WatchParams,
    signal: AbortSignal,
  ): Promise<{ events: SessionEvent[]; timed_out: boolean }> {
    signal.throwIfAborted();
    const events: SessionEvent[] = [];
    const found = new AbortController();
    const collect = (): void => {
      for (const [link, event] of this.untold) {
        if (!states.includes(event.status) || (event.snapshot && !snapshot)) continue;
        this.untold.delete(link);
        events.push(event);
        found.abort();
      }
    };
    const timeUp = setTimeout(() => found.abort(), timeoutMs);
    const over = new Promise((resolve) => {
      for (const each of [signal, found.signal]) each.addEventListener('abort', resolve);
    });
    try {
      do {
        const client = await this.listen();
        await this.forgetClosed(client);
        this.waiting.add(collect);
        collect();
        await Promise.race([over, client.closed]);
        if (events.length === 0 && existsSync(this.session.paths.stopMarker)) throw controllerLost();
      } while (!found.signal.aborted && !signal.aborted);
      if (events.length > 0) await pause(GATHER_MS);
      return { events, timed_out: events.length === 0 };
    } finally {
      clearTimeout(timeUp);
      this.waiting.delete(collect);
    }
  }

  close(): void {
    this.session.close();
  }

  private listen(): Promise<ControllerClient> {
    this.client ??= this.subscribe().catch((error: unknown) => {
      this.reset();
      throw error;
    });
    return this.client;
  }

  private async subscribe(): Promise<ControllerClient> {
    // A request that may be repeated, in case this controller is on its way out.
    await this.session.request('controller/status', {});
    const client = await this.session.connect();
    client.onEvent((event) => {
      if (event.type === 'session') this.hear(event.session);
    });
    await client.request('sessions/watch', { states: [...WATCH_STATES] });
    void client.closed.then(() => this.reset());
    return client;
  }

  private reset(): void {
    this.client = undefined;
    this.session.close();
  }

  private hear({ snapshot, ...event }: SessionEvent): void {
    const key = `${event.status} ${event.prompt?.id ?? ''} ${event.cursor_end ?? ''}`;
    const before = this.lastKeys.get(event.link);
    // A new controller opens with a snapshot, in which only what differs is news.
    if (snapshot && before === key) return;
    this.lastKeys.set(event.link, key);
    this.untold.set(event.link, snapshot && before === undefined ? { ...event, snapshot } : event);
    for (const collect of this.waiting) collect();
  }

  /** That a sibling finished stays news after it has gone; that it worked or waited does not. */
  private async forgetClosed(client: ControllerClient): Promise<void> {
    const kept = [...this.untold.values()].filter(({ status, snapshot }) => status !== 'done' || snapshot);
    try {
      const { sessions } = await client.request('sessions/list', {});
      for (const event of kept) {
        const isClosed = !sessions.some(({ link }) => link === event.link);
        if (isClosed && this.untold.get(event.link) === event) this.untold.delete(event.link);
      }
    } catch (error) {
      if (!isLost(error)) throw error;
    }
  }
}
