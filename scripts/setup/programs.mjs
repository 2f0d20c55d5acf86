// Finds the programs that set-up installs. The test rig asks here too, so both agree on what counts.
import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';

function isProgram(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The full path of a program on PATH, or undefined. */
export function which(name) {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  return folders.map((folder) => path.resolve(folder, name)).find(isProgram);
}

function newestFirst(parent, prefix) {
  if (!existsSync(parent)) return [];
  return readdirSync(parent)
    .filter((name) => name.startsWith(prefix))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => path.join(parent, name, 'bin'));
}

/** The folder that holds `initdb` and `postgres`, or undefined. */
export function findPostgres() {
  const onPath = which('initdb');
  const folders = [
    onPath && path.dirname(realpathSync(onPath)),
    ...newestFirst('/usr/lib/postgresql', ''),
    ...newestFirst('/opt/homebrew/opt', 'postgresql'),
    ...newestFirst('/usr/local/opt', 'postgresql'),
    spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim(),
  ];
  return folders.find(
    (bin) => bin && ['initdb', 'postgres'].every((name) => isProgram(path.join(bin, name))),
  );
}

/** The path of a Chromium or Chrome, or undefined. */
export function findChromium() {
  return [
    ...['chromium', 'chromium-browser', 'google-chrome'].map(which),
    '/Applications/Chromium.app/Contents/MacOS/Chromium',
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  ].find((file) => file && isProgram(file));
}

/** The packages that the sandbox needs on this system, each with its program. */
export const SANDBOX_PROGRAMS =
  process.platform === 'linux' ? { bubblewrap: 'bwrap', socat: 'socat', ripgrep: 'rg' } : {};
