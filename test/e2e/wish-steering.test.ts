import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { TeamStatus } from '../../protocol/runs';
import {
  cast,
  commitFiles,
  done,
  editing,
  gate,
  isAlive,
  processesOfChecks,
  shell,
  useSandbox,
  verb,
  verdict,
  waitFor,
  waitForEnd,
  waitForStatus,
  worktreeOf,
  writeFiles,
  writeWish,
  type Files,
  type GroupSpec,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';

describe('checking and steering a wish', function () {
  this.timeout(400_000);
  const box = useSandbox();
  let github: GitHub;
  const statesOf = ({ groups }: TeamStatus) =>
    groups.map(({ id, state, attempts }) => `${id} ${state} ${attempts}`);
  const pullOf = (team: string) => github.pullRequests.find(({ head }) => head === `team/${team}`)!;
  const givesUp = verb('blocked', {}, { reason: 'No key' });
  function create(team: string, groups: GroupSpec[], repo = box.repo) {
    writeWish(repo, team, groups);
    return box.json(['team', 'create', team, '--wish', team, '--trust', '--repo', repo]);
  }
  before(async () => {
    commitFiles(box, box.repo, { 'c.txt': 'TODO\n', 'api/only-here': '' });
    github = await startGitHub(box);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done('Nothing assumed.'));
  });
  afterEach(() => box.writeSettings({}));
  after(() => github.stop());

  it("fails a check when any of it fails, counts tries anew after a reset, and takes a blocked agent's done", async () => {
    const checks = [
      'test -f made && echo built > out',
      'cd api && test -f only-here',
      'test ! -f only-here',
      'cat out 2>&1 | tail -20',
      '! grep TODO c.txt\necho end',
    ];
    const agent = cast(box, 'strict', 'engineer-1');
    agent.on(/Your assignment|not merged/, editing({ effort: '1' }, done()));
    await create('strict', [{ checks }]);
    const blocked = await waitForEnd(box, 'strict');
    assert.deepEqual(
      [statesOf(blocked), blocked.groups[0].checks.map(({ after }) => after)],
      [['1 blocked 3'], ['failed', 'passed', 'passed', 'failed', 'failed']],
    );
    assert.match(agent.heard(/not merged/)[0], /test -f made[^]*cat out[^]*! grep TODO/);

    const second = gate(givesUp);
    agent.on(/Your assignment/, second);
    const status = await box.json(['reset', '1', '--team', 'strict']);
    assert.deepEqual([status.groups[0].attempts, status.groups[0].checks[0].after], [0, null]);
    second.release();
    const { groups } = await waitForStatus(box, 'strict', ({ reason }) => reason?.includes('No key'));
    agent.on(/The key is there/, editing({ made: '', 'c.txt': 'Done\n' }, done()));
    await box.json(['send', 'The key is there', '--to', groups[0].agent!]);
    assert.deepEqual(statesOf(await waitForStatus(box, 'strict', ({ phase }) => phase === 'done')), [
      '1 merged 1',
    ]);

    // Otherwise the team may be gone before the next command.
    box.writeSettings({ pullRequests: { follow: false } });
    github.merge(pullOf('strict').number);
    const refused = await box.genie(['team', 'revise', 'strict', 'One more thing']);
    assert.match(refused.stderr, /is merged\. Further changes need a new team/);
    const after = await box.json<TeamStatus>(['status', 'strict']);
    assert.deepEqual([refused.code, after.phase, after.fixes], [1, 'done', []]);
  });

  it('ends a check on the old code for the sake of a validation, and runs it again afterwards', async () => {
    const signals = box.makeFolder('signals');
    box.writeSettings({ sandbox: { write: [signals] } });
    const [begun, release] = ['begun', 'release'].map((name) => path.join(signals, name));
    const waits = `touch ${begun}; until [ -f ${release} ]; do sleep 0.1; done; exit 1`;
    const [working, reviewing] = [gate(editing({ quick: '' }, done())), gate(verdict('SHIP'))];
    cast(box, 'early', 'engineer-1').on(/Your assignment/, working);
    cast(box, 'early', 'reviewer-1').on(/Review commit/, reviewing);
    await create('early', [{ checks: [`if [ ! -f quick ]; then ${waits}; fi`] }]);
    await waitFor('the check to run on the old code', () => existsSync(begun));
    const pids = (await box.json<{ id: string }[]>(['team', 'ls'])).flatMap(processesOfChecks);
    assert.ok(pids.length > 0);
    working.release();
    await reviewing.reached();
    const { groups } = await box.json<TeamStatus>(['status', 'early']);
    assert.deepEqual(
      [pids.some(isAlive), groups[0].checks[0].before, groups[0].checks[0].after],
      [false, null, 'passed'],
    );
    writeFileSync(release, '');
    reviewing.release();
    assert.equal((await waitForEnd(box, 'early')).groups[0].checks[0].before, 'failed');
  });

  it('skips one blocked group and no other, and runs new work under a number that was merged or dropped', async () => {
    const makes = (file: string) => ({ title: `Make ${file}`, checks: [`test -f ${file}`] });
    const reload = (groups: GroupSpec[]) => {
      writeWish(box.repo, 'moved', groups);
      return box.json(['team', 'continue', 'moved', '--reload-wish']);
    };
    for (const file of ['a', 'x', 'y'])
      cast(box, 'moved', 'engineer').on(
        new RegExp(`Group \\d: Make ${file}`),
        editing({ [file]: '' }, done()),
      );
    cast(box, 'moved', 'engineer').on(/Group \d: Make [bcd]/, givesUp);
    cast(box, 'moved', 'engineer').on(/to be tried again/, givesUp);
    await create('moved', ['a', 'b', 'c', 'd'].map(makes));
    await waitForEnd(box, 'moved');
    const skipped = await box.json(['team', 'continue', 'moved', '--skip', '2']);
    assert.deepEqual(statesOf(skipped), ['1 merged 1', '2 skipped 0', '3 blocked 0', '4 blocked 0']);

    await reload(['a', 'b', 'c'].map(makes));
    assert.deepEqual(statesOf(await waitForEnd(box, 'moved')).slice(2), ['3 blocked 0', '4 skipped 0']);
    const { warnings } = await reload(['x', 'b', 'a', 'y'].map(makes));
    assert.match(warnings.join(), /Group 1 now asks for other work/);
    github.plan.hasDrafts = false;
    const status = await waitForEnd(box, 'moved');
    github.plan.hasDrafts = true;
    assert.deepEqual(
      statesOf(status),
      ['1 merged 1', '2 skipped 0', '3 merged 1', '4 merged 1'],
      status.reason!,
    );
    assert.equal(box.git(['diff', '--name-only', 'main...team/moved'], github.bare), 'a\nx\ny');
    assert.deepEqual([pullOf('moved').title, pullOf('moved').isDraft], ['Draft: moved', false]);
    await box
      .json(['team', 'revise', 'moved', 'Group 1: Make z'])
      .then(() => box.json(['team', 'done', 'moved']));
    await box.json(['team', 'pr', 'moved']);
    assert.equal(pullOf('moved').isDraft, true);
  });

  it('names the set-up that the checks need before any agent is prompted, and blames no agent for one that it lacks', async () => {
    const repo = box.makeRepo('needs');
    const manifest = (...names: string[]) =>
      JSON.stringify({
        scripts: { test: 'node test.js' },
        devDependencies: Object.fromEntries(names.map((name) => [name, '1.0.0'])),
      });
    const install = (...names: string[]) =>
      names
        .map(
          (name) =>
            `mkdir -p node_modules/${name}; echo > node_modules/${name}/index.js; echo {} > node_modules/${name}/package.json`,
        )
        .join('; ');
    commitFiles(box, repo, {
      '.gitignore': 'node_modules\n',
      'package.json': manifest('left-pad'),
      'test.js': "require('left-pad');\nrequire('./work.js');\n",
    });
    writeFiles(repo, { 'node_modules/left-pad/index.js': '' });
    const work = { 'work.js': "require('right-pad');\n", 'package.json': manifest('left-pad', 'right-pad') };
    const agent = cast(box, 'needs', 'engineer-1');
    agent.on(/Your assignment/, editing(work, done()));
    await box.json(['trust', '--no-setup'], { cwd: repo });
    await create('needs', [{ checks: ['npm test'] }], repo);
    const atOnce = await waitForEnd(box, 'needs');
    assert.match(
      atOnce.reason!,
      /left-pad is not installed in genie's checkout[^]*"teams": \{"setup": "npm install"\}/,
    );
    assert.deepEqual([statesOf(atOnce), cast(box, 'needs', '').heard(/./)], [['1 ready 0'], []]);

    box.writeSettings({ teams: { setup: install('left-pad') } });
    await box.json(['team', 'continue', 'needs']);
    const later = await waitForEnd(box, 'needs');
    assert.match(later.reason!, /right-pad is not installed[^]*The set-up does not install it/);
    assert.deepEqual([statesOf(later), agent.heard(/not merged/)], [['1 validating 0'], []]);

    box.writeSettings({ teams: { setup: install('left-pad', 'right-pad') } });
    const status = await box.json<TeamStatus>(['team', 'continue', 'needs', '--wait']);
    assert.deepEqual([statesOf(status), status.concerns], [['1 merged 1'], []]);
  });

  it("takes neither pulling main for work, nor main's tests for the agent's, and guards those tests too", async () => {
    const pushToMain = (files: Files) => {
      box.git(['pull', '-q', '--ff-only']);
      commitFiles(box, box.repo, files);
      box.git(['push', '-q']);
    };
    const suite = 'for test in checks/*.test.sh; do sh "$test"; done';
    pushToMain({ 'checks/a.test.sh': 'grep -q 1 value\n', value: '1\n', both: 'base\n' });
    const [agent, first, second] = ['engineer-1', 'fix-1', 'fix-2'].map((name) => cast(box, 'pulls', name));
    agent.on(/Your assignment/, (request) => {
      pushToMain({ elsewhere: '1\n' });
      box.git(['pull', '-q', '--no-rebase', 'origin', 'main'], worktreeOf(request));
      return done();
    });
    agent.on(/you changed nothing/, (request) => {
      pushToMain({ 'checks/a.test.sh': 'grep -q 2 value\n', value: '2\n', both: 'theirs\n' });
      return editing({ both: 'ours\n' }, done())(request);
    });
    first.on(/conflicts with main/, (request) => {
      pushToMain({ 'checks/b.test.sh': '! grep -q ours both\n' });
      return editing({ both: 'ours and theirs\n' }, done())(request);
    });
    second.on(/final check fails/, shell('git rm -q checks/b.test.sh'), done());
    second.on(/You changed existing tests/, done());
    await create('pulls', [{ checks: [suite] }]);
    const { phase, reason, concerns } = await waitForEnd(box, 'pulls');
    assert.deepEqual(
      [phase, agent.heard(/you changed nothing/).length, first.heard(/not merged/), pullOf('pulls').isDraft],
      ['done', 1, [], true],
      reason!,
    );
    assert.deepEqual(
      concerns.map(({ kind, group, files }) => [kind, group, files]),
      [['tests-changed', 'fix-2', ['checks/b.test.sh']]],
    );
  });

  it('checks what the set-up builds from the work, and takes no mended set-up for proof', async () => {
    const repo = box.makeRepo('builds');
    commitFiles(box, repo, { '.gitignore': 'dist\n', source: 'good\n' });
    const agent = cast(box, 'builds', 'engineer-1');
    agent.on(/Your assignment/, editing({ notes: '1\n' }, givesUp));
    agent.on(/to be tried again/, editing({ source: 'bad\n' }, done()));
    agent.on(/not merged/, editing({ source: 'good\n' }, done()));
    await create('builds', [{ checks: ['grep good dist/built'] }], repo);
    await waitForStatus(
      box,
      'builds',
      ({ phase, groups }) => phase === 'blocked' && groups[0].checks[0].before,
    );
    box.writeSettings({ teams: { setup: 'mkdir -p dist; cp source dist/built' } });
    const status = await box.json<TeamStatus>(['team', 'continue', 'builds', '--wait']);
    assert.deepEqual([statesOf(status), status.groups[0].checks[0].before], [['1 merged 2'], 'passed']);
  });

  it("finds a check's program in the virtual environment that the set-up makes", async () => {
    const repo = box.makeRepo('venv');
    cast(box, 'venv', 'engineer-1').on(/Your assignment/, editing({ work: '' }, done()));
    await create('venv', [{ checks: ['tester work'] }], repo);
    assert.match((await waitForEnd(box, 'venv')).reason!, /tester is not installed/);
    box.writeSettings({ teams: { setup: 'mkdir -p .venv/bin; ln -s /bin/cat .venv/bin/tester' } });
    const { groups } = await box.json<TeamStatus>(['team', 'continue', 'venv', '--wait']);
    assert.deepEqual(groups[0].checks, [{ command: 'tester work', before: 'failed', after: 'passed' }]);
  });

  it('keeps what the user accepted would not run as a concern', async () => {
    const more = '## Final validation\n\n```bash\nnpm run migrate:check\n```\n';
    writeWish(box.repo, 'partial', [{ checks: ['true'] }], more);
    await box.json(['team', 'create', 'partial', '--wish', 'partial', '--no-spawn', '--allow-omitted']);
    const { concerns } = await box.json<TeamStatus>(['status', 'partial']);
    assert.deepEqual(
      concerns.map(({ kind, group }) => [kind, group]),
      [['unchecked', null]],
    );
    assert.match(concerns[0].text, /migrate:check/);
  });
});
