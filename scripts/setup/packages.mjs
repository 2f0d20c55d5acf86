import { existsSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { note, readJson, root, run } from './shell.mjs';

/** Compares the lockfile with the record that npm writes at the end of an install. */
export function isInstalled(folder) {
  const modules = path.join(folder, 'node_modules');
  // `npm ci` would empty the folder behind a link, which other checkouts share.
  if (lstatSync(modules, { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  const record = path.join(modules, '.package-lock.json');
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson(path.join(folder, 'package-lock.json')).packages).every(
    ([name, { version, optional }]) =>
      name === '' || (installed[name] ? installed[name].version === version : optional),
  );
}

function install(folder, what) {
  if (isInstalled(folder)) return;
  note(`Installing ${what}...`);
  const quiet = ['--no-audit', '--no-fund', '--loglevel=error'];
  run('npm', ['ci', '--include=dev', '--include=optional', ...quiet], { cwd: folder });
}

export function ensureDependencies() {
  install(root, 'dependencies');
}

export function ensureProviders() {
  install(path.join(root, 'test/providers'), 'the agent programs into test/providers (about 1.4 GB)');
}
