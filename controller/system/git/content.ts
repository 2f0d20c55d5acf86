import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { chmod, lstat, mkdir, readFile, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';

export const KINDS = ['file', 'executable', 'link'] as const;

/** A file as git would keep it, or null where there is none. A link's bytes are where it points. */
export type Content = { kind: (typeof KINDS)[number]; bytes: Buffer } | null;

export async function readContent(file: string): Promise<Content> {
  const found = await lstat(file).catch(() => null);
  if (found?.isSymbolicLink()) return { kind: 'link', bytes: await readlink(file, 'buffer') };
  if (!found?.isFile()) return null;
  return { kind: found.mode & 0o100 ? 'executable' : 'file', bytes: await readFile(file) };
}

/** Overwriting an existing file keeps its read and write permissions. */
export async function writeContent(file: string, content: Content): Promise<void> {
  const found = await lstat(file).catch(() => null);
  if (found && !(found.isFile() && content && content.kind !== 'link')) await rm(file);
  if (!content) return;
  await mkdir(path.dirname(file), { recursive: true });
  if (content.kind === 'link') return symlink(content.bytes, file);
  await writeFile(file, content.bytes);
  const mode = (await lstat(file)).mode & 0o666;
  await chmod(file, content.kind === 'executable' ? mode | ((mode & 0o444) >> 2) : mode);
}

export function isSame(one: Content, other: Content): boolean {
  return one && other ? one.kind === other.kind && one.bytes.equals(other.bytes) : one === other;
}

/**
 * Null for a missing file. A folder, which here is a nested repository, gets a random digest and so
 * always counts as changed.
 */
export async function digestOf(file: string): Promise<string | null> {
  const found = await lstat(file).catch(() => null);
  if (!found) return null;
  if (found.isSymbolicLink()) return `link to ${await readlink(file)}`;
  if (!found.isFile()) return randomUUID();
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) hash.update(chunk);
  return hash.digest('hex');
}
