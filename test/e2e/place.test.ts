import assert from 'node:assert/strict';
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import { ControllerClient } from '../../protocol/client';
import { readControllerInfo } from '../../protocol/controller-info';
import { dial } from '../../protocol/dial';
import { claimSuccession } from '../../protocol/succession';
import { isAlive, killController, useSandbox, waitFor, type Sandbox } from '../rig';
import { createHost, sql } from '../rig/fleet';
import { startPostgres, type Postgres } from '../rig/postgres';

describe('a changed database.url or host.name', () => {
  const box = useSandbox({ settings: { host: { name: 'first' } } });
  let server: Postgres, url: string, agent: AgentView;
  before(async () => {
    server = await startPostgres();
    url = await server.createDatabase();
  });
  after(() => server?.stop());

  const set = (url: string | undefined, name = 'first') =>
    box.writeSettings({ database: { url }, host: { name } });
  const status = () => box.json(['controller', 'status']);
  /** Without a command, which would start a controller itself. */
  const successorOf = (pid: number) =>
    waitFor(
      'a successor',
      () => {
        const info = readControllerInfo(box.paths);
        return info?.pid !== pid && info?.database && info;
      },
      { explain: () => box.controllerLog() },
    );
  async function assertUndisturbed(host: string): Promise<void> {
    const now = await box.agent('sh');
    assert.deepEqual([now.id, now.pid, now.status, now.host], [agent.id, agent.pid, 'running', host]);
  }

  it('leaves the controller up when the URL is mistyped, and says so without the password', async () => {
    agent = await box.json(['spawn', 'sh', '--provider', 'shell']);
    const { pid } = await status();
    set(`${url.replace('@', ':hunter2@')}_typo`);
    const { held } = await waitFor('the hold', async () => (await status()).held && status());
    assert.equal((await status()).pid, pid);
    assert.match(held.detail, /database\.url is held back.*embedded.*_typo" does not exist/);
    const { stderr } = await box.genie(['ls']);
    assert.equal(stderr, `warning: ${held.detail} ${held.remedy}\n`);
    assert.doesNotMatch(stderr + box.controllerLog(), /hunter2/);

    const restart = await box.genie(['controller', 'restart', '--json']);
    assert.deepEqual([restart.code, JSON.parse(restart.stdout).error], [1, 'database_unavailable']);
    await assertUndisturbed('first');

    // After a stop it is as if the change had been made meanwhile, so nothing goes to the old database unannounced.
    await box.json(['controller', 'stop']);
    const start = await box.genie(['controller', 'start', '--json']);
    assert.deepEqual([start.code, JSON.parse(start.stdout).error], [1, 'database_unavailable']);
    await waitFor('its end', () => !readControllerInfo(box.paths));
    set(undefined);
    await assertUndisturbed('first');
    set(`${url}_typo`);
    await waitFor('the hold', async () => (await status()).held);

    const next = await status();
    set(undefined);
    assert.deepEqual([(await status()).pid, (await box.genie(['ls'])).stderr], [next.pid, '']);
  });

  it('waits while it would leave work behind, also after a crash, until `db move` takes that along', async () => {
    await box.json(['team', 'create', 'crew', '--no-spawn']);
    set(url);
    await waitFor('the hold', async () => (await status()).held);
    await killController(box);
    await assertUndisturbed('first');
    const check = await waitFor('the warning', async () =>
      JSON.parse((await box.genie(['doctor', '--json'])).stdout).checks.find(
        ({ name, state }) => name === 'settings' && state === 'warning',
      ),
    );
    assert.match(
      `${check.detail} ${check.remedy}`,
      /leave behind 1 agent, 1 team\. Run 'genie db move <url>'/,
    );

    await box.json(['db', 'move', url]);
    const { database, held } = await status();
    assert.deepEqual([database, held], [url, undefined]);
    await assertUndisturbed('first');
  });

  it('takes agents, teams and waiting mail along to a new name and a new URL of the same database', async () => {
    await box.json(['spawn', 'resting', '--provider', 'shell']);
    await box.json(['send', 'exit', '--to', 'resting']);
    await box.waitForAgent('resting', { status: 'stopped' });
    await box.json(['send', 'echo kept >> mail.txt', '--to', 'resting']);
    const { pid } = await status();
    set(`${url}?sslmode=disable`, 'second');
    await successorOf(pid);
    await assertUndisturbed('second');
    assert.deepEqual(
      await sql(url, 'SELECT name FROM hosts UNION SELECT host FROM teams UNION SELECT host FROM messages'),
      [{ name: 'second' }],
    );
    await box.json(['resume', 'resting']);
    const file = path.join(box.repo, 'mail.txt');
    await waitFor('the mail', () => existsSync(file) && readFileSync(file, 'utf8') === 'kept\n');
  });

  it('carries out a command that must not be repeated, when it comes during the hand-over', async () => {
    set(url, 'second');
    assert.deepEqual(await box.json(['inbox']), []);
    assert.equal((await status()).database, url);
  });

  it("leaves an offline host's rows alone when a copy of its home comes under a new name", async () => {
    await box.json(['controller', 'stop']);
    const copy = await createHost(url, 'copy');
    try {
      const id = ({ paths }: Sandbox) => path.join(paths.controller, 'home-id.json');
      cpSync(id(box), id(copy));
      await copy.json(['controller', 'start']);
      assert.deepEqual(await sql(url, 'SELECT DISTINCT host FROM agents'), [{ host: 'second' }]);
    } finally {
      await copy.dispose();
    }
    await assertUndisturbed('second');
  });

  it("does not take another host's name", async () => {
    await sql(
      url,
      "INSERT INTO hosts VALUES ('other', gen_random_uuid(), gen_random_uuid(), NULL, '0.2.0', false, now())",
    );
    set(url, 'other');
    const held = await waitFor('the hold', async () => (await status()).held);
    assert.match(held.detail, /"other" is another host's/);
    await assertUndisturbed('second');
  });

  it('applies once the work is gone, and comes back from a database that will not open', async () => {
    const tooNew = await server.createDatabase();
    await sql(tooNew, "CREATE TABLE genie_migrations AS SELECT 'Future' AS name");
    set(tooNew, 'second');
    await waitFor('the hold', async () => /leave behind 2 agents/.test((await status()).held?.detail));
    const { pid } = await status();
    await box.json(['team', 'disband', 'crew']);
    await box.json(['kill', 'resting']);
    await box.json(['kill', 'sh']);
    assert.equal(isAlive(agent.pid!), false);
    assert.equal((await successorOf(pid)).database, url);
    assert.match((await status()).held.detail, /written by a newer Genie Teams/);

    const empty = await server.createDatabase();
    set(empty, 'second');
    await waitFor('the new database', async () => (await status()).database === empty);
  });

  it('applies at `controller restart` whatever is left behind, with a warning', async () => {
    agent = await box.json(['spawn', 'sh', '--provider', 'shell']);
    set(url, 'second');
    await waitFor('the hold', async () => (await status()).held);
    const { stdout, stderr } = await box.genie(['controller', 'restart', '--json']);
    assert.match(stderr, /leave behind 1 agent\. The next controller applies it if it can/);
    assert.deepEqual([JSON.parse(stdout).database, isAlive(agent.pid!)], [url, true]);
    assert.match((await box.genie(['doctor'])).stdout, /Left behind in another database.*: sh\./);
  });

  it("keeps a hold through an update, and ends it at any other client's restart", async () => {
    const stop = async () => {
      const client = new ControllerClient((await dial(box.paths))!, { kind: 'cli', cwd: box.repo });
      await client.request('controller/stop', { restarting: true });
      await client.closed;
    };
    await box.json(['spawn', 'last', '--provider', 'shell']);
    const other = await server.createDatabase();
    set(other, 'second');
    await waitFor('the hold', async () => (await status()).held);
    claimSuccession(box.paths);
    await stop();
    assert.equal((await box.json(['controller', 'start'])).database, url);
    rmSync(path.join(box.paths.controller, 'successor'));
    await stop();
    assert.equal((await box.json(['controller', 'start'])).database, other);
  });
});
