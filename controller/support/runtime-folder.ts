import { existsSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { isFolder, replaceFile } from './files';

/** `.genie/<name>/` in a workspace, made so that it never shows in `git status`. Null where it is not safe to write. */
export function runtimeFolder(workspace: string, name: string): string | null {
  const folder = path.join(workspace, '.genie', name);
  if (!isFolder(workspace) || isLink(path.dirname(folder)) || isLink(folder)) return null;
  // It ignores itself too.
  if (!existsSync(path.join(folder, '.gitignore'))) replaceFile(path.join(folder, '.gitignore'), '*\n');
  return folder;
}

/** A cloned repository could point a link anywhere. */
export function isLink(file: string): boolean {
  return lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}
