import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
} from 'node:fs';
import path from 'node:path';
import { devDependencies } from '../../package.json';
import type { GeniePaths } from '../../protocol/paths';

const ROOT = path.resolve(__dirname, '../..');
const DATABASE = path.join(ROOT, '.cache', `pglite-${devDependencies['@electric-sql/pglite']}`);
const CODE_CACHES = path.join(ROOT, '.cache/code');

/** Gives a home an empty database and an earlier sandbox's code caches, which each would otherwise make anew. */
export function warmHome(paths: GeniePaths): void {
  if (!existsSync(DATABASE)) unpackDatabase();
  mkdirSync(paths.controller, { recursive: true, mode: 0o700 });
  cpSync(DATABASE, paths.database, { recursive: true });
  for (const name of codeCachesIn(CODE_CACHES)) {
    copyFileSync(path.join(CODE_CACHES, name), path.join(paths.controller, name));
  }
}

/** Leaves a home's code caches to later sandboxes. The product itself replaces those of another build. */
export function keepCodeCaches(paths: GeniePaths): void {
  for (const name of codeCachesIn(paths.controller)) {
    const draft = path.join(CODE_CACHES, `${name}.${process.pid}`);
    cpSync(path.join(paths.controller, name), draft);
    renameSync(draft, path.join(CODE_CACHES, name));
  }
}

function codeCachesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.cache')) : [];
}

function unpackDatabase(): void {
  mkdirSync(path.dirname(DATABASE), { recursive: true });
  const draft = mkdtempSync(`${DATABASE}-`);
  const args = ['controller/system/store/create-database.ts', 'dist/empty-database.br', draft];
  execFileSync(process.execPath, ['--require', 'tsx/cjs', ...args], { cwd: ROOT });
  try {
    renameSync(draft, DATABASE);
  } catch {
    // A parallel test run was first.
    rmSync(draft, { recursive: true });
  }
}
