import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { MessageView } from '../../protocol/messages';
import {
  asAgent,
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
  assert.equal(request.userTexts.filter((prompt) => prompt.endsWith(`from user] ${text}`)).length, 1);
  assert.doesNotMatch(JSON.stringify(request.body.messages ?? request.body.input), FROM_PEER);
}

function waitForMail(box: Sandbox, body: string, state: MessageView['state']): Promise<MessageView> {
  const find = async () =>
    (await box.json<MessageView[]>(['inbox', 'a', '--all'])).find(
      (message) => message.body === body && message.state === state,
    );
  return waitFor(`the mail to be ${state}`, find, { explain: () => box.explain('a') });
}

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
      const { stdout } = await box.run('ps', ['-Aww', '-o', 'args=']);
      assert.ok(stdout.includes((await box.agent('a')).id));
      assert.deepEqual(stdout.match(/private-(prompt|role|instructions)/g), null);
      assertUsers(request, 'A private-prompt');
      assert.ok(request.system.includes(role));
      assert.equal(count(request, 'private-instructions'), provider === 'codex' ? 1 : 0);
      assert.ok(count(request, 'mcp__genie__send') > 0);
      held.release();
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
}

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
