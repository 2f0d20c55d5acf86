import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  connect,
  draft,
  killAll,
  killController,
  pendingApproval,
  press,
  press,
  pressUntil,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  unasked,
  useSandbox,
  waitFor,
  waitForScreen,
  writeFile,
} from '../rig';

for (const provider of PROVIDERS) {
  describe(`approvals of ${provider}`, () => {
    const box = useSandbox();
    const exists = (name: string) => existsSync(path.join(box.repo, name));
    const asking = (command: string) => shell(command, { escalate: true });
    const outcome = async (id: string) => {
      const find = async () =>
        (await box.json(['approval', 'list', '--all'])).find((row: any) => row.id === id && row.decision);
      const row = await waitFor('a decision', find, { explain: () => box.explain('a') });
      return `${row.decision} by ${row.decided_by}`;
    };
    const toldToModel = (text: string) =>
      box.model.waitForRequest(({ toolResults, latest }) =>
        `${toolResults.at(-1)?.text} ${latest}`.includes(text),
      );
    async function request(name: string, command = `touch ${name}`) {
      box.model.on(`Make ${name}`, asking(command));
      await tell(box, 'a', `Make ${name}`);
      return pendingApproval(box, 'a');
    }
    afterEach(async () => {
      box.writeSettings({});
      await killAll(box);
    });

    it('are answered from the pane, the CLI or the editor, each clearing the others', async () => {
      const agent = await spawnIdle(box, 'a', provider);
      const inPane = await request('pane', 'touch pane; until [ -e end ]; do sleep 0.1; done');
      assert.match(
        (await box.genie(['approval', 'list'])).stdout,
        /^ID +AGENT +TOOL +TIMEOUT +PREVIEW\n.* a +Bash +- +touch pane;.*\n1 pending approval\n$/,
      );
      await pressUntil(box, agent, '1', () => exists('pane'));
      // A command that is slow to start gets a second press, which would be a draft.
      await press(box, agent, 'C-u');
      assert.equal(await outcome(inPane.id), 'allow by pane');
      const late = await box.genie(['approval', 'resolve', inPane.id, '--decision', 'deny']);
      assert.deepEqual([late.code, /already resolved: allow by pane/.test(late.stderr)], [1, true]);
      writeFileSync(path.join(box.repo, 'end'), '');
      await box.waitForAgent('a', { activity: 'done' });

      const refused = await request('refused');
      await pressUntil(box, agent, 'Escape', async () => (await box.agent('a')).reason === null);
      assert.equal(await outcome(refused.id), 'deny by pane');

      const fromCli = await request('cli');
      const resolved = await box.genie([
        'approval',
        'resolve',
        fromCli.id.slice(0, 6),
        '--decision',
        'allow',
        '--by',
        'ana',
      ]);
      assert.equal(resolved.stdout, `Approval ${fromCli.id} resolved: allow by ana\n`);
      await box.waitForAgent('a', { activity: 'done' });

      const fromEditor = await request('editor');
      const editor = await connect(box);
      await editor.request('approvals/resolve', {
        id: fromEditor.id,
        decision: 'deny',
        reason: 'Use make instead',
      });
      editor.close();
      await toldToModel('Use make instead');
      assert.equal(await outcome(fromEditor.id), 'deny by editor');
      assert.deepEqual(['refused', 'cli', 'editor'].map(exists), [false, true, false]);
      assert.deepEqual(await box.json(['approval', 'list']), []);
    });

    it('take one of two answers, and a late one never hits the next dialog', async () => {
      await spawnIdle(box, 'a', provider);
      box.model.on('Twice', asking('echo >> twice'), asking('echo >> twice'));
      await tell(box, 'a', 'Twice');
      const first = await pendingApproval(box, 'a');
      const { prompt } = await box.agent('a');
      const [one, other] = await Promise.all([connect(box), connect(box)]);
      const answers = await Promise.allSettled([
        one.request('approvals/resolve', { id: first.id, decision: 'allow' }),
        other.request('agents/answer', { agent: 'a', choice: 'yes', prompt: prompt!.id }),
      ]);
      [one, other].forEach((client) => client.close());
      assert.deepEqual(answers.map(({ status }) => status).sort(), ['fulfilled', 'rejected']);

      await box.waitForAgent('a', (agent) => agent.prompt && agent.prompt.id !== prompt!.id);
      const stale = await box.genie(['answer', 'a', 'yes', '--prompt', prompt!.id, '--json']);
      assert.equal(JSON.parse(stale.stdout).error, 'stale_prompt');
      const second = await pendingApproval(box, 'a');
      assert.notEqual(second.id, first.id);
      await box.json(['stop', 'a']);
      assert.equal(await outcome(second.id), 'deny by genie');
      assert.equal(readFileSync(path.join(box.repo, 'twice'), 'utf8'), '\n');
    });

    it('can still be answered after the controller was killed', async () => {
      await spawnIdle(box, 'a', provider);
      const approval = await request('survivor', `touch survivor${'\ntrue'.repeat(70)}`);
      await killController(box);
      assert.deepEqual(
        (await box.json(['approval', 'list'])).map(({ id }: any) => id),
        [approval.id],
      );
      await box.json(['approval', 'resolve', approval.id, '--decision', 'allow']);
      await box.waitForAgent('a', { activity: 'done' });
      assert.ok(exists('survivor'));
      assert.deepEqual(await box.json(['approval', 'list']), []);
    });

    it('are decided by rules, --always and time-outs, and no compound command gets past', async () => {
      writeFileSync(
        box.paths.settings,
        '\ufeff// Mine\r\n{ "Permissions": { "allow": ["Bash(touch ruled*)"], } }\r\n',
      );
      await spawnIdle(box, 'a', provider);
      box.model.on('Rules', asking('touch ruled1 && touch ruled2'), asking('touch ruled3; mkdir sneaky'));
      await tell(box, 'a', 'Rules');
      const compound = await pendingApproval(box, 'a');
      assert.equal(compound.tool_input.command, 'touch ruled3; mkdir sneaky');
      assert.deepEqual(['ruled2', 'ruled3'].map(exists), [true, false]);
      const [ruled] = (await box.json(['approval', 'list', '--all'])).slice(-2);
      assert.deepEqual([ruled.decided_by, ruled.rule], ['rule', 'Bash(touch ruled*)']);

      await box.json(['approval', 'resolve', compound.id, '--decision', 'allow', '--always']);
      await box.waitForAgent('a', { activity: 'done' });
      assert.match(readFileSync(box.paths.settings, 'utf8'), /^\/\/ Mine\r\n[^]*"Bash\(mkdir sneaky\)"/);
      rmSync(path.join(box.repo, 'sneaky'), { recursive: true });
      box.model.on('Again', asking('mkdir sneaky'), asking('touch ruled$(touch substituted)'));
      await tell(box, 'a', 'Again');
      const substitution = await pendingApproval(box, 'a');
      assert.deepEqual([exists('sneaky'), exists('substituted'), substitution.always], [true, false, []]);
      await box.json(['answer', 'a', 'text:Not like that']);
      await toldToModel('Not like that');
      await box.waitForAgent('a', { activity: 'done' });

      box.writeSettings({ permissions: { timeout: 0.5 } });
      box.model.on('Unattended', asking('touch unattended'));
      await tell(box, 'a', 'Unattended');
      await toldToModel('Denied by timeout');
      assert.equal(exists('unattended'), false);
    });

    it('keep deny rules for calls that would run unasked, also with no controller', async () => {
      box.writeSettings({ permissions: { deny: ['Bash(mkdir:*)', 'Edit(.env)'] } });
      const agent = await spawnIdle(box, 'a', provider, ...unasked(provider));
      box.model.on(
        'Try',
        shell('touch fine'),
        shell('true && sh -c "mkdir denied"'),
        writeFile('.env', 'x'),
        say('Tried all'),
      );
      await tell(box, 'a', 'Try it');
      await box.waitForAgent('a', { activity: 'done' });
      const results = () =>
        box.model.requests
          .at(-1)!
          .toolResults.slice(-2)
          .map(({ text }) => /Denied by the rule (\S+)/.exec(text)?.[1]);
      assert.deepEqual(results(), ['Bash(mkdir:*)', 'Edit(.env)']);

      await box.json(['controller', 'stop']);
      box.model.on('Offline', shell('mkdir denied'), writeFile('.env', 'x'), say('Tried offline'));
      await draft(box, agent, 'Offline');
      await press(box, agent, 'Enter');
      await waitForScreen(box, agent, 'Tried offline');
      assert.deepEqual(results(), ['Bash(mkdir:*)', 'Edit(.env)']);
      assert.deepEqual(['fine', 'denied', '.env'].map(exists), [true, false, false]);
      const denials = async () =>
        (await box.json(['approval', 'list', '--all'])).filter(
          (row: any) => row.decision === 'deny' && row.rule,
        );
      await waitFor('the audit trail', async () => (await denials()).length === 4);
    });
  });
}

