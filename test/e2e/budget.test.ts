import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  converse,
  gate,
  killAll,
  killController,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  useSandbox,
  waitFor,
  waitForScreen,
  withUsage,
  CODEX_MODEL,
} from '../rig';
import { startSubagent } from '../rig/logs';

const THOUSAND = { inputTokens: 900, outputTokens: 100, cacheReadTokens: 0, cacheWriteTokens: 0 };
const step = withUsage(shell('echo again'), THOUSAND);
const loop = Array.from({ length: 50 }, () => step);
const RAISED = 'The budget has been raised';
const HELD = { activity: 'needs-you', reason: 'budget' } as const;

for (const provider of PROVIDERS) {
  describe(`the budget of a ${provider} agent`, () => {
    const box = useSandbox();
    const notices = () => box.model.requests.at(-1)!.userTexts.filter((text) => text.includes(RAISED));
    afterEach(() => killAll(box));

    it('warns, stops a loop at the limit, holds mail across a restart, and goes on when raised', async () => {
      await spawnIdle(box, 'looper', provider);
      await box.json(['budget', 'looper', '--tokens', '5k']);
      const fifth = gate(step);
      box.model.on('loop forever', step, step, step, step, fifth, ...loop);
      await tell(box, 'looper', 'loop forever');
      await fifth.reached();
      const warned = await box.waitForAgent(
        'looper',
        ({ activity, tokens, budgetWarning }) => activity === 'working' && tokens === 4000 && budgetWarning,
      );
      assert.match(warned.budgetWarning!, /has used 80% of its budget of 5,000 tokens/);
      fifth.release();

      const held = await box.waitForAgent('looper', HELD);
      assert.match(held.prompt!.text, /genie budget looper --tokens/);
      await waitForScreen(box, held, /hook stopped Claude|interrupted/i);
      await killController(box);
      const mail = await box.json(['send', 'held mail', '--to', 'looper']);
      assert.deepEqual([mail.state, mail.detail], ['queued', 'Waiting for a budget to be raised.']);
      const asAgent = await box.genie(['budget', 'looper', '--tokens', '1m'], {
        env: { GENIE_SESSION: held.id },
      });
      assert.match(asAgent.stderr, /Only people set budgets/);
      assert.match((await box.genie(['budget', 'looper'])).stdout, /used up[^]*5,000 of 5,000 \(100%\)/);
      await box.waitForAgent('looper', { ...HELD, prompt: held.prompt });
      assert.equal(box.model.requests.length, 5);

      await box.json(['budget', 'looper', '--tokens', '1m']);
      await box.model.waitForRequest((request) => request.userTexts.join().includes(RAISED));
      await box.waitForAgent('looper', { activity: 'done', budgetWarning: null });
      await killController(box);
      const last = await converse(box, 'looper', 'anything else?');
      assert.equal(last.userTexts.filter((text) => text.includes('held mail')).length, 1);
      assert.equal(notices().length, 1);
    });

    it("stops a subagent's loop", async () => {
      await spawnIdle(box, 'boss', provider);
      await box.json(['budget', 'boss', '--tokens', '4k']);
      const start = gate(step);
      box.model.on('dig deep', start, ...loop);
      box.model.on('hand it over', startSubagent(provider, 'dig deep'), say('Handed over.'));
      await tell(box, 'boss', 'hand it over');
      await start.reached();
      await waitFor('its own turn to end', () => box.model.requestsFor('hand it over')[1]?.usage);
      start.release();
      await box.waitForAgent('boss', HELD);
      await box.json(['stop', 'boss']);
      assert.equal(box.model.requestsFor('dig deep').length, 4);
      if (provider !== 'claude') return;
      // As when a step ends while the process is being stopped.
      const late = await box.run(box.paths.hookShim, [(await box.agent('boss')).id, '1', 'wait'], {
        input: JSON.stringify({ hook_event_name: 'PostToolBatch' }),
      });
      assert.equal(JSON.parse(late.stdout).continue, false);
    });

    it("interrupts a teammate's response when another uses up the team's dollars", async () => {
      const model = provider === 'claude' ? 'claude-sonnet-4-5' : CODEX_MODEL;
      const prices = { [model]: { input: 1000, output: 1000 } };
      box.writeSettings({ prices, budgets: { team: { usd: 2 } } });
      await box.json(['team', 'create', 'crew', '--no-spawn']);
      await Promise.all(
        ['slow', 'fast'].map((name) => spawnIdle(box, name, provider, '--team', 'crew', '--model', model)),
      );
      const stalled = gate(say('late'), { preface: 'Let me see' });
      box.model.on('ponder', stalled);
      box.model.on('splurge', withUsage(say('Spent.'), { ...THOUSAND, inputTokens: 1900 }));
      await tell(box, 'slow', 'ponder');
      const request = await stalled.reached();
      await tell(box, 'fast', 'splurge');

      await waitFor('the response to be interrupted', () => request.aborted, {
        explain: () => box.explain('slow'),
      });
      await box.waitForAgent('slow', HELD);
      await box.waitForAgent('fast', HELD);
      await box.json(['kill', 'fast']);
      assert.equal((await box.json(['budget', '--team', 'crew'])).state, 'exhausted');

      const before = box.model.requests.length;
      box.writeSettings({ prices, budgets: { team: { usd: 20 } } });
      await waitFor('it to go on', () => box.model.requests.length > before && notices().length === 1);
      await box.waitForAgent('slow', { activity: 'done' });
    });
  });
}

