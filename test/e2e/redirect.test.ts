import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { listProcesses } from '../../controller/system/processes/table';
import {
  gate,
  press,
  PROVIDERS,
  say,
  screenOf,
  shell,
  spawnIdle,
  tool,
  useSandbox,
  waitFor,
  writeFile,
  type ModelRequest,
} from '../rig';
import { imagesIn, png } from '../rig/images';

const OTHER_MODEL = { claude: 'claude-haiku-4-5', codex: 'another-model' };

/** The last prompts that the model has, without their envelopes. */
function lastPrompts({ userTexts }: ModelRequest, count: number): string[] {
  return userTexts.slice(-count).map((text) => text.replace(/^\[genie mail \w+ from user\] /, '').trim());
}

for (const provider of PROVIDERS) {
  describe(`redirecting a ${provider} agent`, () => {
    const box = useSandbox();
    const send = (...args: string[]) => box.json(['send', ...args, '--to', 'ada']);
    const atRest = () => box.waitForAgent('ada', { activity: 'done' });
    const runs = async (command: string) =>
      (await listProcesses()).some(
        (entry) => entry.command() === command && entry.carries(`HOME=${box.home}`),
      );

    async function busyWith(prompt: string) {
      const held = gate();
      box.model.on(prompt, held);
      await send(prompt);
      await held.reached();
      return held;
    }

    before(async () => {
      await box.json(['spawn', 'ada', 'Hello', '--provider', provider]);
      await atRest();
    });

    it('leaves it alone at rest', async () => {
      const { stdout } = await box.genie(['interrupt', 'ada']);
      assert.match(stdout, /is in no turn, so there is nothing to interrupt/);
    });

    it('ends its turn, and keeps the prompt in the conversation', async () => {
      await busyWith('Ponder long');
      const result = await box.json(['interrupt', 'ada']);
      assert.deepEqual([result.interrupted, result.activity], [true, 'done']);
      await send('Then this');
      assert.deepEqual(lastPrompts(await box.model.waitForRequest('Then this'), 2), [
        'Ponder long',
        'Then this',
      ]);
      assert.equal((await atRest()).interrupted, undefined);
    });

    it('gives it urgent mail behind the interrupted prompt, and ahead of waiting mail', async () => {
      await busyWith('Edit a.ts');
      await send('Some time later');
      assert.equal((await send('No, b.ts', '--now')).state, 'delivered');
      const urgent = await box.model.waitForRequest(({ userTexts }) => userTexts.join().includes('No, b.ts'));
      assert.deepEqual(lastPrompts(urgent, 2), ['Edit a.ts', 'No, b.ts']);
      const later = await box.model.waitForRequest('Some time later');
      assert.deepEqual(lastPrompts(later, 3), ['Edit a.ts', 'No, b.ts', 'Some time later']);
      await atRest();
    });

    it("ends the turn's command, and not one of an earlier turn", async () => {
      box.model.on('Serve it', shell('sleep 871', { background: true }), say('Serving.'));
      box.model.on('Test it', shell('sleep 872'));
      await send('Serve it');
      await box.model.waitForRequest(
        ({ latest, toolResults }) => latest.includes('Serve it') && toolResults.length,
      );
      await send('Test it');
      await waitFor('the command to run', () => runs('sleep 872'));
      assert.equal((await box.json(['interrupt', 'ada'])).interrupted, true);
      await waitFor('the command to end', async () => !(await runs('sleep 872')));
      assert.equal(await runs('sleep 871'), true);
      await box.json(['stop', 'ada']);
    });

    it('gets files that were sent while it was stopped, and are deleted since', async () => {
      const folder = box.makeFolder('my files');
      const contents = {
        'a shot @2x.png': png(3),
        'misnamed.dat': png(5),
        'notes.txt': 'Mind the gap',
        'data.bin': '\0Binary words',
      };
      for (const [name, content] of Object.entries(contents)) writeFileSync(path.join(folder, name), content);
      const copyIn = ({ userTexts }: ModelRequest) => /\S+data\.bin(?= \()/.exec(userTexts.join('\n'))![0];
      box.model.on(
        'data.bin',
        (request) =>
          provider === 'claude'
            ? shell(`grep -a Binary ${copyIn(request)}`)(request)
            : shell(`cat ${copyIn(request)}`)(request),
        (request) =>
          provider === 'claude'
            ? tool('Read', { file_path: /\S+notes\.txt(?= \()/.exec(request.latest)![0] })
            : say('Read.'),
      );
      const relative = Object.keys(contents).flatMap((name) => [
        '--file',
        path.relative(box.repo, path.join(folder, name)),
      ]);
      await send(...relative);
      rmSync(folder, { recursive: true });
      await box.json(['resume', 'ada']);

      const request = await box.model.waitForRequest(({ toolResults }) =>
        toolResults.some(({ text }) => text.includes('Binary words')),
      );
      assert.deepEqual(imagesIn(request), [png(3), png(5)]);
      assert.match(request.userTexts.join('\n'), /<attached_file>\nMind the gap\n/);
      await atRest();
      assert.deepEqual(await box.json(['approval', 'list', '--all']), []);
    });

    it('gets an urgent image in the middle of a turn', async () => {
      await busyWith('Draw it');
      writeFileSync(path.join(box.home, 'sketch.png'), png(7));
      await send('Like this\tone', '--now', '--file', path.join(box.home, 'sketch.png'));
      const request = await box.model.waitForRequest(({ userTexts }) =>
        userTexts.join().includes('Like this'),
      );
      assert.deepEqual(imagesIn(request).at(-1), png(7));
      assert.match(request.userTexts.join(), /Like this\tone/);
      await atRest();
    });

    if (provider === 'claude') {
      it('does not go on when it hears that its subagent was ended', async () => {
        const [subagent, told] = [gate(), gate()];
        box.model.on('Other task', subagent);
        box.model.on(
          'Hand it out',
          tool('Agent', { description: 'Other', prompt: 'Other task', subagent_type: 'general-purpose' }),
          say('Handed out.'),
          told,
        );
        await send('Hand it out');
        await waitFor('the turn to end', async () =>
          /Waiting for 1 background/.test((await box.genie(['read', 'ada', '--screen'])).stdout),
        );
        assert.equal((await box.json(['interrupt', 'ada'])).interrupted, true);
        assert.equal((await atRest()).interrupted, true);
        for (const held of [subagent, told]) held.release();
      });

      it('is reached while a subagent works on in the background, which an interruption ends', async () => {
        const subagent = gate();
        box.model.on('Side task', subagent);
        box.model.on(
          'Delegate',
          tool('Agent', { description: 'Side', prompt: 'Side task', subagent_type: 'general-purpose' }),
          say('Delegated.'),
        );
        await send('Delegate');
        await subagent.reached();
        await box.model.waitForRequest(
          ({ latest, toolResults }) =>
            latest.includes('Delegate') && /agent/i.test(toolResults.at(-1)?.text ?? ''),
        );
        await busyWith('Meanwhile');
        assert.equal((await send('Rather this', '--now')).state, 'delivered');
        await box.model.waitForRequest('Rather this');
        assert.equal((await box.json(['interrupt', 'ada'])).interrupted, true);
        await atRest();
        assert.match((await box.genie(['read', 'ada', '--screen'])).stdout, /"Side" was stopped/);
        subagent.release();
      });
    }

    it('refuses the call that it is asking about', async () => {
      box.model.on('Touch it', shell('touch touched', { escalate: true }));
      await send('Touch it');
      await box.waitForAgent('ada', { reason: 'approval' });
      assert.equal((await box.json(['interrupt', 'ada'])).activity, 'done');
      const [approval] = await box.json(['approval', 'list', '--all']);
      assert.deepEqual([approval.decision, approval.decided_by], ['deny', 'interruption']);
      assert.equal(existsSync(path.join(box.repo, 'touched')), false);
    });

    it("leaves a person's draft as it is", async () => {
      await busyWith('Think again');
      const { pane } = await box.agent('ada');
      const screen = () => box.tmux(['capture-pane', '-p', '-t', pane]);
      await box.tmux(['send-keys', '-l', '-t', pane, 'half a thought']);
      await waitFor('the draft to show', async () => (await screen()).includes('half a thought'));
      assert.equal((await box.json(['interrupt', 'ada'])).interrupted, true);
      const refusal = await box.genie(['resume', 'ada', '--model', OTHER_MODEL[provider]]);
      assert.match(refusal.stderr, /would lose the draft/);
      assert.match(await screen(), /^[❯›]\shalf a thought$/m);
      await box.tmux(['send-keys', '-t', pane, 'C-u']);
      await waitFor('the draft to go', async () => !(await screen()).includes('half a thought'));
    });

    it('goes on with another model and mode, which last, and are not saved as the default', async () => {
      const settings = path.join(
        box.home,
        provider === 'claude' ? '.claude/settings.json' : '.codex/config.toml',
      );
      const before = readFileSync(settings, 'utf8');
      const { model: first } = (await busyWith('Work on')).requests[0];
      assert.notEqual(first, OTHER_MODEL[provider]);
      const change = await box.json([
        'resume',
        'ada',
        '--model',
        OTHER_MODEL[provider],
        '--permission-mode',
        'plan',
      ]);
      assert.equal(change.isRestarted, true);
      const request = await box.model.waitForRequest('to change your model');
      assert.deepEqual([request.model, lastPrompts(request, 2)[0]], [OTHER_MODEL[provider], 'Work on']);
      await atRest();
      assert.match((await box.genie(['read', 'ada', '--screen'])).stdout, /plan mode/i);

      await box.json(['resume', 'ada', '--permission-mode', 'acceptEdits']);
      await box.json(['stop', 'ada']);
      await box.json(['resume', 'ada']);
      const edited = path.join(box.repo, 'edited.txt');
      box.model.on('Write it', writeFile(edited, 'Edited'));
      await send('Write it');
      await waitFor('the edit to be made unasked', () => existsSync(edited));
      await atRest();
      assert.equal(box.model.requests.at(-1)!.model, OTHER_MODEL[provider]);
      assert.doesNotMatch(
        (await box.genie(['read', 'ada', '--screen'])).stdout.split('\n').slice(-4).join(),
        /plan mode/i,
      );
      assert.equal(readFileSync(settings, 'utf8'), before);
    });

    it('is put back into plan mode, which it has left in its pane', async () => {
      const agent = await spawnIdle(box, 'bo', provider, '--plan-mode');
      const backToPlan = () => box.json(['resume', 'bo', '--permission-mode', 'plan']);
      const isPlanning = async () =>
        /plan mode/i.test((await screenOf(box, await box.agent('bo'))).trim().split('\n').slice(-3).join());
      assert.equal((await backToPlan()).isRestarted, undefined);
      await press(box, agent, 'BTab');
      await waitFor('plan mode to end', async () => !(await isPlanning()));
      assert.equal((await backToPlan()).isRestarted, true);
      await waitFor('plan mode', isPlanning);
    });
  });
}
