import type { AwakeClock, Cancel } from './clock';

/** At most one timer for each key. After `close`, none is set and none fires. */
export class Timers<Key> {
  private readonly pending = new Map<Key, Cancel>();
  private closed = false;

  constructor(private readonly clock: AwakeClock) {}

  get isClosed(): boolean {
    return this.closed;
  }

  /** Replaces the key's timer, if it has one. */
  set(key: Key, delayMs: number, action: () => void): void {
    this.cancel(key);
    if (this.closed) return;
    const fire = (): void => {
      this.pending.delete(key);
      action();
    };
    this.pending.set(key, this.clock.after(delayMs, fire));
  }

  has(key: Key): boolean {
    return this.pending.has(key);
  }

  cancel(key: Key): void {
    this.pending.get(key)?.();
    this.pending.delete(key);
  }

  close(): void {
    this.closed = true;
    for (const key of [...this.pending.keys()]) this.cancel(key);
  }
}