describe('approval request', () => {
  const box = useSandbox();
  const flags = ['approval', 'request', '--tool', 'Deploy', '--input', 'to staging', '--agent', 'ci'];

  it('waits for its decision, also across a killed controller', async () => {
    const { result } = box.startGenie([...flags, '--wait']);
    const { id } = await waitFor('the request', async () => (await box.json(['approval', 'list']))[0]);
    await killController(box);
    await box.json(['approval', 'resolve', id, '--decision', 'allow']);
    assert.deepEqual(await result, {
      code: 0,
      stdout: `Approval created: ${id}\nDecision: allow\n`,
      stderr: 'Waiting for resolution (timeout: 300s, default: deny)...\n',
    });
  });

  it('takes the default action at its time-out, but an outage never ends in allow', async () => {
    const denied = await box.genie([...flags, '--wait', '--timeout', '0.2']);
    assert.deepEqual([denied.code, denied.stdout.split('\n')[1]], [1, 'Decision: deny']);
    box.writeSettings({ permissions: { defaultAction: 'allow' } });
    assert.equal((await box.json([...flags, '--wait', '--timeout', '0.2'])).decided_by, 'timeout');

    const client = await connect(box);
    const { pid } = await client.request('controller/status', {});
    const { approval } = await client.request('approvals/request', {
      tool: 'Deploy',
      input: 'x',
      agent: 'ci',
      timeout: 2,
    });
    process.kill(pid, 'SIGKILL');
    await waitFor('the time-out to pass', () => Date.now() > Date.parse(approval.timeout_at!));
    const restarted = await connect(box);
    assert.equal((await restarted.request('approvals/wait', { id: approval.id })).decision, 'deny');
    restarted.close();
  });
});
