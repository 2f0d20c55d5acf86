import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { GenieError, messageOf } from './errors';
import type { GeniePaths } from './paths';

export interface StartOptions {
  paths: GeniePaths;
  /** The folder that holds controller.js. */
  distDir: string;
  env: NodeJS.ProcessEnv;
}

/** A client waits for the controller's report; a hook waits for nothing. */
export type Starter = 'client' | 'hook';

/** A controller that a client started writes one of these, or the cause of its failure, to `REPORT_FD`. */
export type StartReport = 'listening' | 'locked';
export const REPORT_FD = 3;

/** The controller's `MemoryKeeper` does that job. V8 heeds this flag only on the command line. */
const NO_MEMORY_REDUCER = '--no-memory-reducer';

const INHERITED =
  /^(HOME|USER|LOGNAME|PATH|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+|GENIE_DATABASE_URL|PG[A-Z]+|PGCONNECT_TIMEOUT|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/;

/** The controller outlives its starter and serves everyone, so it takes on nobody's identity, repository or keys. */
export function controllerEnvironment(env: NodeJS.ProcessEnv, paths: GeniePaths): NodeJS.ProcessEnv {
  const inherited = Object.entries(env).filter(([name]) => INHERITED.test(name));
  return { ...Object.fromEntries(inherited), GENIE_HOME: paths.home, ELECTRON_RUN_AS_NODE: '1' };
}

/** Starts a controller. For a client, returns the pipe on which it reports. */
export function launchController({ paths, distDir, env }: StartOptions, starter: Starter): Readable | null {
  const script = path.join(distDir, 'controller.js');
  if (!existsSync(script)) {
    throw startFailure(`${script} is missing. Reload the editor's window, or install Genie Teams again.`);
  }
  const log = openLog(paths);
  try {
    // The shell exits at once, which takes the controller out of its starter's process tree.
    const shell = process
      .getBuiltinModule('node:child_process')
      .spawn('/bin/sh', ['-c', '"$@" &', 'sh', process.execPath, NO_MEMORY_REDUCER, script, starter], {
        cwd: '/',
        env: controllerEnvironment(env, paths),
        detached: true,
        stdio: ['ignore', log, log, starter === 'client' ? 'pipe' : 'ignore'],
      });
    const report = (shell.stdio[REPORT_FD] ?? null) as Readable | null;
    shell.on('error', (error) => report?.destroy(error)).unref();
    return report;
  } finally {
    closeSync(log);
  }
}

export function startFailure(cause: string): GenieError {
  return new GenieError('controller_failed', `The controller could not start: ${cause}`);
}

function openLog(paths: GeniePaths): number {
  try {
    mkdirSync(paths.controller, { recursive: true, mode: 0o700 });
    return openSync(paths.log, 'a', 0o600);
  } catch (error) {
    throw startFailure(`${messageOf(error)}. Set GENIE_HOME to a folder that you can write to.`);
  }
}
