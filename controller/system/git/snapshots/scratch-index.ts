import { randomUUID } from 'node:crypto';
import { readFile, rm, utimes, writeFile } from 'node:fs/promises';
import type { Git } from '../run';
import type { RepositoryState, SnapshotStore } from './store';

type SavedIndex = RepositoryState['index'];

/** Saves what `edit` makes of a saved index, or of none. */
export function editIndex(
  store: SnapshotStore,
  git: Git,
  index: SavedIndex,
  edit: (scratch: Git) => Promise<unknown>,
): Promise<SavedIndex> {
  const whole = git.with({ GIT_CONFIG_PARAMETERS: "'core.splitIndex=false'" });
  return withIndex(store, whole, async (scratch, file) => {
    if (index) {
      await writeFile(file, await store.readPart(index.part));
      // With no time on the index, git reads no recent file again, for which it would run that file's filter.
      await utimes(file, 0, 0);
    }
    await edit(scratch);
    const part = await store.writePart(await readFile(file));
    return { shared: {}, modifiedMs: Date.now(), ...index, part };
  });
}

export async function withIndex<T>(
  store: SnapshotStore,
  git: Git,
  task: (git: Git, file: string) => Promise<T>,
): Promise<T> {
  const file = store.fileOf(`index-${randomUUID()}`);
  try {
    return await task(git.with({ GIT_INDEX_FILE: file }), file);
  } finally {
    await rm(file, { force: true });
  }
}
