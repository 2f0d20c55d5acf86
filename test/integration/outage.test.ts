import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ApprovalDecisions } from '../../controller/agents/approvals/decisions';
import { HookInbox } from '../../controller/app/hooks/inbox';
import { outageIn } from '../../controller/system/store/outage';
import { openServer } from '../../controller/system/store/server';
import { AwakeClock } from '../../controller/support/clock';
import { EventBus } from '../../controller/support/event-bus';
import { GenieError } from '../../protocol/errors';
import { spooledFiles } from '../../protocol/hooks';
import { geniePaths } from '../../protocol/paths';
import { waitFor } from '../rig';
import { startPostgres, type Postgres } from '../rig/postgres';

const log = { info() {}, error() {} };

describe('an outage of the database server', () => {
  let server: Postgres;
  before(async () => (server = await startPostgres()));
  after(() => server.stop());

  it('is named as the cause when a connection is cut, or the network goes silent', async () => {
    const sockets: Socket[] = [];
    let isSilent = false;
    const network = createServer((near) => {
      const far = connect(server.port, '127.0.0.1');
      sockets.push(near, far);
      for (const [from, to] of [
        [near, far],
        [far, near],
      ])
        from
          .on('data', (data) => isSilent || to.write(data))
          .on('close', () => to.destroy())
          .on('error', () => {});
    }).listen(0, '127.0.0.1');
    await once(network, 'listening');
    const url = (await server.createDatabase()).replace(
      `:${server.port}`,
      `:${(network.address() as AddressInfo).port}`,
    );
    const { db } = await openServer(url, log);
    const causeOf = (sql: string) =>
      db.query(sql).then(
        () => 'answered',
        (error) => outageIn(error)?.message ?? 'other',
      );
    try {
      assert.equal(await causeOf('SELECT nonsense'), 'other');
      assert.match(
        await causeOf('SELECT pg_terminate_backend(pg_backend_pid())'),
        /^Lost the connection to the database at postgres:.*administrator.*Agents keep running/,
      );
      await waitFor('a new connection', async () => (await causeOf('SELECT 1')) === 'answered');
      isSilent = true;
      assert.match(await causeOf('SELECT 1'), /the server does not answer/);
    } finally {
      for (const socket of sockets) socket.destroy();
      network.close();
      await db.destroy();
    }
  });

  it('keeps hooks for later and in order, and still lets a rule answer', async () => {
    const home = mkdtempSync(path.join(tmpdir(), 'genie-outage-'));
    const paths = geniePaths({ GENIE_HOME: home });
    mkdirSync(paths.spool, { recursive: true });
    const clock = new AwakeClock();
    const stored: string[] = [];
    let isAway = true;
    const handle = async ({ payload }) => {
      if (payload === 'forbidden') return 'denied';
      // One that changes nothing while the first is missing needs no database.
      if (isAway && payload === 'prompt') throw new GenieError('database_unavailable', 'Away.');
      if (!isAway) stored.push(payload);
    };
    const inbox = new HookInbox(paths, handle, clock, log);
    const answers = [];
    for (const [at, payload] of ['prompt', 'forbidden', 'stop'].entries()) {
      const call = { agentId: 'a', launch: 1, pid: at, at, body: JSON.stringify(payload) };
      answers.push(
        await inbox.receive(call, { signal: new AbortController().signal, release: async () => {} }),
      );
    }
    isAway = false;
    await waitFor('the spool to empty', () => spooledFiles(paths).length === 0);
    clock.dispose();
    rmSync(home, { recursive: true });
    assert.deepEqual(answers, [undefined, 'denied', undefined]);
    assert.deepEqual(stored, ['prompt', 'stop']);
  });

  it('holds no hook behind a replay that hangs, and still keeps their order', async () => {
    const home = mkdtempSync(path.join(tmpdir(), 'genie-outage-'));
    const paths = geniePaths({ GENIE_HOME: home });
    mkdirSync(paths.spool, { recursive: true });
    const clock = new AwakeClock();
    const replayed: string[] = [];
    let comeBack!: () => void;
    const server = new Promise<void>((resolve) => (comeBack = resolve));
    const handle = async (hook) => {
      if (hook.replayed) replayed.push(await server.then(() => hook.payload));
      else if (hook.payload === 'prompt') throw new GenieError('database_unavailable', 'Away.');
    };
    const inbox = new HookInbox(paths, handle, clock, log);
    for (const [at, payload] of ['prompt', 'request'].entries()) {
      const call = { agentId: 'a', launch: 1, pid: at, at, body: JSON.stringify(payload) };
      await inbox.receive(call, { signal: new AbortController().signal, release: async () => {} });
    }
    comeBack();
    await waitFor('the spool to empty', () => spooledFiles(paths).length === 0);
    clock.dispose();
    rmSync(home, { recursive: true });
    assert.deepEqual(replayed, ['prompt', 'request']);
  });

  it('lets no approval time out into "allow"', async () => {
    const approval = {
      id: 'a',
      kind: 'request',
      decision: null,
      defaultAction: 'allow',
      createdAt: new Date(),
      timeoutAt: new Date(Date.now() + 60_000),
    };
    const timers = new Set<() => void>();
    const clock = { after: (_ms, action) => (timers.add(action), () => timers.delete(action)) };
    const decided: string[] = [];
    const queue = {
      pending: () => [approval],
      decide: async (_row, { decision }) => decided.push(decision),
    };
    const attendance = { refusalOf: () => undefined, noteTimeOut: async () => {} };
    const decisions = new ApprovalDecisions({ queue, attendance, clock, log, bus: new EventBus(log) } as any);
    decisions.start();
    decisions.suspend();
    assert.equal(timers.size, 0);
    approval.timeoutAt = new Date(Date.now() - 1);
    decisions.resume();
    for (const fire of timers) fire();
    await waitFor('the decision', () => decided.length > 0);
    assert.deepEqual(decided, ['deny']);
  });
});
