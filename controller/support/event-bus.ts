import type { GenieEvent } from '../../protocol/events';
import type { Log } from './log';

type Listener = (event: GenieEvent) => void;

/** How services hear about each other, and clients about all of them. */
export class EventBus {
  private readonly listeners = new Set<Listener>();

  constructor(private readonly log: Log) {}

  /** Listens until `signal` aborts, or for good. */
  subscribe(listener: Listener, signal?: AbortSignal): void {
    if (signal?.aborted) return;
    this.listeners.add(listener);
    signal?.addEventListener('abort', () => this.listeners.delete(listener), { once: true });
  }

  /** Resolves at the first event that passes `test`, when `signal` aborts, or after `patienceMs`. */
  first(test: (event: GenieEvent) => boolean, signal: AbortSignal, patienceMs?: number): Promise<void> {
    return new Promise((resolve) => {
      const over = new AbortController();
      const end = (): void => {
        clearTimeout(timer);
        over.abort();
        resolve();
      };
      // Not `AbortSignal.timeout`: inside `AbortSignal.any`, Node 20 collects that as garbage before it fires.
      const timer = patienceMs === undefined ? undefined : setTimeout(end, patienceMs);
      if (signal.aborted) end();
      signal.addEventListener('abort', end, { signal: over.signal });
      this.subscribe((event) => {
        if (test(event)) end();
      }, over.signal);
    });
  }

  publish(event: GenieEvent): void {
    for (const listener of [...this.listeners]) {
      try {
        listener(event);
      } catch (error) {
        this.log.error(`A listener failed on the ${event.type} event`, error);
      }
    }
  }
}
