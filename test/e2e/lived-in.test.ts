import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import {
  converse,
  gate,
  killAll,
  pressUntil,
  screenOf,
  press,
  PROVIDERS,
  shell,
  spawnIdle,
  together,
  tool,
  useSandbox,
  waitFor,
  waitForScreen,
  withUsage,
} from '../rig';

describe("Claude Code's subagents", () => {
  const box = useSandbox();
  afterEach(() => killAll(box));
  const exists = (name: string) => existsSync(path.join(box.repo, name));
  const pending = () => box.json(['approval', 'list']);

  /** Starts an agent whose subagents each ask to make one of the files. Returns their requests, oldest first. */
  async function asking(task: string, files: string[]) {
    const delegate = (file: string) =>
      tool('Agent', { description: file, prompt: `Make ${file}`, subagent_type: 'general-purpose' });
    box.model.on(task, together(...files.map(delegate)));
    for (const file of files) box.model.on(`Make ${file}`, shell(`touch ${file}`));
    await box.json(['spawn', 'a', task, '--new-window']);
    await waitFor('every request', async () => (await pending()).length === files.length);
    await box.waitForAgent('a', { reason: 'approval' });
    return pending();
  }
  const fileOf = (approval) => approval.tool_input_preview.replace('touch ', '');

  it('need you by name, and are answered in any order and by every means', async () => {
    const [first, second, third] = await asking('Share out', ['one', 'two', 'three']);
    assert.match((await box.agent('a')).prompt.text, /from the general-purpose agent/);
    assert.match((await box.genie(['approval', 'list'])).stdout, /a \(general-purpose\) +Bash/);

    await box.json(['approval', 'resolve', third.id, '--decision', 'allow']);
    await waitFor('the third file', () => exists(fileOf(third)));
    await box.json(['approval', 'resolve', first.id, '--decision', 'deny']);
    await box.waitForAgent('a', ({ prompt }) => prompt?.text.includes(second.tool_input_preview));
    await box.json(['answer', 'a', 'yes']);
    await waitFor('the second file', () => exists(fileOf(second)));
    await box.waitForAgent('a', { activity: 'done' });
    assert.equal(exists(fileOf(first)), false);
  });

  it('keep waiting through a restart, with no allow that nobody gave, and then time out', async () => {
    box.writeSettings({ permissions: { timeout: 15 } });
    const requests = await asking('Hand out', ['four', 'five', 'six']);
    await box.json(['controller', 'restart']);
    await waitFor('the time-outs', async () => (await pending()).length === 0);
    const trail = (await box.json(['approval', 'list', '--all'])).slice(-3);
    assert.deepEqual(
      trail.map(({ id, decision, decided_by }) => [id, decision, decided_by]),
      requests.map(({ id }) => [id, 'deny', 'timeout']),
    );
    assert.deepEqual(requests.map(fileOf).filter(exists), []);
  });
});

describe('a "No" with feedback in the pane of Claude Code', () => {
  const box = useSandbox();

  it('is recorded as a denial while the turn goes on', async () => {
    const thinking = gate();
    box.model.on('Touch it', shell('touch refused'), thinking);
    // Claude Code gives the feedback either with the call's result or as a text of the user's.
    box.model.on('Leave it', thinking);
    await box.json(['spawn', 'a', 'Touch it', '--new-window']);
    const agent = await box.waitForAgent('a', { reason: 'approval' });
    await pressUntil(box, agent, 'Up', async () => /❯ \d\. No/.test(await screenOf(box, agent)));
    await press(box, agent, 'Tab');
    await waitForScreen(box, agent, /No, and tell/);
    await press(box, agent, 'Leave it');
    await waitForScreen(box, agent, /Leave it/);
    await press(box, agent, 'Enter');
    await thinking.reached();
    const [{ decision, decided_by }] = await box.json(['approval', 'list', '--all']);
    assert.deepEqual([decision, decided_by], ['deny', 'pane']);
  });
});

describe('an agent with a scheduled job', () => {
  const box = useSandbox();

  it('is not suspended, while one that came to rest after it is', async () => {
    box.model.on('Remind me', tool('CronCreate', { cron: '0 0 1 6 *', prompt: 'Water the plants' }));
    for (const [name, prompt] of [
      ['planner', 'Remind me'],
      ['idler', 'Hello'],
    ]) {
      await box.json(['spawn', name, prompt]);
      await box.waitForAgent(name, { activity: 'done' });
    }
    box.writeSettings({ agents: { idleTimeout: 3 } });
    await box.waitForAgent('idler', { status: 'suspended' });
    assert.equal((await box.agent('planner')).status, 'running');
  });
});

