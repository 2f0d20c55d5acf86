import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { callerEnvironment } from '../../protocol/client';
import {
  CLI,
  connect,
  converse,
  isAlive,
  killAll,
  PROVIDER_BIN,
  PROVIDERS,
  shell,
  spawnIdle,
  tell,
  unasked,
  useSandbox,
  waitFor,
  waitForScreen,
} from '../rig';

describe('spawning with bad input', () => {
  const box = useSandbox();

  async function refused(args: string[], error: string, message: RegExp, env: NodeJS.ProcessEnv = {}) {
    // Some of these PATHs have no Node.
    const { code, stdout } = await box.run(process.execPath, [CLI, 'spawn', '--json', ...args], { env });
    const reply = JSON.parse(stdout);
    assert.deepEqual([code, reply.error], [error === 'usage' ? 2 : 1, error], stdout);
    assert.match(reply.message, message);
    assert.deepEqual(await box.json(['ls', '--all']), []);
    assert.equal(existsSync(box.paths.tmuxSocket), false);
    assert.deepEqual(existsSync(box.paths.agents) ? readdirSync(box.paths.agents) : [], []);
  }

  it('names a missing tmux or provider, with its remedy', async () => {
    await box.json(['controller', 'start']);
    await refused(['a'], 'tmux_missing', /install/, { PATH: PROVIDER_BIN });
    await refused(['a'], 'provider_missing', /npm install -g @anthropic-ai\/claude-code/, { PATH: box.bin });
    await refused(['a', '--provider', 'codex'], 'provider_missing', /npm install -g @openai\/codex/, {
      PATH: box.bin,
    });
  });

  it('refuses a bad name, folder or flag, and leaves no row or pane', async () => {
    for (const name of ['../up', 'a b', 'a/b', '#(touch x)', '%1'])
      await refused([name], 'invalid_name', /Use letters/);
    await refused(['x'.repeat(65)], 'invalid_name', /limit is 64/);
    await refused(['a', '--cwd', 'nowhere'], 'invalid_folder', /nowhere/);
    await refused(['a', '--cwd', 'README.md'], 'invalid_folder', /README\.md/);
    await refused(['a', '--role', 'enginer'], 'not_found', /Did you mean "engineer"/);
    await refused(['a', '--team', 'nobody'], 'not_found', /nobody/);
    await refused(['a', '--color', 'plaid'], 'usage', /plaid/);
    await refused(['a', '--provider', 'nonesuch'], 'usage', /claude/);
    await refused(['a', '--plan-mode', '--permission-mode', 'acceptEdits'], 'usage', /disagree/);
    await refused(
      ['a', '--provider', 'codex', '--permission-mode', 'auto'],
      'unsupported',
      /Codex has no permission mode "auto"/,
    );
    await refused(['a', ' '], 'usage', /empty/);
  });

  it('keeps the screen of a provider that refuses its arguments', async () => {
    await box.json(['spawn', 'a', '--extra-args', '--no-such-flag']);
    assert.match((await box.waitForAgent('a', { status: 'failed' })).statusDetail!, /could not start/);
    assert.match((await box.genie(['read', 'a', '--screen'])).stdout, /no-such-flag/);
  });

  it('refuses more agents than agents.maxRunning', async () => {
    box.writeSettings({ agents: { maxRunning: 2 } });
    const results = await Promise.all(
      [1, 2, 3, 4].map(() => box.genie(['spawn', 'sh', '--provider', 'shell'])),
    );
    assert.deepEqual(results.map(({ code }) => code).sort(), [0, 0, 1, 1]);
    assert.match(results.find(({ code }) => code === 1)!.stderr, /agents\.maxRunning/);
    const { stdout } = await box.genie(['spawn', 'sh', '--provider', 'shell', '--json']);
    assert.equal(JSON.parse(stdout).limit, 'agents.maxRunning');
  });
});

