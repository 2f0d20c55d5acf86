import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { MessageView } from '../../protocol/messages';
import {
  asAgent,
  ask,
  askingModel,
  pendingApproval,
  withUsage,
  converse,
  draft,
  gate,
  killAll,
  press,
  PROVIDERS,
  screenOf,
  shell,
  spawnIdle,
  tell,
  useSandbox,
  waitFor,
  waitForScreen,
  type ModelRequest,
  type Sandbox,
} from '../rig';

const FROM_PEER = /Another Claude session|not typed by your user/;

function count(request: ModelRequest, text: string): number {
  return JSON.stringify(request.body).split(text).length - 1;
}

function assertUsers(request: ModelRequest, text: string): void {
  assert.equal(
    request.userTexts.filter((prompt) => prompt.endsWith(`from user] ${text}`)).length,
    1,
    JSON.stringify(request.userTexts).slice(0, 2000),
  );
  assert.doesNotMatch(JSON.stringify(request.body.messages ?? request.body.input), FROM_PEER);
}

function waitForMail(box: Sandbox, body: string, state: MessageView['state']): Promise<MessageView> {
  const find = async () =>
    (await box.json<MessageView[]>(['inbox', 'a', '--all'])).find(
      (message) => message.body === body && message.state === state,
    );
  return waitFor(`the mail to be ${state}`, find, { explain: () => box.explain('a') });
}

/** Leaves an agent in a turn that `text` has started and that has no output yet. Any budget of 1,000 tokens is spent. */
async function stall(box: Sandbox, provider: string, text: string) {
  box.model.on('Spend', withUsage({ text: 'Spent.' }, { inputTokens: 2000 }));
  const agent = await spawnIdle(box, 'a', provider);
  await converse(box, 'a', 'Spend');
  const held = gate();
  let isFirst = true;
  box.model.on(text.slice(0, 8), () => (isFirst ? ((isFirst = false), held) : { text: 'ok' }));
  await tell(box, 'a', text);
  return { agent, request: await held.reached() };
}

const REBOUND = {
  claude: {
    bindings: [
      {
        context: 'Chat',
        bindings: {
          enter: 'chat:newline',
          'ctrl+enter': 'chat:submit',
          escape: null,
          'meta+q': 'chat:cancel',
        },
      },
      { context: 'Select', bindings: { enter: null, down: null, 'ctrl+y': 'select:accept' } },
    ],
  },
  codex: `tui.vim_mode_default = true
tui.keymap.composer.submit = ["ctrl-enter"]
tui.keymap.editor.insert_newline = "enter"
tui.keymap.chat.interrupt_turn = "f9"
tui.keymap.list = { accept = "ctrl-y", move_down = "ctrl-n" }`,
};

