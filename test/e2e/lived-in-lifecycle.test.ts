import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  converse,
  draft,
  gate,
  killAll,
  killController,
  press,
  PROVIDERS,
  say,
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
  type Step,
} from '../rig';
import { startSubagent } from '../rig/logs';
import { addStopHook } from '../rig/stop-hook';
import { startPostgres, type Postgres } from '../rig/postgres';

for (const provider of PROVIDERS) {
  describe(`a ${provider} agent whose user has a Stop hook`, () => {
    const box = useSandbox();
    before(() =>
      addStopHook(
        box,
        `if grep -q Early; then sleep 2; echo '{"decision":"block","reason":"Polish it"}'; fi`,
      ),
    );

    it('works on while that sends it back, and gives its last reply', async () => {
      await spawnIdle(box, 'a', provider);
      const watcher = await watchActivities(box);
      const replies = ['Early one', 'Early two', 'Final'];
      box.model.on(/Write it|Polish it/, ...replies.map(() => () => say(replies.shift()!)));
      const { status, reply } = await box.json(['sessions', 'send', 'a', 'Write it', '--wait']);
      assert.deepEqual([status, reply], ['done', 'Final']);
      assert.deepEqual(await watcher.upTo('a', 'done'), ['working', 'done']);
      watcher.close();
    });
  });

  describe(`the status of a ${provider} agent`, () => {
    const box = useSandbox();
    afterEach(() => killAll(box));

    async function delegating(task: string) {
      await spawnIdle(box, 'a', provider);
      const watcher = await watchActivities(box);
      const digging = gate(say('Dug.'));
      box.model.on(`Dig ${task}`, digging);
      box.model.on(`Hand over ${task}`, startSubagent(provider, `Dig ${task}`), say('Handed over.'));
      await tell(box, 'a', `Hand over ${task}`);
      await digging.reached();
      await waitForScreen(box, await box.agent('a'), 'Handed over.');
      return { digging, watcher };
    }

    it('is working for as long as its subagent is, also after a restart', async () => {
      const { digging, watcher } = await delegating('one');
      const { code } = await box.genie(['sessions', 'send', 'a', 'Well?', '--wait', '--timeout', '3000']);
      assert.deepEqual([code, watcher.of('a')], [3, ['working']]);
      watcher.close();
      await box.json(['controller', 'restart']);
      assert.equal((await box.agent('a')).activity, 'working');
      digging.release();
      await box.waitForAgent('a', { activity: 'done' });
    });

    it('is not working for a subagent that died with an earlier process', async () => {
      (await delegating('two')).watcher.close();
      process.kill(-(await box.agent('a')).pid!, 'SIGKILL');
      await waitFor('a new process', () => box.controllerLog().includes('Resumed a'));
      await converse(box, 'a', 'Still there?');
    });

    it('goes on after Ctrl-Z', async () => {
      const agent = await spawnIdle(box, 'a', provider);
      const thinking = gate(say('Thought.'));
      box.model.on('Think', thinking);
      await tell(box, 'a', 'Think');
      await thinking.reached();
      await press(box, agent, 'C-z');
      thinking.release();
      await waitForScreen(box, agent, 'Thought.');
      await box.waitForAgent('a', { activity: 'done' });
      await press(box, agent, 'C-z');
      await converse(box, 'a', 'After the pause');
      await waitForScreen(box, agent, 'After the pause');
    });

    it('goes on after a SIGSTOP to the program behind a wrapper', async () => {
      const wrapper = path.join(box.root, 'wrapper');
      writeFileSync(wrapper, `#!/bin/sh\n${provider} "$@"\n`, { mode: 0o755 });
      box.writeSettings({ providers: { [provider]: { command: wrapper } } });
      const agent = await spawnIdle(box, 'a', provider);
      const { stdout } = await box.run('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']);
      const child = new RegExp(`^ *(\\d+) +${agent.pid}$`, 'm').exec(stdout)![1];
      process.kill(Number(child), 'SIGSTOP');
      await waitFor('it to go on', async () =>
        /^[RS]/.test((await box.run('ps', ['-o', 'stat=', '-p', child])).stdout),
      );
      await converse(box, 'a', 'After the signal');
    });
  });
}

