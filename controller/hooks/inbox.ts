import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { spooledFiles, type RawHookCall } from '../../protocol/hooks';
import type { GeniePaths } from '../../protocol/paths';
import type { AwakeClock } from '../support/clock';
import { readJson } from '../support/files';
import type { Log } from '../support/log';
import type { HookHandler } from './hook-call';

const spooledCall: z.ZodType<RawHookCall> = z.object({
  agentId: z.string(),
  launch: z.int(),
  pid: z.int(),
  at: z.number(),
  body: z.string(),
});

/** Far longer than a hook needs to give up on the socket and write to the spool. */
const TWIN_WINDOW_MS = 60_000;

/** Merges live and spooled hook calls into one stream: in order, and each call once. */
export class HookInbox {
  private replaying: Promise<void> = Promise.resolve();
  private closed = false;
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

  async receive(call: RawHookCall, signal: AbortSignal): Promise<unknown> {
    await this.replay();
    if (this.closed) throw new Error('The controller is exiting.');
    return this.handle(call, false, signal);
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
        if (call) await this.handle(call, true, AbortSignal.abort());
        else this.log.error(`Dropped the unreadable hook call ${name}`);
        rmSync(file, { force: true });
      }
    }
  }

  private async handle(call: RawHookCall, replayed: boolean, signal: AbortSignal): Promise<unknown> {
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
      return await this.handler({ agentId, launch, payload, at, replayed, signal });
    } catch (error) {
      if (this.closed) throw error;
      this.log.error(`A hook of agent ${agentId} failed`, error);
      return undefined;
    }
  }

  /** A hook that ran out of patience spools its call, although the request may be waiting on the socket too. */
  private isTwin(call: RawHookCall, replayed: boolean): boolean {
    const now = this.clock.now();
    for (const [key, { seenAt }] of this.recent) {
      if (now - seenAt < TWIN_WINDOW_MS) break;
      this.recent.delete(key);
    }
    const key = `${call.agentId}/${call.launch}/${call.pid}/${createHash('sha256').update(call.body).digest('base64')}`;
    const twin = this.recent.get(key);
    this.recent.delete(key);
    if (twin && twin.replayed !== replayed) return true;
    this.recent.set(key, { replayed, seenAt: now });
    return false;
  }
}