for (const provider of PROVIDERS) {
  describe(`the texts that ${provider} starts with`, () => {
    const box = useSandbox({ codexConfig: 'developer_instructions = "My private-instructions"' });
    const role = `A private-role. ${'Be thorough. '.repeat(6000)}The end of the role.`;
    before(() => {
      mkdirSync(path.join(box.home, '.claude/agents'));
      writeFileSync(path.join(box.home, '.claude/agents/a.md'), `---\nname: a\ndescription: A\n---\n${role}`);
    });
    afterEach(() => killAll(box));

    it("are in no process's arguments, and reach the model once, with genie's tools even if those are slow", async () => {
      await box.json(['controller', 'start']);
      const shim = path.join(box.paths.bin, 'genie');
      writeFileSync(shim, readFileSync(shim, 'utf8').replace('\n', '\n[ "$1" = mcp ] && sleep 2\n'));
      const held = gate();
      box.model.on('private-prompt', held);
      await box.json(['spawn', 'a', 'A private-prompt', '--provider', provider]);
      const request = await held.reached();
      const sending = box.genie(['send', 'A private-mail', '--to', 'a', '--wait']);
      await waitFor('the mail', async () => (await box.json(['inbox', 'a'])).length > 0);
      const { stdout } = await box.run('ps', ['-Aww', '-o', 'args=']);
      assert.ok(stdout.includes((await box.agent('a')).id));
      assert.deepEqual(stdout.match(/private-(prompt|mail|role|instructions)/g), null);
      assertUsers(request, 'A private-prompt');
      assert.ok(request.system.includes(role));
      assert.equal(count(request, 'private-instructions'), provider === 'codex' ? 1 : 0);
      assert.ok(count(request, 'mcp__genie__send') > 0);
      held.release();
      await sending;
    });

    it('still hold the role, once, after a compaction, a resume and a new conversation @full', async () => {
      const assertRole = async (text: string) =>
        assert.equal((await converse(box, 'a', text)).system.split(role).length - 1, 1, text);
      const command = (text: string) => box.json(['sessions', 'send', 'a', text]);
      await spawnIdle(box, 'a', provider);
      await assertRole('At the start');
      const earlier = box.model.requests.length;
      await command('/compact');
      await waitFor('the compaction', () => box.model.requests[earlier]?.usage);
      await waitForScreen(box, await box.agent('a'), /compacted/i);
      await assertRole('After the compaction');
      await box.json(['stop', 'a']);
      await box.json(['resume', 'a']);
      await assertRole('After the resume');
      await command('/clear');
      await box.waitForAgent('a', { activity: 'idle' });
      await assertRole('In a new conversation');
    });
  });

  describe(`a person's mail to ${provider}`, () => {
    const box = useSandbox();
    afterEach(() => killAll(box));

    it("keeps its tabs and is its user's, as the first prompt, beside a draft and at any length", async () => {
      await box.json(['spawn', 'a', 'first:\n\tmake', '--provider', provider]);
      assertUsers(await box.model.waitForRequest('first:'), 'first:\n\tmake');
      const agent = await box.waitForAgent('a', { activity: 'done' });
      await draft(box, agent, 'half-typed');
      await box.json(['send', 'Beside it', '--to', 'a']);
      if (provider === 'claude') await box.model.waitForRequest('Beside it');
      assert.match(await screenOf(box, agent), /[❯›]\shalf-typed\s*\n─/);
      await press(box, agent, 'C-u');
      const request = await box.model.waitForRequest('Beside it');
      assertUsers(request, 'Beside it');
      assert.equal(count(request, 'half-typed'), 0);
      await box.waitForAgent('a', { activity: 'done' });

      const long = `long:${'\n\t"make it all"'.repeat(60_000)}`;
      assertUsers(await converse(box, 'a', long), long);
    });

    it("is its user's when the agent is busy", async () => {
      const held = gate(shell('ls'));
      box.model.on('Be busy', held);
      await spawnIdle(box, 'a', provider);
      await tell(box, 'a', 'Be busy');
      await held.reached();
      await box.json(['send', 'Mean\twhile', '--to', 'a']);
      if (provider === 'claude') await waitForScreen(box, await box.agent('a'), /Mean\s+while/);
      held.release();
      const request = await box.model.waitForRequest('Mean\twhile');
      assertUsers(request, 'Mean\twhile');
      // Claude Code takes it within the turn, and Codex after the turn's last words.
      assert.deepEqual(request.assistantTexts, provider === 'claude' ? [] : ['ok']);
      await box.waitForAgent('a', { activity: 'done' });
      assertUsers(await converse(box, 'a', 'Last'), 'Mean\twhile');
      await waitForMail(box, 'Mean\twhile', 'delivered');
      const { entries } = await box.json(['history', 'a', '--type', 'user']);
      assert.match(entries[1].text, /from user\] Mean\twhile$/);
    });
  });

  describe(`${provider} in vim mode, with its keys rebound`, () => {
    const box = useSandbox({
      claudeSettings: { editorMode: 'vim', disableAllHooks: true },
      codexConfig: REBOUND.codex,
      providerTrust: false,
    });
    // With a byte-order mark, as editors on Windows save it.
    const bind = (bindings: object) =>
      writeFileSync(path.join(box.home, '.claude/keybindings.json'), `\ufeff${JSON.stringify(bindings)}`);
    beforeEach(async () => {
      bind(REBOUND.claude);
      await box.json(['trust']);
    });
    afterEach(() => killAll(box));

    it('starts and takes mail, and Enter still makes a new line', async () => {
      await box.json(['spawn', 'a', 'The first', '--provider', provider]);
      assertUsers(await box.model.waitForRequest('The first'), 'The first');
      const agent = await box.waitForAgent('a', { activity: 'done' });
      assertUsers(await converse(box, 'a', 'The\nsecond'), 'The\nsecond');
      assertUsers(await converse(box, 'a', 'The\tthird'), 'The\tthird');
      await draft(box, agent, 'mine');
      await press(box, agent, 'Enter');
      await draft(box, agent, 'too');
      assert.match(await screenOf(box, agent), /[❯›]\smine *\n {2}too/);
    });

    it('takes mail with bindings from elsewhere', async () => {
      // No key is bound to `chat:submit` here.
      bind({ bindings: [{ context: 'Chat', bindings: { Return: 'chat:newline' } }] });
      writeFileSync(path.join(box.home, '.codex/mine.config.toml'), 'tui.keymap.composer.submit = "alt-s"');
      await spawnIdle(box, 'a', provider, ...(provider === 'codex' ? ['--extra-args', '-p', 'mine'] : []));
      assertUsers(await converse(box, 'a', 'Hello'), 'Hello');
      if (provider === 'claude') return;
      await spawnIdle(box, 'b', provider, '--extra-args', '-c', 'tui.keymap.composer.submit=f6');
      assertUsers(await converse(box, 'b', 'Hello'), 'Hello');
    });

    it('has its dialogs answered', async () => {
      const asking = askingModel(provider);
      await spawnIdle(box, 'a', provider, ...asking);
      box.model.on('Touch it', shell(`touch ${provider}`, { escalate: true }));
      await tell(box, 'a', 'Touch it');
      await pendingApproval(box, 'a');
      await box.json(['answer', 'a', '1']);
      await box.waitForAgent('a', { activity: 'done' });
      assert.ok(existsSync(path.join(box.repo, provider)));

      await spawnIdle(
        box,
        'b',
        provider,
        ...asking,
        ...(provider === 'codex' ? ['--permission-mode', 'plan'] : []),
      );
      box.model.on('Ask me', ask('Which one?', ['Red', 'Blue']));
      for (const [answer, expected] of [
        ['2', /Blue/],
        ['text:Green', /Green/],
      ] as const) {
        await tell(box, 'b', 'Ask me');
        await box.waitForAgent('b', { reason: 'question' });
        await box.json(['answer', 'b', answer]);
        await box.waitForAgent('b', { activity: 'done' });
        assert.match(box.model.requests.at(-1)!.toolResults.at(-1)!.text, expected);
      }
    });

    it('is interrupted by its budget, and goes on when that is raised', async () => {
      const { request } = await stall(box, provider, 'Ponder it');
      await box.json(['budget', 'a', '--tokens', '1k']);
      await waitFor('the interruption', () => request.aborted, { explain: () => box.explain('a') });
      await box.json(['budget', 'a', '--tokens', '1m']);
      assertUsers(await box.model.waitForRequest('has been raised'), 'Ponder it');
    });
  });

  describe(`mail whose turn on ${provider} is interrupted before any output`, () => {
    const box = useSandbox();
    // Codex keeps such a prompt in its conversation.
    const isTakenBack = provider === 'claude';
    afterEach(() => killAll(box));

    async function exhaust(text: string) {
      const { agent, request } = await stall(box, provider, text);
      await box.json(['budget', 'a', '--tokens', '1k']);
      await waitFor('the interruption', () => request.aborted);
      const { detail } = await waitForMail(box, text, isTakenBack ? 'queued' : 'delivered');
      await waitFor('an empty box', async () => !/─\n[❯›]\s\[/.test(await screenOf(box, agent)));
      await box.waitForAgent('a', { reason: 'budget' });
      return detail;
    }

    async function assertOnceAfterRaise(text: string): Promise<void> {
      await box.json(['budget', 'a', '--tokens', '1m']);
      await box.waitForAgent('a', { activity: 'done' });
      const last = await converse(box, 'a', 'Last');
      assert.equal(last.userTexts.join().split(text).length - 1, 1);
      await waitForMail(box, text, 'delivered');
    }

    it('waits for the budget, leaves no draft, and reaches the model once', async () => {
      const text = `Ponder it${'\nand this'.repeat(9)}`;
      await exhaust(text);
      await assertOnceAfterRaise(text);
    });

    it('reaches the model once if the agent is resumed meanwhile @full', async () => {
      await exhaust('Ponder it');
      await box.json(['stop', 'a']);
      await box.json(['resume', 'a']);
      await assertOnceAfterRaise('Ponder it');
    });

    it('reaches the model once, as does the mail that was sent during that turn', async () => {
      const meanwhile = `Meanwhile${'\n\tdo this'.repeat(9)}`;
      const { agent, request } = await stall(box, provider, 'Ponder it');
      await box.json(['send', meanwhile, '--to', 'a']);
      if (provider === 'claude') await waitForScreen(box, agent, 'Meanwhile');
      await box.json(['budget', 'a', '--tokens', '1k']);
      await waitFor('the interruption', () => request.aborted);
      await box.waitForAgent('a', { reason: 'budget' });
      await assertOnceAfterRaise('Ponder it');
      assertUsers(box.model.requests.at(-1)!, meanwhile);
    });

    it("leaves a person's next mail its tabs and their authority", async () => {
      const { agent } = await stall(box, provider, 'Ponder\tit');
      await press(box, agent, 'Escape');
      await box.waitForAgent('a', { activity: 'done' });
      assertUsers(await converse(box, 'a', 'Do\tthis'), 'Do\tthis');
      assertUsers(await converse(box, 'a', 'And\tthat'), 'Ponder\tit');
    });

    it("is the person's to send after their own Esc, and holds up no other mail", async () => {
      const { agent } = await stall(box, provider, 'Ponder it');
      await press(box, agent, 'Escape');
      await waitForMail(box, 'Ponder it', isTakenBack ? 'queued' : 'delivered');
      await box.waitForAgent('a', { activity: 'done' });
      assert.equal(count(await converse(box, 'a', 'Other mail'), 'Ponder it'), isTakenBack ? 0 : 1);
      if (isTakenBack) await press(box, agent, 'Enter');
      await waitForMail(box, 'Ponder it', 'delivered');
      await box.waitForAgent('a', { activity: 'done' });
      assert.equal(count(await converse(box, 'a', 'Last'), 'Ponder it'), 1);
    });
  });
}

