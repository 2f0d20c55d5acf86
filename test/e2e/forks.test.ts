import assert from 'node:assert/strict';
import {
  cast,
  commitFiles,
  done,
  editing,
  useSandbox,
  verdict,
  waitForEnd,
  waitForStatus,
  waitFor,
  writeWish,
} from '../rig';
import { addRemote, startGitHub, type GitHub, type Repository } from '../rig/github';

describe('a team in a fork', function () {
  this.timeout(400_000);
  const box = useSandbox({
    // These cases clean up by hand.
    settings: { pullRequests: { follow: false } },
    env: {
      CLICOLOR_FORCE: '1',
      GH_FORCE_TTY: '80',
      GH_REPO: 'ann/sample',
      GH_ENTERPRISE_TOKEN: 'made-up-too',
    },
  });
  let github: GitHub;
  let [mine, anns] = [] as Repository[];
  let [repo, fresh] = ['', ''];
  let count = 0;
  const git = (...args: string[]) => box.git(args, repo);
  const genie = (...args: string[]) => box.json(args, { cwd: repo });
  const has = (bare: string, team: string) => box.git(['branch', '--list', `team/${team}`], bare) !== '';
  const lastPull = () =>
    `${github.pullRequests.at(-1)!.url.split('/pull')[0]} ${github.pullRequests.at(-1)!.head}`;

  function clone(remotes: Record<string, string>, settings: Record<string, string> = {}) {
    repo = box.makeFolder(`clone-${++count}`);
    box.git(['clone', '-q', mine.bare, repo]);
    git('remote', 'remove', 'origin');
    for (const [name, url] of Object.entries(remotes)) addRemote(box, repo, name, url);
    for (const entry of Object.entries(settings)) git('config', ...entry);
  }
  async function work(team: string, ...flags: string[]): Promise<string> {
    const { worktree } = await genie('team', 'create', team, '--no-spawn', ...flags);
    commitFiles(box, worktree, { [team]: 'work\n' });
    return worktree;
  }
  function moveParent(file: string): string {
    box.git(['pull', '-q', '--ff-only']);
    const commit = commitFiles(box, box.repo, { [file]: 'new\n' });
    box.git(['push', '-q']);
    return commit;
  }

  before(async () => {
    github = await startGitHub(box);
    [mine, anns] = [github.fork('Me'), github.fork('ann')];
    fresh = moveParent('fresh');
  });
  after(() => github.stop());

  it("starts from the parent, and keeps its pull request apart from another fork's until it is cleaned", async () => {
    clone({ origin: 'git@github.com:me/sample.git', upstream: github.url });
    const { stdout } = await box.genie(['team', 'create', 'fix', '--no-spawn', '--branch', 'upstream/main'], {
      cwd: repo,
    });
    assert.match(stdout, /Branch: team\/fix \(from main\)\n[^]*Base: upstream\/main\n/);
    const [{ worktree, baseRemote }] = await genie('team', 'ls');
    assert.deepEqual([git('rev-parse', 'team/fix'), baseRemote], [fresh, 'upstream']);
    commitFiles(box, worktree, { fix: 'one\n' });

    git('push', '-q', anns.bare, 'team/fix');
    const hers = [
      '--repo',
      'example/sample',
      '--head',
      'ann:team/fix',
      '--base',
      'main',
      '-t',
      'Hers',
      '-b',
      'Hers',
    ];
    assert.equal((await box.run('gh', ['pr', 'create', ...hers])).code, 0);
    const { pr } = await genie('team', 'pr', 'fix');
    assert.deepEqual([pr, lastPull()], [`${github.url}/pull/2`, `${github.url} Me:team/fix`]);
    assert.deepEqual([has(mine.bare, 'fix'), has(github.bare, 'fix')], [true, false]);

    const tip = commitFiles(box, worktree, { fix: 'two\n' });
    github.pullRequests[1].body = 'Old';
    git('config', 'remote.pushDefault', 'upstream');
    await genie('team', 'pr', 'fix');
    assert.equal(box.git(['rev-parse', 'team/fix'], mine.bare), tip);
    assert.equal(github.pullRequests[0].body, 'Hers');
    assert.match(github.pullRequests[1].body, /^Old\n[^]*## Cost/);

    github.merge(2);
    const [cleaned, ...others] = (await genie('clean')).teams;
    assert.deepEqual([cleaned.name, cleaned.pr, others], ['fix', pr, []]);
  });

  it("takes over a pull request that was opened by hand, and cleans up after no other fork's", async () => {
    clone({ origin: mine.url, upstream: github.url });
    await work('hand');
    for (const { bare, owner } of [mine, anns]) {
      git('push', '-q', bare, 'team/hand');
      const flags = ['-R', 'example/sample', '-H', `${owner}:team/hand`, '-B', 'main', '-t', 'T', '-b', 'B'];
      await box.run('gh', ['pr', 'create', ...flags]);
    }
    const [ours, hers] = github.pullRequests.slice(-2);
    github.merge(hers.number);
    assert.deepEqual((await genie('clean')).teams, []);
    assert.equal((await genie('team', 'pr', 'hand')).pr, ours.url);
  });

  const layouts: Record<string, () => void> = {
    'origin is the parent': () => clone({ origin: github.url, fork: mine.url }),
    'only the push URL is the fork': () => clone({ hub: github.url }, { 'remote.hub.pushurl': mine.url }),
    'only gh knows the parent': () =>
      clone({ origin: mine.url }, { 'remote.origin.gh-resolved': 'example/sample' }),
    'the URLs are short forms': () =>
      clone(
        { origin: 'hub:me/sample', upstream: 'hub:example/sample' },
        { 'url.ssh://git@github.com/.insteadOf': 'hub:' },
      ),
  };
  for (const [layout, arrange] of Object.entries(layouts)) {
    it(`proposes from the fork to the parent where ${layout}`, async () => {
      arrange();
      const team = `layout-${count}`;
      const worktree = await work(team);
      assert.equal(git('rev-parse', `team/${team}^`), box.git(['rev-parse', 'main'], github.bare));
      await genie('team', 'pr', team);
      const tip = commitFiles(box, worktree, { more: 'work\n' });
      await genie('team', 'pr', team);
      assert.equal(lastPull(), `${github.url} Me:team/${team}`);
      assert.deepEqual(
        [box.git(['rev-parse', `team/${team}`], mine.bare), has(github.bare, team)],
        [tip, false],
      );
    });
  }

  it('proposes within the fork for a base that only the fork has', async () => {
    box.git(['branch', 'draft', 'main'], mine.bare);
    clone({ origin: mine.url, upstream: github.url });
    await work('stacked', '--branch', 'draft');
    await genie('team', 'pr', 'stacked');
    assert.equal(lastPull(), `${mine.url} team/stacked`);
  });

  it('pushes nothing until a local base is on a remote', async () => {
    clone({ origin: mine.url });
    git('branch', 'local');
    await work('early', '--branch', 'local');
    assert.match(
      (await box.genie(['team', 'pr', 'early'], { cwd: repo })).stderr,
      /Push it first: git push origin local/,
    );
    assert.ok(!has(mine.bare, 'early'));
    git('push', '-q', 'origin', 'local');
    await genie('team', 'pr', 'early');
    assert.equal(lastPull(), `${mine.url} team/early`);
  });

  it("gives the page for a fork with its parent's owner, which gh can't propose from", async () => {
    clone({ origin: github.fork('example', 'copy').url, upstream: github.url });
    await work('inside');
    const { stderr } = await box.genie(['team', 'pr', 'inside'], { cwd: repo });
    assert.ok(stderr.includes(`${github.url}/compare/main...example:copy:team/inside`), stderr);
  });

  it('sends no token to a server that gh is not set up for', async () => {
    clone({ origin: 'https://git.example.invalid/me/sample' });
    await work('elsewhere');
    assert.match((await box.genie(['team', 'pr', 'elsewhere'], { cwd: repo })).stderr, /not on GitHub/);
    assert.deepEqual([...new Set(github.requests.map(({ host }) => host))], ['api.github.com']);
  });

  it("blocks a wish while the parent is out of reach, then checks it against the parent's newest base", async () => {
    clone({ origin: mine.url, upstream: github.url });
    box.trustInProviders(repo);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done('Nothing assumed.'));
    cast(box, 'wished', 'engineer-1').on(/Your assignment/, (request) => {
      git('remote', 'set-url', 'upstream', `${github.url}-gone`);
      return editing({ wished: 'made\n' }, done())(request);
    });
    writeWish(repo, 'wished', [{ checks: ['test -f wished'] }]);
    await genie('team', 'create', 'wished', '--wish', 'wished', '--trust');
    const blocked = await waitForEnd(box, 'wished');
    assert.deepEqual(
      [blocked.phase, blocked.finalCheck ?? null, has(mine.bare, 'wished')],
      ['blocked', null, false],
    );
    assert.match(blocked.reason!, /Could not fetch main from upstream/);

    const newest = moveParent('newest');
    git('remote', 'set-url', 'upstream', github.url);
    await genie('team', 'continue', 'wished');
    await waitForStatus(box, 'wished', ({ phase }) => phase === 'done');
    assert.equal(lastPull(), `${github.url} Me:team/wished`);
    assert.ok(box.git(['rev-list', 'team/wished'], mine.bare).includes(newest));
  });
});

