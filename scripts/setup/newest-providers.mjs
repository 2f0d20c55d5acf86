import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { note, readJson, root, run } from './shell.mjs';

const FOLDER = path.join(root, '.cache/newest-providers');

/** Installs the providers' newest releases apart from the pinned ones. Returns their programs' folder and their versions. */
export function installNewestProviders() {
  const pinned = readJson(path.join(root, 'test/providers/package.json')).dependencies;
  const names = Object.keys(pinned);
  note('Installing the newest agent programs into .cache/newest-providers (about 1.4 GB)...');
  // From scratch, since npm would keep what an earlier run installed.
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  const dependencies = Object.fromEntries(names.map((name) => [name, 'latest']));
  writeFileSync(path.join(FOLDER, 'package.json'), JSON.stringify({ private: true, dependencies }));
  const flags = ['--prefer-online', '--include=optional', '--no-audit', '--no-fund', '--loglevel=error'];
  run('npm', ['install', '--prefix', FOLDER, ...flags], { cwd: FOLDER });
  const versions = names.map((name) => {
    const { version } = readJson(path.join(FOLDER, 'node_modules', name, 'package.json'));
    return `${name} ${version} (pinned: ${pinned[name]})`;
  });
  return { bin: path.join(FOLDER, 'node_modules/.bin'), versions: versions.join(', ') };
}