describe('a budget without a controller', () => {
  const box = useSandbox();

  it('is enforced by the one that a hook starts after a crash, and `controller stop` warns of it', async () => {
    const agent = await spawnIdle(box, 'looper', 'claude');
    await box.json(['budget', 'looper', '--tokens', '2k']);
    const first = gate(step);
    box.model.on('loop forever', first, ...Array(1000).fill(step));
    await tell(box, 'looper', 'loop forever');
    await first.reached();
    await killController(box);
    first.release();
    // Only tmux is asked, so no command starts the controller.
    await waitForScreen(box, agent, /hook stopped Claude|interrupted/i);
    await box.waitForAgent('looper', HELD);
    assert.equal((await box.json(['budget', 'looper'])).spent.tokens, 2000);

    const { stdout, stderr } = await box.genie(['controller', 'stop', '--json']);
    assert.deepEqual(JSON.parse(stdout).budgeted, ['looper']);
    assert.match(stderr, /^warning: These agents are under a budget, so they wait .*: looper\. /);
    await box.json(['controller', 'start']);
    assert.equal((await box.genie(['controller', 'stop', '--agents'])).stderr, '');
  });
});

describe('genie budget', () => {
  const box = useSandbox();

  it('says when a dollar budget counts an estimate, and tells nobody to go on who had finished', async () => {
    await spawnIdle(box, 'worker', 'codex');
    await converse(box, 'worker', 'hello');
    assert.match(
      (await box.genie(['budget', 'worker', '--usd', '$5'])).stdout,
      /~.* of \$5\.00.*estimated for gpt-6\.3-astra/,
    );
    assert.equal((await box.agent('worker')).budgetWarning, null);

    const lowered = await box.json(['budget', 'worker', '--tokens', '1', '--usd', 'none']);
    assert.deepEqual([lowered.limits, lowered.state], [{ tokens: 1, usd: null }, 'exhausted']);
    assert.equal((await box.json(['budget', 'worker', '--reset'])).state, 'none');
    assert.equal((await converse(box, 'worker', 'again')).userTexts.length, 2);
  });

  it('keeps a hold while the settings that caused it are broken, across a restart', async () => {
    const file = path.join(box.makeFolder('sample/.genie'), 'workspace.json');
    writeFileSync(file, '{"budgets": {"agent": {"tokens": 1}}}');
    assert.equal((await box.json(['budget', 'worker'])).state, 'exhausted');
    writeFileSync(file, '{"budgets": ');
    await killController(box);
    assert.match((await box.genie(['budget', 'worker'])).stderr, /workspace\.json/);
    assert.equal((await box.agent('worker')).reason, 'budget');
    rmSync(file);
    await box.waitForAgent('worker', { activity: 'done' });
  });

  it('refuses what is no budget', async () => {
    await box.json(['spawn', 'term', '--provider', 'shell']);
    assert.match((await box.genie(['budget', 'term', '--usd', '1'])).stderr, /is a shell/);
    for (const args of [[], ['x', '--tokens', '0'], ['x', '--tokens', '1.5'], ['x', '--usd', '1,5']]) {
      assert.equal((await box.genie(['budget', ...args])).code, 2, args.join(' '));
    }
  });
});
