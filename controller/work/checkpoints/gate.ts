// Keeps a turn from changing files until its snapshot has read them, and notes when that fails.
import { HOOK_PATIENCE_MS } from '../../../protocol/hooks';
import type { Report } from '../../agents/driver/driver';
import { within } from '../../support/times';

/** How long a turn waits for its snapshot. */
const PATIENCE_MS = 15_000;
/** Between the signs that keep a waiting hook from giving up. */
const HOLD_MS = 500;

/** A snapshot that a turn is waiting for. */
export interface Reading {
  /** The turn has gone on, so the files may no longer be as they were. */
  isLate: boolean;
  /** Lets the turn go on. */
  finish: () => void;
}

type Pending = Reading & { agentId: string; since: number; done: Promise<void> };

export class Gate {
  private readonly pending = new Set<Pending>();

  constructor(private readonly patienceMs = PATIENCE_MS) {}

  shut(agentId: string): Reading {
    let open = (): void => undefined;
    const reading: Pending = {
      agentId,
      since: performance.now(),
      done: new Promise((resolve) => (open = resolve)),
      isLate: false,
      finish: () => {
        this.pending.delete(reading);
        open();
      },
    };
    this.pending.add(reading);
    return reading;
  }

  /** Resolves when the agent may go on, or has done so because its hook gave up. */
  async pass({ agent, hold, signal, replayed }: Report): Promise<void> {
    // A driver without hooks has no signal that means anything.
    const canGiveUp = hold !== undefined || !signal.aborted;
    const hasGone = (): boolean => replayed || (canGiveUp && signal.aborted);
    for (const reading of this.of(agent.id)) {
      let isRead = false;
      for (
        let waitedMs = 0;
        !isRead && !reading.isLate && !hasGone() && waitedMs < this.patienceMs;
        waitedMs += HOLD_MS
      ) {
        hold?.();
        isRead = await within(HOLD_MS, reading.done);
      }
      if (!isRead || hasGone()) reading.isLate = true;
    }
  }

  /** A tool that ends before any hook could have given up belongs to an earlier turn. */
  noteToolEnded(agentId: string): void {
    for (const reading of this.of(agentId))
      if (performance.now() - reading.since > HOOK_PATIENCE_MS) reading.isLate = true;
  }

  private of(agentId: string): Pending[] {
    return [...this.pending].filter((reading) => reading.agentId === agentId);
  }
}