describe('spawning', () => {
  const box = useSandbox();
  afterEach(() => killAll(box));

  for (const provider of PROVIDERS) {
    it(`gives ${provider} the spawner's environment without a parent's markers, and stores it privately`, async () => {
      const env = {
        MY_VALUE: "it's $very\nprivate-value",
        CLAUDECODE: '1',
        CLAUDE_CODE_CHILD_SESSION: '1',
        CODEX_THREAD_ID: 'parent-thread',
        GENIE_AGENT_NAME: 'parent-name',
        GIT_DIR: '/parent-git',
        GIT_QUARANTINE_PATH: '/parent-git/incoming',
        VSCODE_IPC_HOOK_CLI: '/parent-editor',
        TMUX: '/parent-tmux,1,0',
        LANG: undefined,
      };
      box.model.on('Look around', shell('env > env.txt; command -v genie >> env.txt'));
      const flags = ['--provider', provider, '--model', 'my-model', '--source', 'cron', ...unasked(provider)];
      const { id } = await box.json(['spawn', 'looker', 'Look around', ...flags], { env });
      const agent = await box.waitForAgent('looker', { activity: 'done', model: 'my-model' });

      const seen = readFileSync(path.join(box.repo, 'env.txt'), 'utf8');
      for (const line of [
        `MY_VALUE=${env.MY_VALUE}`,
        `GENIE_SESSION=${id}`,
        'GENIE_AGENT_NAME=looker',
        `${box.paths.bin}/genie`,
      ]) {
        assert.ok(seen.includes(`${line}\n`), `${line} is not in:\n${seen}`);
      }
      assert.doesNotMatch(seen, /parent-/);
      assert.match(seen, /^LANG=.*UTF-8/m);
      assert.ok(existsSync(agent.transcript!));
      assert.equal(box.model.requestsFor('Look around').at(-1)!.model, 'my-model');
      assert.deepEqual(
        (await box.json(['ls', '--source', 'cron'])).map((row: any) => row.id),
        [id],
      );
      assert.deepEqual(await box.json(['ls', '--source', 'other']), []);

      const holders = async () =>
        (await box.run('grep', ['-rlF', 'private-value', box.genieHome])).stdout.split('\n').filter(Boolean);
      assert.ok((await holders()).length > 0);
      for (const file of await holders()) {
        assert.ok(file.startsWith(path.join(box.paths.agents, id)), file);
        assert.equal(statSync(file).mode & 0o777, 0o600);
      }
      assert.doesNotMatch(execFileSync('ps', ['-Aww', '-o', 'args='], { encoding: 'utf8' }), /private-value/);
      await box.json(['kill', 'looker']);
      assert.deepEqual(await holders(), []);
    });

    it(`ends the whole process tree of ${provider} on kill, which is final`, async () => {
      const pidFile = path.join(box.repo, `${provider}.pid`);
      const daemon = `require('child_process').spawn('sh', ['-c', 'trap "" TERM HUP; echo $$ > ${pidFile}; exec sleep 600'], { detached: true, stdio: 'ignore' }).unref()`;
      writeFileSync(path.join(box.repo, 'daemon.js'), daemon);
      box.model.on('Start a daemon', shell('node daemon.js'));
      const agent = await spawnIdle(box, 'parent', provider, ...unasked(provider));
      await converse(box, 'parent', 'Start a daemon');
      const pid = await waitFor('the daemon', () => Number(readFileSync(pidFile, 'utf8')));
      assert.ok(isAlive(pid));

      assert.equal(
        (await box.genie(['kill', 'parent'])).stdout,
        `Killed agent "parent" (pane ${agent.pane}).\n`,
      );
      assert.deepEqual([isAlive(pid), isAlive(agent.pid!)], [false, false]);
      assert.deepEqual(await box.json(['ls']), []);
      assert.match((await box.genie(['resume', 'parent'])).stderr, /was killed, which is final/);
      assert.equal((await box.genie(['send', 'Hello?', '--to', 'parent'])).code, 1);
    });
  }

  it("finds programs on the login shell's PATH for an editor that lacks them, once per request", async () => {
    writeFileSync(path.join(box.home, '.bash_profile'), `echo Welcome\nexport PATH=${box.env.PATH}\n`);
    const client = await connect(box);
    const params = {
      requestId: crypto.randomUUID(),
      name: 'a',
      prompt: 'From the editor',
      provider: 'codex' as const,
      env: { ...callerEnvironment(box.env), PATH: '/nonexistent' },
    };
    const [first, retried] = await Promise.all([1, 2].map(() => client.request('agents/spawn', params)));
    client.close();
    assert.equal(first.agent.id, retried.agent.id);
    await box.waitForAgent('a', { activity: 'done' });
    assert.equal(box.model.requestsFor('From the editor').length, 1);
  });

  it('runs a shell, shows it to `attach`, and never runs it again', async () => {
    const agent = await spawnIdle(box, 'sh', 'shell');
    await tell(box, 'sh', 'sh -c "exec cat"');
    await box.waitForAgent('sh', { activity: 'working' });
    await box.tmux(['send-keys', '-t', agent.pane!, 'C-d']);
    await box.waitForAgent('sh', { activity: 'done' });

    const outer = ['-f', '/dev/null', '-S', path.join(box.root, 'outer.sock')];
    await box.run('tmux', [...outer, 'new-session', '-d', `node ${CLI} attach sh`]);
    await waitFor('the viewer', async () =>
      (await box.run('tmux', [...outer, 'capture-pane', '-p'])).stdout.includes('exec cat'),
    );
    await box.run('tmux', [...outer, 'send-keys', 'echo $((6 * 7))', 'Enter']);
    await waitForScreen(box, agent, /^42$/m);
    await box.run('tmux', [...outer, 'kill-server']);

    await tell(box, 'sh', 'exit 3');
    await box.waitForAgent('sh', { status: 'stopped', statusDetail: 'It exited with code 3.' });
  });

  it('takes an unreachable tmux for no news', async () => {
    const agent = await spawnIdle(box, 'sh', 'shell');
    const server = Number(await box.tmux(['display-message', '-p', '#{pid}']));
    await box.json(['controller', 'stop']);
    process.kill(server, 'SIGSTOP');
    try {
      assert.deepEqual(await box.agent('sh'), agent);
    } finally {
      process.kill(server, 'SIGCONT');
    }
    await tell(box, 'sh', 'echo $((6 * 9))');
    await waitForScreen(box, agent, /^54$/m);
  });

  it('reports each tool in `doctor`, and warns of an unknown version', async () => {
    const byName = (stdout: string) =>
      Object.fromEntries(JSON.parse(stdout).checks.map((check: any) => [check.name, check]));
    const healthy = await box.genie(['doctor', '--json']);
    assert.equal(healthy.code, 0, healthy.stdout);
    for (const name of ['tmux', 'git', 'claude', 'codex', 'database', 'settings']) {
      const { state, detail } = byName(healthy.stdout)[name];
      const isNewerThanTested = process.env.GENIE_TEST_PROVIDERS && /genie is tested with/.test(detail);
      assert.equal(state, isNewerThanTested ? 'warning' : 'ok');
    }

    const other = box.makeFolder('other-bin');
    symlinkSync(process.execPath, path.join(other, 'codex'));
    box.writeSettings({ agents: { defaults: { provider: 'claude' } } });
    const sick = await box.genie(['doctor', '--json'], { env: { PATH: `${other}:${box.bin}` } });
    box.writeSettings({});
    const { claude, codex } = byName(sick.stdout);
    assert.deepEqual([sick.code, claude.state, codex.state], [1, 'error', 'warning']);
    assert.match(claude.remedy, /npm install/);
    assert.match(codex.detail, /is tested with Codex/);
  });

  it('works with no settings where only OpenCode is installed @full', async () => {
    const only = box.makeFolder('only-opencode');
    symlinkSync(path.join(PROVIDER_BIN, 'opencode'), path.join(only, 'opencode'));
    const env = { PATH: box.env.PATH!.replace(PROVIDER_BIN, only) };
    const { code, stdout } = await box.genie(['doctor'], { env });
    assert.equal(code, 0, stdout);
    assert.match(stdout, /^ok +opencode +[\d.]+ at .*, the default$/m);
    for (const name of ['claude', 'codex', 'gemini', 'copilot'])
      assert.match(stdout, new RegExp(`^ok +${name} +not installed\\. Install it with .npm`, 'm'));

    const { lead } = await box.json(['team', 'create', 'solo', '--trust'], { env });
    assert.equal(lead.provider, 'opencode');
    await box.json(['spawn', 'only', 'Say who you are'], { env });
    assert.equal((await box.model.waitForRequest('Say who you are')).provider, 'opencode');
  });
});
