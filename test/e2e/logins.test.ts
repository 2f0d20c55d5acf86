import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  cast,
  commitFiles,
  done,
  gate,
  needsSandbox,
  shell,
  unasked,
  useSandbox,
  verdict,
  waitFor,
  waitForEnd,
  writeWish,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';

describe('after a new login', function () {
  this.timeout(400_000);
  needsSandbox();
  const box = useSandbox();
  let github: GitHub;
  let key: string;
  let count = 0;
  const isPushed = (team: string) =>
    box.git(['for-each-ref', '--format=%(objectname)', `refs/heads/team/${team}`], github.bare) ===
    box.git(['rev-parse', `team/${team}`]);

  /** Starts an ssh-agent. Only the agents have the private key. */
  async function logIn({ hasKey = true } = {}) {
    const env = { SSH_AUTH_SOCK: path.join(box.root, `agent-${++count}`) };
    const agent = box.start('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK]);
    await waitFor('ssh-agent', () => agent.output.stdout.includes('SSH_AUTH_SOCK'));
    if (hasKey) assert.equal((await box.run('ssh-add', ['-'], { env, input: key })).code, 0);
    /** It leaves the socket's file behind. */
    const end = async () => void (agent.child.kill('SIGKILL'), await agent.result);
    return { env, end };
  }
  async function work(team: string, env: NodeJS.ProcessEnv, ...flags: string[]): Promise<string> {
    const { worktree, warnings } = await box.json(['team', 'create', team, '--no-spawn', ...flags], { env });
    assert.deepEqual(warnings, []);
    commitFiles(box, worktree, { [team]: 'work\n' });
    return worktree;
  }

  before(async () => {
    github = await startGitHub(box);
    const file = path.join(box.root, 'key');
    await box.run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file]);
    key = readFileSync(file, 'utf8');
    rmSync(file);
    // Like a server, it lets in whoever's agent can sign with the key.
    const ssh = `
      [ "$1" != -G ] || exit 1
      ssh-add -T ${file}.pub || { echo 'Permission denied (publickey).' >&2; exit 255; }
      cd ${box.root}/github && exec env -u GIT_CONFIG_PARAMETERS sh -c "$2"`;
    box.git(['config', 'core.sshCommand', box.putScript('connect', ssh)]);
    box.git(['config', '--unset', 'remote.origin.vcs']);
    box.git(['remote', 'set-url', 'origin', 'git@github.com:example/sample.git']);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done('Nothing assumed.'));
  });
  after(() => github.stop());

  for (const mode of ['--no-sandbox', '--sandbox']) {
    it(`a team with ${mode} pushes with the agent of the terminal that asks, unless that has ended`, async () => {
      const team = mode.slice(2);
      const first = await logIn();
      const worktree = await work(team, first.env, mode);
      await first.end();
      assert.match(
        (await box.genie(['team', 'pr', team], first)).stderr,
        /Could not fetch main.*Permission denied/,
      );
      await box.json(['team', 'pr', team], await logIn());
      assert.ok(isPushed(team));

      commitFiles(box, worktree, { more: 'work\n' });
      await box.json(['controller', 'restart']);
      await box.json(['team', 'pr', team], first);
      assert.ok(isPushed(team));
    });
  }

  it('an agent is resumed with the new login, which no agent can supply, and gains nothing that it was spawned without', async () => {
    const [first, second, planted] = [await logIn(), await logIn(), await logIn({ hasKey: false })];
    const askpass = path.join(box.root, 'askpass');
    writeFileSync(askpass, '');
    const env = { ...first.env, GIT_ASKPASS: askpass, KRB5CCNAME: `FILE:${askpass}` };
    await box.json(['spawn', 'kept', '--provider', 'claude', ...unasked('claude')], {
      env,
    });
    const agent = await box.waitForAgent('kept', { activity: 'idle' });
    const seen = path.join(box.root, 'seen');
    async function resumed(options: { env?: NodeJS.ProcessEnv }): Promise<string> {
      rmSync(seen, { force: true });
      await box.json(['stop', 'kept']);
      await box.json(['resume', 'kept'], options);
      await box.json(['send', `Report ${++count}`, '--to', 'kept']);
      await waitFor('the report', () => existsSync(seen) && readFileSync(seen, 'utf8'), { timeout: 90_000 });
      return readFileSync(seen, 'utf8');
    }
    const report = `echo "$SSH_AUTH_SOCK,$GIT_ASKPASS,$KRB5CCNAME,$GH_TOKEN" >${seen}`;
    box.model.on(/Report \d/, shell(report));
    await first.end();
    rmSync(askpass);
    await box.genie(['ls'], { env: { ...planted.env, GENIE_SESSION: agent.id } });
    await box.genie(['ls'], { env: { ...second.env, GIT_ASKPASS: '/bin/true' } });
    await box.genie(['ls'], planted);
    assert.equal(
      await resumed({ env: { GH_TOKEN: 'not-for-it' } }),
      `${second.env.SSH_AUTH_SOCK},/bin/true,,\n`,
    );
  });

  it('an expired token gives way, and is still kept out of commits', async () => {
    const [old, next] = ['5f1c9e27b4d8a3067c92', 'a83d70c5e1f94b26d7e0'];
    const login = await logIn();
    const worktree = await work('token', { ...login.env, GH_TOKEN: old });
    github.plan.refusedTokens.push(old);
    // The follower asks in the background.
    const lastToken = () => github.requestsFor(/^(?!.*(query Pulses|\/commits\/|\/actions\/))/).at(-1)!.token;
    await box.json(['team', 'pr', 'token']);
    assert.equal(lastToken(), 'made-up');
    await box.json(['team', 'pr', 'token'], { env: { GITHUB_TOKEN: next } });
    assert.equal(lastToken(), next);

    commitFiles(box, worktree, { notes: `${old}\n` });
    assert.match((await box.genie(['team', 'pr', 'token'])).stderr, /notes:1.*the value of GH_TOKEN/);
    assert.ok(!box.controllerLog().includes(next));
    await box.json(['team', 'disband', 'token']);
    const files = readdirSync(box.paths.controller).filter((name) => name.startsWith('team-'));
    assert.ok(
      !files.some((name) => readFileSync(path.join(box.paths.controller, name), 'utf8').includes(next)),
    );
  });

  it("a wish signs its agent's commit and pushes, once any command has shown the new agent", async () => {
    const first = await logIn();
    const signing = {
      'commit.gpgSign': 'true',
      'gpg.format': 'ssh',
      'user.signingKey': path.join(box.root, 'key.pub'),
    };
    for (const entry of Object.entries(signing)) box.git(['config', ...entry]);
    const held = gate(shell('echo made >made && git add made && git commit -m "Make it"'));
    cast(box, 'signed', 'engineer-1').on(/Your assignment/, held, done());
    writeWish(box.repo, 'signed', [{ checks: ['test -f made'] }]);
    await box.json(['team', 'create', 'signed', '--wish', 'signed', '--trust'], first);
    await held.reached();
    await first.end();
    await box.json(['team', 'ls'], await logIn());
    held.release();
    const status = await waitForEnd(box, 'signed');
    assert.equal(status.phase, 'done', JSON.stringify(status));
    assert.ok(isPushed('signed'));
    const commit = box.git(['rev-list', '--grep=Make it', 'team/signed'], github.bare);
    assert.match(box.git(['cat-file', 'commit', commit]), /BEGIN SSH SIGNATURE/);
  });
});
