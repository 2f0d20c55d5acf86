import { constants, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import path from 'node:path';
import { systemCodeOf } from '../../../protocol/errors';

/** Some file systems keep times this coarsely, so a file this fresh can change again and look the same. */
const TIME_GRAIN_MS = 2000;
const COPIES_AT_ONCE = 16;

/**
 * Copies a database that is in use, as a crash would leave it. The bulk is copied while queries go on;
 * only what changed meanwhile is copied again, inside `holdStill`.
 */
export async function snapshot(
  folder: string,
  copy: string,
  holdStill: (work: () => Promise<void>) => Promise<void>,
): Promise<void> {
  /** By name: how each copied file looked, or null where that says nothing. */
  const copied = new Map<string, string | null>();
  const update = async (name: string): Promise<void> => {
    const [from, to] = [path.join(folder, name), path.join(copy, name)];
    const found = statSync(from, { throwIfNoEntry: false });
    if (found?.isDirectory()) mkdirSync(to, { recursive: true, mode: 0o700 });
    if (!found?.isFile()) return;
    const look = `${found.ino} ${found.size} ${found.mtimeMs}`;
    if (copied.get(name) === look) return;
    copied.set(name, Date.now() - found.mtimeMs > TIME_GRAIN_MS ? look : null);
    await copyFile(from, to, constants.COPYFILE_FICLONE).catch((error: unknown) => {
      if (systemCodeOf(error) !== 'ENOENT') throw error;
      copied.set(name, null);
    });
  };
  const pass = async (): Promise<void> => {
    const names = new Set(readdirSync(folder, { recursive: true, encoding: 'utf8' }));
    for (const name of copied.keys()) {
      if (!names.has(name)) rmSync(path.join(copy, name), { force: true });
    }
    const left = [...names];
    const copyRest = async (): Promise<void> => {
      for (let name = left.shift(); name !== undefined; name = left.shift()) await update(name);
    };
    await Promise.all(Array.from({ length: COPIES_AT_ONCE }, copyRest));
  };
  await pass();
  await holdStill(pass);
}