const THOUSAND = { inputTokens: 900, outputTokens: 100, cacheReadTokens: 0, cacheWriteTokens: 0 };

for (const provider of PROVIDERS) {
  describe(`a ${provider} agent under a budget, without a controller`, () => {
    const box = useSandbox();
    const step = withUsage(shell('echo again'), THOUSAND);
    const steps = (count: number) => Array.from({ length: count }, () => step);
    afterEach(() => killAll(box));

    /** Starts a turn of that many responses, and holds the first. */
    async function looping(name: string, responses: number, tokens?: string) {
      const agent = await spawnIdle(box, name, provider);
      if (tokens) await box.json(['budget', name, '--tokens', tokens]);
      const first = gate(step);
      const task = `Loop, ${name}`;
      box.model.on(task, first, ...steps(responses - 2), say(`${name} has finished.`));
      await tell(box, name, task);
      await first.reached();
      return { agent, release: () => first.release(), count: () => box.model.requestsFor(task).length };
    }

    it('waits after `controller stop` while others work on, then goes on up to its limit', async () => {
      const [tight, roomy, free] = await Promise.all([
        looping('tight', 50, '3k'),
        looping('roomy', 4, '1m'),
        looping('free', 8),
      ]);
      const { stderr } = await box.genie(['controller', 'stop']);
      assert.match(stderr, /they wait .*: (tight, roomy|roomy, tight)\. .* go on by themselves/);
      for (const { release } of [tight, roomy, free]) release();
      await waitForScreen(box, free.agent, 'free has finished.');
      assert.deepEqual([tight.count(), roomy.count()], [1, 1]);

      await box.json(['controller', 'start']);
      await box.waitForAgent('tight', { reason: 'budget' });
      await box.waitForAgent('roomy', { activity: 'done' });
      assert.deepEqual([tight.count(), roomy.count()], [3, 4]);
    });

    it("waits while a killed controller can't start again, and goes on by itself once one can", async () => {
      const [held, other] = await Promise.all([looping('held', 3, '1m'), looping('other', 8)]);
      await killController(box);
      writeFileSync(box.paths.settings, '{"database": ');
      for (const { release } of [held, other]) release();
      await waitForScreen(box, other.agent, 'other has finished.');
      assert.equal(held.count(), 1);
      box.writeSettings({});
      await waitForScreen(box, held.agent, 'held has finished.');
    });

    it('holds a prompt that is typed into its pane, under a budget from the settings', async () => {
      const [agent, unmetered] = await Promise.all(['a', 'b'].map((name) => spawnIdle(box, name, provider)));
      await box.json(['budget', 'b', '--tokens', 'none']);
      box.writeSettings({ budgets: { agent: { tokens: 1_000_000 } } });
      await box.json(['controller', 'stop']);
      box.model.on('Typed for b', ...steps(4), say('b has finished.'));
      for (const one of [agent, unmetered]) {
        await draft(box, one, `Typed for ${one.name}`);
        await press(box, one, 'Enter');
      }
      await waitForScreen(box, unmetered, 'b has finished.');
      assert.deepEqual(box.model.requestsFor('Typed for a'), []);
      await box.json(['controller', 'start']);
      await box.model.waitForRequest('Typed for a');
    });
  });

  describe(`the conversation of a ${provider} agent`, () => {
    const box = useSandbox();
    afterEach(() => killAll(box));

    async function withSecret(secret: string) {
      await spawnIdle(box, 'a', provider);
      await converse(box, 'a', `Remember ${secret}`);
      const agent = await box.agent('a');
      return {
        ...agent,
        transcript: agent.transcript!,
        kept: path.join(box.paths.agents, agent.id, 'conversation'),
      };
    }
    const memory = async (question: string) => (await converse(box, 'a', question)).userTexts.join();

    it("outlasts its provider's deleting it, at a resume, a crash and mail that wakes it", async () => {
      const { transcript, session, kept } = await withSecret('quince');
      await box.json(['stop', 'a']);
      const longAgo = new Date(Date.now() - 40 * 86_400_000);
      utimesSync(transcript, longAgo, longAgo);
      if (provider === 'claude') rmSync(path.dirname(transcript), { recursive: true });
      else assert.equal((await box.run('codex', ['delete', '--force', session!])).stderr, '');
      assert.equal(existsSync(transcript), false);
      assert.match((await box.genie(['resume', 'a'])).stdout, /^Resumed a/);
      assert.match(await memory('First?'), /quince/);

      const { pid } = await box.agent('a');
      await waitFor('the turn to be saved', () => readFileSync(transcript, 'utf8').includes('First?'));
      rmSync(transcript);
      process.kill(-pid!, 'SIGKILL');
      await box.waitForAgent('a', (agent) => agent.pid !== pid && agent.activity === 'done');
      assert.match(await memory('Second?'), /quince.*First/);

      box.writeSettings({ agents: { idleTimeout: 1 } });
      await box.waitForAgent('a', { status: 'suspended' });
      box.writeSettings({});
      // This waits for the process to have ended.
      await box.json(['read', 'a', '--screen']);
      if (provider === 'claude') rmSync(transcript);
      else assert.equal((await box.run('codex', ['archive', session!])).code, 0);
      assert.match(await memory('Third?'), /quince.*First.*Second/);
      await box.json(['kill', 'a']);
      assert.equal(existsSync(kept), false);
    });

    it('is said to be gone when it is, and --fresh starts another', async () => {
      const { transcript, kept, pid } = await withSecret('medlar');
      await waitFor('it to be kept', () => existsSync(path.join(kept, path.basename(transcript))));
      for (const file of [transcript, kept]) rmSync(file, { recursive: true });
      process.kill(-pid!, 'SIGKILL');
      const gone = /conversation of "a" is gone.*'genie resume a --fresh'/;
      assert.match((await box.waitForAgent('a', { status: 'failed' })).statusDetail!, gone);
      const { code, stdout, stderr } = await box.genie(['resume', 'a']);
      assert.deepEqual([code, stdout], [1, '']);
      assert.match(stderr, gone);

      assert.match((await box.genie(['resume', 'a', '--fresh'])).stdout, /^Started a in a new conversation/);
      await box.waitForAgent('a', { activity: 'idle' });
      await box.json(['stop', 'a']);
      await box.json(['resume', 'a']);
      assert.doesNotMatch(await memory('Anything?'), /medlar/);
    });
  });

  describe(`the transcript of a ${provider} agent`, () => {
    const box = useSandbox({ settings: { permissions: { deny: ['Bash(rm:*)', 'Edit(secret.txt)'] } } });

    it('shows each call that a rule blocked, once and with the rule', async () => {
      const swallowed = 'try { await tools.exec_command({ cmd: "rm two" }) } catch {}';
      const second = provider === 'codex' ? tool('exec', swallowed) : shell('rm two');
      box.model.on(
        'Tidy',
        shell('rm one'),
        second,
        writeFile('secret.txt', 'x'),
        shell('echo fine'),
        say('Tidied.'),
      );
      await spawnIdle(box, 'a', provider);
      await converse(box, 'a', 'Tidy');
      const { entries } = await waitFor('the reply', async () => {
        const read = await box.json(['read', 'a', '--all']);
        return read.entries.at(-1).text === 'Tidied.' && read;
      });
      const calls = entries.filter(({ role }) => role === 'tool_call');
      const expected = [
        /^Bash: rm one -> failed: .*Denied by the rule Bash\(rm:\*\)/,
        /^Bash: rm two -> failed: .*Denied by the rule Bash\(rm:\*\)/,
        /secret\.txt.* -> failed: .*Denied by the rule Edit\(secret\.txt\)/s,
        /^Bash: echo fine -> fine/,
      ];
      assert.equal(calls.length, expected.length);
      for (const [index, { text, toolCall }] of calls.entries()) {
        const result = entries.find(({ toolResult }) => toolResult?.callId === toolCall.id);
        assert.match(`${text} -> ${result.isError ? 'failed: ' : ''}${result.text}`, expected[index]);
      }
    });
  });
}

