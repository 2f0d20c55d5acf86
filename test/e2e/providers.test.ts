// What every provider must do. A provider's cases share one agent, and run in order.
// providers-life.test.ts has those that take several starts.
import assert from 'node:assert/strict';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  connect,
  converse,
  crash,
  draft,
  fail,
  gate,
  killController,
  pendingApproval,
  press,
  pressUntil,
  say,
  screenOf,
  shell,
  spawnIdle,
  tell,
  tool,
  useSandbox,
  waitFor,
  waitForScreen,
  watchActivities,
  withUsage,
  writeFile,
} from '../rig';
import { imagesIn, png } from '../rig/images';
import { AWKWARD, received } from '../rig/mail';
import { ALL_PROVIDERS, heard } from '../rig/providers';

const COUNTS = ['inputTokens', 'outputTokens', 'cacheReadTokens'] as const;
const FILES = {
  '.genie/agents/engineer/AGENTS.md': '---\nskill: dust\n---\nYou keep the library.\n',
  '.genie/skills/dust/SKILL.md': 'Dust from the top down.',
  '.genie/skills/shelve/SKILL.md': 'Shelve $ARGUMENTS by colour.',
  'job.sh': 'until [ -e finished ]; do sleep 0.1; done',
};
/** Gemini CLI's subagents are turned off, and usage.test.ts has those of the other two. */
const DELEGATIONS: Record<string, object> = {
  opencode: { subagent_type: 'general' },
  copilot: { name: 'helper', agent_type: 'general-purpose', mode: 'sync' },
};

