import { rm } from 'node:fs/promises';
import { digest } from '../../../../protocol/paths';
import { namesIn } from '../../../support/folders';
import type { SnapshotStore } from './store';
import { forgetCheckouts } from './take';

export interface StillNeeded {
  snapshots: string[];
  /** The tops of the checkouts that will have more snapshots. */
  checkouts: string[];
}

/** Frees the space of all else. `needed` is asked once no snapshot is being taken. */
export function sweepStore(store: SnapshotStore, needed: () => Promise<StillNeeded>): Promise<void> {
  const keepOnly = async (folder: string, names: string[]): Promise<number> => {
    const kept = new Set(names);
    const others = namesIn(store.fileOf(folder)).filter((name) => !kept.has(name));
    for (const name of others) await rm(store.fileOf(folder, name), { recursive: true, force: true });
    return others.length;
  };
  return store.alone(async () => {
    const { snapshots, checkouts } = await needed();
    const ids = [...snapshots, ...store.fresh()].filter((id) => store.has(id));
    if (ids.length + checkouts.length === 0) {
      forgetCheckouts(store);
      // Without its HEAD, what a kill leaves of it is made into a store anew.
      for (const name of ['HEAD', 'mirrors', 'snapshots', 'refs', ''])
        await rm(store.fileOf(name), { recursive: true, force: true });
      return;
    }
    const mirrors = checkouts.map(digest);
    if ((await keepOnly('mirrors', mirrors)) > 0) forgetCheckouts(store);
    await keepOnly('snapshots', ids);
    await keepOnly('displaced', ids);
    await keepOnly(
      'parts',
      [...new Set(ids)].flatMap((id) => partsOf(store, id)),
    );
    if ((await keepOnly('refs/snapshots', ids)) + (await keepOnly('refs/mirrors', mirrors)) === 0) return;
    await store.git().run(['repack', '-a', '-d', '-q', '-n', '--no-write-bitmap-index']);
    await store.git().run(['prune', '--expire=now']);
  });
}

function partsOf(store: SnapshotStore, id: string): string[] {
  const { repositories } = store.read(id);
  return [
    ...repositories.flatMap(({ index }) => (index ? [index.part, ...Object.values(index.shared)] : [])),
    ...[...repositories, ...store.displacedFrom(id)].flatMap(({ pack }) => pack ?? []),
  ];
}
