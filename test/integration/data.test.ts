import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import path from 'node:path';
import pg from 'pg';
import { listBackups } from '../../controller/system/store/backups';
import { settleAbsent } from '../../controller/fleet/data/catch-up';
import { importRows } from '../../controller/fleet/data/import';
import { followHostName } from '../../controller/fleet/data/renaming';
import { EXPORTED_TABLES, TRANSIENT_TABLES } from '../../controller/system/store/tables';
import { migrations } from '../../controller/entities/migrations';
import { connectionOptions } from '../../controller/system/store/connection-options';
import { startPglite } from '../../controller/system/store/pglite';
import { homeIdOf, databaseTargetOf } from '../../controller/config/database-target';
import { openStore, type Store } from '../../controller/system/store/store';
import { geniePaths, type GeniePaths } from '../../protocol/paths';
import { startPostgres, type Postgres } from '../rig/postgres';
import { waitFor } from '../rig/wait';
import { warmHome } from '../rig/warm-home';
import {
  fillTables,
  releasedContents,
  releasedExport,
  releasedText,
  RELEASES,
  rowsOf,
} from './fixtures/rows';

const log = { info() {}, error() {} };
const ADD_EVENT = "INSERT INTO events VALUES (DEFAULT, '/', 'here', 'agent', $1, '{}', now()) RETURNING id";

/** Makes a warm home's database what that release left behind. */
async function layDownStore(release: string, { database }: GeniePaths): Promise<void> {
  const released = releasedContents(release);
  const old = await startPglite(database, { durable: false });
  await old.exec(`DROP SCHEMA public CASCADE; CREATE SCHEMA public;
      CREATE TABLE genie_migrations (id serial PRIMARY KEY, timestamp bigint NOT NULL, name varchar NOT NULL)`);
  for (const name of released.migrations) {
    const Migration = migrations.find((known) => known.name === name)!;
    await new Migration().up({ query: (sql: string) => old.exec(sql) } as any);
    await old.query('INSERT INTO genie_migrations VALUES (DEFAULT, $1, $2)', [name.slice(-13), name]);
  }
  const literal = (value: string | null) => (value === null ? 'NULL' : pg.escapeLiteral(value));
  for (const { table, rows } of released.tables)
    await old.exec(`INSERT INTO ${table} VALUES ${rows.map((row) => `(${row.map(literal)})`)}`);
  await old.close();
}

/** Their last column is JSON whose shape has changed. All that it said must still be there. */
function assertMigratedRuns(now: string[][], then: (string | null)[][]): void {
  const plainColumns = (row: unknown[]) => row.slice(0, -1);
  assert.deepEqual(now.map(plainColumns), then.map(plainColumns));
  for (const [index, row] of then.entries()) {
    const { validation, check = null, outcome, passed, finalCheck, ...kept } = JSON.parse(row.at(-1)!);
    const migrated = JSON.parse(now[index].at(-1)!);
    assert.deepEqual({ ...migrated, ...kept }, migrated);
    if (passed === undefined) {
      const commands = migrated.checks.map(({ command }: any) => command);
      assert.deepEqual([commands, migrated.log], [validation === null ? [] : [validation], check]);
    } else {
      assert.deepEqual(
        [migrated.phase.name === 'running', migrated.phase.advice, migrated.finalCheck?.output],
        [outcome === null, outcome || undefined, finalCheck?.output],
      );
    }
  }
}

/** Stalls and unsaved mail have left `progress`. These agents had none, so nothing else may differ. */
function assertMigratedAgents(now: string[][], then: (string | null)[][], at: number): void {
  const migrated = then.map((row) => {
    const { stalled = null, unkept = [], ...progress } = JSON.parse(row[at]!);
    assert.deepEqual([stalled, unkept], [null, []]);
    return row.with(at, JSON.stringify(progress));
  });
  assert.deepEqual(now, migrated);
}

