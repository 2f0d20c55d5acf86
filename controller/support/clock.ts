const TICK_MS = 1000;
/** A longer gap between two ticks means that the machine slept or the process was paused. */
const MAX_TICK_GAP_MS = 3 * TICK_MS;

export type Cancel = () => void;

/** Time that stands still while the machine sleeps, so that waking up fires no pile of time-outs. */
export class AwakeClock {
  private awakeMs = 0;
  private lastReading: number;
  private readonly ticker: NodeJS.Timeout;

  constructor(private readonly readMs: () => number = () => performance.now()) {
    this.lastReading = readMs();
    this.ticker = setInterval(() => this.now(), TICK_MS).unref();
  }

  /** Milliseconds awake since the clock was made. */
  now(): number {
    const reading = this.readMs();
    const gap = reading - this.lastReading;
    this.awakeMs += gap > MAX_TICK_GAP_MS ? TICK_MS : gap;
    this.lastReading = reading;
    return this.awakeMs;
  }

  after(delayMs: number, action: () => void): Cancel {
    const due = this.now() + delayMs;
    const arm = (waitMs: number): NodeJS.Timeout =>
      // setTimeout takes at most 2^31 - 1 ms.
      setTimeout(check, Math.min(Math.ceil(waitMs), 2 ** 31 - 1));
    const check = (): void => {
      const left = due - this.now();
      if (left > 0) timer = arm(left);
      else action();
    };
    let timer = arm(delayMs);
    return () => clearTimeout(timer);
  }

  /** For short pauses, which need not outlast a sleep of the machine, and should not be rounded up. */
  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => setTimeout(resolve, delayMs));
  }

  dispose(): void {
    clearInterval(this.ticker);
  }
}
