const NEVER = new Promise<never>(() => undefined);

/**
 * Kills a controller that runs inside the test's process. All its queries, driver calls and timers pass through
 * here, and once the fuse has blown none of them starts or returns.
 */
export class Fuse {
  isBlown = false;
  /** Resolves when it blows. */
  readonly blown: Promise<void>;
  private stepsLeft = Infinity;
  private announce = (): void => undefined;

  constructor() {
    this.blown = new Promise((resolve) => (this.announce = resolve));
  }

  blow(): void {
    this.isBlown = true;
    this.announce();
  }

  /** The moments before and after each write, and each act on an agent, are a step each. */
  blowAfter(steps: number): void {
    this.stepsLeft = steps;
  }

  async guard<T>(work: () => Promise<T>, isStep: boolean): Promise<T> {
    if (this.trips(isStep)) return NEVER;
    const [outcome] = await Promise.allSettled([work()]);
    if (this.trips(isStep)) return NEVER;
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  private trips(isStep: boolean): boolean {
    if (isStep && --this.stepsLeft === 0) this.blow();
    return this.isBlown;
  }
}
