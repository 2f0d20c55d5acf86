import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { OutsideConversation } from '../../protocol/methods/forks';
import {
  asAgent,
  converse,
  crash,
  pendingApproval,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  useSandbox,
  waitFor,
  writeFiles,
} from '../rig';

const UNGUARDED = {
  claude: ['--dangerously-skip-permissions'],
  codex: ['--no-daemon', '--dangerously-bypass-approvals-and-sandbox'],
};

describe('adopt', () => {
  const box = useSandbox({
    claudeSettings: { skipDangerousModePermissionPrompt: true, permissions: {} },
    // Claude Code lets root skip permissions only then.
    env: { IS_SANDBOX: '1' },
  });
  const sessions: Record<string, string> = {};
  const listed = () => box.json<OutsideConversation[]>(['adopt']);
  const refusal = async (...args: string[]) => JSON.parse((await box.genie([...args, '--json'])).stdout);
  const ownTmux = async (...args: string[]) =>
    (await box.run('tmux', ['-f', '/dev/null', '-S', path.join(box.root, 'own.sock'), ...args])).stdout;
  const onBoth = (task: (provider: 'claude' | 'codex') => Promise<void>) => Promise.all(PROVIDERS.map(task));
  let folder: string;

  /** Kills the program in the user's own pane, with the child that Codex's wrapper has. */
  async function killOutside(name: string): Promise<void> {
    const pid = Number(await ownTmux('display', '-p', '-t', `=${name}:`, '#{pane_pid}'));
    const children = (await box.run('pgrep', ['-P', String(pid)])).stdout.split('\n').filter(Boolean);
    await Promise.all([pid, ...children.map(Number)].map(crash));
  }

  it('lists open conversations and refuses them, until their programs are killed', async () => {
    writeFiles(box.repo, { 'my pkg.v2/index.js': '\n' });
    folder = path.join(box.repo, 'my pkg.v2');
    box.model.on('Remember', say('Noted outside'));
    await ownTmux('new', '-d', '-s', 'keep', 'sh');
    await onBoth(async (provider) => {
      const command = [provider, ...UNGUARDED[provider], `Remember ${provider}`];
      await ownTmux('new', '-d', '-s', provider, '-x', '150', '-y', '40', '-c', folder, ...command);
      sessions[provider] = (await box.model.waitForRequest(`Remember ${provider}`)).session;
    });
    await spawnIdle(box, 'own', 'claude');
    await converse(box, 'own', 'Inside');
    await waitFor('both to be listed', async () => (await listed()).length === 2);
    assert.deepEqual(
      (await listed())
        .map(({ provider, session, prompt, cwd, isOpen }) => [provider, session, prompt, cwd, isOpen])
        .sort(),
      PROVIDERS.map((provider) => [provider, sessions[provider], `Remember ${provider}`, folder, true]),
    );
    await onBoth(async (provider) => {
      assert.match((await refusal('adopt', sessions[provider])).message, /is still open in/);
      await killOutside(provider);
    });
    assert.deepEqual(
      (await listed()).map(({ isOpen }) => isOpen),
      [false, false],
    );
    assert.match((await box.genie(['adopt'])).stdout, /codex +\d+s ago +closed +my pkg.v2 +Remember codex/);
  });

  it('lets no agent see or take one unasked', async () => {
    const asking = asAgent(box, await box.agent('own'), ['adopt', sessions.codex]);
    const approval = await waitFor('a request', async () => (await box.json(['approval', 'list']))[0]);
    await box.json(['approval', 'resolve', approval.id, '--decision', 'deny']);
    assert.match((await asking).stderr, /denied/);
    assert.equal((await refusal('adopt', sessions.codex, '--name', 'own')).error, 'already_exists');
  });

  it("goes on with the earlier turns, genie's identity and no earlier spending, also when stopped at once", () =>
    onBoth(async (provider) => {
      const adopted = await box.json(['adopt', sessions[provider].slice(0, 23), '--name', provider]);
      assert.deepEqual([adopted.session, adopted.cwd], [sessions[provider], folder]);
      assert.match(adopted.warnings.join(), /bypassPermissions. It goes on in manual/);
      assert.match((await refusal('adopt', sessions[provider])).message, /already belongs to the agent/);
      await box.waitForAgent(provider, { activity: 'idle' });
      await box.json(['stop', provider]);
      await box.json(['resume', provider]);
      await converse(box, provider, `First ${provider}`);
      await box.json(['stop', provider]);
      await box.json(['resume', provider]);
      const request = await converse(box, provider, `Second ${provider}`);
      assert.match(request.userTexts.join('\n'), /Remember[^]*First[^]*Second/);
      assert.ok(request.assistantTexts.includes('Noted outside'));
      assert.equal(request.system.split(`You are the agent "${provider}"`).length, 2);
      assert.ok(JSON.stringify(request.body).includes('mcp__genie'));
      assert.match((await box.genie(['read', provider])).stdout, /Remember[^]*Noted outside[^]*Second/);

      const own = box.model.requestsFor(new RegExp(`(First|Second) ${provider}`));
      const tokens = own.flatMap(({ usage }) => Object.values(usage!)).reduce((sum, count) => sum + count);
      await box.waitForAgent(provider, { tokens });
    }));

  it('does not count what its user spends in the conversation while it is stopped', async () => {
    const { tokens, transcript } = await box.json(['stop', 'claude']);
    const spent = async () => (await box.json(['budget', 'claude'])).spent.tokens;
    box.model.on('Aside', say('Answered aside'));
    await ownTmux('new', '-d', '-s', 'again', '-c', folder, 'claude', '--resume', sessions.claude, 'Aside');
    await waitFor('the reply', () => readFileSync(transcript, 'utf8').includes('Answered aside'));
    await killOutside('again');
    assert.equal(await spent(), tokens);
    await box.json(['resume', 'claude']);
    const { usage } = await converse(box, 'claude', 'Third');
    await box.waitForAgent('claude', {
      tokens: Object.values(usage!).reduce((sum, count) => sum + count, tokens),
    });
  });

  it('asks before it writes, although it began unguarded', () =>
    onBoth(async (provider) => {
      const file = path.join(box.root, `${provider}.txt`);
      box.model.on(`Write ${provider}`, shell(`touch ${file}`), shell(`touch ${file}`, { escalate: true }));
      await tell(box, provider, `Write ${provider}`);
      await pendingApproval(box, provider);
      assert.equal(existsSync(file), false);
    }));

  it("leaves the user's transcript when it is killed", async () => {
    await onBoth(async (provider) => {
      const { transcript } = await box.json(['kill', provider]);
      assert.match(readFileSync(transcript, 'utf8'), /Noted outside/);
    });
    assert.deepEqual(await listed(), []);
    const outside = await box.genie(['adopt', '--json'], { cwd: box.makeFolder('plain') });
    assert.equal(JSON.parse(outside.stdout).error, 'not_a_repository');
  });
});
