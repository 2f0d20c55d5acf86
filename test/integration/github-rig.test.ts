import assert from 'node:assert/strict';
import { useSandbox } from '../rig';
import { GH_BUILDS, startGitHub, type GitHub } from '../rig/github';
import { stdoutOf } from '../rig/run';

const THREADS = `query($number: Int!, $endCursor: String) { repository(owner: "example", name: "sample") {
  pullRequest(number: $number) { reviewThreads(first: 100, after: $endCursor) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved isOutdated line comments(first: 100) { nodes { author { __typename login } authorAssociation } } }
} } } }`;

for (const build of GH_BUILDS) {
  describe(`the scripted GitHub, through the ${build} gh`, () => {
    const box = useSandbox({ emptyHome: true });
    let github: GitHub;
    before(async () => (github = await startGitHub(box)).useGh(build));
    after(() => github.stop());

    const gh = async (...args: string[]) => stdoutOf(['gh', ...args], await box.run('gh', args)).trim();
    const api = async (path: string, ...flags: string[]) =>
      JSON.parse(await gh('api', `repos/example/sample/${path}`, ...flags));
    const view = async (which: string) =>
      JSON.parse(await gh('pr', 'view', which, '--json', 'url,state,headRefOid,statusCheckRollup'));
    function branch(name: string, bare = github.bare): string {
      box.git(['branch', name, 'main'], bare);
      return name;
    }
    function open(name: string): number {
      github.push(branch(name), { [name]: 'one\ntwo\n' });
      return github.open({ head: name }).number;
    }

    it('takes a pull request from its push to its merge', async () => {
      const create = ['pr', 'create', '--head', 'team/x', '--base', 'main', '--title', 'T', '--body', 'B'];
      await assert.rejects(gh(...create), /must be branches/);
      await assert.rejects(view('team/x'), /no pull requests found/);
      const headRefOid = github.push(branch('team/x'), { 'new.txt': 'new\n' });
      const url = await gh(...create);
      await assert.rejects(gh(...create), /already exists/);
      await api('pulls/1', '-X', 'PATCH', '-f', 'body=Edited');
      await gh('pr', 'ready', url, '--undo');
      assert.deepEqual(github.pullRequests, [
        {
          number: 1,
          url,
          title: 'T',
          body: 'Edited',
          head: 'team/x',
          base: 'main',
          state: 'OPEN',
          isDraft: true,
        },
      ]);
      assert.deepEqual(await view('team/x'), { url, state: 'OPEN', headRefOid, statusCheckRollup: [] });
      github.setChecks(1, [{ name: 'lint', conclusion: 'failure' }]);
      assert.equal((await view(url)).statusCheckRollup[0].conclusion, 'FAILURE');
      assert.equal(JSON.parse(await gh('repo', 'view', '--json', 'name,owner')).owner.login, 'example');
      await gh('auth', 'status');

      github.merge(1);
      assert.equal((await view('team/x')).state, 'MERGED');
      assert.equal(box.git(['show', 'main:new.txt'], github.bare), 'new');
      for (const method of ['merge', 'rebase'] as const) {
        const tip = github.merge(open(method), method);
        const parents = box.git(['log', '-1', '--format=%P', 'main'], github.bare).split(' ');
        assert.deepEqual([github.headOf('main'), parents.length], [tip, method === 'merge' ? 2 : 1]);
      }
    });

    it('works out mergeability with git, after first not knowing it', async () => {
      const number = open('clash');
      const state = async () => (await api(`pulls/${number}`)).mergeable_state;
      assert.deepEqual([await state(), await state()], ['unknown', 'clean']);
      Object.assign(github.plan, { unknownReplies: 0, requiredChecks: ['unit'], mustBeUpToDate: true });
      assert.equal(await state(), 'blocked');
      github.push('main', { other: 'new\n' });
      assert.equal(await state(), 'behind');
      github.push('main', { clash: 'three\n' });
      assert.equal(await state(), 'dirty');
      const { status, behind_by } = await api('compare/main...clash');
      assert.deepEqual([status, behind_by], ['diverged', 2]);
    });

    it("keeps checks by commit, also a fork's, reruns jobs and serves their logs", async () => {
      const { bare } = github.fork('ann');
      const commit = box.git(['commit-tree', 'main^{tree}', '-p', 'main', '-m', 'Hers'], bare);
      box.git(['branch', 'hers', commit], bare);
      const { number } = github.open({ head: 'ann:hers' });
      github.ci(({ read }) => [
        {
          name: 'unit',
          conclusion: read('bug') ? 'failure' : 'success',
          log: 'Boom',
          rerun: { conclusion: 'success' },
        },
        { name: 'deploy', conclusion: 'error', via: 'status' },
      ]);
      const sha = github.push(number, { bug: 'yes' });
      const results = async (ref: string) => (await api(`commits/${ref}/check-runs`)).check_runs;
      const [job] = await results(sha);
      assert.deepEqual([job.conclusion, (await results('main'))[0].conclusion], ['failure', 'success']);
      assert.equal((await api(`commits/${sha}/status`)).state, 'failure');
      assert.match(await gh('api', `repos/example/sample/actions/jobs/${job.id}/logs`), /Z Boom$/);

      const [run] = (await api(`actions/runs?head_sha=${sha}`)).workflow_runs;
      const rerun = () => api(`actions/runs/${run.id}/rerun-failed-jobs`, '-X', 'POST');
      github.plan.allowsReruns = false;
      await assert.rejects(rerun(), /HTTP 403/);
      github.plan.allowsReruns = true;
      await rerun();
      const [again] = (await api(`actions/runs/${run.id}/jobs`)).jobs;
      assert.deepEqual([again.conclusion, again.run_attempt], ['success', 2]);
    });

    it('pages review threads and their comments, and names bots as each API does', async () => {
      const number = open('talk');
      const review = github.addReview(number, { author: 'lint[bot]', state: 'COMMENTED' });
      const threads = Array.from({ length: 101 }, (_, index) =>
        github.addThread(number, {
          author: 'lint[bot]',
          body: 'Why?',
          path: 'talk',
          line: index ? 2 : 1,
          review,
        }),
      );
      github.push(number, { talk: 'changed\ntwo\n' });
      await api(`pulls/${number}/comments/${threads[0].comments[0].id}/replies`, '-f', 'body=Because');
      const ask = (query: string, ...flags: string[]) =>
        gh('api', 'graphql', '-F', `number=${number}`, '-f', `query=${query}`, ...flags);
      const lines = await ask(
        THREADS,
        '--paginate',
        '--jq',
        '.data.repository.pullRequest.reviewThreads.nodes[]',
      );
      const [first, ...others] = lines.split('\n').map((line) => JSON.parse(line));
      assert.deepEqual([first.isOutdated, first.line, others.length, others[0].line], [true, null, 100, 2]);
      assert.deepEqual(first.comments.nodes, [
        { author: { __typename: 'Bot', login: 'lint' }, authorAssociation: 'NONE' },
        { author: { __typename: 'User', login: 'example' }, authorAssociation: 'OWNER' },
      ]);
      await assert.rejects(ask(THREADS.replace('100', '101')), /exceeds the `first` limit/);
      await assert.rejects(ask(THREADS.replace('isResolved', 'isSolved')), /isSolved/);
      const path = `repos/example/sample/pulls/${number}/comments`;
      const logins = (await gh('api', path, '--paginate', '--jq', '.[].user.login')).split('\n');
      assert.deepEqual([logins.length, logins[0]], [102, 'lint[bot]']);
    });

    it('charges nothing for a 304, and can be limited, broken, held and out of reach', async () => {
      const user = async (...flags: string[]) => {
        const { stdout, stderr } = await box.run('gh', ['api', '-i', 'user', ...flags]);
        return stdout + stderr;
      };
      const tag = /^etag: (\S+)/im.exec(await user())![1];
      const spent = github.spent.core;
      assert.match(await user('-H', `If-None-Match: ${tag}`), /^HTTP\S+ 304/);
      assert.equal(github.spent.core, spent);
      github.fail(/GET \/user/, 502, { times: 1 });
      assert.match(await user(), /HTTP 502/);
      const lift = github.throttle(60);
      assert.match(await user(), /Retry-After: 60[^]*secondary rate limit/);
      lift();

      const number = open('held');
      for (const [when, count] of [
        ['before', 0],
        ['after', 1],
      ] as const) {
        const held = github.hold(/POST .*comments/, when);
        const posting = assert.rejects(api(`issues/${number}/comments`, '-f', 'body=Hello'));
        await held.reached();
        held.drop();
        await posting;
        assert.equal(github.commentsOf(number).length, count);
      }

      await github.goOffline();
      assert.match(await user(), /dial unix/);
      assert.throws(() => box.git(['fetch']), /Could not resolve host/);
      await github.goOnline();
      github.limitRate(60);
      assert.match(await user(), /X-Ratelimit-Remaining: 0[^]*rate limit exceeded/);
      github.signOut();
      assert.match(await user(), /gh auth login/);
    });
  });
}
