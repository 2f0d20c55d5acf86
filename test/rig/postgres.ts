import { execFile, execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { findPostgres } from '../../scripts/setup/programs.mjs';
import { atExit } from './at-exit';
import { waitFor } from './wait';

export interface Postgres {
  port: number;
  /** Creates an empty database and returns its URL. */
  createDatabase(): Promise<string>;
  /** Drops every connection and comes back on the same port, running `whileDown` in between. */
  restart(whileDown?: () => Promise<unknown>): Promise<void>;
  /** Stops the server and removes its data. */
  stop(): Promise<void>;
}

/** The ids of `nobody` when the tests run as root, as which Postgres refuses to run. */
export function unprivilegedUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function query(url: string, sql: string): Promise<unknown> {
  const client = new pg.Client({ connectionString: url, ssl: false });
  await client.connect();
  try {
    return await client.query(sql);
  } finally {
    await client.end();
  }
}

/** Starts a real Postgres server of its own, in a temporary folder, on a free loopback port. */
export async function startPostgres(): Promise<Postgres> {
  const bin = findPostgres();
  if (!bin) throw new Error('No Postgres server is installed. Run `npm run setup` to get one.');
  const data = mkdtempSync(path.join(tmpdir(), 'genie-pg-'));
  const user = unprivilegedUser();
  if (user) chownSync(data, user.uid, user.gid);
  const options = { ...user, cwd: data, env: { PATH: '/usr/bin:/bin', HOME: data, LC_ALL: 'C' } };
  const initArgs = ['-D', data, '-U', 'genie', '-A', 'trust', '-E', 'UTF8', '--no-sync'];
  await promisify(execFile)(path.join(bin, 'initdb'), initArgs, options);

  const port = await freePort();
  const url = (database: string) => `postgres://genie@127.0.0.1:${port}/${database}`;
  const settings = ['listen_addresses=127.0.0.1', `port=${port}`, 'unix_socket_directories=', 'fsync=off'];
  let server: ChildProcess;
  let databases = 0;
  const remove = () => rmSync(data, { recursive: true, force: true, maxRetries: 5 });
  const cancelAtExit = atExit(() => {
    server.kill('SIGQUIT');
    remove();
  });

  const up = async () => {
    let log = '';
    const args = ['-D', data, ...settings.flatMap((setting) => ['-c', setting])];
    server = spawn(path.join(bin, 'postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    server.stderr?.on('data', (chunk) => (log += chunk));
    await waitFor('Postgres to accept connections', () => query(url('postgres'), 'select 1'), {
      explain: () => log,
    });
  };
  const down = async () => {
    if (server.kill('SIGINT')) await once(server, 'exit');
  };

  await up();
  return {
    port,
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(url('postgres'), `create database ${name}`);
      return url(name);
    },
    async restart(whileDown) {
      await down();
      try {
        await whileDown?.();
      } finally {
        await up();
      }
    },
    async stop() {
      await down();
      cancelAtExit();
      remove();
    },
  };
}
