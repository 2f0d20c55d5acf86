import type { Agent } from '../../entities/agent';
import type { AwakeClock, Cancel } from '../../support/clock';
import { isDiskFull } from '../../support/disk-full';

const RETRY_MS = 2000;

/** Permission requests that a full disk kept from becoming rows. Without a row, no rule and no time-out applies. */
export class UnfiledRequests {
  private readonly retries = new Map<string, Cancel>();

  constructor(private readonly clock: AwakeClock) {}

  /** Rethrows any other error. */
  retryLater(agent: Agent, error: unknown, retry: () => void): void {
    if (!isDiskFull(error)) throw error;
    const { launch } = agent;
    this.forget(agent);
    const cancel = this.clock.after(RETRY_MS, () => {
      this.retries.delete(agent.id);
      if (agent.pane !== null && agent.launch === launch) retry();
    });
    this.retries.set(agent.id, cancel);
  }

  /** Drops the retry once the agent has moved on, so that its old request is not taken for its next dialog. */
  forget(agent: Agent): void {
    this.retries.get(agent.id)?.();
    this.retries.delete(agent.id);
  }

  close(): void {
    for (const cancel of this.retries.values()) cancel();
  }
}
