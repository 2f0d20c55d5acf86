import type { GenieEvent } from '../../../protocol/events';
import type { EventBus } from '../../support/event-bus';
import type { Store } from './store';

const GATHER_MS = 500;

export interface Writer {
  /** Remembers what the event calls for. False if it calls for nothing. */
  note: (event: GenieEvent) => boolean;
  /** Writes all that was noted. It never runs twice at once. */
  write: () => Promise<void>;
  onError: (error: unknown) => void;
}

/**
 * Batches the writes that events call for, and does them half a second later so that no
 * event waits. What is left is written when the store closes.
 */
export function writeBehind(bus: EventBus, store: Store, { note, write, onError }: Writer): void {
  const listening = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let writing = Promise.resolve();

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    writing = writing.then(write).catch(onError);
    return writing;
  }

  bus.subscribe((event) => {
    if (note(event)) timer ??= setTimeout(() => void flush(), GATHER_MS).unref();
  }, listening.signal);
  store.beforeClose(() => {
    listening.abort();
    return flush();
  });
}
