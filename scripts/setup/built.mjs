import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { note, root, run } from './shell.mjs';

const FOLDERS = ['protocol', 'cli', 'controller', 'extension', 'media', 'scripts', 'dist'];
const FILES = ['package.json', 'package-lock.json', 'tsconfig.json'];
const stamp = path.join(root, '.cache/build-stamp');

/** Covers dist/ too, so that a partial or deleted build counts as stale. */
function fingerprint() {
  const inside = (folder) => readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name));
  const folders = FOLDERS.map((name) => path.join(root, name)).filter(existsSync);
  const hash = createHash('sha256');
  for (const file of [...FILES.map((name) => path.join(root, name)), ...folders.flatMap(inside)]) {
    const stats = statSync(file, { throwIfNoEntry: false });
    hash.update(`${file} ${stats?.size} ${stats?.mtimeMs}\n`);
  }
  return hash.digest('hex');
}

export function ensureBuilt() {
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === fingerprint()) return;
  note('Building...');
  run(process.execPath, ['scripts/build.mjs']);
  mkdirSync(path.dirname(stamp), { recursive: true });
  writeFileSync(stamp, fingerprint());
}
