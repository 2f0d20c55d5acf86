import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { which } from './programs.mjs';
import { note, root, run } from './shell.mjs';

const prefix = path.join(root, '.cache/tools/gh');
export const newestGh = path.join(prefix, 'bin/gh');

/** A distribution's gh is often years old, so the tests also run conda-forge's where micromamba is at hand. */
export function ensureNewestGh() {
  if (existsSync(newestGh) || !which('micromamba')) return;
  note(`Installing the newest gh into ${path.relative(root, prefix)}...`);
  rmSync(prefix, { recursive: true, force: true });
  run('micromamba', ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', 'gh']);
}