describe("Codex's own reviewer", () => {
  const box = useSandbox({ codexConfig: 'approvals_reviewer = "auto_review"' });
  const escalated = (command: string) => shell(command, { escalate: true });
  const onReviewOf = (subject: string, step: Step) =>
    box.model.on(
      ({ latest, userTexts }) =>
        latest.includes('APPROVAL REQUEST END') && userTexts.at(-2)!.includes(subject),
      step,
    );
  const trail = async () =>
    (await box.json(['approval', 'list', '--all'])).map(
      ({ tool_input_preview: call, decision, decided_by: by, reason, subagent }) =>
        [subagent, `${path.basename(call)}: ${decision} by ${by}`, reason].filter(Boolean).join(', '),
    );

  it('is named in the audit trail, needs nobody, and is credited with an allow only once the call has run', async () => {
    const deny = (rationale: string) => say(JSON.stringify({ outcome: 'deny', rationale }));
    const pondering = gate(say('{"outcome": "allow"}'));
    onReviewOf('touch allowed', pondering);
    onReviewOf('touch denied', deny('Too bold'));
    onReviewOf('touch unreviewed', say('No idea'));
    onReviewOf('patched.txt', deny('Outside'));
    onReviewOf('touch delegated', deny('Not you'));
    const patch = '*** Begin Patch\n*** Add File: patched.txt\n+x\n*** End Patch';
    box.model.on('Dig', escalated('touch delegated'));
    box.model.on(
      'Touch them',
      ...['allowed', 'denied', 'unreviewed'].map((file) => escalated(`touch ${file}`)),
      shell('touch unreviewed'),
      tool('exec', `await tools.apply_patch(${JSON.stringify(patch)})`),
      startSubagent('codex', 'Dig'),
    );
    await spawnIdle(box, 'a', 'codex', '--permission-mode', 'manual');
    const watcher = await watchActivities(box);
    const waiting = box.genie(['sessions', 'send', 'a', 'Touch them', '--wait', '--timeout', '3000']);
    await pondering.reached();
    assert.equal((await waiting).code, 3);
    assert.deepEqual(await box.json(['approval', 'list']), []);
    assert.deepEqual(await trail(), ['touch allowed: unknown by auto_review']);

    pondering.release();
    assert.deepEqual(await watcher.upTo('a', 'done'), ['working', 'done']);
    watcher.close();
    assert.deepEqual(await trail(), [
      'touch allowed: allow by auto_review',
      'touch denied: deny by auto_review, Too bold',
      'touch unreviewed: unknown by auto_review',
      'patched.txt: deny by auto_review, Outside',
      'default, touch delegated: deny by auto_review, Not you',
    ]);
    assert.deepEqual(box.git(['status', '--porcelain']), '?? allowed');
    assert.match((await box.genie(['read', 'a', '--all'])).stdout, /\[failed\].*Too bold/);
  });
});

