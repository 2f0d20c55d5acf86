// A sandbox makes an empty `.opencode`, to close it. OpenCode would install a package into it at each start.
import path from 'node:path';
import { isFolder, readIfReadable, replaceFileQuickly } from '../../support/files';
import { namesIn } from '../../support/folders';
import type { LaunchRequest } from '../provider';

const IGNORE_ALL = '# Genie removes these files when its OpenCode agent ends.\n*\n';
const LOCK = JSON.stringify({ packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } });

/** Makes such folders look installed, and returns the files that this takes. */
export function skipInstalls({ agent, sandbox }: LaunchRequest): string[] {
  const isOwn = (folder: string): boolean =>
    namesIn(folder).length === 0 ||
    (readIfReadable(path.join(folder, '.gitignore')) === IGNORE_ALL &&
      !isFolder(path.join(folder, 'node_modules')));
  return [...new Set([path.join(agent.cwd, '.opencode'), ...(sandbox?.readOnly ?? [])])]
    .filter((folder) => path.basename(folder) === '.opencode' && isFolder(folder) && isOwn(folder))
    .flatMap((folder) => {
      replaceFileQuickly(path.join(folder, '.gitignore'), IGNORE_ALL);
      // It only looks whether `node_modules` exists.
      const files = ['node_modules', 'package-lock.json'].map((name) => path.join(folder, name));
      for (const file of files) replaceFileQuickly(file, LOCK);
      return [...files, path.join(folder, '.gitignore')];
    });
}
