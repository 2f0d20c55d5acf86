import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { crash, isAlive, say, shell, tool, useSandbox, waitFor } from '../rig';

describe('a team', () => {
  const sandbox = useSandbox({ env: { SECRET_OF_CREATOR: 'hunter2-made-up' } });
  const read = (...parts: string[]) => readFileSync(path.join(...parts), 'utf8');
  const inRoot = (name: string) => path.join(sandbox.root, name);
  const setUp = (setup: string) => sandbox.writeSettings({ teams: { setup } });
  const teams = async (...flags: string[]) => sandbox.json(['team', 'ls', ...flags]);
  const team = async (name: string) => (await teams('--all')).find((one: any) => one.name === name);
  const failure = async (args: string[], env = {}) => {
    const { code, stdout } = await sandbox.genie([...args, '--json'], { env });
    assert.notEqual(code, 0, stdout);
    return JSON.parse(stdout);
  };
  const killController = async () => crash(JSON.parse(read(sandbox.paths.info)).pid);
  const environmentFiles = () =>
    readdirSync(sandbox.paths.controller).filter((name) => name.startsWith('team-'));
  const usersOwn = async () => [
    await sandbox.git(['status', '--short', '--branch']),
    await sandbox.git(['rev-parse', 'HEAD']),
    ...['.git/config', '.env'].map((file) => read(sandbox.repo, file)),
    read(sandbox.home, '.claude/settings.json'),
    // Codex itself notes what it has shown at its first start.
    read(sandbox.home, '.codex/config.toml').replace(
      /\n\[tui.*\]\n(screen_reader_detection_done = true|".*" = \d+)\n/g,
      '',
    ),
  ];
  let untouched: unknown;

  before(async () => {
    writeFileSync(`${sandbox.repo}/.gitignore`, '.env\n*.log\n');
    writeFileSync(`${sandbox.repo}/.worktreeinclude`, '.env\n');
    writeFileSync(`${sandbox.repo}/.env`, 'KEY=mine\n');
    await sandbox.git(['add', '.']);
    await sandbox.git(['commit', '-m', 'Say what worktrees need']);
    untouched = await usersOwn();
  });

  it('leaves nothing behind when its set-up fails, and shows why', async () => {
    setUp('echo no such package; exit 7');
    const { error, message } = await failure(['team', 'create', 'auth']);
    assert.equal(error, 'setup_failed');
    assert.match(message, /exit code 7[^]*\nno such package/);
    assert.deepEqual([await teams('--all'), await sandbox.json(['ls']), environmentFiles()], [[], [], []]);
    assert.equal(await sandbox.git(['branch', '--list', 'team/*']), '');
    assert.deepEqual(readdirSync(sandbox.paths.worktrees), []);
  });

  it('is created once when the controller is killed while git checks it out', async () => {
    sandbox.writeSettings({});
    const hook = `${sandbox.repo}/.git/hooks/post-checkout`;
    writeFileSync(hook, `#!/bin/sh\nrm ${hook}; echo $$ > ${inRoot('pid')}; exec sleep 600\n`, {
      mode: 0o755,
    });
    const creating = sandbox.json(['team', 'create', 'early', '--no-spawn']);
    const pid = await waitFor('the checkout', () => existsSync(inRoot('pid')) && Number(read(inRoot('pid'))));
    await killController();

    const { worktree } = await creating;
    assert.deepEqual(
      [read(worktree, '.env'), (await teams()).length, isAlive(pid)],
      ['KEY=mine\n', 1, false],
    );
    const { stdout } = await sandbox.genie(['team', 'disband', 'early']);
    assert.equal(
      stdout,
      'Team "early" disbanded. Its branch team/early had no commits of its own, and is deleted.\n',
    );
  });

  it('is set up again after a reboot, and can be disbanded meanwhile', async () => {
    setUp(`echo run >> ${inRoot('runs')}; sleep 600`);
    const runs = (text: string) =>
      waitFor('the set-up', () => existsSync(inRoot('runs')) && read(inRoot('runs')) === text);
    const cli = sandbox.startGenie(['team', 'create', 'slow']);
    await runs('run\n');
    await crash(cli.child.pid!);
    await killController();
    await sandbox.tmux(['kill-server']);
    await sandbox.json(['controller', 'start']);
    await runs('run\nrun\n');

    await sandbox.json(['team', 'disband', 'slow']);
    assert.deepEqual([await teams(), await sandbox.json(['ls']), environmentFiles()], [[], [], []]);
  });

  it('is set up once, in a pane, before its lead starts, though the controller and the CLI are killed', async () => {
    const report = `echo "$(cat .env) $SECRET_OF_CREATOR $GENIE_PORT_BASE" >> setup.log`;
    setUp(`${report}; echo installing; until [ -e ${inRoot('go')} ]; do sleep 0.05; done`);
    const cli = sandbox.startGenie(['team', 'create', 'auth']);
    await waitFor('the set-up in its pane', async () =>
      /^installing/m.test((await sandbox.genie(['read', 'auth/setup'])).stdout),
    );
    assert.equal((await failure(['team', 'hire', 'engineer', '--team', 'auth'])).error, 'invalid_state');
    await crash(cli.child.pid!);
    await killController();
    assert.deepEqual((await team('auth')).members, ['setup']);

    writeFileSync(inRoot('go'), '');
    await waitFor('the lead alone', async () => (await team('auth')).members.join() === 'team-lead');
    const auth = await team('auth');
    assert.equal(read(auth.worktree, 'setup.log'), 'KEY=mine hunter2-made-up 20000\n');
    assert.deepEqual(JSON.parse(read(sandbox.genieHome, 'teams/auth.json')), auth);
    const modes = environmentFiles().map(
      (name) => statSync(`${sandbox.paths.controller}/${name}`).mode & 0o777,
    );
    assert.deepEqual(modes, [0o600]);
    assert.doesNotMatch(read(sandbox.paths.log), /hunter2/);
  });

  it('lets its lead hire and fire, on either provider and unasked, but not disband', async () => {
    sandbox.model.on(
      'staff the team',
      shell('genie team hire reviewer --provider codex'),
      tool('mcp__genie__team_hire', { role: 'engineer' }),
      shell('genie team fire engineer'),
      say('Staffed.'),
    );
    await sandbox.json(['send', 'staff the team', '--team', 'auth']);
    await sandbox.model.waitForRequest(({ toolResults }) =>
      toolResults.some(({ text }) => /Fired engineer/.test(text)),
    );
    const [lead, reviewer] = await sandbox.json(['ls', '--team', 'auth']);
    const { members, worktree } = await team('auth');
    assert.deepEqual(
      [members, reviewer.provider, reviewer.cwd],
      [['team-lead', 'reviewer'], 'codex', worktree],
    );

    for (const [actor, ...args] of [
      [lead, 'disband', 'auth', '--force'],
      [lead, 'fire', 'team-lead'],
      [reviewer, 'hire', 'engineer'],
      [reviewer, 'fire', 'team-lead'],
      [reviewer, 'done'],
    ]) {
      assert.equal((await failure(['team', ...args], { GENIE_SESSION: actor.id })).error, 'forbidden');
    }
    assert.match(
      (await failure(['team', 'hire', 'enginer', '--team', 'auth'])).message,
      /Did you mean "engineer"/,
    );
  });

  it('can be one agent that works apart, on ports of its own', async () => {
    const solo = await sandbox.json([
      'spawn',
      'auth',
      'echo "port=$GENIE_PORT_BASE"; exec sleep 600',
      '--worktree',
      '--provider',
      'shell',
    ]);
    const { members, worktree, branch } = await team('auth-2');
    assert.deepEqual([members, worktree, branch], [['auth'], solo.cwd, 'team/auth-2']);
    await waitFor('its port', async () => /port=20020/.test((await sandbox.genie(['read', 'auth'])).stdout));

    assert.match((await failure(['send', 'hello'], { GENIE_SESSION: solo.id })).message, /has no lead/);
    const lead = { GENIE_SESSION: (await sandbox.agent('team-lead')).id };
    assert.equal((await failure(['team', 'fire', 'auth', '--team', 'auth-2'], lead)).error, 'forbidden');
    assert.equal((await failure(['team', 'fire', 'auth', '--team', 'auth'])).error, 'not_found');
    assert.equal((await failure(['spawn', 'x', '--worktree', '--team', 'auth'])).error, 'usage');
    assert.equal((await failure(['spawn', 'x', '--worktree', '--role', 'nope'])).error, 'not_found');
    assert.equal(await sandbox.git(['branch', '--list', 'team/x']), '');

    const done = await sandbox.json(['team', 'done', 'auth-2']);
    assert.deepEqual([done.phase, done.stopped, existsSync(worktree)], ['done', ['auth'], true]);
    assert.deepEqual((await sandbox.json(['team', 'disband', 'auth-2'])).rescued, []);
  });

  it('has a member in its file while the launch lasts, and no longer once that has failed', async () => {
    const inFile = () => JSON.parse(read(sandbox.genieHome, 'teams/auth.json')).members;
    const server = Number(await sandbox.tmux(['display-message', '-p', '#{pid}']));
    process.kill(server, 'SIGSTOP');
    try {
      const spawning = failure(['spawn', 'late', '--team', 'auth', '--provider', 'shell']);
      await waitFor('the member in the file', () => inFile().includes('late'));
      assert.equal((await spawning).error, 'tmux_failed');
    } finally {
      process.kill(server, 'SIGCONT');
    }
    assert.deepEqual(inFile(), ['team-lead', 'reviewer']);
    assert.deepEqual((await team('auth')).members, inFile());
    await waitFor('tmux to answer', () => sandbox.json(['read', 'team-lead', '--screen']));
  });

  it('gives all work back after a forced disband that a kill interrupted', async () => {
    const { worktree } = await team('auth');
    const work = { 'README.md': 'edited\n', 'new file.txt': 'untracked\n', '.env': 'KEY=changed\n' };
    for (const [file, text] of Object.entries(work)) writeFileSync(path.join(worktree, file), text);
    const refusal = await failure(['team', 'disband', 'auth']);
    assert.equal(refusal.error, 'unsaved_work');
    assert.equal(refusal.cause, refusal.message.replace(/\nCommit it to .*$/, ''));
    assert.match(refusal.message, /uncommitted README.md, new file.txt[^]*--force/);
    assert.deepEqual((await team('auth')).members, ['team-lead', 'reviewer']);

    const hook = `${sandbox.repo}/.git/hooks/reference-transaction`;
    const hold = `touch ${inRoot('saving')}; while [ -e ${hook} ]; do sleep 0.05; done`;
    writeFileSync(hook, `#!/bin/sh\nif [ $1 = committed ] && grep -q genie/trash; then ${hold}; fi\n`, {
      mode: 0o755,
    });
    const disbanding = sandbox.genie(['team', 'disband', 'auth', '--force']);
    await waitFor('the rescue', () => existsSync(inRoot('saving')));
    await killController();
    rmSync(hook);
    const { code, stdout } = await disbanding;

    assert.equal(code, 0);
    const { folder: restored } = await sandbox.json(/run: genie (.*)/.exec(stdout)![1]!.split(' '));
    for (const [file, text] of Object.entries(work)) assert.equal(read(restored, file), text);
    assert.deepEqual([await teams(), await sandbox.json(['ls']), environmentFiles()], [[], [], []]);
    assert.deepEqual([(await team('auth')).phase, existsSync(worktree)], ['disbanded', false]);
    assert.deepEqual(readdirSync(`${sandbox.genieHome}/teams`), []);
    assert.equal(await sandbox.git(['branch', '--format=%(refname:short)', '--list', 'team/*']), 'team/auth');
  });

  it("has left the user's checkout, branch and provider settings alone", async () => {
    assert.deepEqual(await usersOwn(), untouched);
  });
});