describe("a resume under the user's own defaults", () => {
  const box = useSandbox({
    claudeSettings: { permissions: { defaultMode: 'acceptEdits' } },
    env: { ANTHROPIC_MODEL: 'claude-haiku-4-5' },
  });
  afterEach(() => killAll(box));
  const again = async (name: string) => {
    await box.json(['stop', name]);
    await box.json(['resume', name]);
  };

  it("keeps Claude Code's model and mode", async () => {
    const flags = ['--permission-mode', 'manual', '--model', 'claude-sonnet-4-5'];
    await box.json(['spawn', 'a', ...flags]);
    await converse(box, 'a', 'Hello');
    await again('a');
    box.model.on('Write it', shell('touch unasked'));
    await box.json(['send', 'Write it', '--to', 'a']);
    await box.waitForAgent('a', { reason: 'approval' });
    assert.equal((await box.model.waitForRequest('Write it')).model, 'claude-sonnet-4-5');
  });

  it('keeps a mode that a person has chosen in the pane since the last turn', async () => {
    await spawnIdle(box, 'a', 'claude');
    await converse(box, 'a', 'Hi');
    await press(box, await box.agent('a'), 'BTab');
    await waitForScreen(box, await box.agent('a'), /plan mode on/);
    await again('a');
    await waitForScreen(box, await box.agent('a'), /plan mode on/);
  });

  for (const provider of PROVIDERS) {
    it(`does not give ${provider} a prompt in --extra-args again`, async () => {
      const prompt = `Bump the version, ${provider}`;
      await box.json(['spawn', 'a', '--provider', provider, '--extra-args', prompt]);
      await box.model.waitForRequest(prompt);
      await box.waitForAgent('a', { activity: 'done' });
      await again('a');
      const { userTexts } = await converse(box, 'a', 'Is it done?');
      assert.equal(userTexts.filter((text) => text === prompt).length, 1);
    });

    it(`keeps the later turns of a ${provider} conversation that --extra-args forked`, async () => {
      await spawnIdle(box, 'origin', provider);
      await converse(box, 'origin', 'The first word');
      const { session } = await box.agent('origin');
      await box.json(['stop', 'origin']);
      const fork = provider === 'claude' ? ['--resume', session, '--fork-session'] : ['fork', session];
      await box.genie(['spawn', 'a', '--provider', provider, '--extra-args', ...fork]);
      await converse(box, 'a', 'The second word');
      await again('a');
      assert.match(
        (await converse(box, 'a', 'And now?')).userTexts.join(),
        /first word.*second word.*And now/,
      );
    });
  }
});

for (const [model, shown] of [
  ['opusplan', /Opus Plan/],
  ['claude-sonnet-4-5[1m]', /Sonnet 4\.5 \(1M context\)/],
] as const) {
  describe(`Claude Code with ${model} in its settings`, () => {
    const box = useSandbox({ claudeSettings: { model } });

    it('still has that model after a resume', async () => {
      await waitForScreen(box, await spawnIdle(box, 'a', 'claude'), shown);
      await converse(box, 'a', 'Hello');
      await box.json(['stop', 'a']);
      await box.json(['resume', 'a']);
      await converse(box, 'a', 'Again');
      assert.match(await screenOf(box, await box.agent('a')), shown);
    });
  });
}

describe('Claude Code, told to save no history', () => {
  const env = { CLAUDE_CODE_SKIP_PROMPT_HISTORY: '1' };
  const box = useSandbox({ env, claudeSettings: { env } });

  it('is held by its budget all the same, as doctor says', async () => {
    await spawnIdle(box, 'a', 'claude');
    await box.json(['budget', 'a', '--tokens', '1k']);
    box.model.on('Spend', ...Array(8).fill(withUsage(shell('echo again'), { inputTokens: 2000 })));
    await box.json(['send', 'Spend', '--to', 'a']);
    await box.waitForAgent('a', { reason: 'budget' });
    const { stdout } = await box.genie(['doctor']);
    for (const source of ['the environment', 'settings.json'])
      assert.match(stdout, new RegExp(`^ok .*SKIP_PROMPT_HISTORY .*${source}\\. Agents save`, 'm'));
  });
});

describe('Codex with a model from its catalog', () => {
  const box = useSandbox({ codexConfig: 'developer_instructions = "Always answer in French."' });

  it("sees genie's tools and the user's instructions, and can run the call that it is taught", async () => {
    box.model.on('Report', ({ system }) => {
      const taught = /`(text\(await tools\.mcp__genie__send\([^`]*to: "user"[^`]*)`/.exec(system)[1];
      return tool('exec', taught.replace('<text>', 'Bonjour'));
    });
    await box.json(['spawn', 'a', 'Report', '--provider', 'codex']);
    const { system, body } = await box.model.waitForRequest('Report');
    assert.match(system, /Always answer in French\.[^]*# Genie Teams/);
    assert.match(
      JSON.stringify(body.input.find(({ type }) => type === 'additional_tools')),
      /### `mcp__genie__done`/,
    );
    await waitFor('the mail', async () => /Bonjour/.test((await box.genie(['inbox', '--all'])).stdout));
  });
});
