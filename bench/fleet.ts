import { createHost } from '../test/rig/fleet';
import { startPostgres } from '../test/rig/postgres';
import type { Benchmark } from './measure';

/** A Postgres server on loopback, and a way to put hosts on it. All of it goes when the case ends. */
export async function startFleet(atEnd: Parameters<Benchmark['prepare']>[1]) {
  const server = await startPostgres();
  atEnd(() => server.stop());
  async function join(url: string, name: string) {
    const host = await createHost(url, name);
    atEnd(() => host.dispose());
    await host.json(['hosts']);
    return host;
  }
  return { server, join };
}
