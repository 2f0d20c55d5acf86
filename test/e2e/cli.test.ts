import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { MAX_MESSAGE_BYTES } from '../../protocol/limits';
import { shellQuote } from '../../protocol/text';
import { CLI, useSandbox, waitFor, writeWish } from '../rig';

describe('the CLI, before it needs a controller', () => {
  const box = useSandbox();
  afterEach(() => assert.ok(!existsSync(box.paths.lock), 'a controller was started'));

  it('has help with an example and --json for every command', async () => {
    const visit = async (words: string[]): Promise<number> => {
      const { code, stdout } = await box.genie([...words, '--help']);
      assert.equal(code, 0);
      assert.match(stdout, new RegExp(`^Examples?:\\n  genie ${words.join(' ')}`, 'm'));
      const listed = stdout
        .split('\nCommands:\n')[1]
        ?.split('\n\n')[0]
        ?.match(/(?<=^ {2})(?!help)[a-z]+/gm);
      if (!listed) assert.match(stdout, /^ {2}--json /m);
      let count = 1;
      for (const name of listed ?? []) count += await visit([...words, name]);
      return count;
    };
    assert.ok((await visit([])) >= 20);
  });

  for (const [line, message] of [
    ['spwan x', /Unknown command 'spwan'\. Did you mean spawn\?/],
    ['team craete x', /Did you mean create\?/],
    ['team', /needs one of these commands: create, /],
    ['ls --tema x', /Did you mean --team\?/],
    ['spawn', /Missing required argument 'name'/],
    ['spawn x fix the bug', /Put quotes around/],
    ['spawn x --permission-mode yolo', /Use one of: plan, /],
    ['read x -n 1.5', /whole number/],
    ['resume', /Name one agent, or pass --all/],
    ['resume x --all', /Name one agent, or pass --all/],
    ['send hi --timeout 5', /--timeout needs --wait/],
  ] as const) {
    it(`explains '${line}' and exits 2`, async () => {
      const args = line.split(' ');
      const [plain, json] = await Promise.all([box.genie(args), box.genie([...args, '--json'])]);
      assert.deepEqual([plain.code, plain.stdout, json.code, json.stderr], [2, '', 2, '']);
      assert.match(plain.stderr, message);
      assert.deepEqual(JSON.parse(json.stdout), {
        ok: false,
        error: 'usage',
        message: plain.stderr.slice(7, -1),
      });
    });
  }

  it('refuses standard input that is too long, or not text', async () => {
    const send = (input: string | Buffer) => box.genie(['send', '-', '--to', 'x'], { input });
    assert.match((await send('x'.repeat(2 * MAX_MESSAGE_BYTES))).stderr, /over the limit of 1 MiB/);
    assert.match((await send(Buffer.from([0xc3, 0x28]))).stderr, /not UTF-8/);
  });

  it('prints control sequences as text', async () => {
    assert.match((await box.genie(['\x1b]0;title\x07'])).stderr, /'\\x1b]0;title\\x07'/);
  });

  it('does not attach without a terminal', async () => {
    const { code, stderr } = await box.genie(['attach', 'x']);
    assert.equal(code, 1);
    assert.match(stderr, /needs a terminal.*genie read x --screen/);
  });
});

