import { existsSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { isFolder, replaceFile } from './files';

/** Makes `.genie/<name>` for files that never show in `git status`. Null where genie should not write. */
export function runtimeFolder(workspace: string, name: string): string | null {
  const folder = path.join(workspace, '.genie', name);
  // A cloned repository could point these anywhere.
  const isLink = (file: string): boolean =>
    lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  if (!isFolder(workspace) || isLink(path.dirname(folder)) || isLink(folder)) return null;
  // It ignores itself too.
  if (!existsSync(path.join(folder, '.gitignore'))) replaceFile(path.join(folder, '.gitignore'), '*\n');
  return folder;
}
