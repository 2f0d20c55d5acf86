import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { flush } from '../../support/files';

/** A file has a size; a folder has none, and comes before what it holds. */
type Entry = [name: string, size: number | null];

const WRITES_AT_ONCE = 16;

/** A line of JSON that lists the entries, then the files' bytes. The window spans a new database's three like folders. */
export function packFolder(folder: string): Buffer {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  const contents = names.map((name) => {
    const file = path.join(folder, name);
    return statSync(file).isDirectory() ? null : readFileSync(file);
  });
  const entries = names.map((name, at): Entry => [name, contents[at]?.length ?? null]);
  const whole = [Buffer.from(`${JSON.stringify(entries)}\n`), ...contents.filter((bytes) => bytes !== null)];
  return brotliCompressSync(Buffer.concat(whole), {
    params: { [constants.BROTLI_PARAM_QUALITY]: 6, [constants.BROTLI_PARAM_LGWIN]: 24 },
  });
}

/** Resolves once everything is on the disk. */
export async function unpackFolder(archive: Buffer, folder: string): Promise<void> {
  const whole = brotliDecompressSync(archive, { chunkSize: 2 ** 20 });
  let offset = whole.indexOf('\n') + 1;
  const files: [string, Buffer][] = [];
  const folders = [folder];
  for (const [name, size] of JSON.parse(whole.toString('utf8', 0, offset)) as Entry[]) {
    if (size === null) folders.push(path.join(folder, name));
    else files.push([path.join(folder, name), whole.subarray(offset, (offset += size))]);
  }
  for (const each of folders) mkdirSync(each, { recursive: true, mode: 0o700 });
  const writeRest = async (): Promise<void> => {
    for (let next = files.pop(); next; next = files.pop()) await flush(...next);
  };
  await Promise.all(Array.from({ length: WRITES_AT_ONCE }, writeRest));
  await Promise.all(folders.map((each) => flush(each)));
}
