import type { GenieEvent } from '../../../protocol/events';
import type { AwakeClock } from '../../support/clock';
import type { FleetLink } from './link';
import type { Roster } from './roster';
import type { Notice } from './wire';

interface NewsSource {
  link: FleetLink;
  roster: Roster;
  clock: AwakeClock;
}

interface Reading<Value> {
  read: () => Promise<Value>;
  isFinal: (value: Value) => boolean;
  test: (event: GenieEvent) => boolean;
}

/** Resolves when another host has news that passes `test`, when some may have been missed, or when `signal` aborts. */
function nextNews(
  { link, roster }: NewsSource,
  test: (event: GenieEvent) => boolean,
  signal: AbortSignal,
): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      link.off('notice', onNotice);
      roster.off('change', end);
      signal.removeEventListener('abort', end);
      resolve();
    };
    const onNotice = (_from: string, notice: Notice): void => {
      if (notice.type === 'changed' || (notice.type === 'event' && test(notice.event))) end();
    };
    link.on('notice', onNotice);
    roster.on('change', end);
    signal.addEventListener('abort', end);
    if (signal.aborted) end();
  });
}

/** Reads until `isFinal`, again after each piece of news that passes `test`. Gives the last reading on an abort or a time-out. */
export async function readUntil<Value>(
  deps: NewsSource,
  { read, isFinal, test }: Reading<Value>,
  signal: AbortSignal,
  timeoutMs?: number,
): Promise<Value> {
  const over = new AbortController();
  const cancel = timeoutMs === undefined ? undefined : deps.clock.after(timeoutMs, () => over.abort());
  const waiting = AbortSignal.any([signal, over.signal]);
  try {
    for (;;) {
      // Listens before it reads, so that no change falls between the two.
      const news = nextNews(deps, test, waiting);
      const value = await read();
      if (isFinal(value) || waiting.aborted) return value;
      await news;
    }
  } finally {
    cancel?.();
    over.abort();
  }
}