for (const provider of ALL_PROVIDERS) {
  describe(`an agent on ${provider}${provider === 'opencode' ? '' : ' @full'}`, () => {
    const box = useSandbox({
      settings: {
        permissions: {
          deny: ['Bash(touch forbidden*)', 'Edit(locked/**)'],
          allow: ['Bash(touch ruled)', 'Bash(sh job.sh)'],
        },
      },
    });
    const name = 'engineer';
    const has = (file: string) => existsSync(path.join(box.repo, file));
    const asking = (command: string) => shell(command, { escalate: true });
    const rested = () => box.waitForAgent(name, { activity: 'done' });
    const resolve = (id: string, ...flags: string[]) =>
      box.json(['approval', 'resolve', id, '--decision', ...flags]);

    before(async () => {
      const folder = 'my app.v2 🎉 #(touch hacked)';
      for (const [file, text] of Object.entries(FILES)) {
        const whole = path.join(box.root, folder, file);
        mkdirSync(path.dirname(whole), { recursive: true });
        writeFileSync(whole, text);
      }
      box.repo = box.makeRepo(folder);
      await spawnIdle(box, name, provider, '--permission-mode', 'manual');
    });

    it('knows who it is, with its role and skill, works, is done, and can be read and searched', async () => {
      const held = gate(say('Counted the marmots.'));
      box.model.on('count them', asking('touch ruled'), held);
      await tell(box, name, 'count them');
      const told = heard(await held.reached());
      assert.match(told, /You are the agent "engineer", in the role engineer/);
      assert.match(told, /You keep the library[^]*Dust from the top down/);
      await box.waitForAgent(name, { activity: 'working' });
      held.release();
      await rested();
      assert.deepEqual(['ruled', 'hacked'].filter(has), ['ruled']);
      assert.match(
        (await box.genie(['read', name])).stdout,
        /count them[^]*touch ruled[^]*Counted the marmots/,
      );
      assert.match((await box.genie(['search', 'marmots'])).stdout, /Counted the/);
    });

    it("has its tokens counted once each, a subagent's too", async () => {
      const delegation = DELEGATIONS[provider];
      if (delegation)
        box.model.on(
          'a second turn',
          tool('task', { description: 'Help', prompt: 'subtask', ...delegation }),
        );
      await converse(box, name, 'a second turn');
      assert.equal(box.model.requestsFor('subtask').length, delegation ? 1 : 0);
      const sums = (rows: any[]) => COUNTS.map((kind) => rows.reduce((sum, row) => sum + row[kind], 0));
      const rows = await box.json(['usage', '--agent', name]);
      assert.deepEqual(sums(rows), sums(box.model.requests.map(({ usage }) => usage)));
      const isLowerBound = provider === 'gemini' || provider === 'opencode';
      assert.equal(rows[0].usageIsLowerBound ?? false, isLowerBound);
      assert.equal(/Tokens: at least/.test((await box.genie(['history', name])).stdout), isLowerBound);
      assert.equal((await box.json(['report'])).usageIsLowerBound ?? false, isLowerBound);
    });

    it('gets awkward mail whole, once and in order, also in copy mode', async () => {
      const { pane } = await box.agent(name);
      const earlier = received(box).length;
      const long = `/exit\n!rm x\n${'long line '.repeat(2000)}\nends in @README.md ;`;
      await box.tmux(['copy-mode', '-t', pane!]);
      const client = await connect(box);
      for (const text of [...AWKWARD, 'escape \x1b[201~\r!touch ran'])
        await client.request('messages/send', { text, to: name });
      client.close();
      await converse(box, name, long);
      await box.tmux(['copy-mode', '-q', '-t', pane!]);
      assert.deepEqual(received(box).slice(earlier), [...AWKWARD, 'escape \\x1b[201~\\x0d!touch ran', long]);
      assert.equal(has('ran'), false);
    });

    it('takes no words in a reply for a dialog, and a watcher misses no done', async () => {
      const watcher = await watchActivities(box);
      box.model.on('Quote', say('Do you want to proceed?\nRequest 1: may it use Bash?\n\n❯ 1. Yes\n  2. No'));
      for (const round of [1, 2]) await converse(box, name, `Quote ${round}`);
      assert.deepEqual(await watcher.upTo(name, 'done'), ['working', 'done', 'working', 'done']);
      watcher.close();
    });

    // Codex has no slash commands but its own.
    if (provider !== 'codex')
      it('has skills as slash commands', async () => {
        const agent = await box.agent(name);
        for (const [line, text] of [
          ['/shelve the atlases', 'Shelve the atlases by colour.'],
          ['/genie:review the index', 'Change nothing while you review'],
        ]) {
          await draft(box, agent, line);
          await press(box, agent, 'Enter');
          await box.model.waitForRequest((request) => heard(request).includes(text));
          await rested();
        }
      });

    // OpenCode has no tool for that.
    if (provider !== 'opencode')
      it('is not done while background work runs, and takes mail meanwhile', async () => {
        const watcher = await watchActivities(box);
        const job = shell('sh job.sh', { background: true, escalate: true });
        box.model.on('Run the job', job, say('The job is running'));
        box.model.on('Mail still arrives', say('Got it meanwhile'));
        box.model.on(/_notification>|-notification>/, asking('touch ruled'), say('The job is over'));
        await tell(box, name, 'Run the job');
        await waitForScreen(box, await box.agent(name), 'The job is running');
        await tell(box, name, 'Mail still arrives');
        await waitFor('the reply', async () =>
          /Got it meanwhile/.test((await box.genie(['read', name])).stdout),
        );
        assert.deepEqual(watcher.of(name), ['working']);
        writeFileSync(path.join(box.repo, 'finished'), '');
        await rested();
        // It goes on by itself once the job has ended.
        if (provider === 'copilot') assert.match((await box.genie(['read', name])).stdout, /The job is over/);
        watcher.close();
      });

    if (provider === 'copilot')
      it('keeps the request of a subagent in the background open past its own turn', async () => {
        const task = { ...DELEGATIONS.copilot, description: 'Help', prompt: 'errand', mode: 'background' };
        const held = gate(say('It is on its way'));
        box.model.on('Send someone', tool('task', task), held);
        box.model.on('errand', asking('touch fetched'));
        await tell(box, name, 'Send someone');
        const { id } = await pendingApproval(box, name);
        held.release();
        await waitFor('its turn to end', async () =>
          /on its way/.test((await box.genie(['read', name])).stdout),
        );
        await resolve(id, 'allow');
        await waitFor('the command to run', () => has('fetched'));
        await rested();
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

    it('no longer needs you once it is answered in the pane', async () => {
      box.model.on('ask me', asking('touch begun; until [ -e end ]; do sleep 0.1; done'));
      await tell(box, name, 'ask me');
      await pendingApproval(box, name);
      const agent = await box.agent(name);
      if (provider === 'claude' || provider === 'codex')
        await pressUntil(box, agent, '1', () => has('begun'));
      else await press(box, agent, '1', 'Enter');
      await box.waitForAgent(name, { activity: 'working', reason: null, prompt: null });
      writeFileSync(path.join(box.repo, 'end'), '');
      await rested();
      assert.ok(has('begun'));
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

    it('comes back with its conversation after a crash in the middle of a line, and logs nothing twice', async () => {
      const before = await box.agent(name);
      appendFileSync(before.transcript!, '{"type":"from_the_future","acp":"from_the_future"}\n{"half":"a li');
      await crash(before.pid!);
      await box.waitForAgent(
        name,
        ({ pid, activity }) => pid !== before.pid && (activity === 'done' || activity === 'idle'),
      );
      box.model.on('what did you count?', say('Eleven, as I recall.'));
      const request = await converse(box, name, 'what did you count?');
      assert.ok(request.assistantTexts.includes('Counted the marmots.'));
      assert.equal((await box.agent(name)).session, before.session);
      const { stdout } = await box.genie(['read', name, '--all']);
      assert.equal(stdout.split('Counted the marmots').length, 2);
      assert.match(stdout, /what did you count\?[^]*Eleven, as I recall/);
    });

    it('is stopped within a turn once its budget is used up, and held', async () => {
      const spent = Object.values(box.model.totals()).reduce((sum, count) => sum + count);
      await box.json(['budget', name, '--tokens', String(spent + 50_000)]);
      const dear = withUsage(asking('touch ruled'), { outputTokens: 30_000 });
      box.model.on('go round', ...Array(9).fill(dear));
      await tell(box, name, 'go round');
      const held = await box.waitForAgent(name, { reason: 'budget' });
      // The hold shows before the turn's next step meets it, and lifting it earlier would let the turn go on.
      await waitForScreen(box, held, /hook stopped Claude|interrupted/i);
      await box.json(['send', 'spend more', '--to', name]);
      assert.deepEqual(box.model.requestsFor('spend more'), []);
      await box.json(['budget', name, '--tokens', 'none']);
      await box.model.waitForRequest('spend more');
      const rounds = box.model.requestsFor('go round').length;
      assert.ok(rounds <= 3, `${rounds} requests`);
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
