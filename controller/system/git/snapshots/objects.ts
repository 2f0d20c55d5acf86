// Copies commits and staged contents out of a repository and back, since its own git may prune them.
import { GitError } from '../run';
import { entriesOf } from './paths';
import type { Repository } from './repository';
import type { SnapshotStore } from './store';

/** The objects in these revisions, which are given as to `git rev-list`. */
export async function objectsIn({ git }: Repository, revisions: string[]): Promise<string[]> {
  const listing = await git.run([
    'rev-list',
    '--objects',
    '--no-object-names',
    '--missing=allow-any',
    ...revisions,
  ]);
  return listing.split('\n').filter(Boolean);
}

/** The contents in the index that the commit does not have at the same path. */
export async function stagedObjects(
  { git }: Repository,
  head: string | null,
  listing: Buffer,
): Promise<string[]> {
  const entries = entriesOf(listing).filter((entry) => !entry.startsWith('160000'));
  const tree = head === null ? '' : (await git.bytes(['ls-tree', '-r', '-z', head])).toString('latin1');
  const committed = new Set(tree.match(/(?<=(?:^|\0)\d+ blob )\w+/g));
  return entries.map((entry) => entry.slice(7, entry.indexOf(' ', 7))).filter((id) => !committed.has(id));
}

/** Puts those of the objects that exist into a part of the store. Null if there are none, or more than `maxBytes`. */
export async function packObjects(
  store: SnapshotStore,
  { git }: Repository,
  objects: string[],
  maxBytes = Infinity,
): Promise<string | null> {
  if (objects.length === 0) return null;
  const check = ['cat-file', '--batch-check=%(objectname) %(objectsize:disk)'];
  const sizes = await git.feed(check, `${[...new Set(objects)].join('\n')}\n`);
  const present = [...sizes.matchAll(/^(\w+) (\d+)$/gm)];
  if (present.reduce((sum, [, , size]) => sum + Number(size), 0) > maxBytes) return null;
  const input = present.map(([, id = '']) => `${id}\n`).join('');
  return store.writePart(
    await git.bytes(['pack-objects', '--stdout', '--quiet', '--window=0'], undefined, input),
  );
}

export async function unpackObjects(store: SnapshotStore, { git }: Repository, pack: string): Promise<void> {
  await git.bytes(['unpack-objects', '-q'], undefined, await store.readPart(pack));
}

/** Whether the repository has a commit, with all that it needs. */
export async function hasCommit({ git }: Repository, commit: string): Promise<boolean> {
  try {
    await git.run(['rev-list', '--objects', '--quiet', commit, '--not', '--all']);
    return true;
  } catch (error) {
    if (error instanceof GitError && error.run.status === 128) return false;
    throw error;
  }
}
