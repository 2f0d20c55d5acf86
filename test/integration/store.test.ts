import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { mock } from 'node:test';
import { LoggedEvent } from '../../controller/entities/event';
import { migrations } from '../../controller/entities/migrations';
import { recordEvents } from '../../controller/system/store/event-log';
import { WRITES_PER_ROUND } from '../../controller/system/store/maintenance';
import { Pruner } from '../../controller/fleet/data/pruner';
import { pruneEvents } from '../../controller/system/store/retention';
import { openStore, type Store } from '../../controller/system/store/store';
import { EventBus } from '../../controller/support/event-bus';
import { geniePaths } from '../../protocol/paths';
import { startPostgres, type Postgres } from '../rig/postgres';
import { waitFor } from '../rig/wait';

const log = { info() {}, error() {} };
const row = (fields: object = {}): any => ({
  workspace: '/app',
  host: 'here',
  type: 'agent',
  subjectId: 'a',
  data: {},
  createdAt: new Date(),
  ...fields,
});

for (const engine of ['PGlite', 'Postgres']) {
  describe(`store on ${engine}`, () => {
    let home: string;
    let postgres: Postgres;
    let url: string | undefined;
    let store: Store;
    const open = (at = url, GENIE_HOME = home) =>
      openStore({ paths: geniePaths({ GENIE_HOME }), url: at, log });
    const events = () => store.db.getRepository(LoggedEvent);
    const services = async () =>
      (await events().find({ order: { id: 'ASC' } })).map((event) => event.subjectId);

    before(async () => {
      home = fs.mkdtempSync(path.join(tmpdir(), 'genie-store-'));
      if (engine === 'Postgres') {
        postgres = await startPostgres();
        url = await postgres.createDatabase();
      }
      store = await open();
    });
    beforeEach(() => events().clear());
    after(async () => {
      await store?.close();
      await postgres?.stop();
      fs.rmSync(home, { recursive: true, force: true });
    });

    it('has migrations that build exactly what the entities describe, and that can be undone', async () => {
      const drift = async () =>
        (await store.db.driver.createSchemaBuilder().log()).upQueries.map(({ query }) => query);
      assert.deepEqual(await drift(), []);
      for (let left = migrations.length; left > 0; left--) await store.db.undoLastMigration();
      const tables = await store.db.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
      assert.deepEqual(tables, [{ tablename: 'genie_migrations' }]);
      await store.db.runMigrations();
      assert.deepEqual(await drift(), []);
    });

    it("gives budgets, stalls and mail their own state, from an older release's rows", async () => {
      const [id, since] = [randomUUID(), new Date('2026-12-01T10:00:00.123Z')];
      const mail = ['queued', 'queued', 'delivered', 'delivered'].map((state, at) => ({
        id: randomUUID(),
        state,
        launch: at === 0 ? null : 1,
      }));
      const kept = { booted: true, turn: 'running', dialog: { text: 'a\0b' }, prompts: 3 };
      const hold = { text: 'Used up', goOnId: 'go' };
      const progress = {
        ...kept,
        hold,
        stalled: 'Quiet',
        isFullyRead: true,
        unkept: [mail[2].id.slice(-12)],
      };
      const later = migrations.length - migrations.findIndex(({ name }) => name.startsWith('NamedStates'));
      for (let left = later; left > 0; left--) await store.db.undoLastMigration();
      await store.db.query(
        `INSERT INTO agents (id, host, workspace, name, provider, cwd, options, status, status_detail, progress, since, readout, launch, crashes, created_at)
         VALUES ($1, 'here', '/app', 'a', 'claude', '/app', '{}', 'stopped', $2, $3, $4, '{}', 1, 0, now())`,
        [
          id,
          'It was imported from another GENIE_HOME, which has its process.',
          JSON.stringify(progress),
          since,
        ],
      );
      for (const message of mail) {
        await store.db.query(
          `INSERT INTO messages (id, workspace, sender, recipient_id, recipient, body, mode, state, sent_to_launch, created_at)
           VALUES ($1, '/app', 'user', $2, 'a', 'Hi', 'mail', $3, $4, now())`,
          [message.id, id, message.state, message.launch],
        );
      }
      await store.db.runMigrations();

      assert.deepEqual(
        await store.db.query('SELECT progress, hold, stall, is_fully_read, is_imported FROM agents'),
        [
          {
            progress: kept,
            hold: { ...hold, id: 'b3' },
            stall: { evidence: 'Quiet', since: since.getTime() },
            is_fully_read: true,
            is_imported: true,
          },
        ],
      );
      assert.deepEqual(
        (await store.db.query('SELECT state FROM messages ORDER BY position')).map(({ state }) => state),
        ['queued', 'pasted', 'confirmed', 'delivered'],
      );
      await store.db.query('DELETE FROM messages; DELETE FROM agents');
    });

    it('stores and finds text with NUL and lone surrogates', async () => {
      const text = 'a\0b\ud800c 🙂';
      await events().insert(row({ subjectId: text, data: { text } }));
      const found = await events().findOneByOrFail({ subjectId: text });
      assert.equal(found.subjectId, 'a\ufffdb\ufffdc 🙂');
      assert.deepEqual(found.data, { text });
      assert.deepEqual(await store.db.query('SELECT $1::text[] AS list', [['\0']]), [{ list: ['\ufffd'] }]);
    });

    it('queues many transactions, and keeps only those that commit', async () => {
      const ids = Array.from({ length: 300 }, (_, index) => index);
      const outcomes = await Promise.allSettled(
        ids.map((id) =>
          store.db.transaction(async (manager) => {
            await manager.insert(LoggedEvent, row({ subjectId: String(id) }));
            if (id % 3 === 0) throw new Error('rolled back');
          }),
        ),
      );
      const kept = ids.filter((id) => id % 3 !== 0);
      assert.deepEqual(
        ids.filter((id) => outcomes[id].status === 'fulfilled'),
        kept,
      );
      assert.deepEqual(
        (await services()).map(Number).sort((a, b) => a - b),
        kept,
      );
    });

    it('records events in order, without their text, and writes the last ones as it closes', async () => {
      const bus = new EventBus(log);
      recordEvents(bus, store, 'here', log);
      const agent: any = {
        id: randomUUID(),
        name: 'e',
        team: null,
        status: 'running',
        activity: 'needs-you',
        reason: 'question',
        prompt: { text: 'private' },
      };
      bus.publish({ type: 'agent', workspace: '/app', agent });
      await waitFor('the first event', () => events().count());
      bus.publish({
        type: 'message',
        workspace: '/app',
        message: { id: 'm', from: 'user', to: 'e', state: 'sent' } as any,
      });
      await store.close();
      store = await open();
      assert.deepEqual(await services(), [agent.id, 'm']);
      const { data } = await events().findOneByOrFail({ type: 'agent', host: 'here', workspace: '/app' });
      assert.deepEqual(data, {
        name: 'e',
        team: null,
        status: 'running',
        activity: 'needs-you',
        reason: 'question',
      });
    });

    it("prunes this host's events by age and by number", async () => {
      const createdAt = new Date(Date.now() - 31 * 86_400_000);
      await events().insert([
        row({ subjectId: 'theirs', host: 'there', createdAt }),
        row({ subjectId: 'old', createdAt }),
      ]);
      await pruneEvents(store, 'here');
      assert.deepEqual(await services(), ['theirs']);
      await events().insert(Array.from({ length: 1200 }, (_, index) => row({ subjectId: String(index) })));
      await pruneEvents(store, 'here', { days: 30, rows: 2 });
      assert.deepEqual(await services(), ['theirs', '1198', '1199']);
    });

    it('prunes the texts of agents and teams that are long gone, and nothing open or recent', async () => {
      const [old, cutOff, recent] = [1, 2, 3].map((day) => new Date(Date.UTC(2020, 0, day)));
      const kept: Record<string, string[]> = {};
      let serial = 0;
      /** Fills the required columns that a case does not name. */
      const add = async (fate: 'stays' | 'goes', table: string, fields: object) => {
        const { columns } = store.db.getMetadata(table);
        const values: Record<string, unknown> = { host: 'here', ...fields };
        for (const { propertyName, type, isNullable } of columns) {
          const filler = { uuid: randomUUID(), json: {}, boolean: true, timestamptz: old }[String(type)];
          if (!isNullable) values[propertyName] ??= filler ?? String(++serial);
        }
        const { identifiers } = await store.db
          .createQueryBuilder()
          .insert()
          .into(table)
          .values(values)
          .execute();
        if (fate === 'stays') (kept[table] ??= []).push(identifiers[0].id);
        return identifiers[0].id;
      };
      const gone = await add('stays', 'agents', { status: 'killed' });
      for (const other of [{ status: 'stopped' }, { since: recent }, { host: 'there' }, null]) {
        const agentId = other ? await add('stays', 'agents', { status: 'killed', ...other }) : gone;
        const fate = other ? 'stays' : 'goes';
        await add(fate, 'messages', { recipientId: agentId, state: 'delivered' });
        await add(fate, 'approvals', { agentId, decision: 'deny', decidedAt: old });
        await add(fate, 'passages', { agentId });
      }
      for (const state of ['queued', 'sent', 'failed'])
        await add('stays', 'messages', { recipientId: gone, state });
      await add('stays', 'messages', { state: 'delivered' });
      await add('stays', 'approvals', { agentId: gone });
      const teamId = await add('stays', 'teams', { phase: 'disbanded' });
      await add('goes', 'team_chat', { teamId });
      await add('stays', 'team_chat', { teamId, createdAt: recent });
      await add('stays', 'team_chat', { teamId, distributed: false });
      await add('stays', 'team_chat', { teamId: await add('stays', 'teams', {}) });

      const home = fs.mkdtempSync(path.join(tmpdir(), 'genie-pruned-'));
      const paths = geniePaths({ GENIE_HOME: home });
      const logs = kept.agents.map((id) => `${id}.1.jsonl`);
      fs.mkdirSync(paths.transcripts, { recursive: true });
      for (const log of logs) fs.writeFileSync(path.join(paths.transcripts, log), '');
      const retention = Math.round((Date.now() - cutOff.getTime()) / 1000);
      fs.writeFileSync(path.join(home, 'settings.json'), JSON.stringify({ database: { retention } }));
      await new Pruner({ paths, store, host: 'here' } as any).prune();
      const logsLeft = fs.readdirSync(paths.transcripts);
      fs.rmSync(home, { recursive: true });
      assert.deepEqual(logsLeft.sort(), logs.filter((log) => !log.startsWith(gone)).sort());
      for (const [table, ids] of Object.entries(kept)) {
        const left = await store.db.query(`SELECT id FROM ${table}`);
        assert.deepEqual(left.map(({ id }) => id).sort(), ids.sort(), table);
      }
    });

    if (engine === 'PGlite') {
      it('flushes every commit to the disk', async () => {
        const fsync = mock.method(fs, 'fsyncSync');
        try {
          for (let commit = 0; commit < 20; commit++) await events().insert(row());
          assert.ok(fsync.mock.callCount() >= 20, `${fsync.mock.callCount()} calls`);
        } finally {
          fsync.mock.restore();
        }
      });

      it('lets the event loop turn between queries', async () => {
        let turned = false;
        setImmediate(() => (turned = true));
        await store.db.query('SELECT 1');
        assert.ok(turned);
      });

      it('vacuums and checkpoints after many writes', async () => {
        await events().insert(Array.from({ length: 500 }, () => row()));
        const checkpoint = async () =>
          (await store.db.query('SELECT checkpoint_lsn FROM pg_control_checkpoint()'))[0].checkpoint_lsn;
        const before = await checkpoint();
        for (let write = 0; write <= WRITES_PER_ROUND; write++) await store.db.query('DELETE FROM events');
        await waitFor('a checkpoint', async () => (await checkpoint()) !== before);
        const [{ tuples }] = await store.db.query(
          "SELECT reltuples AS tuples FROM pg_class WHERE relname = 'events'",
        );
        assert.equal(tuples, 0);
      });

      it('survives a kill while it is created, and one while it is written to', async () => {
        const other = path.join(home, 'other');
        const { controller } = geniePaths({ GENIE_HOME: other });
        const script = `
          const paths = require('./protocol/paths').geniePaths();
          require('./controller/system/store/store').openStore({ paths, log: console }).then(async ({ db }) => {
            for (let n = 1; ; n++) {
              await db.query("INSERT INTO trusted_workspaces VALUES ('h', $1, '[]', now())", [n]);
              require('fs').writeSync(1, '.');
            }
          });`;
        const killWhen = async (reached: (acknowledged: number) => boolean) => {
          const child = spawn(process.execPath, ['--require', 'tsx/cjs', '-e', script], {
            env: { GENIE_HOME: other },
            stdio: ['ignore', 'pipe', 'inherit'],
            detached: true,
          });
          let acknowledged = 0;
          child.stdout.on('data', (chunk) => (acknowledged += chunk.length));
          try {
            await waitFor('the moment to kill', () => reached(acknowledged), { interval: 5 });
          } finally {
            process.kill(-child.pid!, 'SIGKILL');
          }
          await once(child, 'close');
          return acknowledged;
        };
        await killWhen(() => fs.readdirSync(controller, { recursive: true }).length > 20);
        const acknowledged = await killWhen((count) => count >= 50);
        const reopened = await open(undefined, other);
        const [{ count }] = await reopened.db.query('SELECT count(*)::int FROM trusted_workspaces');
        await reopened.close();
        assert.ok(count >= acknowledged, `${count} of ${acknowledged}`);
        assert.deepEqual(fs.readdirSync(controller), ['database']);
      });

      for (const [file, code] of [
        ['PG_VERSION', 'database_too_new'],
        ['stray', 'database_unavailable'],
      ]) {
        it(`leaves a folder that it cannot use as it is (${code})`, async () => {
          const { database } = geniePaths({ GENIE_HOME: path.join(home, code) });
          fs.mkdirSync(database, { recursive: true });
          fs.writeFileSync(path.join(database, file), '99\n');
          await assert.rejects(open(undefined, path.join(home, code)), { code });
          assert.deepEqual(fs.readdirSync(database), [file]);
        });
      }
    } else {
      it('lets several controllers migrate at once', async () => {
        const fresh = await postgres.createDatabase();
        const stores = await Promise.all([1, 2, 3, 4].map(() => open(fresh)));
        const applied = await stores[0].db.query('SELECT name FROM genie_migrations');
        await Promise.all(stores.map((each) => each.close()));
        assert.equal(applied.length, migrations.length);
      });

      it('fails with the cause while the server is away, then carries on', async () => {
        const cutOff = assert.rejects(store.db.query('SELECT pg_sleep(100)'));
        await postgres.restart(async () => {
          await cutOff;
          // Until the pool hears that an idle connection is closed, it may hand that one out.
          const pool = (store.db.driver as any).master;
          await waitFor('the pool to drop its connections', () => pool.totalCount === 0);
          await assert.rejects(events().count(), { code: 'database_unavailable', message: /ECONNREFUSED/ });
        });
        assert.equal(await events().count(), 0);
      });

      it('never shows the password', async () => {
        const secret = url!.replace('genie@', 'genie:hunter2@');
        const opened = await open(`${secret}?password=hunter2`);
        await opened.close();
        assert.equal(opened.description, url);
        for (const [bad, cause] of [
          [`${secret}_missing`, /does not exist/],
          [secret.replace('postgres:', 'mysql:'), /not valid/],
          [secret.replace('hunter2', 'hunter2#'), /not valid/],
        ] as const) {
          await assert.rejects(open(bad), (error: any) => {
            assert.equal(error.code, 'database_unavailable');
            assert.match(error.message, cause);
            return !error.message.includes('hunter2');
          });
        }
      });

      it("changes nothing in another program's database whose tables are in the way", async () => {
        const taken = await postgres.createDatabase();
        const other = await open(taken);
        await other.db.query('DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE TABLE teams (id int)');
        await assert.rejects(open(taken), {
          code: 'database_unavailable',
          message: /"teams" already exists/,
        });
        const tables = await other.db.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
        await other.close();
        assert.deepEqual(tables, [{ tablename: 'teams' }]);
      });
    }

    it('refuses a database that a newer release has migrated', async () => {
      await store.db.query(
        "INSERT INTO genie_migrations (timestamp, name) VALUES (9999999999999, 'Future9999999999999')",
      );
      await store.close();
      await assert.rejects(open(), { code: 'database_too_new', message: /Future9999999999999/ });
    });
  });
}