describe('a fork on an enterprise host', function () {
  this.timeout(120_000);
  const box = useSandbox({ env: { GH_HOST: 'other.example.invalid' } });

  it('has its pull request and its checks there', async () => {
    const github = await startGitHub(box, box.repo, 'git.example.invalid');
    try {
      github.fork('me');
      addRemote(box, box.repo, 'fork', 'ssh://git@git.example.invalid:2222/me/sample.git');
      const { worktree } = await box.json(['team', 'create', 'fix', '--no-spawn']);
      commitFiles(box, worktree, { fix: 'one\n' });
      assert.equal(
        (await box.json(['team', 'pr', 'fix'])).pr,
        'https://git.example.invalid/example/sample/pull/1',
      );
      assert.equal(github.pullRequests[0].head, 'me:team/fix');
      github.setChecks(1, [
        { name: 'lint', conclusion: 'failure', via: 'app', summary: 'Two errors in fix' },
      ]);
      let brief = '';
      box.model.on(/lint: failed/, ({ latest }) => ((brief = latest), done()));
      await box.json(['team', 'revise', 'fix', '--ci']);
      await waitFor("the fixer's brief", () => brief, { timeout: 90_000 });
      assert.match(brief, /Two errors in fix/);
      assert.deepEqual([...new Set(github.requests.map(({ host }) => host))], ['git.example.invalid']);
    } finally {
      await github.stop();
    }
  });
});
