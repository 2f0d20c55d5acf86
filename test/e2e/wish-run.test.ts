import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  connect,
  done,
  gate,
  isAlive,
  processesOfChecks,
  SANDBOX_OBSTACLE,
  killController,
  say,
  shell,
  spawnIdle,
  told,
  useSandbox,
  verdict,
  waitFor,
  waitForStatus,
  writeFile,
  writeWish,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';

describe('from wish to pull request', function () {
  this.timeout(400_000);
  const box = useSandbox();
  let github: GitHub;
  const onRemote = (file: string, team: string) => box.git(['show', `team/${team}:${file}`], github.bare);
  before(async () => {
    github = await startGitHub(box);
    mkdirSync(path.join(box.genieHome, 'agents/docs'), { recursive: true });
    writeFileSync(path.join(box.genieHome, 'agents/docs/AGENTS.md'), '---\nprovider: codex\n---\n');
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done('I assumed UTF-8.'));
  });
  after(() => github.stop());

  it('refuses a broken wish with its line, before anything is created', async () => {
    writeWish(box.repo, 'cycle', [{ after: '2' }, { after: '1' }]);
    writeWish(box.repo, 'outside', [{ validation: 'cd /tmp && true' }]);
    const cycle = await box.genie(['team', 'create', 'broken', '--wish', 'cycle']);
    assert.equal(cycle.code, 1);
    assert.match(cycle.stderr, /cycle\/WISH\.md:\d+: /);
    assert.match(
      (await box.genie(['team', 'create', 'broken', '--wish', 'outside'])).stderr,
      /WISH\.md:\d+: [^]*--allow-outside/,
    );
    assert.deepEqual(
      [await box.json(['team', 'ls', '--all']), box.git(['branch', '--list', 'team/*'])],
      [[], ''],
    );
  });

  it('takes five groups on a mixed team to one pull request, with no approval asked', async () => {
    const has = (...parts: number[]) => parts.map((part) => `test -f part${part}`).join('\n');
    writeWish(
      box.repo,
      'five',
      [
        { validation: has(1) },
        { validation: has(1, 2), after: '1', agent: 'docs' },
        { validation: `test "$(cat part3)" = 3`, after: '1' },
        { validation: has(2, 3, 4), after: '2, 3', agent: 'docs' },
        { validation: has(5) },
      ],
      '## QA Criteria\n\n- [ ] All parts exist\n',
    );
    const [second, third] = [2, 3].map((part) => gate(writeFile(`part${part}`, `${part}\n`)));
    for (const part of [1, 4, 5])
      box.model.on(
        `is group ${part} of the wish "five"`,
        writeFile(`part${part}`, `${part}\n`),
        done(`Made part ${part}`),
      );
    box.model.on(
      'is group 2 of the wish "five"',
      second,
      shell('git add -A && git commit -qm "Add part 2"'),
      done(),
    );
    box.model.on(
      'is group 3 of the wish "five"',
      third,
      shell('test "$(cat part3)" = 3'),
      shell('git add part3 && git commit -qm "Add part 3"'),
      done(),
    );

    const creation = box.startGenie(['team', 'create', 'five', '--wish', 'five', '--trust', '--wait']);
    const [{ latest: brief }] = await Promise.all([second.reached(), third.reached()]);
    assert.match(brief, /Part 2[^]*Made part 1[^]*Make five/);
    const midway = await box.json(['status']);
    assert.deepEqual(
      midway.groups.slice(0, 4).map(({ state }: any) => state),
      ['merged', 'working', 'working', 'waiting'],
    );
    assert.equal(midway.groups[3].detail, 'for 2, 3');
    [second, third].forEach((held) => held.release());

    const { code, stdout, stderr } = await creation.result;
    assert.equal(code, 0, stdout + stderr);
    assert.match(
      stdout,
      /^Team "five" created\n[^]* {2}Wish: five\n[^]*done .*5\/5[^]*Pull request: https:.*\/pull\/1\n( {2}.*\n)*$/,
    );
    assert.match(stderr, /4 Part 4: merged/);
    const [pull, ...others] = github.pullRequests;
    assert.deepEqual([pull.title, pull.head, pull.base, others], ['five', 'team/five', 'main', []]);
    for (const part of [
      /Make five/,
      /I assumed UTF-8/,
      /\| 5 \| Part 5 \| merged \| 1 \| Made part 5/,
      /test -f part5/,
      /SHIP\*\* from qa/,
      /## Cost\n\n[\d,]+ tokens/,
    ]) {
      assert.match(pull.body, part);
    }
    assert.deepEqual(
      [1, 2, 3, 4, 5].map((part) => onRemote(`part${part}`, 'five')),
      ['1', '2', '3', '4', '5'],
    );
    assert.deepEqual(
      (await box.json(['approval', 'list', '--all'])).filter(({ decided_by: by }: any) => by !== 'rule'),
      [],
    );

    await waitFor('every agent to be stopped', async () =>
      (await box.json(['ls'])).every(({ status }: any) => status === 'stopped'),
    );
    assert.deepEqual(
      [...new Set((await box.json(['ls'])).map(({ provider }: any) => provider))],
      ['claude', 'codex'],
    );
    await waitFor('the worktrees to go', () => box.git(['worktree', 'list']).split('\n').length === 2);
    assert.deepEqual(
      [box.git(['branch', '--show-current']), box.git(['rev-list', '--count', 'main'])],
      ['main', '1'],
    );
  });

  it("keeps a Codex agent's own commit", function () {
    // Codex runs no command without its sandbox.
    if (SANDBOX_OBSTACLE !== null) this.skip();
    assert.match(box.git(['log', '--format=%s', 'team/five']), /Add part 2/);
  });

  it('keeps the output of validations, and who worked when', async () => {
    const client = await connect(box);
    const { tasks } = await client.request('runs/details', { team: 'five' });
    assert.deepEqual(
      [tasks[4]!.summary, tasks[4]!.check!.passed, tasks[4]!.check!.output],
      ['Made part 5', true, '$ test -f part5\n(no output)'],
    );
    const states = await waitFor('the timeline to reach the stop', async () => {
      const marks = await client.request('runs/timeline', { team: 'five' });
      const own = marks.filter(({ agent }) => agent === 'engineer-5').map(({ state }) => state);
      return own.at(-1) === 'stopped' && own;
    });
    client.close();
    assert.ok(
      states.includes('working') && states.every((state, index) => state !== states[index - 1]),
      states.join(),
    );
  });

  it('revises for failed checks onto the same pull request, and cleans up once that is squashed', async () => {
    // All of this is done by hand here.
    box.writeSettings({ pullRequests: { follow: false } });
    assert.match((await box.genie(['team', 'revise', 'five', '--ci'])).stderr, /No check .* has failed/);
    box.model.on(
      told('five', 'fix-1', /```\nlint: failed.*\na\.ts:3 is unused\n```/),
      writeFile('linted', 'yes'),
      done(),
    );
    const pushed = box.git(
      ['commit-tree', 'team/five^{tree}', '-p', 'team/five', '-m', 'Pushed by a bot'],
      github.bare,
    );
    box.git(['update-ref', 'refs/heads/team/five', pushed], github.bare);
    github.setChecks(1, [
      { name: 'lint', conclusion: 'failure', log: 'a.ts:3 is unused' },
      { name: 'unit', conclusion: 'success' },
    ]);
    box.git(['commit', '--allow-empty', '-qm', 'Not pushed yet']);
    const revised = await box.json(['team', 'revise', 'five', '--ci', '--wait']);
    assert.deepEqual(
      [revised.phase, revised.fixes[0].state, github.pullRequests.length, onRemote('linted', 'five')],
      ['done', 'merged', 1, 'yes'],
    );

    assert.match(github.pullRequests[0].body, /I assumed UTF-8[^]*fix-1/);
    const subjects = box.git(['log', '--format=%s', 'team/five'], github.bare);
    assert.ok(subjects.includes('Pushed by a bot') && !subjects.includes('Not pushed yet'), subjects);

    await waitFor('the wish to tidy up', () => box.git(['worktree', 'list']).split('\n').length === 2);
    assert.deepEqual(await box.json(['rescue', 'ls']), []);
    assert.deepEqual((await box.json(['clean'])).teams, []);
    github.merge(1);
    assert.match(
      (await box.genie(['team', 'pr', 'five'])).stderr,
      /is merged\. Further changes need a new team/,
    );
    const [{ worktree }] = await box.json(['team', 'ls']);
    assert.match(
      (await box.genie(['clean', '--dry-run'])).stdout,
      /Would remove team "five".*with its agents team-lead, engineer/,
    );
    assert.ok(existsSync(worktree));
    assert.ok((await box.json(['clean', '--dry-run'])).freedBytes > 0);

    await spawnIdle(box, 'visitor', 'claude', '--team', 'five');
    await box.json(['stop', 'visitor']);
    assert.match((await box.genie(['clean'])).stdout, /Kept team "five".*visitor[^]*Without --force/);
    const terminal = ['new-session', '-d', '-s', 'asker', '-c', box.repo];
    const env = Object.entries(box.env).map(([name, value]) => `${name}=${value}`);
    await box.tmux([
      ...terminal,
      'env',
      ...env,
      'sh',
      '-c',
      '"$0" clean --no-input; "$0" clean; cat',
      box.cli[0],
    ]);
    const shows = (text: RegExp) =>
      waitFor(String(text), async () => text.test(await box.tmux(['capture-pane', '-pJ', '-t', 'asker:'])));
    await shows(/Kept team "five"/);
    await shows(/ends its agents for good: team-lead, engineer[^]*visitor\. Remove them for good\?/);
    assert.ok(existsSync(worktree));
    await box.tmux(['send-keys', '-t', 'asker:', 'y', 'Enter']);
    await shows(/Removed team "five"[^]*Freed/);
    assert.deepEqual([existsSync(worktree), await box.json(['team', 'ls'])], [false, []]);
  });

  it('comes to the same end when the controller is killed in each phase @full', async () => {
    const sandbox = { write: [box.makeFolder('signals')] };
    const mark = (name: string) => path.join(box.root, 'signals', name);
    const holdAt = (name: string) =>
      `echo $$ >> ${mark(`${name}.pids`)}; while [ -e ${mark(name)} ]; do sleep 0.1; done`;
    const pidsAt = (name: string) =>
      readFileSync(mark(`${name}.pids`), 'utf8')
        .trim()
        .split('\n')
        .map(Number);
    async function killAt(name: string) {
      await waitFor(`the ${name} to begin`, () => pidsAt(name)[0], { timeout: 120_000 });
      const teams = await box.json<{ id: string }[]>(['team', 'ls']);
      const checks = teams.flatMap(processesOfChecks);
      await killController(box);
      await box.json(['controller', 'start']);
      const isEnded = checks.length > 0 && !checks.some(isAlive);
      rmSync(mark(name));
      return isEnded;
    }
    for (const name of ['setup', 'validation', 'landing', 'final', 'push']) writeFileSync(mark(name), '');
    box.writeSettings({ teams: { setup: holdAt('setup') }, sandbox });
    writeFileSync(path.join(github.bare, 'hooks/post-receive'), `#!/bin/sh\n${holdAt('push')}\n`, {
      mode: 0o755,
    });
    // The team's branch has moved by then, and the merge is not recorded yet.
    const landed = `case $(git branch --show-current) in team/crashes) ${holdAt('landing')} ;; esac`;
    writeFileSync(path.join(box.repo, '.git/hooks/post-merge'), `#!/bin/sh\n${landed}\n`, { mode: 0o755 });
    writeWish(box.repo, 'crashes', [
      { validation: `test -f one\n${holdAt('validation')}\nif [ -f two ]; then ${holdAt('final')}; fi` },
      { validation: 'test -f two', after: '1' },
    ]);
    const [working, reviewing] = [gate(writeFile('one', '1')), gate(verdict('SHIP'))];
    box.model.on('is group 1 of the wish "crashes"', working, done());
    box.model.on('is group 2 of the wish "crashes"', writeFile('two', '2'), done(), say('Finished'));
    box.model.on(told('crashes', 'reviewer', /Review commit/), reviewing);

    const creation = box.genie(['team', 'create', 'crashes', '--wish', 'crashes']);
    await killAt('setup');
    assert.equal((await creation).code, 0);
    box.writeSettings({ sandbox });
    await working.reached();
    await killController(box);
    working.release();
    assert.equal(await killAt('validation'), true);
    await killAt('landing');
    assert.equal(await killAt('final'), true);
    await reviewing.reached();
    await killController(box);
    reviewing.release();
    await killAt('push');

    const status = await waitForStatus(
      box,
      'crashes',
      ({ phase }) => phase === 'done' || phase === 'blocked',
    );
    assert.deepEqual(
      [status.phase, status.groups.map(({ attempts }) => attempts), status.reviews.length],
      ['done', [1, 1], 1],
      status.reason!,
    );
    assert.deepEqual([onRemote('one', 'crashes'), onRemote('two', 'crashes')], ['1', '2']);
    assert.equal(github.pullRequests.filter(({ head }) => head === 'team/crashes').length, 1);
    assert.equal((await box.json(['ls', '--all', '--team', 'crashes', '--source', 'wish'])).length, 3);
  });
});
