/**
 * VS Code redraws a tree at once only if it was last told of a change over 200 ms ago. Else it waits for
 * 200 ms without one, which thirty busy agents never give it.
 */
export const REDRAW_GAP_MS = 205;

/** A small change often comes just before a change of state, which would then have to wait out the gap. */
export const HOLD_MS = 100;

/** Runs a task at once, or as soon as the gap since its last run has passed. */
export class Pacer {
  private timer: NodeJS.Timeout | undefined;
  private hold: NodeJS.Timeout | undefined;
  private isDue = false;

  constructor(private readonly task: () => void) {}

  /** Leaves a moment for something more urgent to share the run. */
  requestSoon(): void {
    if (!this.isDue) this.hold ??= setTimeout(() => this.request(), HOLD_MS);
  }

  request(): void {
    clearTimeout(this.hold);
    this.hold = undefined;
    this.isDue = this.timer !== undefined;
    if (this.isDue) return;
    this.task();
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (this.isDue) this.request();
    }, REDRAW_GAP_MS);
  }

  dispose(): void {
    clearTimeout(this.hold);
    clearTimeout(this.timer);
  }
}
