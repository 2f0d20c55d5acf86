import {
  createReadStream,
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { canonical } from '../../protocol/paths';

const MAX_LINKS = 8;

/** Replaces a file in one step, so that a reader sees the old text or the new. Private by default. */
export function replaceFile(file: string, text: string | Buffer, mode = 0o600, flush = true): void {
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const temporary = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, text, { mode, flush });
    renameSync(temporary, file);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Without the wait for the disk: for a file that is written anew before it matters after a power cut. */
export function replaceFileQuickly(file: string, text: string | Buffer, mode?: number): void {
  replaceFile(file, text, mode, false);
}

/** Waits until a file or folder is on the disk. With `content`, it first makes that file. */
export async function flush(name: string, content?: Buffer): Promise<void> {
  const file = await open(name, content ? 'wx' : 'r', 0o600);
  try {
    if (content) await file.writeFile(content);
    await file.sync();
  } finally {
    await file.close();
  }
}

export function replaceJsonIfChanged(file: string, value: object): void {
  if (!isDeepStrictEqual(readJson(file), value)) replaceFile(file, `${JSON.stringify(value, null, 2)}\n`);
}

export function isFolder(candidate: string): boolean {
  try {
    return statSync(candidate).isDirectory();
  } catch {
    return false;
  }
}

/** Whether `candidate` is `folder` or lies under it, going by the paths alone. */
export function isWithin(folder: string, candidate: string): boolean {
  return path.join(candidate, path.sep).startsWith(path.join(folder, path.sep));
}

/** The real path, also through a link that leads to no file yet: writing there makes that file. */
export function followLinks(file: string): string {
  let real = canonical(file);
  try {
    for (let links = 0; links < MAX_LINKS; links++)
      real = canonical(path.resolve(path.dirname(real), readlinkSync(real)));
  } catch {
    // It is no link.
  }
  return real;
}

/** For files that programs write: one that is missing or half-written reads as undefined. */
export function readJson(file: string): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch {
    return undefined;
  }
}

/** Empty for all but a plain file. Reading a named pipe would block. */
export function readIfFile(file: string): string {
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'utf8') : '';
}

/** Another program's settings. A file that is missing, a folder or not the user's to read has none. */
export function readIfReadable(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

/** Searches a file of any size for an ASCII string, without holding it in memory. */
export async function fileIncludes(file: string, needle: string): Promise<boolean> {
  if (!existsSync(file)) return false;
  let overlap = '';
  for await (const chunk of createReadStream(file, 'latin1') as AsyncIterable<string>) {
    const text = overlap + chunk;
    if (text.includes(needle)) return true;
    overlap = text.slice(-needle.length);
  }
  return false;
}