describe('agents under a budget, while the database is away', () => {
  const box = useSandbox({ emptyHome: true });
  let server: Postgres;
  before(async () => {
    server = await startPostgres();
    box.writeSettings({ database: { url: await server.createDatabase() } });
  });
  after(() => server?.stop());

  it('wait for it, and then stop at their limits', async () => {
    const step = withUsage(shell('echo again'), THOUSAND);
    const first = gate(step);
    box.model.on('Spend', first, ...Array(50).fill(step));
    box.model.on('Be free', first, ...Array(5).fill(step), say('Finished freely.'));
    for (const provider of PROVIDERS) {
      await spawnIdle(box, provider, provider);
      await box.json(['budget', provider, '--tokens', '3k']);
      await tell(box, provider, 'Spend');
    }
    const free = await spawnIdle(box, 'free', 'claude');
    await tell(box, 'free', 'Be free');
    await first.reached(3);
    await server.restart(async () => {
      first.release();
      await waitForScreen(box, free, 'Finished freely.');
      assert.equal(box.model.requestsFor('Spend').length, 2);
    });
    for (const provider of PROVIDERS) await box.waitForAgent(provider, { reason: 'budget', tokens: 3000 });
    assert.equal(box.model.requestsFor('Spend').length, 6);
  });
});
