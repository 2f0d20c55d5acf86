// While a command runs in Claude Code's sandbox on Linux, an empty read-only file stands at each name that it protects.
import { lstatSync, rmdirSync, rmSync, type Stats } from 'node:fs';
import path from 'node:path';
import { isFolder } from './files';
import { namesIn } from './folders';
import { settingsPathsIn } from './settings-paths';

export function isPlaceholder(found: Stats): boolean {
  return found.isFile() && found.size === 0 && (found.mode & 0o222) === 0;
}

/** Removes those that a killed sandbox left. One at `config.lock` keeps git from ever changing its settings. */
export function removePlaceholders(cwd: string, commonDir: string | null, settingsNames: string[]): void {
  const entriesOf = (folder: string): string[] => namesIn(folder).map((name) => path.join(folder, name));
  const settings = settingsPathsIn(cwd, settingsNames).filter(isFolder);
  const candidates = [
    ...entriesOf(cwd).filter((file) => path.basename(file).startsWith('.')),
    ...settings.flatMap(entriesOf),
    ...(commonDir === null ? [] : [path.join(commonDir, 'config.lock')]),
  ];
  for (const file of candidates) {
    const found = lstatSync(file, { throwIfNoEntry: false });
    if (found && isPlaceholder(found)) rmSync(file, { force: true });
  }
  const above = settings.map((folder) => path.dirname(folder)).filter((folder) => folder !== cwd);
  for (const folder of [...settings, path.join(cwd, '.git'), ...above])
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() && namesIn(folder).length === 0)
      rmdirSync(folder);
}
