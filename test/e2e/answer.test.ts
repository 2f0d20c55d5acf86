import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import {
  ask,
  askingModel,
  gate,
  killAll,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  tool,
  useSandbox,
  writeFile,
} from '../rig';

describe('genie answer', () => {
  const box = useSandbox();
  const resultOf = async (prompt: string, count = 1) =>
    (
      await box.model.waitForRequest(
        ({ latest, toolResults }) => latest.includes(prompt) && toolResults.length >= count,
      )
    ).toolResults.at(-1)!.text;
  const question = (text: string) => box.waitForAgent('a', ({ prompt }) => prompt?.text.includes(text));
  afterEach(() => killAll(box));

  for (const provider of PROVIDERS) {
    it(`picks an option, gives free text or presses keys in a question of ${provider}`, async () => {
      await spawnIdle(box, 'a', provider, '--plan-mode', ...askingModel(provider));
      assert.deepEqual(await box.genie(['answer', 'a', '1']), {
        code: 0,
        stdout: 'No question pending (state: idle)\n',
        stderr: '',
      });
      const prompt = `Ask ${provider}`;
      box.model.on(
        prompt,
        ask('Which store?', ['Postgres', 'SQLite']),
        ask('Which port?', ['80', '443']),
        ask('Which colour?', ['Red', 'Blue']),
      );
      await tell(box, 'a', prompt);
      const { pane } = await question('Which store?');
      for (const choice of ['7', 'yes', '1,2']) {
        assert.match(
          (await box.genie(['answer', 'a', choice])).stderr,
          /nothing was sent.*\n {2}1\. Postgres\n {2}2\. SQLite/,
        );
      }
      assert.equal(
        (await box.genie(['answer', 'a', '2'])).stdout,
        `Selected option 2 for a (pane ${pane})\n`,
      );
      assert.match(await resultOf(prompt), /SQLite/);

      await question('Which port?');
      assert.equal(
        (await box.genie(['answer', 'a', 'text:Use 8080; é'])).stdout,
        'Sent feedback: "Use 8080; é"\n',
      );
      assert.match(await resultOf(prompt, 2), /Use 8080; é/);

      await question('Which colour?');
      await box.json(['answer', 'a', 'Escape']);
      await box.waitForAgent('a', { activity: 'done' });
    });

    it(`finds yes and no by label in the permission dialogs of ${provider}`, async () => {
      await spawnIdle(box, 'a', provider, '--permission-mode', 'manual');
      box.model.on(
        'Two steps',
        writeFile(`${provider}-yes`, 'x'),
        shell(`touch ${provider}-no`, { escalate: true }),
      );
      await tell(box, 'a', 'Two steps');
      await question(`${provider}-yes`);
      await box.json(['answer', 'a', 'YES']);
      await question(`${provider}-no`);
      await box.json(['answer', 'a', 'no']);
      await box.waitForAgent('a', { activity: 'done' });
      assert.deepEqual(
        ['yes', 'no'].map((word) => existsSync(path.join(box.repo, `${provider}-${word}`))),
        [true, false],
      );
    });
  }

  it("ticks several options, and goes through Claude Code's series of questions", async () => {
    const one = (text: string, labels: string[], multiSelect: boolean) => ({
      question: text,
      header: text.slice(0, 5),
      multiSelect,
      options: labels.map((label) => ({ label, description: label })),
    });
    const questions = [
      one('Store?', ['Postgres', 'SQLite'], false),
      one('Extras?', ['Lint', 'Docs', 'Tests'], true),
    ];
    box.model.on(
      'Series',
      tool('AskUserQuestion', { questions }),
      ask('More?', ['One', 'Two'], { multiSelect: true }),
      ask('Alone?', ['Left', 'Middle', 'Right'], { multiSelect: true }),
    );
    await box.json(['spawn', 'a', 'Series', '--new-window']);
    await question('Store?');
    await box.json(['answer', 'a', '2']);
    await question('Extras?');
    await box.json(['answer', 'a', '1,3']);
    assert.match(await resultOf('Series'), /SQLite[^]*Lint, Tests/);
    await question('More?');
    await box.json(['answer', 'a', 'text:Three']);
    assert.match(await resultOf('Series', 2), /Three/);
    await question('Alone?');
    await box.json(['answer', 'a', '1,3']);
    assert.match(await resultOf('Series', 3), /Left, Right/);
  });

  it("sends back Claude Code's plan, then approves it without a change of mode", async () => {
    const planFile = ({ system, reminders }: any) =>
      /\S+\/plans\/\S+\.md/.exec([system, ...reminders].join('\n'))![0];
    const exit = tool('ExitPlanMode');
    box.model.on('Plan', (request) => writeFile(planFile(request), '# Plan\n1. Do it\n2. Test it\n'), exit);
    // Claude Code passes the feedback on as a message, or inside the result of the refused call.
    const hasFeedback = ({ latest, toolResults }) =>
      [latest, ...toolResults.map(({ text }) => text)].some((text) => text.includes('Add a rollback'));
    box.model.on(hasFeedback, exit, shell('touch planned'));
    await box.json(['spawn', 'a', 'Plan', '--plan-mode', '--new-window']);
    const { prompt } = await box.waitForAgent('a', { reason: 'approval' });
    assert.match(prompt!.text, /Do it/);
    await box.json(['answer', 'a', 'text:Add a rollback']);
    await box.model.waitForRequest(hasFeedback);
    await box.waitForAgent('a', (agent) => agent.prompt && agent.prompt.id !== prompt!.id);
    await box.json(['answer', 'a', 'yes']);
    await question('touch planned');
  });

  it("approves Codex's plan, and answers its question that does not block", async () => {
    box.model.on('Propose', say('<proposed_plan>\n# Plan\n1. Do it\n</proposed_plan>'));
    await box.json([
      'spawn',
      'a',
      'Propose',
      '--provider',
      'codex',
      '--model',
      'gpt-6.2-sol',
      '--plan-mode',
      '--new-window',
    ]);
    await box.waitForAgent('a', { reason: 'approval' });
    const held = gate();
    const questions = [{ title: 'Which store?', options: ['Postgres', 'SQLite'] }];
    box.model.on(/Implement the plan/i, tool('request_user_input_async', { questions }), held);
    await box.json(['answer', 'a', 'yes']);
    const { prompt } = await box.waitForAgent('a', { reason: 'question' });
    assert.deepEqual([prompt!.text, prompt!.options], ['Which store?', ['Postgres', 'SQLite', 'Other']]);
    await box.json(['answer', 'a', '2']);
    held.release();
    await box.model.waitForRequest(/SQLite/);
  });
});

describe('genie answer at a start-up dialog', () => {
  const box = useSandbox({ providerTrust: false });

  for (const provider of PROVIDERS) {
    it(`says yes to the trust dialog of ${provider}, whatever its default`, async () => {
      await box.json(['spawn', provider, '--provider', provider]);
      await box.waitForAgent(provider, { reason: 'dialog' });
      await box.json(['answer', provider, 'yes']);
      await box.waitForAgent(provider, { activity: 'idle' });
    });
  }
});
