import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { useSandbox } from '../rig';
import { GH_BUILDS, startGitHub, type Check, type GitHub } from '../rig/github';
import { Following } from './follower-fixture';

const passed = (name: string, more: Partial<Check> = {}): Check => ({ name, conclusion: 'success', ...more });
const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, at) => make(at));

function useFollowing(host?: string) {
  const box = useSandbox();
  const rig = {} as { github: GitHub; on: Following };
  before(async () => void (rig.github = await startGitHub(box, box.repo, host)));
  beforeEach(() => {
    rig.github.requests.length = 0;
    rig.on = new Following(box, rig.github);
  });
  afterEach(() => rig.on.follower.close());
  after(() => rig.github.stop());
  return rig;
}

describe('following a pull request', function () {
  this.timeout(180_000);
  const rig = useFollowing();

  it('is pending until the checks have appeared, ended, and no later one has come', async () => {
    const { github, on } = rig;
    const team = on.open();
    await on.pass(30);
    assert.equal(on.view(team).checks, 'pending');
    github.setChecks(team.number, [passed('lint')]);
    await on.pass(45);
    assert.deepEqual([on.heard.at(-1)!.snapshot.checks.length, on.view(team).checks], [1, 'pending']);
    github.setChecks(team.number, [passed('lint'), { name: 'test', workflow: 'Later', conclusion: null }]);
    await on.pass(30);
    github.setChecks(team.number, [passed('lint'), passed('test', { workflow: 'Later' })]);
    assert.ok(on.heard.every(({ snapshot }) => snapshot.checksState === 'pending'));
    await on.pass(62);
    assert.deepEqual([on.view(team).checks, on.view(team).mergeable], ['passing', true]);
  });

  it("does not take the commit before for genie's push, but believes a person's later one", async () => {
    const { github, on } = rig;
    const team = on.open();
    github.setChecks(team.number, [{ name: 'test', conclusion: 'failure' }]);
    await on.pass(0);
    assert.deepEqual(on.view(team).failed, ['test']);
    github.plan.isLagging = true;
    const pushed = on.push(team);
    assert.deepEqual([on.view(team).checks, on.view(team).failed], ['pending', []]);
    await on.pass(0);
    const { isLagging, checks } = on.heard.at(-1)!.snapshot;
    assert.deepEqual([isLagging, checks, on.view(team).checks], [true, [], 'pending']);

    // The branch itself may lag too.
    const before = github.headOf(team.number);
    github.setBranch(team.number, before);
    assert.equal((await on.follower.look(team)).isLagging, true);
    github.setBranch(team.number, pushed);
    const later = github.push(team.number, { theirs: 'x\n' });
    github.plan.isLagging = false;
    github.setChecks(team.number, [{ name: 'other', conclusion: 'failure' }]);
    await on.pass(5);
    assert.deepEqual([on.heard.at(-1)!.snapshot.head.commit, on.view(team).failed], [later, ['other']]);
  });

  it('asks once a minute for all that are quiet, and still sees a thread resolved and a base moved', async () => {
    const { github, on } = rig;
    const teams = times(3, () => on.open());
    const thread = github.addThread(teams[0].number, { author: 'ann', body: 'Why?', path: teams[0].name });
    await on.pass(0);
    github.pass(100);
    await on.pass(80);
    assert.deepEqual(
      teams.map((team) => on.view(team).checks),
      ['none', 'none', 'none'],
    );
    const [asked, { core, graphql }, writes] = [github.requests.length, { ...github.spent }, on.writes];
    await on.pass(300);
    assert.deepEqual(
      [
        github.requests.length - asked,
        github.spent.core - core,
        github.spent.graphql - graphql,
        on.writes - writes,
      ],
      [5, 0, 5, 0],
    );
    assert.deepEqual([on.view(teams[0]).unresolved, on.heard.at(-1)!.isNew], [1, false]);

    thread.isResolved = true;
    const tip = github.push('main', { [teams[1].name]: 'theirs\n' });
    await on.pass(65);
    assert.deepEqual([on.view(teams[0]).unresolved, on.view(teams[1]).mergeable], [0, false]);
    assert.equal(on.heard.at(-1)!.snapshot.base.commit, tip);
  });

  it('waits for a check that the base requires, and tells that the branch is behind', async () => {
    const { github, on } = rig;
    Object.assign(github.plan, { requiredChecks: ['deploy'], mustBeUpToDate: true });
    const team = on.open();
    github.setChecks(team.number, [passed('test')]);
    github.push('main', { moved: 'x\n' });
    await on.follower.look(team);
    github.pass(3600);
    const { checksState, isBehind } = await on.follower.look(team);
    Object.assign(github.plan, { requiredChecks: [], mustBeUpToDate: false });
    assert.deepEqual([checksState, isBehind], ['pending', true]);
    assert.deepEqual([on.view(team).behind, on.view(team).needsYou], [true, null]);
  });

  it('names a required check that never reports, until it does', async () => {
    const { github, on } = rig;
    github.plan.requiredChecks = ['deploy'];
    const team = on.open();
    github.setChecks(team.number, [passed('test')]);
    await on.pass(6);
    const early = on.view(team).needsYou;
    github.pass(600);
    await on.pass(15);
    const late = on.view(team).needsYou;
    github.setChecks(team.number, [passed('test'), passed('deploy')]);
    await on.pass(15);
    github.plan.requiredChecks = [];
    assert.match(late!, /main requires the check "deploy", which has not reported/);
    assert.deepEqual([early, on.view(team).needsYou], [null, null]);
  });

  it('asks again soon while GitHub does not know of a conflict, and says so if that lasts', async () => {
    const { github, on } = rig;
    github.plan.unknownReplies = Infinity;
    const team = on.open();
    await on.pass(10);
    const early = [github.requestsFor(/Pulses/).length, on.view(team).needsYou];
    // It is told at the first look after ten minutes, and by then looks are a minute apart.
    await on.pass(660);
    const late = on.view(team).needsYou;
    github.plan.unknownReplies = 1;
    await on.pass(60);
    assert.deepEqual(early, [3, null]);
    assert.match(late!, /does not say whether the pull request can be merged/);
    assert.deepEqual([on.view(team).mergeable, on.view(team).needsYou], [true, null]);
  });

  it('follows all but the checks with a token that may not read them', async () => {
    const { github, on } = rig;
    const lift = github.fail(/check-runs/, 403, {
      message: 'Resource not accessible by personal access token',
    });
    try {
      const [team, merged] = [on.open(), on.open()];
      github.addThread(team.number, { author: 'ann', body: 'Why?', path: team.name });
      github.push('main', { [team.name]: 'theirs\n' });
      await on.pass(6);
      github.pass(600);
      github.merge(merged.number);
      await on.pass(30);
      const { checks, mergeable, unresolved, unread } = on.view(team);
      assert.deepEqual([checks, mergeable, unresolved], ['pending', false, 1]);
      assert.match(unread!.message, /may not read the checks.*gh auth login.*not accessible/);
      assert.deepEqual([on.view(merged).state, on.view(merged).unread], ['merged', null]);
      assert.deepEqual(
        [on.follower.healthOf(team).isStuck, github.requestsFor(/check-runs/).length],
        [true, 2],
      );
      assert.equal(on.heard.findLast((each) => each.team === team.name)!.snapshot.threads.length, 1);
      lift();
      await on.follower.look(team);
      assert.deepEqual([on.view(team).unread, on.follower.healthOf(team).isStuck], [null, false]);
    } finally {
      lift();
    }
  });

  it('ends at a merge or a close, and tells of each once more after a start', async () => {
    const { github, on } = rig;
    const [merged, closed] = [on.open(), on.open()];
    assert.equal(on.follower.isFollowing, true);
    github.merge(merged.number, 'squash', { deleteBranch: true });
    github.close(closed.number);
    await on.pass(3600);
    assert.deepEqual([github.requestsFor(/Pulses/).length, on.follower.isFollowing], [1, false]);
    await on.follower.close();
    on.boot();
    await on.pass(3600);
    assert.deepEqual(
      on.heard.map(({ snapshot }) => snapshot.state),
      ['merged', 'closed', 'merged', 'closed'],
    );
    github.reopen(closed.number);
    await on.follower.refresh([closed]);
    await on.follower.look(closed);
    assert.deepEqual([on.view(closed).state, on.follower.isFollowing], ['open', true]);
  });

  it("reads the others when one is gone, and keeps each sign-in's apart", async () => {
    const { github, on } = rig;
    const [gone, kept, other] = times(3, () => on.open());
    gone.pr = gone.pr.replace(/\d+$/, '9999');
    other.env = { GH_TOKEN: 'another' };
    await on.pass(40);
    assert.match(on.view(gone).unread!.message, /Could not resolve to a PullRequest/);
    assert.deepEqual([on.view(kept).unread, on.view(other).unread], [null, null]);
    assert.deepEqual(
      [gone, kept].map((team) => on.follower.healthOf(team).isStuck),
      [true, false],
    );
    const tokens = github.requestsFor(new RegExp(`number: ${other.number}\\)`)).map(({ token }) => token);
    assert.deepEqual([...new Set(tokens)], ['another']);
  });

  it('lets a waiting command know when a snapshot has been acted on', async () => {
    const { on } = rig;
    const team = on.open();
    const order: string[] = [];
    let finish!: () => void;
    on.follower.onSnapshot(() => new Promise((resolve) => (finish = resolve)));
    await on.follower.look(team);
    const settled = on.follower.settled(team).then(() => order.push('settled'));
    await setImmediate();
    order.push('acted');
    finish();
    await settled;
    assert.deepEqual(order, ['acted', 'settled']);
  });

  it('asks nothing while following is off, and starts when it is turned on', async () => {
    const { github, on } = rig;
    on.settings.pullRequests.follow = false;
    const team = on.open();
    await on.pass(600);
    await on.follower.refresh([team]);
    assert.deepEqual(
      [github.requests, on.view(team).unread?.kind, on.follower.isFollowing],
      [[], 'off', false],
    );
    await on.follower.attending(team, true, () => on.pass(5));
    assert.deepEqual([on.view(team).mergeable, on.heard], [true, []]);
    on.settings.pullRequests.follow = true;
    await on.pass(20);
    assert.deepEqual([on.view(team).unread, on.heard.length > 0], [null, true]);
  });

  for (const build of GH_BUILDS) {
    describe(`with the ${build} gh`, () => {
      before(() => rig.github.useGh(build));

      it('reads every page of checks, threads and comments', async () => {
        const { github, on } = rig;
        const team = on.open();
        const checks = [
          ...times(100, (at) => passed(`job ${at}`)),
          ...times(101, (at) => passed(`status ${at}`, { via: 'status' })),
        ];
        github.setChecks(team.number, checks);
        const review = github.addReview(team.number, {
          author: 'ann',
          state: 'CHANGES_REQUESTED',
          body: 'No',
        });
        const threads = times(102, (at) =>
          github.addThread(team.number, { author: 'ann', body: `${at}`, path: team.name, review }),
        );
        const long = threads.at(-1)!;
        for (const at of times(101, String)) {
          long.comments.push({ ...long.comments[0]!, id: 9e6 + Number(at), author: 'helper[bot]', body: at });
          github.addComment(team.number, 'example', at);
        }
        const snapshot = await on.follower.look(team);
        const { comments, file, line, diffHunk } = snapshot.threads.at(-1)!;
        assert.deepEqual(
          [snapshot.checks, snapshot.threads, comments, snapshot.comments].map(({ length }) => length),
          [201, 102, 102, 101],
        );
        assert.deepEqual([file, line, diffHunk.slice(0, 2)], [team.name, 1, '@@']);
        assert.deepEqual(comments.at(-1)!.author, { login: 'helper[bot]', isBot: true, association: 'NONE' });
        assert.deepEqual(
          [snapshot.reviews[0]!.verdict, snapshot.comments[0]!.isOwn],
          ['changes-requested', true],
        );

        long.isResolved = true;
        github.setChecks(team.number, [
          ...checks,
          { name: 'last', conclusion: 'timed_out', summary: 'Too slow' },
        ]);
        await on.pass(15);
        assert.deepEqual([on.view(team).unresolved, on.view(team).failed], [101, ['last']]);
        assert.deepEqual(
          github.requestsFor(/\/status\?/).map(({ status }) => status),
          [200, 200, 304, 304],
        );
      });

      it('shows that it is offline, signed out, failing or rate-limited, and never as green', async () => {
        const { github, on } = rig;
        const team = on.open();
        github.setChecks(team.number, [passed('test')]);
        await on.follower.look(team);
        github.pass(100);
        async function shows(kind: string, words: RegExp): Promise<void> {
          await assert.rejects(on.follower.look(team), words);
          const { checks, mergeable, unread } = on.view(team);
          assert.deepEqual([checks, mergeable, unread?.kind], ['pending', null, kind]);
        }
        async function recovers(): Promise<void> {
          await on.pass(10);
          assert.deepEqual([on.view(team).checks, on.view(team).unread], ['passing', null]);
        }
        await github.goOffline();
        await shows('offline', /github.com can't be reached/);
        await github.goOnline();
        await recovers();
        github.signOut();
        await shows('signed-out', /gh auth login --hostname github.com/);
        github.signIn();
        github.plan.refusedTokens = ['made-up'];
        await shows('signed-out', /not signed in/);
        github.plan.refusedTokens = [];
        await recovers();
        github.fail(/check-runs/, 502, { times: 1 });
        await shows('error', /HTTP 502/);
        await recovers();

        const limits = [
          () => github.limitRate(900, { resources: ['graphql'] }),
          () => (github.limitRate(900, { resources: ['core'] }), undefined),
          () => github.throttle(900),
        ];
        for (const limit of limits) {
          const lift = limit();
          await shows('rate-limited', /rate-limited/);
          const wait = Date.parse(on.view(team).unread!.until!) - Date.now();
          assert.ok(wait > 870_000 && wait < 905_000, `${wait}`);
          const asked = github.requests.length;
          await on.pass(600);
          await on.follower.refresh([team]);
          assert.equal(github.requests.length, asked);
          lift?.();
          github.pass(400);
          on.follower.clientOf(team).account.limitedUntil = Date.now();
          await on.pass(60);
          assert.equal(on.view(team).checks, 'passing');
        }
      });
    });
  }
});

describe('following a pull request from a fork, on an enterprise host', function () {
  this.timeout(120_000);
  const rig = useFollowing('git.example.invalid');

  for (const build of GH_BUILDS) {
    it(`asks that host about the parent, with the ${build} gh`, async () => {
      const { github, on } = rig;
      github.useGh(build);
      const team = on.open(github.fork(build).bare, `${build}:`);
      github.setChecks(team.number, [{ name: 'test', conclusion: 'failure', log: 'It \x1b[31mbroke' }]);
      const [check] = (await on.follower.look(team)).checks;
      assert.deepEqual([check!.result, check!.actions!.attempt], ['failed', 1]);
      assert.deepEqual([...new Set(github.requests.map(({ host }) => host))], ['git.example.invalid']);
      const path = `repos/${github.url.split('/').slice(-2).join('/')}/actions/jobs/${check!.actions!.job}/logs`;
      assert.match(await on.follower.clientOf(team).text(path), /It .+\[31mbroke/);
    });
  }
});
