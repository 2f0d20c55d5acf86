// Brings the login in a stored environment up to date.
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { LOGIN_KINDS, type Login } from '../../../protocol/login';
import type { Environment } from '../../support/programs';

/** Where each variable names a socket or a file that goes when its login does. */
const SOCKETS: Record<string, RegExp> = {
  SSH_AUTH_SOCK: /^(\/.+)/,
  DBUS_SESSION_BUS_ADDRESS: /^unix:path=(\/[^,;%]+)(,|$)/,
};
const FILES: Record<string, RegExp> = {
  SSH_ASKPASS: /^(\/.+)/,
  GIT_ASKPASS: /^(\/.+)/,
  XAUTHORITY: /^(\/.+)/,
  KRB5CCNAME: /^(?:FILE:|DIR::?)?(\/.+)/,
};

/** The kinds that `login` has, in place of those of `env`. */
export function withLogin(env: Environment, login: Login): Environment {
  const replaced = LOGIN_KINDS.filter((kind) => has(login, kind)).flat();
  return { ...without(env, replaced), ...login };
}

/** A person's present login, as one request has brought it. */
export class Renewal {
  private readonly listening = new Map<string, Promise<boolean>>();

  constructor(private readonly offered: Login) {}

  /** The kinds that still work. An old terminal may offer those of a login that has ended. */
  async working(): Promise<Login> {
    const login: Login = {};
    for (const kind of LOGIN_KINDS)
      if (!(await this.hasEnded(this.offered, kind))) Object.assign(login, only(this.offered, kind));
    return login;
  }

  /**
   * Replaces what has ended, or with `isHandover` all that differs. It adds no kind that `env` lacks, since that may
   * have been left out on purpose. Returns `env` itself if nothing changes.
   */
  async of(env: Environment, { isHandover }: { isHandover: boolean }): Promise<Environment> {
    let renewed = env;
    for (const kind of LOGIN_KINDS.filter((each) => has(env, each))) {
      if (kind.every((name) => env[name] === this.offered[name])) continue;
      if (has(this.offered, kind)) {
        const isDue = isHandover || (await this.hasEnded(env, kind));
        if (isDue && !(await this.hasEnded(this.offered, kind)))
          renewed = withLogin(renewed, only(this.offered, kind));
      } else if (isHandover && !kind.includes('SSH_AUTH_SOCK') && (await this.hasEnded(env, kind))) {
        // It would hide the default, such as the usual Kerberos cache. Ssh's agent has none, and stays to be replaced.
        renewed = without(renewed, kind);
      }
    }
    return renewed;
  }

  private async hasEnded(env: Environment, kind: string[]): Promise<boolean> {
    for (const name of kind) {
      const [socket, file] = [SOCKETS, FILES].map((places) => places[name]?.exec(env[name] ?? '')?.[1]);
      if (file !== undefined && !existsSync(file)) return true;
      if (socket !== undefined && !(await this.isListening(socket))) return true;
    }
    return false;
  }

  /** A killed agent leaves its socket's file behind. */
  private isListening(file: string): Promise<boolean> {
    const answer =
      this.listening.get(file) ??
      new Promise<boolean>((resolve) => {
        const socket = connect(file, () => {
          socket.destroy();
          resolve(true);
        }).on('error', () => resolve(false));
      });
    this.listening.set(file, answer);
    return answer;
  }
}

function has(env: Environment, kind: string[]): boolean {
  return kind.some((name) => env[name]);
}

function only(env: Environment, names: string[]): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => names.includes(name)));
}

function without(env: Environment, names: string[]): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
}
