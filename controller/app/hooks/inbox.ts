import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { spoolCall, spooledFiles, type RawHookCall } from '../../../protocol/hooks';
import { mustBeMetered } from '../../../protocol/metering';
import type { GeniePaths } from '../../../protocol/paths';
import { outageIn } from '../../system/store/outage';
import type { AwakeClock, Cancel } from '../../support/clock';
import { readJson } from '../../support/files';
import type { Log } from '../../support/log';
import { within } from '../../support/times';
import { NOBODY_WAITS, type HookHandler, type WaitingHook } from '../../domain/hook-call';

const spooledCall: z.ZodType<RawHookCall> = z.object({
  agentId: z.string(),
  launch: z.int(),
  pid: z.int(),
  at: z.number(),
  body: z.string(),
});

/** Far longer than a hook needs to give up on the socket and write to the spool. */
const TWIN_WINDOW_MS = 60_000;
const OUTAGE_RETRY_MS = 1000;
/** In place of an answer: the database is away, so the call waits in the spool. */
const DEFERRED = Symbol('deferred');

/** Merges live and spooled hook calls into one stream: in order, and each call once. */
export class HookInbox {
  private replaying: Promise<void> = Promise.resolve();
  private closed = false;
  /** The spool holds calls that wait for the database. */
  private isStalled = false;
  private cancelRetry: Cancel | undefined;
  private readonly recent = new Map<string, { replayed: boolean; seenAt: number }>();

  constructor(
    private readonly paths: GeniePaths,
    private readonly handler: HookHandler,
    private readonly clock: AwakeClock,
    private readonly log: Log,
  ) {}

  /** Resolves once everything that is in the spool now has been handled. */
  replay(): Promise<void> {
    this.replaying = this.replaying
      .then(() => this.emptySpool())
      .catch((error: unknown) => this.log.error('The hook spool could not be read', error));
    return this.replaying;
  }

  async receive(call: RawHookCall, hook: WaitingHook): Promise<unknown> {
    // During an outage the replay gets limited time: against a server that drops packets it
    // takes seconds, and some hooks have no time limit of their own.
    const pass = this.replay();
    const isInTurn = await (this.isStalled ? within(OUTAGE_RETRY_MS, pass) : pass.then(() => true));
    if (this.closed) throw new Error('The controller is exiting.');
    const answer = await this.handle(call, false, hook);
    // Any reply would let the agent go on. After a failure its hook waits, and tries again.
    if (answer === DEFERRED && mustBeMetered(this.paths, call)) throw new Error('The database is away.');
    // A call without an answer that overtook spooled calls is spooled too, so that it is handled
    // again in its right order.
    if (answer !== DEFERRED && (answer !== undefined || (isInTurn && !this.isStalled))) return answer;
    this.recent.delete(keyOf(call));
    spoolCall(this.paths, call);
    return undefined;
  }

  /** From now on a call that is not handled stays in the spool, or goes there, for the next controller. */
  close(): void {
    this.closed = true;
  }

  private async emptySpool(): Promise<void> {
    for (let names = spooledFiles(this.paths); names.length > 0; names = spooledFiles(this.paths)) {
      for (const name of names) {
        if (this.closed) return;
        const file = path.join(this.paths.spool, name);
        const { data: call } = spooledCall.safeParse(readJson(file));
        if (!call) this.log.error(`Dropped the unreadable hook call ${name}`);
        else if ((await this.handle(call, true, NOBODY_WAITS)) === DEFERRED) return;
        rmSync(file, { force: true });
      }
    }
    this.isStalled = false;
  }

  private async handle(call: RawHookCall, replayed: boolean, hook: WaitingHook): Promise<unknown> {
    if (this.isTwin(call, replayed)) return undefined;
    const { agentId, launch, at, body } = call;
    let payload: unknown;
    try {
      payload = JSON.parse(body);
    } catch {
      // Not the parser's message: it quotes the payload.
      this.log.error(`A hook of agent ${agentId} sent no JSON`);
      return undefined;
    }
    try {
      return await this.handler({ agentId, launch, payload, at, replayed, ...hook });
    } catch (error) {
      if (this.closed) throw error;
      if (outageIn(error)) return this.defer(call);
      this.log.error(`A hook of agent ${agentId} failed`, error);
      return undefined;
    }
  }

  private defer(call: RawHookCall): typeof DEFERRED {
    this.recent.delete(keyOf(call));
    this.isStalled = true;
    this.cancelRetry?.();
    this.cancelRetry = this.clock.after(OUTAGE_RETRY_MS, () => void this.replay());
    return DEFERRED;
  }

  /**
   * Whether this call was already seen by the other way in. A hook that times out spools its
   * call, although its request may still wait on the socket.
   */
  private isTwin(call: RawHookCall, replayed: boolean): boolean {
    const now = this.clock.now();
    for (const [key, { seenAt }] of this.recent) {
      if (now - seenAt < TWIN_WINDOW_MS) break;
      this.recent.delete(key);
    }
    const key = keyOf(call);
    const twin = this.recent.get(key);
    this.recent.delete(key);
    if (twin && twin.replayed !== replayed) return true;
    this.recent.set(key, { replayed, seenAt: now });
    return false;
  }
}

function keyOf({ agentId, launch, pid, body }: RawHookCall): string {
  return `${agentId}/${launch}/${pid}/${createHash('sha256').update(body).digest('base64')}`;
}
