import { isDeepStrictEqual } from 'node:util';
import type { GeniePaths } from '../../../protocol/paths';
import { readUserSettings } from '../../config/settings/reader';
import type { Settings } from '../../config/settings/schema';
import type { AwakeClock, Cancel } from '../../support/clock';
import { watchFile } from '../../support/file-watch';

/** An editor may empty the file before it writes it, and an empty file would lift every budget. */
const SETTLE_MS = 50;

/** Calls `onChange` when the user's settings are saved with other prices. */
export function watchPrices(
  { paths, clock }: { paths: GeniePaths; clock: AwakeClock },
  onChange: () => void,
  signal: AbortSignal,
): void {
  let known = pricesIn(paths);
  let cancel: Cancel | undefined;
  const compare = (): void => {
    const prices = pricesIn(paths);
    if (signal.aborted || prices === undefined || isDeepStrictEqual(prices, known)) return;
    known = prices;
    onChange();
  };
  const compareLater = (): void => {
    cancel?.();
    cancel = clock.after(SETTLE_MS, compare);
  };
  watchFile(paths.settings, compareLater, signal);
}

/** Undefined while the file is broken. */
function pricesIn(paths: GeniePaths): Settings['prices'] | undefined {
  try {
    return readUserSettings(paths).settings.prices;
  } catch {
    return undefined;
  }
}
