// What every provider must do. A provider's cases share one agent, and run in order.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  converse,
  crash,
  draft,
  fail,
  gate,
  killController,
  pendingApproval,
  press,
  say,
  screenOf,
  shell,
  spawnIdle,
  tell,
  tool,
  useSandbox,
  waitFor,
  writeFile,
  type ModelRequest,
} from '../rig';
import { imagesIn, png } from '../rig/images';

const COUNTS = ['inputTokens', 'outputTokens', 'cacheReadTokens'] as const;

for (const provider of ['opencode', 'gemini', 'copilot', 'claude', 'codex']) {
  describe(`an agent on ${provider}${provider === 'opencode' ? '' : ' @full'}`, () => {
    const box = useSandbox({
      settings: {
        permissions: { deny: ['Bash(touch forbidden*)', 'Edit(locked/**)'], allow: ['Bash(touch ruled)'] },
      },
    });
    const name = 'engineer';
    const has = (file: string) => existsSync(path.join(box.repo, file));
    const asking = (command: string) => shell(command, { escalate: true });
    const rested = () => box.waitForAgent(name, { activity: 'done' });
    const resolve = (id: string, ...flags: string[]) =>
      box.json(['approval', 'resolve', id, '--decision', ...flags]);
    const heard = (request: ModelRequest) =>
      [
        request.system,
        ...request.reminders,
        ...request.userTexts,
        ...request.toolResults.map(({ text }) => text),
      ].join('\n');

    before(() => spawnIdle(box, name, provider, '--permission-mode', 'manual'));

    it('knows who it is, works, is done, and can be read and searched', async () => {
      const held = gate(say('Counted the marmots.'));
      box.model.on('count them', asking('touch ruled'), held);
      await tell(box, name, 'count them');
      assert.match(heard(await held.reached()), /You are the agent "engineer", in the role engineer/);
      await box.waitForAgent(name, { activity: 'working' });
      held.release();
      await rested();
      assert.ok(has('ruled'));
      assert.match(
        (await box.genie(['read', name])).stdout,
        /count them[^]*touch ruled[^]*Counted the marmots/,
      );
      assert.match((await box.genie(['search', 'marmots'])).stdout, /Counted the/);
    });

    it('has its tokens counted once each', async () => {
      await converse(box, name, 'a second turn');
      const sums = (rows: any[]) => COUNTS.map((kind) => rows.reduce((sum, row) => sum + row[kind], 0));
      const rows = await box.json(['usage', '--agent', name]);
      assert.deepEqual(sums(rows), sums(box.model.requests.map(({ usage }) => usage)));
      const isLowerBound = provider === 'gemini' || provider === 'copilot';
      assert.equal(rows[0].usageIsLowerBound ?? false, isLowerBound);
      assert.equal(/Tokens: at least/.test((await box.genie(['history', name])).stdout), isLowerBound);
      assert.equal((await box.json(['report'])).usageIsLowerBound ?? false, isLowerBound);
    });

    it('gets awkward mail whole and once', async () => {
      const text = `/exit\n!rm x\n${'long line '.repeat(2000)}\nends in @README.md ;`;
      const request = await converse(box, name, text);
      assert.equal(request.userTexts.filter((said) => said.includes('ends in @README.md')).length, 1);
    });

    it('keeps a draft apart from mail', async () => {
      const agent = await box.agent(name);
      await draft(box, agent, 'half a thought');
      await box.json(['send', 'mail meanwhile', '--to', name]);
      assert.match(await screenOf(box, agent), /half a thought/);
      await press(box, agent, 'Enter');
      const own = await box.model.waitForRequest(({ userTexts }) =>
        userTexts.some((said) => said.trim() === 'half a thought'),
      );
      assert.ok(own);
      await box.model.waitForRequest((request) => heard(request).includes('mail meanwhile'));
      await rested();
    });

    it('shows the whole command, and runs it once it is allowed, whatever mail comes', async () => {
      const command = `touch allowed # ${'wide '.repeat(60)}end`;
      box.model.on('ask first', asking(command));
      await tell(box, name, 'ask first');
      const approval = await pendingApproval(box, name);
      assert.equal((await box.agent(name)).prompt?.text, command);
      await box.json(['send', '1', '--to', name]);
      assert.equal(has('allowed'), false);
      await resolve(approval.id, 'allow');
      await waitFor('the command to run', () => has('allowed'));
      await box.model.waitForRequest((request) => /\]\s+1\s*$/m.test(heard(request)));
      await rested();
    });

    it('does not run what is denied, and tells the model why', async () => {
      box.model.on('ask again', asking('touch refused'));
      await tell(box, name, 'ask again');
      await resolve((await pendingApproval(box, name)).id, 'deny', '--reason', 'Use the ladder');
      await box.model.waitForRequest((request) => heard(request).includes('Use the ladder'));
      await rested();
      assert.equal(has('refused'), false);
    });

    // In its own sandbox, Codex edits its folder unasked.
    if (provider !== 'codex')
      it('shows the diff of an edit', async () => {
        box.model.on('write it', writeFile('new.txt', 'fresh text\n'));
        await tell(box, name, 'write it');
        const { id } = await pendingApproval(box, name);
        assert.match((await box.genie(['approval', 'show', id])).stdout, /new\.txt[^]*\+fresh text/);
        await box.json(['answer', name, 'yes']);
        await rested();
        assert.equal(readFileSync(path.join(box.repo, 'new.txt'), 'utf8'), 'fresh text\n');
      });

    it("uses genie's verbs by MCP", async () => {
      box.model.on('report back', tool('mcp__genie__send', { to: 'user', text: 'All is well' }));
      await converse(box, name, 'report back');
      assert.match((await box.genie(['inbox'])).stdout, /engineer[^]*All is well/);
    });

    it('keeps to deny rules, also while no controller runs', async () => {
      const [first, last] = [gate(asking('touch forbidden-2')), gate(say('Gave up.'))];
      box.model.on(
        'break the rules',
        asking('touch forbidden-1'),
        writeFile('locked/a.txt', 'x'),
        first,
        last,
      );
      await tell(box, name, 'break the rules');
      await first.reached();
      await box.json(['controller', 'stop']);
      first.release();
      await last.reached();
      last.release();
      await box.json(['controller', 'start']);
      await rested();
      assert.deepEqual(['forbidden-1', 'forbidden-2', 'locked/a.txt'].filter(has), []);
    });

    it('keeps a request open while its controller is replaced', async () => {
      box.model.on('ask across', asking('touch across'));
      await tell(box, name, 'ask across');
      const { id } = await pendingApproval(box, name);
      await killController(box);
      await box.json(['controller', 'start']);
      await resolve(id, 'allow');
      await waitFor('the command to run', () => has('across'));
      await rested();
    });

    it('rests after Esc', async () => {
      const held = gate(say('Too late.'), { preface: 'Beginning.\n' });
      box.model.on('take your time', held);
      await tell(box, name, 'take your time');
      const request = await held.reached();
      await press(box, await box.agent(name), 'Escape');
      await rested();
      await waitFor('the request to be dropped', () => request.aborted);
    });

    it('is interrupted by genie, and goes on with the next message', async () => {
      const held = gate(say('Too late.'));
      box.model.on('ponder', held);
      await tell(box, name, 'ponder');
      await held.reached();
      await box.json(['interrupt', name]);
      assert.match((await converse(box, name, 'something else')).userTexts.join(), /ponder/);
    });

    it('needs you after an API error', async () => {
      box.model.on('go wrong', fail(400));
      await tell(box, name, 'go wrong');
      const { prompt } = await box.waitForAgent(name, { activity: 'needs-you', reason: 'error' });
      assert.match(prompt!.text, /Scripted failure/);
      await converse(box, name, 'go right');
    });

    it('comes back with its conversation after a crash, and logs nothing twice', async () => {
      const before = await box.agent(name);
      await crash(before.pid!);
      await box.waitForAgent(
        name,
        ({ pid, activity }) => pid !== before.pid && (activity === 'done' || activity === 'idle'),
      );
      const request = await converse(box, name, 'what did you count?');
      assert.ok(request.assistantTexts.includes('Counted the marmots.'));
      assert.equal((await box.agent(name)).session, before.session);
      assert.equal((await box.genie(['read', name, '--all'])).stdout.split('Counted the marmots').length, 2);
    });

    it('is held once its budget is used up', async () => {
      await box.json(['budget', name, '--tokens', '100']);
      await box.waitForAgent(name, { reason: 'budget' });
      await box.json(['send', 'spend more', '--to', name]);
      assert.deepEqual(box.model.requestsFor('spend more'), []);
      await box.json(['budget', name, '--tokens', 'none']);
      await box.model.waitForRequest('spend more');
    });

    // The other ACP agents share its bridge, and Claude Code and Codex have files of their own for this.
    if (provider === 'opencode')
      it('is redirected, rewound, and forked to another provider and back', async function () {
        this.timeout(300_000);
        const flags = ['--worktree', '--permission-mode', 'acceptEdits'];
        const { cwd } = await spawnIdle(box, 'ada', provider, ...flags);
        const hears = (text: string) => box.model.waitForRequest((request) => heard(request).includes(text));
        const held = gate(say('Too late.'));
        box.model.on('Draw a fox', held);
        box.model.on('Like this', say('Drew the owl.'));
        await tell(box, 'ada', 'Draw a fox');
        await held.reached();
        writeFileSync(path.join(box.home, 'sketch.png'), png(7));
        await box.json(['send', 'Like this', '--to', 'ada', '--now', '--file', `${box.home}/sketch.png`]);
        assert.deepEqual(imagesIn(await hears('Like this')), [png(7)]);
        await box.waitForAgent('ada', { activity: 'done' });

        // The notice of the rewind quotes this prompt.
        box.model.on(/\] Add a moon/, writeFile('moon.txt', 'x\n'), say('Added the moon.'));
        await converse(box, 'ada', 'Add a moon');
        const checkpoint = (await box.json(['checkpoints', 'ada'])).at(-1);
        assert.deepEqual(checkpoint.files, ['moon.txt']);
        assert.equal((await box.json(['rewind', 'ada', '--to', checkpoint.id])).conversation, 'told');
        assert.match(heard(await hears('has been rewound')), /Files deleted: moon\.txt/);
        assert.equal(existsSync(path.join(cwd, 'moon.txt')), false);
        await box.waitForAgent('ada', { activity: 'done' });
        const lines = (await box.genie(['history', 'ada', '--ndjson'])).stdout.trim().split('\n');
        const prompt = lines.map((line) => JSON.parse(line)).find(({ turn }) => turn === checkpoint.turn);
        assert.match(prompt.text, /Add a moon/);
        assert.equal(prompt.isRewound, true);

        for (const [source, fork, to] of [
          ['ada', 'bob', 'claude'],
          ['bob', 'cyd', provider],
        ]) {
          const forked = await box.json(['fork', source, fork, '--provider', to]);
          assert.equal(forked.conversation, 'handed-over');
          const first = await box.model.waitForRequest((request) =>
            heard(request).includes(`You are the agent "${fork}"`),
          );
          assert.equal(first.provider, to);
          assert.match(heard(first), /Drew the owl/);
          assert.doesNotMatch(heard(first), /Added the moon/);
          await box.waitForAgent(fork, { activity: 'done' });
        }
      });
  });
}