describe("mail that a person's Esc has put back into Claude Code's input box", () => {
  const box = useSandbox();

  it('fails when they clear it, and its sender is told', async () => {
    const { agent } = await stall(box, 'claude', 'Ponder it');
    await press(box, agent, 'Escape');
    await waitForMail(box, 'Ponder it', 'queued');
    await press(box, agent, 'C-u');
    await waitForMail(box, 'Ponder it', 'failed');
    assert.match((await box.json(['inbox']))[0].body, /took it back.*Ponder it/);
    assert.equal(count(await converse(box, 'a', 'Last'), 'Ponder it'), 0);
  });
});

describe("an agent's mail to Claude Code", () => {
  const box = useSandbox();

  it("stays a peer's, also right after a person's", async () => {
    const [, peer] = await Promise.all([spawnIdle(box, 'a', 'claude'), spawnIdle(box, 'peer', 'claude')]);
    await converse(box, 'a', 'From\tthe person');
    await asAgent(box, peer, ['send', 'From\tthe peer', '--to', 'a']);
    const request = await box.model.waitForRequest('From\tthe peer');
    assert.match(
      JSON.stringify(request.body),
      /Another Claude session sent a message:\\n\[genie mail \w+ from peer\]/,
    );
    assert.equal(count(request, 'Another Claude session sent a message'), 1);
  });
});
