import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { readControllerInfo } from '../../protocol/controller-info';
import { geniePaths } from '../../protocol/paths';
import { crash, isAlive, useSandbox, waitFor } from '../rig';
import { startPostgres, type Postgres } from '../rig/postgres';
import { processesWithHome } from '../rig/processes';

const ps = (field: string, pid: number) =>
  spawnSync('ps', ['-ww', '-o', `${field}=`, '-p', `${pid}`], { encoding: 'utf8' }).stdout.trim();
const modeOf = (file: string) => (statSync(file).mode & 0o777).toString(8);

function environmentOf(pid: number): string {
  if (process.platform === 'linux')
    return readFileSync(`/proc/${pid}/environ`, 'utf8').replaceAll('\0', '\n');
  return execFileSync('ps', ['-Eww', '-o', 'command=', '-p', `${pid}`], { encoding: 'utf8' }).replaceAll(
    ' ',
    '\n',
  );
}

function listensOnTcp(pid: number): boolean {
  if (process.platform !== 'linux') {
    return execFileSync('lsof', ['-nP', '-p', `${pid}`], { encoding: 'utf8' }).includes('(LISTEN)');
  }
  const open = readdirSync(`/proc/${pid}/fd`).map((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return 'closed since the listing';
    }
  });
  const tables = ['tcp', 'tcp6'].map((name) => `/proc/${pid}/net/${name}`).filter(existsSync);
  const rows = tables
    .flatMap((file) => readFileSync(file, 'utf8').split('\n'))
    .map((row) => row.trim().split(/\s+/));
  return rows.some((row) => row[3] === '0A' && open.includes(`socket:[${row[9]}]`));
}

