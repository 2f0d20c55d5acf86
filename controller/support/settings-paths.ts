import { lstatSync } from 'node:fs';
import path from 'node:path';

/** Whether a relative path is, or leads through, one of these names. */
export function passesThrough(file: string, names: string[]): boolean {
  return names.some((name) => `/${file}/`.includes(`/${name}/`));
}

/** The paths of these names in a checkout, but for git's own and those that a link would lead elsewhere. */
export function settingsPathsIn(folder: string, names: string[]): string[] {
  const isLink = (file: string): boolean =>
    file !== folder && lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() === true;
  return names
    .filter((name) => name !== '.git')
    .map((name) => path.join(folder, name))
    .filter((file) => !isLink(path.dirname(file)));
}
