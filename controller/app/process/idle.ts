import type { AwakeClock } from '../../support/clock';

export const IDLE_EXIT_MS = 10 * 60 * 1000;

/** Tells when nobody has needed the controller for long enough. */
export class IdleWatch {
  private lastNeeded: number;

  constructor(private readonly clock: Pick<AwakeClock, 'now'>) {
    this.lastNeeded = clock.now();
  }

  touch(): void {
    this.lastNeeded = this.clock.now();
  }

  isOver(neededNow: boolean): boolean {
    if (neededNow) this.touch();
    return this.clock.now() - this.lastNeeded >= IDLE_EXIT_MS;
  }
}
