// Git LFS prunes the files that no ref leads to, so an entry keeps those that its own objects point at.
import { constants, existsSync, mkdirSync } from 'node:fs';
import { copyFile, link, rename } from 'node:fs/promises';
import path from 'node:path';
import { namesIn } from '../../../support/folders';
import { lfsStoreOf } from '../lfs';
import type { Git } from '../run';

const MAX_POINTER_BYTES = 1024;
const POINTER = /^oid sha256:([\da-f]{64})$/gm;
const ID = /^[\da-f]{64}$/;

export async function keepLargeFiles(main: Git, objects: string[], folder: string): Promise<void> {
  const store = await lfsStoreOf(main);
  if (namesIn(store).length === 0) return;
  const read = async (flag: string, ids: string[]): Promise<string> =>
    (await main.bytes(['cat-file', flag], undefined, ids.map((id) => `${id}\n`).join(''))).toString();
  const small = [...(await read('--batch-check', objects)).matchAll(/^(\w+) blob (\d+)$/gm)].flatMap(
    ([, id = '', size]) => (Number(size) < MAX_POINTER_BYTES ? [id] : []),
  );
  for (const [, id = ''] of (await read('--batch', small)).matchAll(POINTER))
    await share(placeIn(store, id), path.join(folder, id));
}

export async function returnLargeFiles(main: Git, folder: string): Promise<void> {
  const store = await lfsStoreOf(main);
  for (const id of namesIn(folder).filter((name) => ID.test(name)))
    await share(path.join(folder, id), placeIn(store, id));
}

function placeIn(store: string, id: string): string {
  return path.join(store, id.slice(0, 2), id.slice(2, 4), id);
}

/** These files never change, so on one disk a second name is as good as a copy. */
async function share(from: string, to: string): Promise<void> {
  if (!existsSync(from) || existsSync(to)) return;
  mkdirSync(path.dirname(to), { recursive: true });
  await link(from, to).catch(async () => {
    await copyFile(from, `${to}.part`, constants.COPYFILE_FICLONE);
    await rename(`${to}.part`, to);
  });
}
