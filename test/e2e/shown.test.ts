import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import {
  asAgent,
  askingModel,
  connect,
  fail,
  killAll,
  killController,
  patch,
  pendingApproval,
  propose,
  PROVIDERS,
  shell,
  tool,
  useSandbox,
  waitFor,
  waitForScreen,
} from '../rig';

const PLAN = Array.from({ length: 60 }, (_, at) => `${at + 1}. Do step ${at + 1}`).join('\n');
const WAY = 'Which way shall we go, given that this question is long enough to fill a small pane by itself?';
const OPTIONS = [
  { label: 'Reset the whole database now (Recommended)', description: 'deletes existing data, for good' },
  { label: 'Keep', description: 'leaves it' },
];

describe('what a prompt or a request shows', () => {
  const box = useSandbox();
  const at = (name: string) => path.join(box.repo, name);
  afterEach(() => killAll(box));
  const nextPrompt = (after?: AgentView) =>
    box.waitForAgent('a', ({ prompt }) => prompt && prompt.id !== after?.prompt!.id);

  async function resize(agent: AgentView, width: number, height: number) {
    await box.tmux(['resize-window', '-t', agent.pane!, '-x', String(width), '-y', String(height)]);
  }

  /** An answer that is refused makes the controller look at the small screen. A new one gives the pane its size back. */
  async function assertLasts(agent: AgentView, drawn: RegExp) {
    const shown = async () => {
      const { reason, prompt } = await box.agent('a');
      return [reason, prompt];
    };
    await resize(agent, 36, 8);
    await waitForScreen(box, agent, drawn);
    const refused = await box.genie(['answer', 'a', '2,3', '--prompt', agent.prompt!.id]);
    assert.match(refused.stderr, /too small .* nothing was sent/);
    assert.deepEqual(await shown(), [agent.reason, agent.prompt]);
    await killController(box);
    assert.deepEqual(await shown(), [agent.reason, agent.prompt]);
  }

  for (const provider of PROVIDERS) {
    it(`is the whole of ${provider}'s questions and plan, under ids that outlast resizes and restarts`, async () => {
      const question = (text: string, header: string) => ({
        question: text,
        header,
        options: OPTIONS,
        ...(provider === 'claude' ? { multiSelect: false } : { id: header }),
      });
      const asking = (...questions: object[]) =>
        tool(provider === 'claude' ? 'AskUserQuestion' : 'request_user_input', { questions });
      const again = question('And then?', 'Later');
      box.model.on('Plan it', asking(question(WAY, 'Way'), again), asking(again), ...propose(PLAN));
      const flags = ['--provider', provider, '--plan-mode', '--new-window', ...askingModel(provider)];
      await box.json(['spawn', 'a', 'Plan it', ...flags]);

      const first = await nextPrompt();
      const { text, title, descriptions, id } = first.prompt!;
      assert.deepEqual(
        [first.reason, text, title, descriptions],
        ['question', WAY, 'Question 1 of 2: Way', OPTIONS.map(({ description }) => description)],
      );
      await assertLasts(first, /more lines|^\s*Question 1.*\n.*\n.*question/m);
      await resize(first, 70, 22);
      await waitForScreen(box, first, /^(?=.{50,70}$).*Which way[^]*3\. (Type|None)/m);
      await box.json(['answer', 'a', 'text:Neither', '--prompt', id]);

      const second = await nextPrompt(first);
      assert.deepEqual([second.prompt!.text, second.prompt!.title], ['And then?', 'Question 2 of 2: Later']);
      await box.json(['answer', 'a', '2']);
      await box.model.waitForRequest(({ toolResults }) => toolResults.at(-1)?.text.includes('Neither'));
      const third = await nextPrompt(second);
      assert.deepEqual([third.prompt!.text, third.prompt!.title], ['And then?', 'Later']);
      assert.match(
        (await box.genie(['answer', 'a', '1', '--prompt', second.prompt!.id])).stderr,
        /already answered/,
      );
      await box.json(['answer', 'a', '2']);

      const plan = await box.waitForAgent('a', { reason: 'approval' });
      assert.deepEqual([plan.prompt!.title, plan.prompt!.text], ['Plan', PLAN]);
      await assertLasts(plan, /^\s*(Ready to code\?\s{1,24}↓|↓)$/m);
    });

    it(`starts with ${provider}'s command`, async () => {
      const command = `touch made # ${'word '.repeat(80)}end`;
      box.model.on('Make it', shell(command, { escalate: true }));
      await box.json(['spawn', 'a', 'Make it', '--provider', provider, '--new-window']);
      const { id } = await pendingApproval(box, 'a');
      const agent = await box.agent('a');
      assert.deepEqual([agent.prompt!.text, agent.prompt!.approval], [command, id]);
      assert.match((await box.genie(['ls'])).stdout, /approval: touch made/);
      await assertLasts(agent, /more lines|view all/);
    });
  }

  /** Allows the pending edit, and checks that each file became what was shown. */
  async function allowAsShown(agent: AgentView): Promise<string[]> {
    const { changes } = await box.json(['approval', 'show', agent.prompt!.approval!]);
    await box.json(['approval', 'resolve', agent.prompt!.approval!, '--decision', 'allow']);
    const textOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : '');
    for (const { path: file, after, remarks } of changes) {
      const expected = remarks.some((remark) => remark.startsWith('moved to')) ? '' : after;
      await waitFor(`${file} to become ${JSON.stringify(expected)}`, () => textOf(file) === expected, {
        explain: () => JSON.stringify(textOf(file)),
      });
    }
    return changes.map((change) => path.relative(box.repo, change.path));
  }

  it("is what Claude Code's edits then do, for a person and until the decision", async () => {
    const edits: [string, string, object][] = [
      ['Write', 'a secret\n', { content: 'new\n' }],
      ['Edit', 'a\r\nb\r\nc\r\n', { old_string: 'a\nb', new_string: 'A\nB\nB2' }],
      ['Edit', 'a\nb\nc\nb\n', { old_string: 'b', new_string: '', replace_all: true }],
      ['Edit', 'say “hi” now\n', { old_string: 'say "hi"', new_string: 'say "$&"' }],
    ];
    const steps = edits.flatMap(([name, content, input], index) => {
      const file_path = at(`file${index}`);
      writeFileSync(file_path, content);
      return [tool('Read', { file_path }), tool(name, { file_path, ...input })];
    });
    box.model.on('Edit them', ...steps);
    await box.json(['spawn', 'a', 'Edit them', '--new-window']);

    let agent = await nextPrompt();
    const show = ['approval', 'show', agent.prompt!.approval!];
    assert.match((await box.genie(show)).stdout, /file0 · overwritten · \+1 −1\n-a secret\n\+new\n$/);
    const forAgent = await asAgent(box, agent, [...show, '--json']);
    assert.deepEqual(
      [JSON.parse(forAgent.stdout).changes, forAgent.stdout.includes('secret')],
      [null, false],
    );
    for (const index of edits.keys()) {
      if (index > 0) agent = await nextPrompt(agent);
      assert.deepEqual(await allowAsShown(agent), [`file${index}`]);
    }
    assert.equal((await box.json(show)).changes, null);
  });

  it("is what Codex's patch then does, in the folder where it runs", async () => {
    mkdirSync(at('sub'));
    for (const name of ['gone', 'moved', 'taken', 'real', 'replaced'])
      writeFileSync(at(`sub/${name}`), 'a\nb\nc');
    writeFileSync(at('sub/mixed'), 'a\r\nb\nc\r\n  d\n');
    symlinkSync('real', at('sub/link'));
    const lines = [
      ['*** Delete File: gone'],
      ['*** Update File: moved', '*** Move to: taken', '@@ a', '+last'],
      ['*** Update File: link', '@@', '-b', '+B'],
      ['*** Add File: replaced', '+new'],
      ['*** Update File: mixed', '@@', ' b', ' c', ' d', '+e'],
    ];
    box.model.on('Patch them', patch(lines.flat(), at('sub')), fail(400, { message: 'No such model' }));
    const flags = ['--provider', 'codex', '--permission-mode', 'manual', '--new-window'];
    await box.json(['spawn', 'a', 'Patch them', ...flags]);
    const agent = await nextPrompt();

    const client = await connect(box);
    const id = agent.prompt!.approval!;
    const { mark: known } = (await client.request('approvals/show', { id })).changes!;
    assert.equal((await client.request('approvals/show', { id, known })).changes, null);
    writeFileSync(at('sub/gone'), 'newer\n');
    assert.equal(
      (await client.request('approvals/show', { id, known })).changes!.files[0]!.before,
      'newer\n',
    );
    client.close();
    assert.deepEqual(
      await allowAsShown(agent),
      ['gone', 'moved', 'taken', 'link', 'replaced', 'mixed'].map((name) => `sub/${name}`),
    );

    assert.equal((await box.waitForAgent('a', { reason: 'error' })).prompt!.text, 'No such model');
    assert.match((await box.genie(['read', 'a'])).stdout, /\[error\] No such model\n/);
  });
});
