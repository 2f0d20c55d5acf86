import { existsSync, lstatSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { ControllerClient } from './client';
import { databaseLabel, readControllerInfo, type ControllerInfo } from './controller-info';
import { GenieError, messageOf, systemCodeOf } from './errors';
import type { GeniePaths } from './paths';
import { launchController, startFailure, type StartOptions, type StartReport } from './start';
import { claimSuccession, isOlder, newerIsStarting } from './succession';
import { VERSION } from './version';

export interface DialOptions extends StartOptions {
  onWarning?: (message: string) => void;
  /** A controller has been started for this client; its first reply can take a few seconds. */
  onStart?: () => void;
}

const START_TIMEOUT_MS = 30_000;
const POLL_MS = 20;
/** Whoever holds the lock is about to listen or about to exit; after this long, try for it again. */
const RELAUNCH_MS = 500;
const MAX_REPLACEMENTS = 3;

/** Connects to the running controller; null when there is none. */
export async function dial(paths: GeniePaths): Promise<Socket | null> {
  checkSocketFolder(paths);
  return connectTo(paths.rpcSocket);
}

/** Connects to the controller, first starting one when there is none, or replacing one that is outdated. */
export async function dialOrStart(options: DialOptions): Promise<Socket> {
  const { paths } = options;
  const deadline = Date.now() + START_TIMEOUT_MS;
  let nextLaunch = 0;
  let replacements = 0;
  while (Date.now() < deadline) {
    const socket = await dial(paths);
    if (socket) {
      const info = readControllerInfo(paths);
      if (!info || replacements === MAX_REPLACEMENTS || !(await isOutdated(info))) {
        warnOfOtherDatabase(options, info?.database);
        if (info?.warning && !options.env.GENIE_SESSION) options.onWarning?.(info.warning);
        return socket;
      }
      replacements += 1;
      await retire(socket, paths, deadline);
    } else if (Date.now() >= nextLaunch && !(await newerIsStarting(paths))) {
      const report = await readReport(launchController(options, 'client'), paths, deadline);
      if (report === 'listening') options.onStart?.();
      nextLaunch = report === 'locked' ? Date.now() + RELAUNCH_MS : 0;
    } else {
      await pause(POLL_MS);
    }
  }
  const holder = readControllerInfo(paths);
  throw startFailure(
    `nothing answered within ${START_TIMEOUT_MS / 1000} seconds. See ${paths.log}` +
      (holder ? `; if the last controller (pid ${holder.pid}) hangs, end it.` : '.'),
  );
}

/** Connects to a Unix socket; null when nothing listens there. */
export function connectTo(file: string): Promise<Socket | null> {
  return new Promise((resolve, reject) => {
    const socket = connect(file, () => resolve(socket));
    // This listener stays, so that a reset before the caller adds its own is no uncaught error.
    socket.on('error', (error) => {
      const code = systemCodeOf(error);
      if (code !== 'EPERM' && code !== 'EACCES') {
        resolve(null);
        return;
      }
      reject(
        new GenieError(
          'forbidden',
          `This process may not connect to ${file} (${code}). An agent in a sandbox uses the tools of its MCP server "genie" instead; anyone else runs genie as the user who owns that file.`,
        ),
      );
    });
  });
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Anyone can make a folder in /tmp, and requests carry the caller's environment. */
function checkSocketFolder(paths: GeniePaths): void {
  if (paths.sockets === paths.controller) return;
  const folder = lstatSync(paths.sockets, { throwIfNoEntry: false });
  if (folder && (!folder.isDirectory() || folder.uid !== process.getuid?.())) {
    throw startFailure(
      `${paths.sockets} is not a folder of yours. Remove it, or choose a shorter GENIE_HOME.`,
    );
  }
}

/** It is older, or as old and its installation has been deleted. A newer one may have migrated the database. */
function isOutdated({ version, needs = [] }: ControllerInfo): boolean | Promise<boolean> {
  return version === VERSION ? !needs.every(existsSync) : isOlder(version, VERSION);
}

async function retire(socket: Socket, paths: GeniePaths, deadline: number): Promise<void> {
  claimSuccession(paths);
  socket.setTimeout(Math.max(1, deadline - Date.now()), () => socket.destroy());
  const client = new ControllerClient(socket, { kind: 'cli', cwd: paths.home });
  try {
    await client.request('controller/stop', { restarting: true });
    await client.closed;
  } catch {
    // It was already on its way out. If not, the next round finds it again.
    client.close();
  }
}

async function readReport(pipe: Readable | null, paths: GeniePaths, deadline: number): Promise<StartReport> {
  const timer = setTimeout(() => pipe?.destroy(new Error('it took too long')), deadline - Date.now());
  let report = '';
  try {
    for await (const chunk of pipe?.setEncoding('utf8') ?? []) report += chunk as string;
  } catch (error) {
    report = `${messageOf(error)}. See ${paths.log}.`;
  } finally {
    clearTimeout(timer);
  }
  if (report === 'listening' || report === 'locked') return report;
  throw startFailure(report || `it exited at once. See ${paths.log}.`);
}

function warnOfOtherDatabase({ env, onWarning }: DialOptions, inUse: string | undefined): void {
  if (!env.GENIE_DATABASE_URL || inUse === undefined) return;
  const wanted = databaseLabel(env.GENIE_DATABASE_URL);
  if (wanted === inUse) return;
  onWarning?.(
    `GENIE_DATABASE_URL names ${wanted}, but the running controller uses ${inUse === 'embedded' ? 'the embedded database' : inUse}. Run 'genie controller restart' to switch.`,
  );
}
