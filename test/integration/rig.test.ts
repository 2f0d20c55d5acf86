import assert from 'node:assert/strict';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import path from 'node:path';
import {
  ask,
  askingModel,
  createSandbox,
  fail,
  gate,
  isAlive,
  PROVIDERS,
  say,
  shell,
  usageLimit,
  useSandbox,
  waitFor,
  withUsage,
  writeFile,
} from '../rig';

for (const provider of PROVIDERS) {
  describe(`the scripted model under the real ${provider}`, () => {
    const sandbox = useSandbox({
      claudeSubscription: true,
      claudeSettings: { permissions: { defaultMode: 'acceptEdits' } },
    });
    const screen = () => sandbox.tmux(['capture-pane', '-p', '-J', '-S', '-']);
    const see = (text: RegExp) =>
      waitFor(`${text} on screen`, async () => text.test(await screen()), { explain: screen });
    const type = async (text: string) => {
      await sandbox.tmux(['set-buffer', text, ';', 'paste-buffer', '-p', ';', 'send-keys', 'Enter']);
    };
    const launch = (prompt: string, ...flags: string[]) => {
      const command = provider === 'codex' ? ['codex', '--no-daemon'] : ['claude'];
      sandbox.makeFolder(path.relative(sandbox.root, sandbox.paths.sockets));
      return sandbox.tmux(['new-session', '-d', '-x', '160', '-y', '50', ...command, ...flags, prompt]);
    };

    afterEach(async () => {
      const pid = Number(await sandbox.tmux(['display-message', '-p', '#{pid}']));
      await sandbox.tmux(['kill-server']);
      await waitFor('tmux to end', () => !isAlive(pid));
    });

    it('plays a turn with a command and an edit, and records it', async () => {
      const { model } = sandbox;
      model.on(
        'add up',
        shell('echo $((20 + 22))'),
        writeFile('sum.txt', '42\n'),
        withUsage(say('All added.'), { outputTokens: 5 }),
      );
      await launch('please add up');
      await see(/All added\./);

      const last = model.requestsFor('add up').at(-1)!;
      assert.equal(last.provider, provider);
      assert.deepEqual(last.userTexts, ['please add up']);
      assert.match(last.toolResults[0].text, /^42$/m);
      assert.equal(readFileSync(path.join(sandbox.repo, 'sum.txt'), 'utf8'), '42\n');
      assert.equal(model.totals('add up').outputTokens, 20 + 20 + 5);
    });

    it('holds a response at a gate, and notices an interrupt', async () => {
      const held = gate();
      sandbox.model.on('think hard', held);
      await launch('think hard');
      const request = await held.reached();
      await see(/esc to interrupt/);
      await sandbox.tmux(['send-keys', 'Escape']);
      await waitFor('the request to be dropped', () => request.aborted, { explain: screen });
      assert.equal(request.usage, undefined);
    });

    it('reads a message that is typed during a turn as the latest user text', async () => {
      const held = gate(shell('echo busy'));
      sandbox.model.on('start', held);
      await launch('start');
      await held.reached();
      await see(/esc to interrupt/);
      await type('change of plan');
      await see(/change of plan/);
      held.release();
      assert.deepEqual((await sandbox.model.waitForRequest('change')).userTexts, ['start', 'change of plan']);
    });

    if (provider === 'claude') {
      it('reads messages from the inbox socket as user texts, at rest and during a turn', async () => {
        const held = gate(shell('echo busy'));
        sandbox.model.on('at rest', held);
        await launch('hello');
        await see(/● ok/);
        const pid = await sandbox.tmux(['display-message', '-p', '#{pane_pid}']);
        const status = readFileSync(path.join(sandbox.home, `.claude/sessions/${pid}.json`), 'utf8');
        const post = (content: string) =>
          connect(JSON.parse(status).messagingSocketPath).end(
            `${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`,
          );
        post('at rest');
        await held.reached();
        post('while busy\n\nin two parts');
        await see(/while busy/);
        held.release();
        const { userTexts } = await sandbox.model.waitForRequest('while busy');
        assert.deepEqual(userTexts, ['hello', 'at rest', 'while busy\n\nin two parts']);
      });
    }

    it('asks for approval of a command', async () => {
      const file = path.join(sandbox.home, 'approved');
      sandbox.model.on('reach out', shell(`touch ${file}`, { escalate: true }));
      await launch('reach out');
      await see(/1\. Yes/);
      assert.equal(existsSync(file), false);
    });

    it('asks a question', async () => {
      sandbox.model.on('choose', ask('Which colour?', ['Red', 'Blue']));
      await launch(provider === 'codex' ? 'hello' : 'choose', ...askingModel(provider));
      if (provider === 'codex') {
        await see(/Worked for/);
        await type('/plan choose');
      }
      await see(/Which colour\?[\s\S]*2\. Blue/);
    });

    it('gets past a passing error', async () => {
      sandbox.model.on('stumble', fail(500, { times: 1 }), say('Recovered.'));
      await launch('stumble');
      await see(/Recovered\./);
      assert.equal(sandbox.model.requestsFor('stumble').length, 2);
    });

    it('shows a lasting error', async () => {
      sandbox.model.on('break', fail(500));
      await launch('break');
      await see(/API Error: 500 Scripted failure|high demand/);
    });

    it('shows a usage limit', async () => {
      sandbox.model.on('splurge', usageLimit());
      await launch('splurge');
      await see(/limit.*(resets|Try again at) .*\d:\d\d|limit.*resets \d/);
    });
  });
}

describe('a sandbox', () => {
  it('ends its own processes and removes its folder, and leaves those of another alone', async () => {
    const [first, second] = [await createSandbox(), await createSandbox()];
    const [own, other] = [first, second].map((box) => box.start('sleep', ['600']).child.pid!);
    await first.dispose();
    assert.deepEqual([isAlive(own), existsSync(first.root), isAlive(other)], [false, false, true]);
    await second.dispose();
  });

  it('puts a script in place of a link, and leaves the program behind that alone', async () => {
    const box = await createSandbox({ emptyHome: true });
    try {
      const program = path.join(box.root, 'program');
      writeFileSync(program, 'real');
      symlinkSync(program, path.join(box.bin, 'tool'));
      box.putScript('tool', 'echo "stand-in $1"');
      assert.equal((await box.run('tool', ['runs'])).stdout, 'stand-in runs\n');
      assert.equal(readFileSync(program, 'utf8'), 'real');
    } finally {
      await box.dispose();
    }
  });
});
