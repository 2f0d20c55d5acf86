// A file's name need not be UTF-8, so a path in a snapshot is a string with one character for each byte.
import { lstatSync, type Stats } from 'node:fs';
import { systemCodeOf } from '../../../../protocol/errors';

function bytesOf(file: string): Buffer {
  return Buffer.from(file, 'latin1');
}

export function rawPath(text: string): string {
  return Buffer.from(text).toString('latin1');
}

export function shownPath(file: string): string {
  return bytesOf(file).toString();
}

export function placeOf(top: string, file: string): Buffer {
  return Buffer.concat([Buffer.from(`${top}/`), bytesOf(file)]);
}

/** The entries that a command printed with `-z`. */
export function entriesOf(output: Buffer): string[] {
  return output.toString('latin1').split('\0').slice(0, -1);
}

export function inputOf(entries: string[]): Buffer {
  return bytesOf(entries.map((entry) => `${entry}\0`).join(''));
}

/** The folders that hold a file, outermost first, each with its final slash. */
export function foldersOf(file: string): string[] {
  const folders: string[] = [];
  for (let at = file.indexOf('/'); at >= 0 && at < file.length - 1; at = file.indexOf('/', at + 1))
    folders.push(file.slice(0, at + 1));
  return folders;
}

/** Undefined if nothing is there. */
export function statsOf(place: Buffer | string): Stats | undefined {
  try {
    return lstatSync(place, { throwIfNoEntry: false });
  } catch (error) {
    if (systemCodeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Differs after any change of the file. Empty where the file system's clock is too coarse to tell. */
export function stampOf({ ino, size, ctimeMs }: Stats): string {
  return ctimeMs % 1000 === 0 ? '' : `${ino} ${size} ${ctimeMs}`;
}

/** Tells whether a file is reached through real folders only, and so through no link. It remembers each folder. */
export function wayChecker(top: string): (file: string) => boolean {
  const known = new Map<string, boolean>();
  return (file) =>
    foldersOf(file).every((folder) => {
      const isReal = known.get(folder) ?? statsOf(placeOf(top, folder.slice(0, -1)))?.isDirectory() ?? false;
      known.set(folder, isReal);
      return isReal;
    });
}
