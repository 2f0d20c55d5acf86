import type { GenieEvent } from '../../../protocol/events';
import type { AwakeClock } from '../../support/clock';
import { watchUntil } from '../../support/poll';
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
export function readUntil<Value>(
  deps: NewsSource,
  { read, isFinal, test }: Reading<Value>,
  signal: AbortSignal,
  timeoutMs?: number,
): Promise<Value> {
  const nextChange = (waiting: AbortSignal): Promise<unknown> => nextNews(deps, test, waiting);
  return watchUntil(deps.clock, { read, isFinal, nextChange }, signal, timeoutMs);
}
