// Has the system start the controller at login, so that wishes go on after a reboot.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../protocol/errors';
import { digest, geniePaths, type GeniePaths } from '../../protocol/paths';
import { controllerEnvironment } from '../../protocol/start';
import { shellQuote } from '../../protocol/text';
import { launchdService } from './launchd';
import type { LoginService } from './service';
import { systemdService } from './systemd';

const TRIES = 20;
const RETRY_SECONDS = 30;

export async function install(
  paths: GeniePaths,
): Promise<Pick<LoginService, 'file' | 'note'> & { warnings: string[] }> {
  const service = serviceOf(paths);
  writeFileSync(paths.loginScript, scriptOf(paths), { mode: 0o600 });
  try {
    return { file: service.file, note: service.note, warnings: await service.install(paths.loginScript) };
  } catch (error) {
    rmSync(paths.loginScript);
    throw error;
  }
}

/** Returns the file that it removed, if there was one. */
export async function uninstall(paths: GeniePaths): Promise<string | null> {
  const service = serviceOf(paths);
  const wasInstalled = existsSync(service.file);
  await service.uninstall();
  rmSync(paths.loginScript, { force: true });
  return wasInstalled ? service.file : null;
}

function serviceOf({ home }: GeniePaths): LoginService {
  if (process.env.GENIE_SESSION) {
    throw new GenieError(
      'forbidden',
      'An agent may not change what starts at login. Ask the person you work for to do it.',
    );
  }
  const isUsual = home === geniePaths({ HOME: process.env.HOME }).home;
  const name = isUsual ? 'genie-controller' : `genie-controller-${digest(home)}`;
  return process.platform === 'darwin' ? launchdService(name) : systemdService(name);
}

/** A login has neither the user's PATH nor their database's address. That may hold a password, so the unit does not. */
function scriptOf(paths: GeniePaths): string {
  // The temporary folder may be one session's.
  const env = Object.entries(controllerEnvironment({ ...process.env, TMPDIR: undefined }, paths));
  const exports = env.flatMap(([name, value]) => (value ? `export ${name}=${shellQuote(value)}\n` : []));
  return `${exports.join('')}
# The network or the database server may not be up yet.
tries=${TRIES}
until ${shellQuote(path.join(paths.bin, 'genie'))} controller start; do
  tries=$((tries - 1))
  [ "$tries" -gt 0 ] || exit 1
  sleep ${RETRY_SECONDS}
done
`;
}
