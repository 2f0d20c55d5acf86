import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { readJson, root } from './shell.mjs';

const EMPTY_DATABASE = path.join(root, 'dist/empty-database.br');

/** Puts the archive of an empty database in dist/. It is made once for each version of PGlite. */
export function ensureEmptyDatabase() {
  const { devDependencies } = readJson(path.join(root, 'package.json'));
  const archive = path.join(root, `.cache/tools/empty-pglite-${devDependencies['@electric-sql/pglite']}.br`);
  if (!existsSync(archive)) {
    mkdirSync(path.dirname(archive), { recursive: true });
    // initdb would write the builder's time zone into everyone's configuration.
    const options = { cwd: root, env: { TZ: 'UTC' } };
    execFileSync(process.execPath, ['--require', 'tsx/cjs', 'scripts/empty-database.ts', archive], options);
  }
  if (existsSync(EMPTY_DATABASE) && readFileSync(EMPTY_DATABASE).equals(readFileSync(archive))) return;
  cpSync(archive, EMPTY_DATABASE);
}