describe('the controller', () => {
  const box = useSandbox({
    emptyHome: true,
    env: { CLAUDECODE: '1', TMUX: '/elsewhere,1,0', VSCODE_PID: '1', NODE_ENV: 'test' },
  });
  const status = () => box.json(['controller', 'status']);
  const hook = (id: string) =>
    box.run(box.paths.hookShim, [id, '1'], { input: '{"hook_event_name":"Stop"}' });

  it('is not started by status, stop or logs', async () => {
    assert.deepEqual(await status(), {
      ok: true,
      running: false,
      pid: null,
      version: null,
      database: null,
      tmuxSocket: box.paths.tmuxSocket,
    });
    assert.equal((await box.genie(['controller', 'stop'])).stdout, 'The controller is not running.\n');
    assert.deepEqual((await box.json(['controller', 'logs'])).lines, []);
    assert.ok(!existsSync(box.genieHome));
  });

  it('is one process when ten CLIs start at once on an empty home', async () => {
    const all = await Promise.all(Array.from({ length: 10 }, () => box.json(['controller', 'start'])));
    const { pid, database, tmuxSocket } = await status();
    assert.deepEqual(new Set(all.map((each) => each.pid)), new Set([pid]));
    assert.deepEqual([database, tmuxSocket], ['embedded', box.paths.tmuxSocket]);
    const controllers = () =>
      processesWithHome(box.home).filter((each) => ps('command', each).includes('controller.js'));
    await waitFor('the losers to exit', () => controllers().length === 1);
    assert.equal(box.controllerLog().match(/is ready/g)?.length, 1);
  });

  it("has none of its starter's keys or markers, and no TCP port", async () => {
    const { pid } = await box.json(['controller', 'start']);
    const environment = environmentOf(pid);
    assert.ok(environment.includes(`GENIE_HOME=${box.genieHome}`));
    assert.doesNotMatch(environment, /^(ANTHROPIC|OPENAI|CLAUDE|CODEX|TMUX|GIT_|VSCODE|NODE_ENV|TERM)/m);
    assert.equal(listensOnTcp(pid), false);
    assert.equal(listensOnTcp(process.pid), true, 'the scripted model shows that a port would be seen');
  });

  it('keeps its files private, and its log below the cap', async () => {
    await box.json(['controller', 'stop']);
    chmodSync(box.paths.controller, 0o755);
    writeFileSync(box.paths.log, 'old\n'.repeat(1.25 * 2 ** 20));
    await box.json(['controller', 'start']);
    const { controller, rpcSocket, hookSocket, log, info, hookShim } = box.paths;
    assert.deepEqual([controller, hookShim].map(modeOf), ['700', '700']);
    assert.deepEqual([rpcSocket, hookSocket, log, info].map(modeOf), ['600', '600', '600', '600']);
    assert.doesNotMatch(box.controllerLog(), /^old$/m);
    const { lines } = await box.json(['controller', 'logs', '-n', '50']);
    assert.deepEqual([lines.length, lines[0]], [50, 'old']);
  });

  it('removes the drafts of killed writers, and leaves those of living ones and what was rescued', async () => {
    const { pid } = await box.json(['controller', 'start']);
    await crash(pid);
    const write = (name: string) => {
      const file = path.join(box.genieHome, name);
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, '');
      utimesSync(file, 1, 1);
      return file;
    };
    const kept = [`controller/cli.cache.${process.pid}.tmp`, `trash/a-1/files/mine.${pid}.tmp`].map(write);
    const ofController = [
      'teams/a.json',
      'trash/a-1/entry.json',
      'controller/team-1.json',
      'controller/bin/genie',
      'controller/native-teams/1.json',
      'controller/agents/1/environment.json',
      'controller/forks/1.json',
      'controller/checkpoints/a/parts/1',
      'controller/checkpoints/a/refs/snapshots/1',
      'controller/checkpoints/a/mirrors/1/notes',
    ].map((name) => write(`${name}.${pid}.tmp`));
    await box.json(['controller', 'start']);
    await waitFor("the controller's drafts to go", () => !ofController.some(existsSync));
    const ofHook = write(`controller/spool/000000000000001-1-2.json.${pid}.tmp`);
    await waitFor("the hook's draft to go", () => !existsSync(ofHook));
    assert.deepEqual(kept.filter(existsSync), kept);
  });

  it('is replaced by a newer client, and its agents live on', async () => {
    const agent = await box.json(['spawn', 'survivor', '--provider', 'shell']);
    const { pid } = await status();
    writeFileSync(box.paths.info, JSON.stringify({ pid, version: '0.0.1' }));
    await box.json(['ls']);
    const after = await box.agent('survivor');
    assert.deepEqual([after.status, after.pid], ['running', agent.pid]);
    assert.notEqual((await status()).pid, pid);
  });

  it('is restarted by a hook after a crash, but not after stop', async () => {
    const { id } = await box.json(['spawn', 'hooked', '--provider', 'shell']);
    await crash((await status()).pid);
    assert.deepEqual(await hook(id), { code: 0, stdout: '', stderr: '' });
    const { pid } = await waitFor('a new controller', async () => (await status()).running && status());

    await box.json(['controller', 'stop']);
    assert.equal(isAlive(pid), false);
    await hook(id);
    assert.deepEqual(
      processesWithHome(box.home).filter((each) => ps('command', each).includes('controller.js')),
      [],
    );
  });

  it('stops agents and tmux only with --agents, and says when it cannot', async () => {
    const { pid } = await box.json(['spawn', 'last', '--provider', 'shell']);
    await box.json(['controller', 'stop']);
    assert.equal(isAlive(pid), true);
    assert.match((await box.genie(['controller', 'stop', '--agents'])).stderr, /genie controller start/);
    await box.json(['controller', 'restart']);
    assert.ok((await box.json(['controller', 'stop', '--agents'])).stoppedAgents.includes('last'));
    assert.equal(isAlive(pid), false);
    await assert.rejects(box.tmux(['list-sessions']));
  });

  it('explains bad settings, in doctor too, and starts once they are fixed', async () => {
    await box.json(['controller', 'stop']);
    box.writeSettings({ database: { url: 7 } });
    const { code, stderr } = await box.genie(['ls']);
    assert.equal(code, 1);
    assert.match(stderr, /settings\.json.*database\.url|database\.url.*settings\.json/);
    assert.match((await box.genie(['doctor'])).stdout, /^error +settings /m);
    await waitFor('the failed controller to exit', () => !readControllerInfo(box.paths));
    box.writeSettings({});
    assert.equal((await box.genie(['ls'])).code, 0);
  });
});

