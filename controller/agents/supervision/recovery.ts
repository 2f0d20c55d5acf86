import { messageOf } from '../../../protocol/errors';
import type { Agent } from '../../entities/agent';
import type { Mailbox } from '../../state/messages/mailbox';
import { providerOf } from '../../providers/providers';
import type { TurnFailure } from '../../domain/provider-signals';
import type { AwakeClock, Cancel } from '../../support/clock';
import { derivedId } from '../../support/derived-id';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import type { AgentRegistry } from '../../state/agents/registry';

/** By the number of turns that have failed in a row; after the last, it is left to a person. */
const ERROR_DELAYS_MS = [5000, 15_000, 60_000, 180_000, 600_000];
/** For a limit that names no reset, or that still holds after it. */
const LIMIT_DELAYS_MS = [0, 60_000, 300_000, 900_000];
/** A provider may go on by itself at the reset, and should be first. */
const AFTER_RESET_MS = 5000;
/** A reset is a time of day, which passes also while the machine sleeps. */
const LONGEST_TIMER_MS = 30_000;

const GO_ON = {
  error: 'Your last turn ended in a passing API error. Go on with your task.',
  limit: 'Your last turn ended at a usage limit, which should have been reset by now. Go on with your task.',
};

/** How long after its latest failure an agent is told to go on; null for never. */
export function retryDelayMs(
  failure: TurnFailure,
  failuresInARow: number,
  resetInMs: number | null,
): number | null {
  if (failure.reason === 'error')
    return failure.isPassing ? (ERROR_DELAYS_MS[failuresInARow - 1] ?? null) : null;
  const step = Math.min(failuresInARow - (resetInMs === null ? 0 : 1), LIMIT_DELAYS_MS.length - 1);
  return Math.max(LIMIT_DELAYS_MS[step] ?? 0, (resetInMs ?? 0) + AFTER_RESET_MS);
}

export interface RecoveryDependencies {
  registry: AgentRegistry;
  mailbox: Mailbox;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** Tells an agent once to go on after a passing API error or a usage limit, unless it already has. */
export class Recovery {
  /** By the id of the notice that each will send. */
  private readonly planned = new Map<string, Cancel>();
  private readonly closing = new AbortController();

  constructor(private readonly deps: RecoveryDependencies) {}

  start(): void {
    const { bus, registry } = this.deps;
    bus.subscribe((event) => {
      const agent = event.type === 'agent' ? registry.get(event.agent.id) : undefined;
      if (agent) this.plan(agent);
    }, this.closing.signal);
    for (const agent of registry.running()) this.plan(agent);
  }

  close(): void {
    this.closing.abort();
    for (const cancel of this.planned.values()) cancel();
  }

  private plan(agent: Agent): void {
    const id = noticeIdOf(agent);
    if (id === null || this.planned.has(id)) return;
    this.checkIn(agent, id, 1000);
  }

  private checkIn(agent: Agent, id: string, delayMs: number): void {
    const { clock, log } = this.deps;
    const check = (): void => {
      this.check(agent, id).catch((error: unknown) => {
        log.error(`Could not tell ${agent.name} to go on`, messageOf(error));
        this.checkIn(agent, id, LONGEST_TIMER_MS);
      });
    };
    if (!this.closing.signal.aborted) this.planned.set(id, clock.after(delayMs, check));
  }

  private async check(agent: Agent, id: string): Promise<void> {
    const { mailbox } = this.deps;
    const { failure, failures = 1 } = agent.progress;
    if (!failure || noticeIdOf(agent) !== id) return void this.planned.delete(id);
    const failedAt = Date.parse(failure.at);
    const resetsAt =
      failure.reason === 'limit' ? await providerOf(agent.provider).limitReset?.(agent, failure) : null;
    const delayMs = retryDelayMs(failure, failures, resetsAt ? resetsAt.getTime() - failedAt : null);
    const leftMs = failedAt + (delayMs ?? 0) - Date.now();
    if (leftMs > 0) {
      this.checkIn(agent, id, Math.min(leftMs, LONGEST_TIMER_MS));
      return;
    }
    // Mail that is on its way starts a turn anyway.
    if (delayMs !== null && noticeIdOf(agent) === id && mailbox.openFor(agent).length === 0) {
      await mailbox.post({ id, from: 'genie', to: agent, body: GO_ON[failure.reason] });
    }
    this.planned.delete(id);
  }
}

/** One id per failure, so that a restarted controller does not say it again. */
function noticeIdOf({ id, status, progress: { failure } }: Agent): string | null {
  return status === 'running' && failure ? derivedId(id, 'go on', failure.at) : null;
}
