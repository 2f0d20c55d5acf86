import { realpathSync } from 'node:fs';
import path from 'node:path';

/** macOS allows 104 bytes in a socket's path, Linux 108. */
const MAX_SOCKET_PATH_BYTES = 100;

/** Where everything under one `GENIE_HOME` lives. */
export interface GeniePaths {
  home: string;
  settings: string;
  worktrees: string;
  /** A folder per removed worktree, mode 0700. */
  trash: string;
  /** Where worktrees from the trash are restored by default. */
  restored: string;
  /** What releases without a trash saved from removed worktrees. */
  rescue: string;
  /** The files that were sent to agents: a folder per agent, and in that one per message. */
  attachments: string;
  /** A folder per sandbox, with files that its commands can read. */
  sandboxes: string;
  /** The `genie` of the agents' sandboxes, which can't read the controller's folder. It goes on their PATH. */
  sandboxBin: string;
  /** Holds each sandbox's temporary folder. It is under /tmp, where a socket's path stays short. */
  sandboxTemp: string;
  /** The controller's own folder, mode 0700. */
  controller: string;
  lock: string;
  log: string;
  /** The running controller's pid and version. */
  info: string;
  /** Exists after `controller stop`, so that hooks don't start it again. */
  stopMarker: string;
  /** What the system runs at login, after `controller install`. */
  loginScript: string;
  /** Exists while a change of `database.url` or `host.name` is held back, and says what stays in use. */
  heldPlace: string;
  /** The same file once the change may apply: where to go back to if it does not work. */
  formerPlace: string;
  /** Holds the id that tells this home from any other. */
  homeId: string;
  database: string;
  backups: string;
  /** Hook calls that found no controller. */
  spool: string;
  /** A folder per agent: its environment and launch files. */
  agents: string;
  /** Holds the `genie` shim alone, since it goes on PATH. */
  bin: string;
  hookShim: string;
  /** Runs the bundles for the agents that speak the Agent Client Protocol. */
  bridgeShim: string;
  /** Those agents' transcripts. */
  transcripts: string;
  /** A copy of the installation's programs, for when it has been deleted. */
  spare: string;
  /** The controller's folder or, when that is too long for a socket, a private one under /tmp. */
  sockets: string;
  rpcSocket: string;
  hookSocket: string;
  tmuxSocket: string;
}

export function geniePaths(env: NodeJS.ProcessEnv = process.env): GeniePaths {
  const home = canonical(env.GENIE_HOME ? env.GENIE_HOME : path.join(userHome(env), '.genie'));
  const controller = path.join(home, 'controller');
  const fits = Buffer.byteLength(path.join(controller, 'hook.sock')) <= MAX_SOCKET_PATH_BYTES;
  // Not TMPDIR: it differs between a user's terminal and their editor.
  const inTemp = (): string => `/tmp/genie-${process.getuid?.() ?? 0}-${digest(home)}`;
  const sockets = fits ? controller : inTemp();
  const own = (name: string): string => path.join(controller, name);
  return {
    home,
    settings: path.join(home, 'settings.json'),
    worktrees: path.join(home, 'worktrees'),
    trash: path.join(home, 'trash'),
    restored: path.join(home, 'restored'),
    rescue: path.join(home, 'rescue'),
    attachments: path.join(home, 'attachments'),
    sandboxes: path.join(home, 'sandboxes'),
    sandboxBin: path.join(home, 'sandboxes', 'bin'),
    get sandboxTemp() {
      return `${inTemp()}-box`;
    },
    controller,
    lock: own('lock'),
    log: own('controller.log'),
    info: own('controller.json'),
    stopMarker: own('stopped'),
    loginScript: own('at-login.sh'),
    heldPlace: own('held-place.json'),
    formerPlace: own('former-place.json'),
    homeId: own('home-id.json'),
    database: own('database'),
    backups: own('backups'),
    spool: own('spool'),
    agents: own('agents'),
    bin: own('bin'),
    hookShim: own('hook'),
    bridgeShim: own('bridge'),
    transcripts: own('transcripts'),
    spare: own('spare'),
    sockets,
    rpcSocket: path.join(sockets, 'rpc.sock'),
    hookSocket: path.join(sockets, 'hook.sock'),
    tmuxSocket: path.join(sockets, 'tmux.sock'),
  };
}

// `os` and `crypto` are loaded on demand: each costs every CLI call a few milliseconds.
function userHome(env: NodeJS.ProcessEnv): string {
  return env.HOME ? env.HOME : process.getBuiltinModule('node:os').homedir();
}

export function digest(text: string): string {
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** One spelling, with links followed, for a path that may not exist yet. */
export function canonical(folder: string): string {
  const absolute = path.resolve(folder);
  try {
    return realpathSync.native(absolute);
  } catch {
    return path.join(canonical(path.dirname(absolute)), path.basename(absolute));
  }
}