describe('data', () => {
  const root = path.join(tmpdir(), `genie-data-${process.pid}`);
  const paths = geniePaths({ GENIE_HOME: root });
  const at = (name: string) => path.join(root, name);
  const stores: Store[] = [];
  let postgres: Postgres;
  let embedded: Store;

  async function open(url?: string): Promise<Store> {
    stores.push(await openStore({ paths, url, log }));
    return stores.at(-1)!;
  }
  const newServer = async () => open(await postgres.createDatabase());
  const empty = ({ db }: Store) => db.query(`TRUNCATE ${EXPORTED_TABLES} RESTART IDENTITY`);

  async function assertHoldsReleased({ db }: Store, release = '0.1.0'): Promise<void> {
    await db.query("SET TimeZone = 'UTC'");
    for (const { table, columns, rows } of releasedContents(release).tables) {
      const found = await db.query(
        `SELECT ARRAY[${columns.map((name) => `"${name}"::text`)}] AS row FROM ${table}`,
      );
      assert.ok(rows.length > 0, table);
      const [now, then] = [found.map(({ row }: any) => row).sort(), rows.toSorted()];
      if (table === 'tasks' || table === 'wish_runs') assertMigratedRuns(now, then);
      else if (table === 'agents') assertMigratedAgents(now, then, columns.indexOf('progress'));
      else assert.deepEqual(now, then, table);
    }
  }

  before(async () => {
    warmHome(paths);
    postgres = await startPostgres();
  });
  after(async () => {
    await Promise.all(stores.map((store) => store.close()));
    await postgres?.stop();
    fs.rmSync(root, { recursive: true, force: true });
  });

  it('opens a store of release 0.1.0 whole, and backs it up as it was', async () => {
    await layDownStore('0.1.0', paths);
    // As if a kill had cut a restore short, between its two renames.
    fs.renameSync(paths.database, `${paths.database}.next`);

    embedded = await open();
    await assertHoldsReleased(embedded);
    const [backup, ...others] = listBackups(paths);
    assert.deepEqual([backup.kind, others], ['upgrade', []]);
    const server = await newServer();
    await importRows(server, backup.file, 'laptop');
    assert.deepEqual(await rowsOf(server), await rowsOf(embedded));
  });

  for (const release of RELEASES.slice(1)) {
    it(`opens a store and an export of release ${release} whole`, async () => {
      const own = geniePaths({ GENIE_HOME: at(release) });
      warmHome(own);
      await layDownStore(release, own);
      stores.push(await openStore({ paths: own, url: undefined, log }));
      await assertHoldsReleased(stores.at(-1)!, release);
      const server = await newServer();
      await importRows(server, releasedExport(release), 'laptop');
      await assertHoldsReleased(server, release);
    });
  }

  it('exports every table that is not declared transient', async () => {
    const tables = await embedded.db.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    assert.deepEqual(
      tables.map(({ tablename }: any) => tablename).sort(),
      [...EXPORTED_TABLES, ...TRANSIENT_TABLES].sort(),
    );
  });

  it('gives equal rows from embedded to server and back, and numbers new rows after them', async () => {
    await empty(embedded);
    await fillTables(embedded, 'here', 3);
    await embedded.db.query(
      "INSERT INTO events SELECT n, '/', 'here', 'agent', 'many', '{}', now() FROM generate_series(1, 1200) n",
    );
    const original = await rowsOf(embedded);
    const server = await newServer();
    await server.db.query('CREATE TABLE not_ours (id int)');

    const counts = await embedded.exportTo(at('there.jsonl'));
    assert.deepEqual((await importRows(server, at('there.jsonl'), 'here')).tables, counts);
    assert.deepEqual(await rowsOf(server), original);
    assert.equal(fs.statSync(at('there.jsonl')).mode & 0o777, 0o600);

    await empty(embedded);
    assert.deepEqual(await server.exportTo(at('back.jsonl.gz')), counts);
    await importRows(embedded, at('back.jsonl.gz'), 'here');
    assert.deepEqual(await rowsOf(embedded), original);
    for (const { db } of [server, embedded])
      assert.equal((await db.query(ADD_EVENT, ['next']))[0].id, '9007199254741004');
  });

  it('exports one moment of the embedded store, while writes go on', async () => {
    await empty(embedded);
    const write = () =>
      embedded.db.transaction(async (manager) => {
        const [{ id }] = await manager.query(ADD_EVENT, ['paired']);
        await manager.query("INSERT INTO trusted_workspaces VALUES ('here', $1, '[]', now())", [id]);
      });
    await write();
    let counts: Record<string, number> | undefined;
    let written = 1;
    const exporting = embedded.exportTo(at('moment.jsonl')).then((result) => (counts = result));
    const keepWriting = async () => {
      await write();
      written += 1;
      return counts;
    };
    await Promise.all([exporting, waitFor('the export', keepWriting, { interval: 5 })]);
    assert.equal(counts!.events, counts!.trusted_workspaces);
    assert.ok(counts!.events > 0 && counts!.events < written - 1, `${counts!.events} of ${written}`);
    assert.deepEqual(
      fs.readdirSync(paths.controller).filter((name) => name.startsWith('database')),
      ['database'],
    );
  });

  it("keeps the machine's first name, and takes only its own rows along to a new one", async () => {
    assert.equal(databaseTargetOf(paths).host, hostname());
    fs.writeFileSync(path.join(paths.controller, 'first-host-name.json'), '"earlier"');
    assert.equal(databaseTargetOf(paths).host, 'earlier');

    await empty(embedded);
    await importRows(embedded, releasedExport('0.1.0'), 'laptop');
    await followHostName(embedded.db, paths, 'first');
    assert.deepEqual(
      await embedded.db.query(
        'SELECT host FROM agents UNION SELECT host FROM teams UNION SELECT host FROM messages',
      ),
      [{ host: 'first' }],
    );
    await embedded.db.query("INSERT INTO trusted_workspaces VALUES ('other', '/', '[]', now())");
    await followHostName(embedded.db, paths, 'second');
    assert.deepEqual(await embedded.db.query('SELECT DISTINCT host FROM trusted_workspaces ORDER BY 1'), [
      { host: 'other' },
      { host: 'second' },
    ]);
    await followHostName(embedded.db, paths, 'laptop');
    await embedded.db.query("DELETE FROM trusted_workspaces WHERE host = 'other'");
    await assertHoldsReleased(embedded);
  });

  it("takes missing agents for killed only in its own export, and stops another home's", async () => {
    const [source, target] = [await newServer(), await newServer()];
    await importRows(source, releasedExport('0.1.0'), 'laptop');
    await source.db.query("UPDATE agents SET status = 'running', name = id");
    await followHostName(source.db, paths, 'laptop');
    await source.exportTo(at('laptop.jsonl'));
    const statusesAfter = async (file: string, home: GeniePaths, host: string) => {
      fs.mkdirSync(path.join(home.agents, 'tried-once'), { recursive: true });
      await empty(target);
      const { isOwn } = await importRows(target, at(file), host, homeIdOf(home));
      await settleAbsent({ db: target.db, paths: home, host }, isOwn);
      return target.db.query('SELECT DISTINCT host, status FROM agents');
    };
    assert.deepEqual(await statusesAfter('laptop.jsonl', paths, 'renamed'), [
      { host: 'renamed', status: 'killed' },
    ]);

    const other = geniePaths({ GENIE_HOME: at('other') });
    const stopped = [{ host: 'laptop', status: 'stopped' }];
    assert.deepEqual(await statusesAfter('laptop.jsonl', other, 'laptop'), stopped);
    await followHostName(target.db, other, 'laptop');
    await target.exportTo(at('backup.jsonl'));
    assert.deepEqual(await statusesAfter('backup.jsonl', other, 'laptop'), stopped);
  });

  it("imports the export of 0.1.0, saved with a BOM and CRLF, and adds it to other hosts' rows in order", async () => {
    const server = await newServer();
    fs.writeFileSync(at('edited.jsonl'), `\ufeff${releasedText('0.1.0').replaceAll('\n', '\r\n')}\r\n`);
    assert.deepEqual((await importRows(server, at('edited.jsonl'), 'laptop')).hosts, ['laptop']);
    await assertHoldsReleased(server);
    const mail = () => server.db.query("SELECT id FROM messages WHERE host = 'laptop' ORDER BY position");
    const order = await mail();
    assert.equal(order.length, 12);

    await empty(server);
    await fillTables(server, 'there', 2);
    await server.db.query("UPDATE events SET id = id % 1000; SELECT setval('events_id_seq', 2)");
    const theirs = await rowsOf(server);
    const { tables } = await importRows(server, releasedExport('0.1.0'), 'laptop');
    assert.deepEqual(await mail(), order);
    for (const [table, rows] of Object.entries(await rowsOf(server))) {
      assert.equal(rows.length, theirs[table].length + tables[table], table);
      assert.ok(
        theirs[table].every((row) => rows.includes(row)),
        table,
      );
    }
  });

  it('changes nothing for a file that is cut off, newer or damaged, and overwrites nothing', async () => {
    const server = await newServer();
    const text = releasedText('0.1.0');
    const lines = text.split('\n');
    const refuses = async (content: string | Buffer, code: string, message: RegExp, host = 'laptop') => {
      const before = await rowsOf(server);
      fs.writeFileSync(at('bad'), content);
      await assert.rejects(importRows(server, at('bad'), host), { code, message });
      assert.deepEqual(await rowsOf(server), before);
    };
    const gzipped = fs.readFileSync(releasedExport('0.1.0'));
    for (const cut of ['', text.slice(0, -900), lines.slice(0, -2).join('\n'), gzipped.subarray(0, -4)])
      await refuses(cut, 'invalid_export', /is cut off/);
    await refuses(text.replace('"version":1', '"version":2'), 'database_too_new', /Update Genie/);
    await refuses(text.replace('"migrations":[', '$&"Next9999999999999",'), 'database_too_new', /newer/);
    await refuses('{"name":"package"}\n', 'invalid_export', /is not an export/);
    await refuses(lines.toSpliced(3, 1).join('\n'), 'invalid_export', /should have 203 rows and has 202/);
    await refuses(text + text, 'invalid_export', /line 222 /);
    await refuses(
      text.replace('"port_base"', '"port\\" ; --"'),
      'invalid_export',
      /no column worktrees\.port/,
    );
    await refuses(
      lines.with(-3, lines.at(-3)!.replace(/\w{8}-/, 'x')).join('\n'),
      'invalid_export',
      /of worktrees/,
    );

    await server.db.query(ADD_EVENT, ['mine']);
    await refuses(text, 'already_exists', /data of the host "here"/, 'here');
    await importRows(server, releasedExport('0.1.0'), 'laptop');
    await refuses(text, 'already_exists', /data of the host "laptop"/, 'another');
    await refuses(
      text.replaceAll('"laptop"', '"renamed"'),
      'already_exists',
      /some of these rows/,
      'renamed',
    );
  });

  it('honours sslmode as psql does, and names no password when it fails', async () => {
    const plain = await postgres.createDatabase();
    const url = plain.replace('genie@', 'genie:hunter2@');
    const isEncrypted = async (query: string, env = {}) => {
      const client = new pg.Client(await connectionOptions(`${url}?${query}`, env));
      await client.connect();
      const { rows } = await client.query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()');
      await client.end();
      return rows[0].ssl;
    };
    const fails = (at: string, cause: RegExp) =>
      assert.rejects(open(at), ({ code, message, stack }: any) => {
        assert.match(`${code} ${message}`, new RegExp(`^database_unavailable .*${cause.source}`));
        return !stack.includes('hunter2');
      });
    assert.equal(await isEncrypted('sslmode=prefer'), false);
    await fails(`${url}?sslmode=require`, /does not support SSL/);

    const { db } = await open(plain);
    const [{ data_directory: data }] = await db.query('SHOW data_directory');
    const certify = (key: string, certificate: string) => {
      const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost';
      execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', certificate], {
        stdio: 'pipe',
      });
      return certificate;
    };
    const ours = certify(`${data}/server.key`, `${data}/server.crt`);
    const strangers = certify(at('other.key'), at('other.crt'));
    fs.chownSync(`${data}/server.key`, fs.statSync(data).uid, fs.statSync(data).gid);
    fs.chmodSync(`${data}/server.key`, 0o600);
    await db.query('ALTER SYSTEM SET ssl = on');
    await db.query('SELECT pg_reload_conf()');
    await waitFor('TLS', () => isEncrypted('sslmode=require'));

    for (const query of ['', 'sslmode=Prefer', `sslmode=verify-ca&sslrootcert=${ours}`])
      assert.equal(await isEncrypted(query), true, query);
    assert.equal(await isEncrypted(`sslmode=verify-full&sslrootcert=${ours}&host=localhost`), true);
    for (const query of ['sslmode=disable', 'sslmode=allow'])
      assert.equal(await isEncrypted(query), false, query);
    assert.equal(await isEncrypted('', { PGSSLMODE: 'disable' }), false);
    await fails(`${url}?sslmode=verify-full`, /self.signed/);
    await fails(`${url}?sslmode=verify-full&sslrootcert=${ours}`, /does not match/);
    await fails(`${url}?sslmode=require&sslrootcert=${strangers}`, /self.signed/);
    await fails(`${url}?sslmode=verify-ca`, /needs sslrootcert/);
    await fails(`${url}?sslmode=verify-ca&sslrootcert=${at('missing')}`, /sslrootcert cannot be read/);
    await fails(`${url}?sslmode=requried`, /must be one of/);
    for (const password of ['1/hunter2', '1?hunter2', '1#hunter2', 'hunter2%ff'])
      await fails(`postgres://localhost:${password}@127.0.0.1:${postgres.port}/x`, /percent-encoded/);

    fs.writeFileSync(`${data}/pg_hba.conf`, 'hostssl all all 127.0.0.1/32 trust\n');
    await db.query('SELECT pg_reload_conf()');
    await waitFor('a server that insists on TLS', () => isEncrypted('sslmode=allow'));
    await fails(`${url}?sslmode=disable`, /pg_hba/);
  });
});
