import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import { converse, isAlive, killController, spawnIdle, useSandbox } from '../rig';
import { startPostgres, type Postgres } from '../rig/postgres';

describe('genie db', () => {
  const box = useSandbox();
  let postgres: Postgres;
  let agents: AgentView[];
  before(async () => (postgres = await startPostgres()));
  after(() => postgres?.stop());

  const failure = async (args: string[], env = {}) =>
    JSON.parse((await box.genie([...args, '--json'], { env })).stdout);
  async function assertUndisturbed(): Promise<void> {
    const shown = (list: AgentView[]) => list.map(({ name, status, pid }) => ({ name, status, pid }));
    assert.deepEqual(shown(await box.json(['ls'])), shown(agents));
    assert.ok(agents.every(({ pid }) => isAlive(pid!)));
  }

  it('offers the last backup for a damaged store, and takes back the agents that went on since', async () => {
    await Promise.all([
      spawnIdle(box, 'early', 'claude'),
      box.json(['spawn', 'gone', '--provider', 'shell']),
    ]);
    await box.json(['stop', 'early']);
    const { id } = await box.json(['send', 'Only once', '--to', 'early']);
    const backup = await box.json(['db', 'backup']);
    assert.equal((await failure(['db', 'restore'])).error, 'invalid_state');
    await Promise.all([box.json(['resume', 'early']), box.json(['kill', 'gone'])]);
    await box.json(['spawn', 'gone', '--provider', 'shell']);
    await box.waitForAgent('early', { activity: 'done' });
    agents = await box.json(['ls']);

    await killController(box);
    fs.writeFileSync(path.join(box.paths.database, 'global/pg_control'), 'damaged');
    fs.writeFileSync(
      backup.file.replace(/\d{4}-\d\d-\d\dT/, '2999-01-01T'),
      'a newer backup, which is no good',
    );
    const check = (await failure(['doctor'])).checks.at(-1);
    assert.deepEqual([check.name, check.state], ['database', 'error']);
    assert.match(check.detail, /does not open.*agents keep running.*'genie db restore'/);

    const restored = await box.json(['db', 'restore']);
    assert.deepEqual([restored.file, restored.adopted], [backup.file, ['gone']]);
    assert.match(restored.warnings.join(), /Passed over a backup/);
    assert.equal(fs.readFileSync(path.join(restored.keptAt, 'global/pg_control'), 'utf8'), 'damaged');
    await assertUndisturbed();
    const { userTexts } = await converse(box, 'early', 'After the restore');
    assert.equal(userTexts.filter((text) => text.includes('Only once')).length, 1);
    assert.equal(
      (await box.json(['inbox', 'early', '--all'])).find((mail: any) => mail.id === id).state,
      'delivered',
    );
  });

  it('moves to a server and back under running agents, for people only, and shows no password', async () => {
    const url = await postgres.createDatabase();
    const secret = url.replace('genie@', 'genie:hunter2@');
    const asAgent = { GENIE_SESSION: agents[0].id };
    for (const verb of ['export', 'import', 'move', 'restore'])
      assert.equal((await failure(['db', verb, 'x'], asAgent)).error, 'forbidden');

    fs.writeFileSync(box.paths.settings, '// Mine\n{"host": {"name": "renamed"}}\n');
    const moved = await box.json(['db', 'move', '-'], { input: `${secret}\n` });
    assert.deepEqual([moved.database, fs.existsSync(box.paths.database)], [url, false]);
    assert.match(fs.readFileSync(box.paths.settings, 'utf8'), /^\/\/ Mine\n[^]*hunter2/);
    await assertUndisturbed();
    assert.equal((await box.agent('early')).host, 'renamed');
    await converse(box, 'early', 'On the server');

    const exported = await box.json(['db', 'export', 'all.jsonl']);
    assert.deepEqual([exported.file, exported.tables.agents], [path.join(box.repo, 'all.jsonl'), 3]);
    assert.equal((await failure(['db', 'export', 'all.jsonl'])).error, 'already_exists');
    const refused = await failure(['db', 'import', 'all.jsonl']);
    assert.equal(refused.error, 'already_exists');
    const status = await box.json(['controller', 'status']);
    assert.equal(status.database, url);
    const seen = JSON.stringify([moved, exported, refused, status]) + box.controllerLog();
    assert.doesNotMatch(seen + fs.readFileSync(exported.file, 'utf8'), /hunter2/);

    assert.equal((await box.json(['db', 'move', 'embedded'])).database, 'embedded');
    await assertUndisturbed();
    const mail = await box.json(['inbox', 'early', '--all']);
    assert.deepEqual(
      mail.map(({ body }: any) => body),
      ['Only once', 'After the restore', 'On the server'],
    );
  });
});
