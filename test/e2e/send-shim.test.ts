import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import type { AgentView } from '../../protocol/agents';
import { readControllerInfo } from '../../protocol/controller-info';
import { VERSION } from '../../protocol/version';
import { CLI, connect, killController, PROVIDERS, spawnIdle, useSandbox, waitFor } from '../rig';
import type { RunOptions, RunResult } from '../rig/run';

/** Node refuses to start with this. */
const NO_NODE = { NODE_OPTIONS: '--no-such-option' };
const ID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/;

const withoutId = (result: RunResult) => ({ ...result, stdout: result.stdout.replace(ID, '<id>') });

describe('a plain genie send', () => {
  const box = useSandbox();
  let shell: AgentView;
  before(async () => (shell = await spawnIdle(box, 'sh', 'shell')));

  const send = (args: string[], options?: RunOptions) => box.genie(['send', ...args], options);
  const newMail = async () => (await box.json(['inbox'])).map(({ body }: any) => body);
  const QUEUED = {
    code: 0,
    stdout: 'Queued for user (message <id>).\n',
    stderr: 'Queued: Waiting for the user to read it.\n',
  };

  for (const provider of PROVIDERS) {
    it(`reaches the model of ${provider} without starting Node`, async () => {
      await spawnIdle(box, provider, provider);
      const result = await send([`Grüße to "${provider}"`, '--to', provider], { env: NO_NODE });
      // Codex may still be drawing its input box, and has no other way in.
      const verb = provider === 'codex' && result.stderr.includes('input box') ? 'Queued for' : 'Sent to';
      assert.deepEqual([result.code, withoutId(result).stdout], [0, `${verb} ${provider} (message <id>).\n`]);
      await box.model.waitForRequest(`from user] Grüße to "${provider}"`);
      const [message] = await box.json(['inbox', provider, '--all']);
      assert.ok(result.stdout.includes(message.id));
    });
  }

  it("needs no Node through npm's link, the panes' shim or the default home, whatever Perl's settings", async () => {
    const link = path.join(box.makeFolder("npm's bin"), 'genie');
    fs.symlinkSync(CLI, link);
    const perl = { PERL5OPT: '-MNo::Such', PERL_UNICODE: 'SDA', PERLIO: ':utf8', LC_ALL: 'xx_XX.UTF-8' };
    for (const genie of [link, path.join(box.paths.bin, 'genie')]) {
      for (const env of [{}, { GENIE_HOME: undefined }, perl]) {
        const result = await box.run(genie, ['send', '--to', 'user', 'é'], { env: { ...env, ...NO_NODE } });
        assert.deepEqual(withoutId(result), QUEUED);
        assert.deepEqual(await newMail(), ['é']);
      }
    }
  });

  it('carries any text whole', async () => {
    const client = await connect(box);
    const piece = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('"', '\\', '\\u0041', '\r\n', '\x1b[2J', '$id', '@words', '%s', '","to":"sh', '0'),
    );
    const texts = fc.array(piece).map((pieces) => `x${pieces.join('').replaceAll('\0', '')}`);
    const arrivesWhole = async (text: string) => {
      assert.deepEqual(withoutId(await send([text, '--to', 'user'], { env: NO_NODE })), QUEUED);
      const bodies = (await client.request('messages/inbox', {})).map(({ body }) => body);
      assert.deepEqual(bodies, [text]);
    };
    const examples: [string][] = [['0'], ['é\n'.repeat(40_000)]];
    await fc.assert(fc.asyncProperty(texts, arrivesWhole), { seed: 9, numRuns: 40, examples });
    client.close();
  });

  it('reads bytes that are not UTF-8 as Node does', async () => {
    for (const genie of ['"$0"', 'node "$0"']) {
      await box.run('sh', ['-c', `${genie} send "$(printf 'caf\\351 \\342\\202')" --to user`, CLI]);
      assert.deepEqual(await newMail(), ['caf\ufffd \ufffd']);
    }
  });

  it('prints, stores and exits as the CLI does by itself', async () => {
    await spawnIdle(box, 'größer', 'shell');
    await box.json(['stop', 'größer']);
    await box.json(['send', 'true', '--to', 'größer']);
    const lines = [
      ['true', '--to', 'sh'],
      ['true', '--to', 'größer'],
      ['hi', '--to', 'nobody'],
      ['hi', '--to', 'user', '--team', 'none'],
      ['hi', '--to', 'team'],
      ['hi'],
      ['', '--to', 'user'],
      ['hi', '--to', ''],
      ['hi', '--to'],
      ['--to', 'user'],
      ['hi', 'there', '--to', 'user'],
      ['hi', '--to', 'sh', '--to', 'user'],
      ['hi', '--to=user'],
      ['- a list', '--to', 'user'],
      ['--to', 'user', '--', '--json'],
      ['-', '--to', 'user'],
      ['hi', '--to', 'user', '--timeout', '5'],
      ['--help'],
      [],
    ];
    for (const args of lines) {
      const alone = await box.run(process.execPath, [CLI, 'send', ...args], { input: 'piped' });
      const expected = { args, ...withoutId(alone), mail: await newMail() };
      const result = await send(args, { input: 'piped' });
      assert.deepEqual({ args, ...withoutId(result), mail: await newMail() }, expected);
    }
    assert.equal((await box.json(['inbox', 'größer'])).length, 3);
  });

  it('finds the workspace behind a link, and refuses a deleted folder', async () => {
    const link = path.join(box.root, 'link');
    fs.symlinkSync(box.repo, link);
    await send(['linked', '--to', 'user'], { cwd: link, env: { PWD: link, ...NO_NODE } });
    assert.deepEqual(await newMail(), ['linked']);

    const cwd = box.makeFolder('sample/doomed');
    const result = await box.run('sh', ['-c', 'rmdir "$PWD"; "$0" send hi --to user', CLI], { cwd });
    assert.match(result.stderr, /error: The current folder no longer exists/);
    assert.deepEqual([result.code, await newMail()], [1, []]);
  });

  it('works without Perl', async () => {
    const result = await send(['no Perl', '--to', 'user'], { env: { PATH: box.bin } });
    assert.deepEqual([withoutId(result), await newMail()], [QUEUED, ['no Perl']]);
  });

  it('works where sh is bash, and strict options are exported', async () => {
    const env = { SHELLOPTS: 'errexit:nounset', ...NO_NODE };
    const result = await box.run(
      'bash',
      ['--posix', box.paths.sendShim, 'node', CLI, 'send', 'strict', '--to', 'user'],
      { env },
    );
    assert.deepEqual([withoutId(result), await newMail()], [QUEUED, ['strict']]);
  });

  it("does not reach the original's controller from a copied home", async () => {
    const copy = box.makeFolder('copy/controller');
    fs.copyFileSync(box.paths.sendShim, path.join(copy, 'send'));
    const env = { GENIE_HOME: path.dirname(copy), ...NO_NODE };
    assert.match((await send(['astray', '--to', 'user'], { env })).stderr, /--no-such-option/);
    assert.deepEqual(await newMail(), []);
  });

  it('leaves a CLI of another version to itself', async () => {
    const cli = path.join(box.makeFolder('other'), 'cli.js');
    const other = fs.readFileSync(CLI, 'utf8').replace(`# ${VERSION}`, `# 1${VERSION}`);
    fs.writeFileSync(cli, other, { mode: 0o700 });
    const { stderr } = await box.run(cli, ['send', 'other', '--to', 'user'], { env: NO_NODE });
    assert.match(stderr, /--no-such-option/);
    assert.deepEqual(await newMail(), []);
  });

  describe("when it waits for a person's approval", () => {
    let asker: AgentView;
    before(async () => (asker = await box.agent('claude')));

    async function ask(text: string, cli = CLI) {
      const { result } = box.start(cli, ['send', text, '--to', shell.name], {
        env: { GENIE_SESSION: asker.id },
      });
      const { id } = await waitFor('its approval', async () => (await box.json(['approval', 'list']))[0]);
      return { result, id };
    }
    const copiesOf = async (text: string) =>
      (await box.json(['inbox', 'sh', '--all'])).filter(({ body }: any) => body === text);

    it('reports a denial without asking again', async () => {
      const { result, id } = await ask('echo denied');
      await box.json(['approval', 'resolve', id, '--decision', 'deny']);
      assert.equal((await result).code, 1);
      assert.match((await result).stderr, /^error: That needs an approval, and it was denied/);
      assert.deepEqual(await copiesOf('echo denied'), []);
    });

    for (const [how, end] of [
      ['killed', () => killController(box)],
      ['restarted', () => box.json(['controller', 'restart'])],
    ] as const) {
      it(`outlasts a controller that is ${how}, and has its effect once`, async () => {
        const { result, id } = await ask(`echo ${how}`);
        await end();
        await box.json(['approval', 'resolve', id, '--decision', 'allow']);
        assert.equal((await result).code, 0);
        const senders = (await copiesOf(`echo ${how}`)).map(({ from }: any) => from);
        assert.deepEqual(senders, ['claude']);
      });
    }

    it('outlasts an update that deletes its installation', async () => {
      const old = box.makeFolder('old');
      fs.copyFileSync(CLI, path.join(old, 'cli.js'));
      const { result, id } = await ask('echo updated', path.join(old, 'cli.js'));
      fs.rmSync(old, { recursive: true });
      await box.json(['controller', 'restart']);
      await box.json(['approval', 'resolve', id, '--decision', 'allow']);
      assert.deepEqual([(await result).code, (await copiesOf('echo updated')).length], [0, 1]);
    });

    it('does not bring back a controller that was stopped', async () => {
      const { result } = await ask('echo stopped');
      await box.json(['controller', 'stop']);
      assert.equal((await result).code, 2);
      assert.ok(fs.existsSync(box.paths.stopMarker));
      assert.deepEqual(await box.json(['approval', 'list']), []);
    });
  });

  it('starts a controller when the last one was stopped or killed', async () => {
    for (const end of [() => box.json(['controller', 'stop']), () => killController(box)]) {
      await end();
      assert.deepEqual([withoutId(await send(['up', '--to', 'user'])), await newMail()], [QUEUED, ['up']]);
    }
  });

  it('still warns, and replaces an older controller', async () => {
    const info = readControllerInfo(box.paths)!;
    const describeAs = (changes: object) =>
      fs.writeFileSync(box.paths.info, JSON.stringify({ ...info, ...changes }));
    const env = { GENIE_DATABASE_URL: 'postgres://someone@db.invalid/genie' };
    assert.match((await send(['a', '--to', 'user'], { env })).stderr, /^warning: GENIE_DATABASE_URL names/);

    describeAs({ warning: 'A change is held.' });
    assert.match((await send(['b', '--to', 'user'])).stderr, /^warning: A change is held\./);

    describeAs({ version: '0.0.10' });
    await send(['c', '--to', 'user']);
    const { pid, version } = readControllerInfo(box.paths)!;
    assert.deepEqual([pid === info.pid, version], [false, VERSION]);
    assert.deepEqual(await newMail(), ['a', 'b', 'c']);
  });
});
