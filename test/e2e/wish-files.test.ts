import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { connect, useSandbox } from '../rig';

const wishWith = (dependsOn: string) =>
  `# Wish: Login\n\n### Group A: Form\nValidation: \`touch ran\`\n\n### Group B: Errors\nDepends on: ${dependsOn}\n`;

describe('genie wish', () => {
  const sandbox = useSandbox();

  function write(slug: string, content: string | Buffer, name = 'WISH.md'): string {
    const file = path.join(sandbox.repo, '.genie/wishes', slug, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  async function failure(args: string[], env = {}) {
    const { code, stdout } = await sandbox.genie(['wish', ...args, '--json'], { env });
    assert.equal(code, 1);
    return JSON.parse(stdout);
  }

  it('writes an outline that checks, and never replaces a wish', async () => {
    assert.match((await sandbox.genie(['wish', 'ls'])).stdout, /No wishes here/);
    const { file } = await sandbox.json(['wish', 'new', 'token-refresh']);
    const { title, groups } = await sandbox.json(['wish', 'check', 'token-refresh']);
    assert.deepEqual([title, groups.length], ['Token refresh', 1]);

    writeFileSync(file, '# Mine');
    assert.equal((await failure(['new', 'Token-Refresh'])).error, 'already_exists');
    assert.equal(readFileSync(file, 'utf8'), '# Mine');
    assert.equal((await failure(['new', '../up'])).error, 'invalid_name');
  });

  it('checks a wish by its slug or path, and runs nothing', async () => {
    write('login', `\uFEFF${wishWith('a').replaceAll('\n', '\r\n')}`, 'wish.md');
    const checked = await sandbox.json(['wish', 'check', 'LOGIN']);
    assert.deepEqual(checked.groups, [
      {
        id: 'A',
        title: 'Form',
        line: 3,
        dependsOn: [],
        checks: ['touch ran'],
        validation: 'touch ran',
        role: null,
        provider: null,
      },
      {
        id: 'B',
        title: 'Errors',
        line: 6,
        dependsOn: ['A'],
        checks: [],
        validation: null,
        role: null,
        provider: null,
      },
    ]);
    assert.deepEqual(await sandbox.json(['wish', 'check', '.genie/wishes/login/']), checked);
    assert.equal(existsSync(path.join(sandbox.repo, 'ran')), false);
    assert.match((await failure(['check', 'logn'])).message, /Did you mean "login"/);
  });

  it('exits 1 on an error, and names its line', async () => {
    write('broken', wishWith('Group C'));
    const { code, stdout } = await sandbox.genie(['wish', 'check', 'broken']);
    assert.equal(code, 1);
    assert.match(stdout, /^\.genie\/wishes\/broken\/WISH\.md:7: error: Group B depends on Group C/m);
    const { ok, error, diagnostics } = await failure(['check', 'broken']);
    assert.deepEqual([ok, error, diagnostics.at(-1).line], [false, 'invalid_wish', 7]);
  });

  it('shows each check, and starts a wish that leaves something out only with the flag', async () => {
    write(
      'partial',
      '### Group 1: Form\nValidation:\n- `make lint`\n- `make test`\n\n### Task 2: Docs\nWrite them.\n',
    );
    const checked = await sandbox.genie(['wish', 'check', 'partial']);
    assert.equal(checked.code, 0);
    assert.match(checked.stdout, /^1 +Form .* make lint\n +make test$/m);
    assert.match(checked.stdout, /WISH\.md:6: left out: "Task 2: Docs"[^]*'genie team create' will stop/);

    const create = ['team', 'create', 'partial', '--wish', 'partial', '--no-spawn'];
    const refused = await sandbox.genie([...create, '--json']);
    const { error, message } = JSON.parse(refused.stdout);
    assert.deepEqual([refused.code, error], [1, 'invalid_wish']);
    assert.match(message, /WISH\.md:6: "Task 2: Docs"[^]*--allow-omitted/);
    assert.deepEqual(await sandbox.json(['team', 'ls', '--all']), []);
    await sandbox.json([...create, '--allow-omitted']);

    const reload = ['team', 'continue', 'partial', '--reload-wish'];
    assert.match((await sandbox.genie(reload)).stderr, /--allow-omitted/);
    await sandbox.json([...reload, '--allow-omitted']);
  });

  it('refuses a plan that is not Markdown, by its name or its text', async () => {
    assert.match(
      (await failure(['check', write('sheet', 'id,title\n1,Form\n', 'plan.csv')])).message,
      /is CSV, not Markdown/,
    );
    write('data', '{ "tasks": [] }');
    assert.match((await failure(['check', 'data'])).message, /is JSON, not Markdown.*genie wish new/);
  });

  it('refuses what it cannot read, and still lists the others', async () => {
    write('huge', 'x'.repeat(2 * 1024 * 1024 + 1));
    write('latin', Buffer.from('# Café', 'latin1'));
    assert.match((await failure(['check', 'huge'])).message, /2 MiB/);
    assert.match((await failure(['check', 'latin'])).message, /not UTF-8/);
    const { stdout } = await sandbox.genie(['wish', 'ls']);
    assert.match(stdout, /^huge +0 +1 error/m);
    assert.match(stdout, /^login +2 +1 warning +Login$/m);
  });

  it('serves others while it parses a long wish', async () => {
    write('long', `${wishWith('Group A')}\n${'- *a*\n'.repeat(20_000)}`);
    const client = await connect(sandbox);
    let isParsed = false;
    const check = client.request('wishes/check', { wish: 'long' }).finally(() => (isParsed = true));
    let served = 0;
    for (; !isParsed; served++) await client.request('agents/list', {});
    assert.deepEqual((await check).groups[1].dependsOn, ['A']);
    assert.ok(served > 10, `Only ${served} requests were served meanwhile.`);
    client.close();
  });

  it("lets an agent check its workspace's wishes, and no other file", async () => {
    const { id } = await sandbox.json(['spawn', 'planner', '--provider', 'shell']);
    const env = { GENIE_SESSION: id };
    const elsewhere = path.join(sandbox.home, 'notes.md');
    writeFileSync(elsewhere, '# Private');
    assert.equal((await sandbox.genie(['wish', 'check', 'login'], { env })).code, 0);
    assert.equal((await failure(['check', elsewhere], env)).error, 'forbidden');
  });
});
