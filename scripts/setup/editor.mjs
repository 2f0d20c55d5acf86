import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { which } from './programs.mjs';
import { note, root, run, SetupError } from './shell.mjs';
import { ensurePrograms } from './system.mjs';

/** The old one is VS Code 1.99, which forks of it are still built on. */
const isOldEditor = process.env.GENIE_TEST_EDITOR === 'old';
const VERSION = isOldEditor ? '4.99.4' : '4.114.0';
export const prefix = path.join(root, '.cache/tools', isOldEditor ? `code-server-${VERSION}` : 'code-server');

/** Gets code-server and a browser where micromamba is at hand. Elsewhere the tests download a desktop VS Code. */
export async function ensureEditor() {
  if (!existsSync(path.join(prefix, 'share/code-server/out/node/entry.js'))) {
    if (!which('micromamba')) {
      if (isOldEditor)
        throw new SetupError(`code-server ${VERSION} comes from conda-forge. Install micromamba.`);
      return;
    }
    note(`Installing code-server ${VERSION} into ${path.relative(root, prefix)}...`);
    rmSync(prefix, { recursive: true, force: true });
    run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `code-server=${VERSION}`]);
  }
  await ensurePrograms('chromium');
}
