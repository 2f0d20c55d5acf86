import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { dependencies } from '../../package.json';
import type { GeniePaths } from '../../protocol/paths';

const ROOT = path.resolve(__dirname, '../..');
const TEMPLATE = path.join(ROOT, '.cache', `pglite-${dependencies['@electric-sql/pglite']}`);

/** Gives a home a copy of an empty database, which saves each sandbox the seconds that making one takes. */
export function seedDatabase(paths: GeniePaths): void {
  if (!existsSync(TEMPLATE)) makeTemplate();
  mkdirSync(paths.controller, { recursive: true, mode: 0o700 });
  cpSync(TEMPLATE, paths.database, { recursive: true });
}

function makeTemplate(): void {
  mkdirSync(path.dirname(TEMPLATE), { recursive: true });
  const draft = mkdtempSync(`${TEMPLATE}-`);
  const script = path.join(ROOT, 'controller/store/create-database.ts');
  execFileSync(process.execPath, ['--require', 'tsx/cjs', script, draft], { cwd: ROOT });
  try {
    renameSync(draft, TEMPLATE);
  } catch {
    // A parallel test run was first.
    rmSync(draft, { recursive: true });
  }
}
