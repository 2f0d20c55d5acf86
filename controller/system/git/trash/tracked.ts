// Compares files with git's copies of them, byte for byte.
import { createHash } from 'node:crypto';
import { createReadStream, readFileSync, readlinkSync, type Stats } from 'node:fs';
import type { Git } from '../run';
import { RAW, type RawPath } from './folders';

/** A larger file is read in pieces. */
export const SMALL_BYTES = 4 * 2 ** 20;
export const GITLINK = '160000';

export interface Tracked {
  mode: string;
  id: string;
  /** Outside a sparse checkout, where it is rightly missing. */
  isSkipped: boolean;
}

export async function indexOf(git: Git): Promise<Map<RawPath, Tracked>> {
  const index = new Map<RawPath, Tracked>();
  // Otherwise git looks at the files, which may not be in its folder.
  const args = ['-c', 'sparse.expectFilesOutsideOfPatterns=true', 'ls-files', '-z', '-t', '--stage'];
  for (const line of (await git.bytes(args)).toString(RAW).split('\0')) {
    const tab = line.indexOf('\t');
    const [tag, mode = '', id = ''] = line.slice(0, tab).split(' ');
    if (tab > 0) index.set(line.slice(tab + 1), { mode, id, isSkipped: tag === 'S' });
  }
  return index;
}

/** The same for a commit. */
export async function treeOf(git: Git, commit: string): Promise<Map<RawPath, Tracked>> {
  const tree = new Map<RawPath, Tracked>();
  for (const line of (await git.bytes(['ls-tree', '-z', '-r', commit])).toString(RAW).split('\0')) {
    const tab = line.indexOf('\t');
    const [mode = '', , id = ''] = line.slice(0, tab).split(' ');
    if (tab > 0) tree.set(line.slice(tab + 1), { mode, id, isSkipped: true });
  }
  return tree;
}

/** Whether the file holds just the bytes of that blob. False if it can't be read. */
export async function isBlob(file: Buffer, stats: Stats, id: string): Promise<boolean> {
  try {
    if (stats.isSymbolicLink()) return isBlobOf(readlinkSync(file, 'buffer'), id);
    if (!stats.isFile()) return false;
    if (stats.size <= SMALL_BYTES) return isBlobOf(readFileSync(file), id);
    return (await digestOf(file, algorithmOf(id), `blob ${stats.size}\0`)) === id;
  } catch {
    return false;
  }
}

/** Whether the blob is the file with other line endings, or is Git LFS's pointer to it. */
export async function isConvertedBlob(file: Buffer, stats: Stats, id: string): Promise<boolean> {
  if (!stats.isFile()) return false;
  try {
    const text = stats.size <= SMALL_BYTES ? readFileSync(file, RAW) : '';
    if (text !== '' && isBlobOf(Buffer.from(text.replaceAll('\r\n', '\n'), RAW), id)) return true;
    const oid = await digestOf(file, 'sha256', '');
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${stats.size}\n`;
    return isBlobOf(Buffer.from(pointer), id);
  } catch {
    return false;
  }
}

function isBlobOf(bytes: Buffer, id: string): boolean {
  return createHash(algorithmOf(id)).update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === id;
}

async function digestOf(file: Buffer, algorithm: string, header: string): Promise<string> {
  const hash = createHash(algorithm).update(header);
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) hash.update(chunk);
  return hash.digest('hex');
}

function algorithmOf(id: string): string {
  return id.length === 40 ? 'sha1' : 'sha256';
}
