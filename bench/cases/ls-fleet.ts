import assert from 'node:assert/strict';
import { sql } from '../../test/rig/fleet';
import { timeGenie } from '../big-log';
import { startFleet } from '../fleet';
import type { Benchmark } from '../measure';

const OWN_AGENTS = 5;
const ROWS = 1000;
const OTHER_HOSTS = 9;

/** The other hosts are rows without controllers, and their agents are copies of a real one. `ls` prints them all. */
async function addHosts(url: string): Promise<void> {
  await sql(
    url,
    `INSERT INTO hosts SELECT 'box' || n, gen_random_uuid(), gen_random_uuid(), NULL, version, true, now()
       FROM hosts, generate_series(1, ${OTHER_HOSTS}) AS n;
     INSERT INTO checkouts SELECT 'box' || n, workspace, origin, root_commit
       FROM checkouts, generate_series(1, ${OTHER_HOSTS}) AS n;
     CREATE TEMPORARY TABLE copies AS SELECT one.*, n
       FROM (SELECT * FROM agents LIMIT 1) AS one, generate_series(1, ${ROWS - OWN_AGENTS}) AS n;
     UPDATE copies SET id = gen_random_uuid(), name = 'worker-' || n, host = 'box' || (n % ${OTHER_HOSTS} + 1);
     ALTER TABLE copies DROP n;
     INSERT INTO agents SELECT * FROM copies`,
  );
}

export const benchmark: Benchmark = {
  title: 'genie ls on a Postgres server',
  async prepare(_box, atEnd) {
    const { server, join } = await startFleet(atEnd);
    const urls = [await server.createDatabase(), await server.createDatabase()] as const;
    const [small, large] = [await join(urls[0], 'laptop'), await join(urls[1], 'laptop')];
    for (const host of [small, large])
      for (let count = 0; count < OWN_AGENTS; count++)
        await host.json(['spawn', 'worker', '--provider', 'shell']);
    await addHosts(urls[1]);
    assert.equal((await large.json(['ls'])).length, ROWS);
    return [
      { name: `1 host, ${OWN_AGENTS} agents`, sample: timeGenie(small, 'ls') },
      {
        name: `${OTHER_HOSTS + 1} hosts, ${ROWS} agents`,
        sample: timeGenie(large, 'ls'),
        target: { wall: 1.5 },
      },
    ];
  },
};
