import { GenieError } from '../../../protocol/errors';
import { dropHeld } from '../../../protocol/held-place';
import type { GeniePaths } from '../../../protocol/paths';
import { followHostName } from '../data/renaming';
import { connectToFleet, type FleetConnection } from '../hosts/fleet-connection';
import { databaseTargetOf, type DatabaseTarget } from '../../config/database-target';
import { openStore, type Store } from '../../system/store/store';
import type { Log } from '../../support/log';
import { originalsOf } from './copies';
import { isSameTarget, readTarget, writeHeld } from './held';
import { asRefusal } from './holds';
import { scout } from './scout';

export interface Arrival {
  target: DatabaseTarget;
  store: Store;
  /** Set only when the database is on a server, which other hosts may share. */
  fleetConnection: FleetConnection | undefined;
  /** Why the database in the settings did not open. Set only when the former database was opened instead. */
  refusal?: GenieError;
}

/**
 * Opens the database that the settings name. If the last controller held back a change of
 * the settings, opens the one that it used.
 */
export async function arrive(paths: GeniePaths, log: Log): Promise<Arrival> {
  const wanted = databaseTargetOf(paths);
  const held = readTarget(paths.heldPlace);
  if (held && !isSameTarget(held, wanted)) {
    return open(held, undefined, paths, log).catch((error: unknown) => {
      if (!(error instanceof GenieError)) throw error;
      const note = `A change of database.url or host.name is held back; 'genie controller restart' applies it.`;
      throw new GenieError(error.code, `${error.message} ${note}`, error.details);
    });
  }
  const former = readTarget(paths.formerPlace);
  try {
    const arrival = await open(wanted, former?.host, paths, log);
    dropHeld(paths);
    return arrival;
  } catch (error) {
    const back =
      former &&
      !isSameTarget(former, wanted) &&
      (await open(former, wanted.host, paths, log).catch(() => undefined));
    if (!back) throw error;
    writeHeld(paths, back.target);
    return { ...back, refusal: asRefusal(error) };
  }
}

async function open(
  target: DatabaseTarget,
  formerHost: string | undefined,
  paths: GeniePaths,
  log: Log,
): Promise<Arrival> {
  await refuseOriginalsName(target, paths);
  const store = await openStore({ paths, url: target.url, log });
  try {
    const fleetConnection =
      store.pool &&
      (await connectToFleet(store.db, store.pool, { host: target.host, formerHost }, paths, log));
    if (!fleetConnection) await followHostName(store.db, paths, target.host);
    return { target, store, fleetConnection };
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** On a server, a copy has no rows of its own: those under the original's name are the very ones that the original uses. */
async function refuseOriginalsName({ url, host }: DatabaseTarget, paths: GeniePaths): Promise<void> {
  const originals = originalsOf(paths);
  if (!url || originals.length === 0) return;
  const holder = (await scout(url)).find(({ name }) => name === host);
  const original = originals.find(({ id }) => id === holder?.home);
  if (!original) return;
  throw new GenieError(
    'host_taken',
    `The host name "${host}" belongs to ${original.path}, of which this GENIE_HOME is a copy. Give the copy a name of its own, with "host": {"name": "…"} in ${paths.settings}.`,
  );
}
