import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import type { AgentView } from '../../protocol/agents';
import { readControllerInfo } from '../../protocol/controller-info';
import { VERSION } from '../../protocol/version';
import { CLI, connect, killController, PROVIDERS, spawnIdle, useSandbox, waitFor } from '../rig';
import type { RunOptions, RunResult } from '../rig/run';

const ID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/;

const withoutId = (result: RunResult) => ({ ...result, stdout: result.stdout.replace(ID, '<id>') });

describe('genie send', () => {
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
    it(`reaches the model of ${provider}`, async () => {
      await spawnIdle(box, provider, provider);
      const result = await send([`Grüße to "${provider}"`, '--to', provider]);
      // Codex may still be drawing its input box, and has no other way in.
      const verb = provider === 'codex' && result.stderr.includes('input box') ? 'Queued for' : 'Sent to';
      assert.deepEqual([result.code, withoutId(result).stdout], [0, `${verb} ${provider} (message <id>).\n`]);
      await box.model.waitForRequest(`from user] Grüße to "${provider}"`);
      const [message] = await box.json(['inbox', provider, '--all']);
      assert.ok(result.stdout.includes(message.id));
    });
  }

  it("works through npm's link, the panes' shim and the default home, and ignores a leftover send script", async () => {
    const link = path.join(box.makeFolder("npm's bin"), 'genie');
    fs.symlinkSync(CLI, link);
    fs.writeFileSync(path.join(box.paths.controller, 'send'), '#!/bin/sh\nexit 9\n', { mode: 0o700 });
    for (const genie of [link, path.join(box.paths.bin, 'genie')]) {
      for (const env of [{}, { GENIE_HOME: undefined }]) {
        const result = await box.run(genie, ['send', '--to', 'user', 'é'], { env });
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
      assert.deepEqual(withoutId(await send([text, '--to', 'user'])), QUEUED);
      const bodies = (await client.request('messages/inbox', {})).map(({ body }) => body);
      assert.deepEqual(bodies, [text]);
    };
    const examples: [string][] = [['0'], ['é\n'.repeat(40_000)]];
    await fc.assert(fc.asyncProperty(texts, arrivesWhole), { seed: 9, numRuns: 40, examples });
    client.close();
  });

  it('replaces the bytes of an argument that are not UTF-8', async () => {
    await box.run('sh', ['-c', `"$0" send "$(printf 'caf\\351 \\342\\202')" --to user`, CLI]);
    assert.deepEqual(await newMail(), ['caf\ufffd \ufffd']);
  });

  it('takes standard input only as UTF-8, and says so', async () => {
    await send(['-', '--to', 'user'], { input: '\ufeffé\r\nb\r\n' });
    assert.deepEqual(await newMail(), ['é\nb']);
    const result = await box.run('sh', ['-c', `printf '\\377\\376a\\0' | "$0" send - --to user`, CLI]);
    assert.match(result.stderr, /not UTF-8 text\. Convert it to UTF-8/);
    assert.deepEqual([result.code, await newMail()], [2, []]);
  });

  it('finds the workspace behind a link, and refuses a deleted folder', async () => {
    const link = path.join(box.root, 'link');
    fs.symlinkSync(box.repo, link);
    await send(['linked', '--to', 'user'], { cwd: link, env: { PWD: link } });
    assert.deepEqual(await newMail(), ['linked']);

    const cwd = box.makeFolder('sample/doomed');
    const result = await box.run('sh', ['-c', 'rmdir "$PWD"; "$0" send hi --to user', CLI], { cwd });
    assert.match(result.stderr, /error: The current folder no longer exists/);
    assert.deepEqual([result.code, await newMail()], [1, []]);
  });

  it("works through the panes' shim where sh is bash, and strict options are exported", async () => {
    const args = ['--posix', path.join(box.paths.bin, 'genie'), 'send', 'strict', '--to', 'user'];
    const result = await box.run('bash', args, { env: { SHELLOPTS: 'errexit:nounset' } });
    assert.deepEqual([withoutId(result), await newMail()], [QUEUED, ['strict']]);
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
      for (const name of ['cli.js', 'cli-main.js'])
        fs.copyFileSync(path.join(path.dirname(CLI), name), path.join(old, name));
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

  it('warns, and replaces an older controller', async () => {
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
