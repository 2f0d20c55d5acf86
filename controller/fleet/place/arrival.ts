import { GenieError } from '../../../protocol/errors';
import { dropHeld } from '../../../protocol/held-place';
import type { GeniePaths } from '../../../protocol/paths';
import { followHostName } from '../data/renaming';
import { connectToFleet, type FleetConnection } from '../hosts/seat';
import { databaseTargetOf, type DatabaseTarget } from '../../config/database-target';
import { openStore, type Store } from '../../system/store/store';
import type { Log } from '../../support/log';
import { isSamePlace, readPlace, writeHeld } from './held';
import { asRefusal } from './holds';

export interface Arrival {
  place: DatabaseTarget;
  store: Store;
  /** Only on a database server, which other hosts may share. */
  seat: FleetConnection | undefined;
  /** Set when the database in the settings did not open, and the former one was opened instead: the reason why. */
  refusal?: GenieError;
}

/**
 * Opens the database that the settings name. If the last controller held back a change of
 * the settings, opens the one that it used.
 */
export async function arrive(paths: GeniePaths, log: Log): Promise<Arrival> {
  const wanted = databaseTargetOf(paths);
  const held = readPlace(paths.heldPlace);
  if (held && !isSamePlace(held, wanted)) {
    return open(held, undefined, paths, log).catch((error: unknown) => {
      if (!(error instanceof GenieError)) throw error;
      const note = `A change of database.url or host.name is held back; 'genie controller restart' applies it.`;
      throw new GenieError(error.code, `${error.message} ${note}`, error.details);
    });
  }
  const former = readPlace(paths.formerPlace);
  try {
    const arrival = await open(wanted, former?.host, paths, log);
    dropHeld(paths);
    return arrival;
  } catch (error) {
    const back =
      former &&
      !isSamePlace(former, wanted) &&
      (await open(former, wanted.host, paths, log).catch(() => undefined));
    if (!back) throw error;
    writeHeld(paths, back.place);
    return { ...back, refusal: asRefusal(error) };
  }
}

async function open(
  place: DatabaseTarget,
  formerHost: string | undefined,
  paths: GeniePaths,
  log: Log,
): Promise<Arrival> {
  const store = await openStore({ paths, url: place.url, log });
  try {
    const seat =
      store.pool &&
      (await connectToFleet(store.db, store.pool, { host: place.host, formerHost }, paths, log));
    if (!seat) await followHostName(store.db, paths, place.host);
    return { place, store, seat };
  } catch (error) {
    await store.close();
    throw error;
  }
}