describe('a home too long for a socket', () => {
  const box = useSandbox();
  const longHome = (letter: string) => ({ GENIE_HOME: path.join(box.root, letter.repeat(120)) });

  it('works, through a private folder', async () => {
    const env = longHome('a');
    const { sockets } = geniePaths(env);
    try {
      assert.equal((await box.json(['spawn', 'worker', '--provider', 'shell'], { env })).status, 'running');
      assert.equal(modeOf(sockets), '700');
      assert.deepEqual((await box.json(['controller', 'stop', '--agents'], { env })).stoppedAgents, [
        'worker',
      ]);
    } finally {
      rmSync(sockets, { recursive: true, force: true });
    }
  });

  it('is refused when something else has taken that folder', async () => {
    const env = longHome('b');
    const { sockets } = geniePaths(env);
    mkdirSync(env.GENIE_HOME);
    symlinkSync(box.makeFolder('elsewhere'), sockets);
    const { code, stderr } = await box.genie(['ls'], { env }).finally(() => rmSync(sockets));
    assert.equal(code, 1);
    assert.ok(stderr.includes(`${sockets} is not a folder of yours`), stderr);
  });
});

describe('a Postgres server through GENIE_DATABASE_URL', () => {
  const box = useSandbox({ emptyHome: true });
  let server: Postgres;
  before(async () => (server = await startPostgres()));
  after(() => server.stop());

  it('holds the rows, and its password is stored nowhere', async () => {
    const url = await server.createDatabase();
    const env = { GENIE_DATABASE_URL: url.replace('@', ':hunter2@') };
    await box.json(['spawn', 'worker', '--provider', 'shell'], { env });
    const client = new pg.Client(url);
    await client.connect();
    const { rows } = await client.query('select name from agents').finally(() => client.end());
    assert.deepEqual(rows, [{ name: 'worker' }]);
    assert.ok(!existsSync(box.paths.database));

    const same = await box.genie(['controller', 'start'], { env });
    const other = await box.genie(['ls'], { env: { GENIE_DATABASE_URL: `${env.GENIE_DATABASE_URL}_other` } });
    assert.equal(same.stderr, '');
    assert.match(
      other.stderr,
      /^warning: GENIE_DATABASE_URL names .*_other, but the running controller uses /,
    );
    const written = [same.stdout, other.stderr, box.controllerLog(), readFileSync(box.paths.info, 'utf8')];
    assert.doesNotMatch(written.join(), /hunter2/);
  });

  it('beats a changed database.url, also in the controller that takes over under a new name', async () => {
    const before = await box.json(['controller', 'status']);
    box.writeSettings({ database: { url: await server.createDatabase() }, host: { name: 'renamed' } });
    // No command runs meanwhile, since it would start a controller without the variable.
    await waitFor('a successor', () => (readControllerInfo(box.paths)?.pid ?? before.pid) !== before.pid);
    await box.waitForAgent('worker', { host: 'renamed', status: 'running' });
    assert.equal((await box.json(['controller', 'status'])).database, before.database);
    assert.match((await box.genie(['doctor'])).stdout, /database\.url has no effect/);
    box.writeSettings({ host: { name: 'renamed' } });
  });

  it('gives a clear error when the database is not there', async () => {
    await box.json(['controller', 'stop', '--agents']);
    const env = { GENIE_DATABASE_URL: `postgres://genie:hunter2@127.0.0.1:${server.port}/missing` };
    const { code, stdout } = await box.genie(['ls', '--json'], { env });
    assert.deepEqual([code, JSON.parse(stdout).error], [1, 'database_unavailable']);
    assert.doesNotMatch(stdout + box.controllerLog(), /hunter2/);
  });
});