describe('the CLI', () => {
  const box = useSandbox();
  const say = async (...args: string[]) => {
    const { code, stdout, stderr } = await box.genie(args);
    assert.equal(code, 0, stderr);
    return stdout;
  };
  const spawnShell = (name: string) => box.json(['spawn', name, '--provider', 'shell']);

  it('says what to do when there is nothing to list', async () => {
    assert.match(await say('ls'), /genie spawn/);
    assert.match(await say('team', 'ls'), /genie team create/);
    assert.deepEqual(await box.json(['ls']), []);
  });

  it("uses the wording that scripts rely on, through an agent's life", async () => {
    const spawned = await say(
      'spawn',
      'engineer',
      '--provider',
      'CLAUDE',
      '--permission-mode',
      'acceptedits',
    );
    assert.match(
      spawned,
      /^Spawning engineer\.\.\.\n {2}Provider: claude\n {2}Model: .+\n {2}Pane: %\d+\n {2}Session: .+\n$/,
    );
    await box.waitForAgent('engineer', { activity: 'idle' });
    assert.match(
      await say('ls'),
      /^AGENT +STATUS +PANE +PROVIDER +MODEL +ACTIVITY +TEAM\nengineer +running +%\d+ +claude +\S+ +idle +\(genie\)\n$/,
    );
    assert.equal(
      await say('stop', 'engineer'),
      `Stopped agent "engineer". Use 'genie resume engineer' to continue.\n`,
    );
    assert.match(await say('resume', 'engineer'), /^Resumed engineer in pane %\d+\.\n$/);
    const { ok, name, status } = await box.json(['stop', 'engineer']);
    assert.deepEqual([ok, name, status], [true, 'engineer', 'stopped']);
    assert.equal(await say('resume', '--all'), 'Resumed 1 agent: engineer\n');
    assert.match(await say('kill', 'engineer'), /^Killed agent "engineer" \(pane %\d+\)\.\n$/);
  });

  it('exits 3, 0 and 1 as a message times out, arrives and fails', async () => {
    await box.json(['spawn', 'reviewer']);
    await box.waitForAgent('reviewer', { activity: 'idle' });
    await box.json(['stop', 'reviewer']);
    const late = await box.genie([
      'send',
      'first',
      '--to',
      'reviewer',
      '--wait',
      '--timeout',
      '200',
      '--json',
    ]);
    const { error, state } = JSON.parse(late.stdout);
    assert.deepEqual([late.code, error, state], [3, 'timeout', 'queued']);
    assert.match(late.stderr, /^Queued: /);

    await box.json(['resume', 'reviewer']);
    const sent = await box.json(['send', '-', '--to', 'reviewer', '--wait'], { input: '\ufeffsecond\r\n' });
    assert.equal(sent.state, 'delivered');

    await box.json(['stop', 'reviewer']);
    const doomed = box.start(process.execPath, [
      CLI,
      'send',
      'third',
      '--to',
      'reviewer',
      '--wait',
      '--json',
    ]);
    await waitFor('the message to be queued', () => doomed.output.stderr);
    await box.json(['kill', 'reviewer']);
    const { code, stdout } = await doomed.result;
    assert.deepEqual([code, JSON.parse(stdout).error], [1, 'delivery_failed']);
  });

  it('suggests the nearest name', async () => {
    await spawnShell('builder');
    const { code, stdout } = await box.genie(['stop', 'biulder', '--json']);
    assert.deepEqual([code, JSON.parse(stdout).error], [1, 'not_found']);
    assert.match(JSON.parse(stdout).message, /Did you mean "builder"/);
  });

  it("reads a pane, in which genie works and the editor runtime's variable is not set", async () => {
    const shim = path.join(box.paths.bin, 'genie');
    const { pane } = JSON.parse(
      (await box.run(shim, ['spawn', 'probe', '--provider', 'shell', '--json'])).stdout,
    );
    await box.tmux([
      'send-keys',
      '-t',
      pane,
      'echo "[$ELECTRON_RUN_AS_NODE]" $(genie ls | grep -c probe)',
      'Enter',
    ]);
    await waitFor('the output', async () => /^\[] 1$/m.test(await say('read', 'probe', '--screen')), {
      explain: () => box.explain('probe'),
    });
    assert.equal((await say('read', 'probe', '-n', '1')).split('\n').length, 2);
  });

  it("attaches from inside the user's own tmux", async () => {
    const { pane } = await spawnShell('watched');
    await box.tmux(['send-keys', '-t', pane, 'echo $((6 * 7)) is here', 'Enter']);
    const own = (...args: string[]) =>
      box.run('tmux', ['-f', '/dev/null', '-S', path.join(box.root, 'own.sock'), ...args]);
    await own('new-session', '-d', '-x', '120', '-y', '40', `node ${shellQuote(CLI)} attach watched; cat`);
    const screen = async () => (await own('capture-pane', '-p')).stdout;
    await waitFor('the pane to show', async () => (await screen()).includes('42 is here'), {
      explain: screen,
    });
    await own('kill-server');
  });

  it('creates and lists a team', async () => {
    assert.match(
      await say('team', 'create', 'auth-fix', '--no-spawn'),
      /^Team "auth-fix" created\n {2}Worktree: .*auth-fix\n {2}Branch: team\/auth-fix \(from main\)\n {2}Wish: none\n$/,
    );
    assert.match(await say('team', 'ls'), /^auth-fix +active +team\/auth-fix +main +-$/m);
  });

  it('names the team that a command needs, or takes that of the worktree', async () => {
    assert.match((await box.genie(['team', 'done'])).stderr, /Name the team: 'genie team done <team>'/);
    const lead = await box.json(['spawn', 'team-lead', '--team', 'auth-fix', '--provider', 'shell']);
    assert.equal((await box.json(['send', 'true'], { cwd: lead.cwd })).to, 'team-lead');
    assert.equal((await box.json(['send', 'A report'], { env: { GENIE_SESSION: lead.id } })).to, 'user');
  });

  it('still reports on a team that was disbanded', async () => {
    await box.json(['team', 'disband', 'auth-fix']);
    const team = ['--team', 'Auth-Fix'];
    const [lead] = await box.json(['ls', '--all', ...team]);
    assert.deepEqual([lead.name, lead.status], ['team-lead', 'killed']);
    assert.deepEqual(
      [await box.json(['usage', ...team]), await box.json(['search', 'word', ...team])],
      [[], []],
    );
    assert.equal((await box.json(['status', 'auth-fix'])).phase, 'disbanded');
    assert.equal(
      JSON.parse((await box.genie(['status', 'auth-fix', '--wait', '--json'])).stdout).error,
      'disbanded',
    );
    assert.match((await box.genie(['spawn', 'late', ...team])).stderr, /no team "Auth-Fix"/);
  });

  it("does not take another team's agent for a disbanded team's of that name", async () => {
    await box.json(['team', 'create', 'next', '--no-spawn']);
    const spawn = (name: string) => box.json(['spawn', name, '--team', 'next', '--provider', 'shell']);
    const [lead, other] = [await spawn('team-lead'), await spawn('other')];
    const attempt = async (...args: string[]) =>
      JSON.parse((await box.genie([...args, '--team', 'auth-fix', '--json'])).stdout);
    assert.equal(lead.name, 'team-lead');
    await attempt('kill', 'team-lead');
    assert.match((await attempt('send', 'true', '--to', 'team-lead')).message, /was killed/);
    assert.match(
      (await attempt('kill', 'other')).message,
      /"auth-fix" was disbanded, and had no agent "other"/,
    );
    assert.equal((await attempt('resume', '--all')).error, 'not_found');
    for (const { id } of [lead, other]) assert.equal((await box.agent(id)).status, 'running');
    await box.json(['team', 'disband', 'next']);
  });

  it('says that a value is empty, as an unset variable leaves it', async () => {
    const { code, stderr } = await box.genie(['stop', '']);
    assert.deepEqual([code, /"agent" is empty/.test(stderr)], [2, true], stderr);
  });

  it("lists a wish's commands where they will run without trust", async () => {
    const cwd = box.makeRepo('stranger');
    const run = async (...args: string[]) => {
      const { code, stderr } = await box.genie(['team', ...args], { cwd });
      assert.equal(code, 0, stderr);
      return stderr;
    };
    writeWish(cwd, 'w', [{ validation: 'make \u202echeck\n./second' }, { validation: 'npm test' }]);
    assert.match(
      await run('create', 'wary', '--wish', 'w', '--no-spawn'),
      /^warning: This repository is not trusted.*\n {2}Group 1: make \\u202echeck\n {4}\.\/second\n {2}Group 2: npm test\n.*genie team done wary/m,
    );
    writeWish(cwd, 'w', [{ validation: './changed' }]);
    assert.match(await run('continue', 'wary', '--reload-wish'), /not trusted.*\n {2}Group 1: \.\/changed\n/);
    assert.equal(
      (await box.json(['blocked', '1', '--reason', 'No'], { cwd })).message,
      'Noted: group 1 is blocked.',
    );
    assert.equal(await run('create', 'sure', '--wish', 'w', '--no-spawn', '--trust'), '');
  });

  it('shows what it trusts', async () => {
    const cwd = box.makeRepo('cloned');
    mkdirSync(path.join(cwd, '.genie'));
    writeFileSync(path.join(cwd, '.genie/workspace.json'), '{"teams": {"setup": "make \\u001b[8m deps"}}');
    assert.match(
      (await box.genie(['trust'], { cwd })).stdout,
      /^Trusted .*cloned\.\n[^]*teams\.setup = .*make .*8m deps/,
    );
    assert.equal((await box.json(['trust', '--revoke'], { cwd })).state, 'untrusted');
    const { stderr } = await box.genie(['team', 'create', 'a..b', '--trust', '--repo', cwd]);
    assert.match(stderr, /^Trusting .*cloned, with these values:\n.*teams\.setup = .*make .*8m deps/);
  });

  it('exits 1 from doctor only when a check is an error', async () => {
    assert.match(await say('doctor'), /^ok +tmux /m);
    const { code, stdout } = await box.run(process.execPath, [CLI, 'doctor'], {
      env: { PATH: box.makeFolder('empty') },
    });
    assert.equal(code, 1);
    assert.match(stdout, /^error +tmux .*\n +→ /m);
  });

  it('is quiet when its reader has gone', async () => {
    const { child, result } = box.start(process.execPath, [CLI, 'ls']);
    child.stdout.destroy();
    assert.deepEqual(await result, { code: 0, stdout: '', stderr: '' });
  });

  it("replaces a code cache that is another build's, or cut short", async () => {
    await say('ls');
    const name = readdirSync(box.paths.controller).find((each) => /^cli-.*\.cache$/.test(each))!;
    const file = path.join(box.paths.controller, name);
    const good = readFileSync(file);
    for (const bad of [
      Buffer.concat([Buffer.from('x'), good.subarray(1)]),
      good.subarray(0, 1000),
      Buffer.alloc(0),
    ]) {
      writeFileSync(file, bad);
      assert.ok(Array.isArray(await box.json(['ls'])));
      assert.ok(!readFileSync(file).equals(bad));
    }
  });
});
