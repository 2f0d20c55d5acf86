import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { which } from './programs.mjs';
import { note, root, run } from './shell.mjs';
import { ensurePrograms } from './system.mjs';

const VERSION = '4.114.0';
const prefix = path.join(root, '.cache/tools/code-server');

/** Gets code-server and a browser where micromamba is at hand. Elsewhere the tests download a desktop VS Code. */
export async function ensureEditor() {
  if (!existsSync(path.join(prefix, 'share/code-server/out/node/entry.js'))) {
    if (!which('micromamba')) return;
    note(`Installing code-server ${VERSION} into ${path.relative(root, prefix)}...`);
    rmSync(prefix, { recursive: true, force: true });
    run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `code-server=${VERSION}`]);
  }
  await ensurePrograms('chromium');
}
