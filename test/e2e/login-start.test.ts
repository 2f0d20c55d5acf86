import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { plistOf } from '../../cli/login-start/launchd';
import { readControllerInfo } from '../../protocol/controller-info';
import { geniePaths } from '../../protocol/paths';
import { findProgram } from '../../controller/support/programs';
import { crash, done, gate, useSandbox, verdict, waitFor, waitForEnd, writeFile, writeWish } from '../rig';
import { killProcessesWithHome } from '../rig/processes';

const ODD = `it's 100% "$mine" & <ours>`;

const argumentsIn = (plist: string): string[] =>
  JSON.parse(
    execFileSync(
      'python3',
      [
        '-c',
        'import json,plistlib,sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())["ProgramArguments"]))',
      ],
      { input: plist, encoding: 'utf8' },
    ),
  );

describe('starting the controller at login', function () {
  this.timeout(300_000);
  const box = useSandbox();
  const calls = () => readFileSync(path.join(box.root, 'calls'), 'utf8');

  /** Stand-ins, so that no test reaches the machine's own systemd. Only `enable` is the real one, offline. */
  function session({ failing = 'nothing' } = {}) {
    const bin = box.makeFolder('login-bin');
    for (const name of ['systemctl', 'loginctl']) {
      const script = `#!/bin/sh
echo "${name} $*" >> ${box.root}/calls
case "$*" in
  *${failing}*) echo 'Failed to connect to bus' >&2; exit 1 ;;
  '--user enable '*) SYSTEMD_OFFLINE=1 exec ${findProgram('systemctl', box.env.PATH)} "$@" ;;
esac`;
      writeFileSync(path.join(bin, name), script, { mode: 0o755 });
    }
    return { PATH: `${bin}:${box.env.PATH}` };
  }

  /** The command as the system's own parser reads it. */
  async function commandIn(file: string): Promise<string> {
    if (process.platform === 'darwin') return `/bin/sh '${argumentsIn(readFileSync(file, 'utf8'))[1]}'`;
    const env = { XDG_RUNTIME_DIR: box.makeFolder('runtime'), SYSTEMD_LOG_LEVEL: 'debug' };
    const { code, stdout, stderr } = await box.run('systemd-analyze', ['--user', 'verify', file], { env });
    assert.equal(code, 0, stderr);
    assert.doesNotMatch(stderr, new RegExp(`${path.basename(file)}:\\d+:`));
    assert.match(stdout, /KillMode: process/);
    // systemd halves each `$$` only when it runs the command.
    return /Command Line: (.+)/.exec(stdout)![1]!.replaceAll('\\$\\$', '\\$');
  }
  const logIn = (command: string) =>
    box.run('/usr/bin/env', ['-i', `HOME=${box.env.HOME}`, 'PATH=/nowhere', '/bin/sh', '-c', command], {
      cwd: '/',
    });

  it('takes a wish to its end after a reboot, without any command', async () => {
    const { file, warnings } = await box.json(['controller', 'install'], { env: session() });
    assert.deepEqual(warnings, []);
    writeWish(box.repo, 'night', [{ validation: 'test -f part1' }]);
    const [working, finished] = [gate(), gate(done())];
    box.model.on('is group 1 of the wish', working);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, finished);
    await box.json(['team', 'create', 'night', '--wish', 'night', '--trust']);
    await working.reached();

    const paths = geniePaths(box.env);
    box.model.on(/go on with your task|is group 1 of the wish/, writeFile('part1', '1\n'), done());
    await crash(readControllerInfo(paths)!.pid);
    await box.tmux(['kill-server']);
    // An agent outlives its terminal for a moment, but not a reboot.
    await waitFor('every process to end', () => !killProcessesWithHome(box.home));
    rmSync(paths.sandboxTemp, { recursive: true, force: true });
    const login = await logIn(await commandIn(file));
    assert.equal(login.code, 0, login.stderr);

    await waitFor('the last step of the wish', () => finished.requests[0], {
      explain: () => box.controllerLog(),
    });
    finished.release();
    assert.equal((await waitForEnd(box, 'night')).phase, 'done');
    assert.equal(box.git(['show', 'team/night:part1']), '1');

    const pid = readControllerInfo(paths)!.pid;
    assert.equal((await box.json(['controller', 'uninstall'], { env: session() })).file, file);
    const left = readdirSync(path.dirname(file), { recursive: true }).filter((name) =>
      /genie/.test(`${name}`),
    );
    assert.deepEqual([left, existsSync(paths.loginScript)], [[], false]);
    assert.equal((await box.json(['controller', 'status'])).pid, pid);
    assert.equal((await box.json(['controller', 'uninstall'], { env: session() })).file, null);
  });

  it('gives each home its own, whatever its path holds, and keeps a password private', async () => {
    const env = { ...session(), GENIE_HOME: path.join(box.root, ODD), PGPASSWORD: 'made-up-password' };
    const paths = geniePaths(env);
    const usual = await box.json(['controller', 'install'], { env: session() });
    try {
      const { file } = await box.json(['controller', 'install'], { env });
      assert.notEqual(file, usual.file);
      assert.doesNotMatch(readFileSync(file, 'utf8'), /made-up-password/);
      assert.equal(statSync(paths.loginScript).mode & 0o077, 0);
      if (process.platform === 'linux') {
        await box.json(['controller', 'stop'], { env });
        assert.equal((await logIn(await commandIn(file))).code, 0);
        assert.equal((await box.json(['controller', 'status'], { env })).running, true);
      }
      assert.deepEqual(argumentsIn(plistOf('label', paths.loginScript)), ['/bin/sh', paths.loginScript]);
    } finally {
      await box.json(['controller', 'stop'], { env });
      for (const each of [env, session()]) await box.json(['controller', 'uninstall'], { env: each });
    }
  });

  it('refuses an agent', async () => {
    const { code, stderr } = await box.genie(['controller', 'uninstall'], {
      env: { ...session(), GENIE_SESSION: 'x' },
    });
    assert.equal(code, 1);
    assert.match(stderr, /An agent may not/);
  });

  if (process.platform === 'linux') {
    it('claims nothing that systemd has not confirmed', async () => {
      const install = (failing: string) =>
        box.genie(['controller', 'install'], { env: session({ failing }) });
      const refused = await install('enable');
      assert.equal(refused.code, 1);
      assert.match(refused.stderr, /Failed to connect to bus.*genie controller start/);
      assert.equal(existsSync(geniePaths(box.env).loginScript), false);

      for (const [failing, warning] of [
        ['reload', /does not answer/],
        ['linger', /sudo loginctl enable-linger/],
      ] as const) {
        const { stdout, stderr } = await install(failing);
        assert.match(stderr, warning);
        assert.doesNotMatch(stdout, /starts by itself/);
      }
      assert.match((await install('nothing')).stdout, /starts by itself.*\nLingering is on/);
      assert.doesNotMatch(calls(), /systemctl.* (stop|restart|--now)/);
    });
  }
});
