import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { readControllerInfo } from '../../protocol/controller-info';
import { commitFiles, isAlive, useSandbox, waitFor } from '../rig';
import { addRemote, startGitHub, type GitHub } from '../rig/github';

describe('a followed pull request, on the command line', function () {
  this.timeout(240_000);
  const box = useSandbox();
  let github: GitHub;
  const set = (pullRequests: object) => writeFileSync(box.paths.settings, JSON.stringify({ pullRequests }));
  const say = async (...args: string[]) => (await box.genie(args)).stdout;
  const pullOf = async (team: string) => (await box.json(['status', team])).pullRequest;
  const seen = (team: string, what: string, test: (pull: any) => boolean) =>
    waitFor(what, async () => {
      const pull = await pullOf(team);
      return test(pull) && pull;
    });

  async function work(team: string, cwd = box.repo): Promise<void> {
    const { worktree } = await box.json(['team', 'create', team, '--no-spawn'], { cwd });
    commitFiles(box, worktree, { [team]: 'work\n' });
  }
  async function open(team: string): Promise<number> {
    await work(team);
    await box.json(['team', 'pr', team]);
    return github.pullRequests.at(-1)!.number;
  }
  async function untilGreen(team: string, ...flags: string[]) {
    const { code, stdout } = await box.genie([
      'status',
      team,
      '--wait',
      '--until',
      'green',
      '--json',
      ...flags,
    ]);
    const { ok, error, outcome, message } = JSON.parse(stdout);
    assert.equal(ok, code === 0);
    return { ending: `${code} ${error ?? outcome}`, message };
  }

  before(async () => void (github = await startGitHub(box)));
  after(() => github.stop());

  it('shows its checks in status and team ls, and waits for them across a crash', async () => {
    const number = await open('good');
    github.setChecks(number, [{ name: 'test', conclusion: null }]);
    const { url, state, checks, unresolved } = await seen('good', 'a reading', (pull) => pull.mergeable);
    assert.deepEqual([url, state, checks, unresolved], [github.pullRequests[0]!.url, 'open', 'pending', 0]);
    assert.equal((await untilGreen('good', '--timeout', '1500')).ending, '3 timeout');

    const held = github.hold(/Pulses/);
    const waiting = untilGreen('good');
    await held.reached();
    const { pid } = readControllerInfo(box.paths)!;
    process.kill(pid, 'SIGKILL');
    github.setChecks(number, [{ name: 'test', conclusion: 'success' }]);
    github.pass(120);
    held.drop();
    await waitFor('the controller to end', () => !isAlive(pid));
    assert.equal((await waiting).ending, '0 green');
    assert.match(await say('status', 'good'), /Pull request: \S+\/pull\/1\n {2}checks passing/);
    assert.match(await say('team', 'ls'), /PULL REQUEST[^]*good .*#1 checks passing/);
    assert.equal((await box.json(['team', 'ls']))[0].pullRequest.checks, 'passing');
  });

  it('says that gh is signed out, in doctor too', async () => {
    assert.match(await say('doctor'), /^ok +gh sign-in +example at github.com/m);
    github.signOut();
    try {
      const { ending, message } = await untilGreen('good');
      assert.deepEqual([ending, /gh auth login/.test(message)], ['1 needs_you', true]);
      assert.match(await say('team', 'ls'), /#1 signed out/);
      assert.match(await say('status', 'good'), /signed out\n.*gh auth login.*last read at/);
      assert.match(await say('doctor'), /^warning +gh sign-in +gh is not signed in to github.com/m);

      const repo = box.makeFolder('elsewhere');
      box.git(['clone', '-q', github.bare, repo]);
      box.git(['remote', 'remove', 'origin'], repo);
      addRemote(box, repo, 'origin', github.url.replace('github.com', 'gitlab.example.invalid'));
      await work('away', repo);
      const { stderr } = await box.genie(['team', 'pr', 'away'], { cwd: repo });
      assert.match(stderr, /pushed to origin, which is not on GitHub: open the merge request there/);
    } finally {
      github.signIn();
    }
  });

  it('ends the wait when there are no checks, at a close, at a merge, and without a pull request', async () => {
    const number = await open('bare');
    await seen('bare', 'a reading', (pull) => pull.readAt);
    github.pass(120);
    const { code, stdout } = await box.genie(['status', 'bare', '--wait', '--until', 'green']);
    assert.deepEqual([code, stdout.trim().split('\n').at(-1)], [0, 'The pull request has no checks.']);
    github.close(number);
    assert.equal((await untilGreen('bare')).ending, '1 closed');
    github.reopen(number);
    github.merge(number);
    assert.equal((await untilGreen('bare')).ending, '0 merged');
    assert.equal((await untilGreen('away')).ending, '1 no_pull_request');
  });

  it('drops a need as soon as its cause is gone, or a person has seen to it', async () => {
    const number = await open('mended');
    const lint = (conclusion: 'failure' | null) =>
      github.setChecks(number, [{ name: 'lint', conclusion, via: 'app' }]);
    async function fail(): Promise<void> {
      lint('failure');
      await seen('mended', 'the need', (pull) => pull.needsYou);
    }

    await fail();
    lint(null);
    const running = await seen('mended', 'the new attempt', (pull) => pull.checks === 'pending');
    assert.equal(running.needsYou, null);

    await fail();
    github.close(number);
    assert.equal((await seen('mended', 'the close', (pull) => pull.state === 'closed')).needsYou, null);

    github.reopen(number);
    await fail();
    assert.equal((await box.json(['team', 'revise', 'mended', '--ci'])).pullRequest.needsYou, null);
    assert.doesNotMatch(await say('report'), /team revise mended/);
    await box.json(['team', 'disband', 'mended', '--force']);
  });

  it('waits with following off, and then mends nothing', async () => {
    set({ follow: false });
    const number = await open('red');
    github.setChecks(number, [{ name: 'test', conclusion: 'failure' }]);
    assert.equal((await pullOf('red')).unread.kind, 'off');
    const { ending, message } = await untilGreen('red');
    assert.deepEqual([ending, /pullRequests.follow is false/.test(message)], ['1 needs_you', true]);
    assert.match(await say('status', 'red'), /not followed, checks failing\n {2}Failed: test/);
  });

  it('refuses flags that do not go together, before it does anything', async () => {
    const lines = [
      'status red --until green',
      'status red --wait --until blue',
      'team continue red --timeout 5',
      'team revise red text --until green',
      'team create new --wait --until green',
    ];
    for (const line of lines) assert.equal((await box.genie(line.split(' '))).code, 2, line);
  });
});
