// A program of its own, because creating a database takes over 600 MB that a process never gives back.
import { open, readdir } from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../../protocol/errors';
import { startPglite } from './pglite';

const FLUSHES_AT_ONCE = 16;

async function create(folder: string): Promise<void> {
  await (await startPglite(folder, { durable: false })).close();
  const unflushed = ['.', ...(await readdir(folder, { recursive: true }))];
  const flushRest = async (): Promise<void> => {
    for (let name = unflushed.pop(); name !== undefined; name = unflushed.pop()) {
      const file = await open(path.join(folder, name));
      await file.sync();
      await file.close();
    }
  };
  await Promise.all(Array.from({ length: FLUSHES_AT_ONCE }, flushRest));
}

const [folder] = process.argv.slice(2);
(folder ? create(folder) : Promise.reject(new Error('no folder was named'))).then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(messageOf(error));
    process.exit(1);
  },
);
