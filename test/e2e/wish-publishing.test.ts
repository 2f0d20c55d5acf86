import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { TeamStatus } from '../../protocol/runs';
import {
  asAgent,
  cast,
  commitFiles,
  done,
  editing,
  gate,
  shell,
  TOKEN,
  told,
  useSandbox,
  verdict,
  waitForEnd,
  worktreeOf,
  writeFiles,
  writeWish,
  type GroupSpec,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';

const PASSWORD = 'tr0ub4dor-and-3-horses';
const DEPLOY_KEY = 'k3v9Xq72LmZp04Rt88Wy';
const REGISTRY_TOKEN = 'q8Zr51mVx0Ta94Lk27Ny';

describe('what a team publishes', function () {
  this.timeout(400_000);
  const box = useSandbox({ env: { DEPLOY_API_KEY: DEPLOY_KEY } });
  let github: GitHub;
  const pullOf = (team: string) => github.pullRequests.find(({ head }) => head === `team/${team}`)!;
  const changedBy = (team: string) =>
    [
      ...new Set(
        box.git(['log', '--format=', '--name-only', `main..team/${team}`], github.bare).split(/\n+/),
      ),
    ].sort();
  const isPushed = (team: string) => box.git(['branch', '--list', `team/${team}`], github.bare) !== '';
  function create(team: string, groups: GroupSpec[]) {
    writeWish(box.repo, team, groups);
    return box.json(['team', 'create', team, '--wish', team, '--trust']);
  }
  /** As its maintainer would after a leak: the last commit of main goes, and another takes its place. */
  function forcePush(files: Record<string, string>) {
    box.git(['reset', '-q', '--hard', 'HEAD^']);
    commitFiles(box, box.repo, files, 'After the clean-up');
    box.git(['push', '-qf', 'origin', 'main']);
  }
  function pushToMain(files: Record<string, string>) {
    const commit = commitFiles(box, box.repo, files, 'To be removed');
    box.git(['push', '-q', 'origin', 'main']);
    return commit;
  }
  before(async () => {
    commitFiles(box, box.repo, {
      '.npmrc': 'fund=false\n',
      '.worktreeinclude': '.env.local\n',
      shared: 'a\n',
    });
    writeFiles(box.repo, { '.env.local': `DB_PASSWORD=${PASSWORD}\n` });
    github = await startGitHub(box);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done('Nothing assumed.'));
  });
  afterEach(() => box.writeSettings({}));
  after(() => github.stop());

  it("leaves out what the set-up and .worktreeinclude brought, whoever commits, and keeps the agent's line", async () => {
    box.writeSettings({
      teams: { setup: `echo token=${REGISTRY_TOKEN} >> .npmrc; echo made > generated.txt` },
    });
    cast(box, 'setup', 'engineer-1').on(/Your assignment/, editing({ first: '1\n' }, done()));
    cast(box, 'setup', 'engineer-2').on(
      /Your assignment/,
      (request) => {
        const npmrc = readFileSync(path.join(worktreeOf(request), '.npmrc'), 'utf8');
        return editing(
          { '.npmrc': `${npmrc}audit=false\n` },
          shell('git add -A && git commit -qm "All of it"'),
        );
      },
      done(),
    );
    await create('setup', [
      { checks: ['test -f first'] },
      { checks: ['grep audit .npmrc', 'grep -q token .npmrc'] },
    ]);
    const status = await waitForEnd(box, 'setup');
    assert.equal(
      status.phase,
      'done',
      cast(box, 'setup', 'engineer-2')
        .heard(/not merged/)
        .join(),
    );
    assert.deepEqual([status.concerns, changedBy('setup')], [[], ['.npmrc', 'first']]);
    assert.equal(box.git(['show', 'team/setup:.npmrc'], github.bare), 'fund=false\naudit=false');
    assert.ok(!box.git(['log', '-p', 'team/setup']).includes(REGISTRY_TOKEN));
  });

  it('holds back secrets and a large file until they are gone, or a person lets one through', async () => {
    const agent = cast(box, 'held', 'engineer-1');
    const leaks = {
      '.env': 'SESSION=abcdef\n',
      id_rsa: 'made up\n',
      'dump.sql': Buffer.alloc(51 * 2 ** 20, 'x'),
      'config.js': `const user = 'app';\nconst password = '${PASSWORD}';\nconst key = '${DEPLOY_KEY}';\n`,
    };
    agent.on(/Your assignment/, editing({ ...leaks, work: '1\n', 'fixture.txt': `${TOKEN}\n` }, done()));
    agent.on(/must not be published/, (request) => {
      for (const file of Object.keys(leaks)) rmSync(path.join(worktreeOf(request), file), { force: true });
      return done();
    });
    cast(box, 'held', 'team-lead').on(
      /text for the pull request/,
      done(`Log in\nwith ${PASSWORD}`),
      done('Log in.'),
    );
    await create('held', [{ checks: ['test -f work'] }]);
    const blocked = await waitForEnd(box, 'held');
    const [first] = agent.heard(/must not be published/);
    for (const named of [
      /\.env: /,
      /id_rsa: /,
      /dump\.sql: .*50 MB/,
      /config\.js:2: .*DB_PASSWORD/,
      /config\.js:3: .*DEPLOY_API_KEY/,
    ])
      assert.match(first, named);
    assert.deepEqual(
      [blocked.phase, blocked.heldFiles, blocked.groups[0].attempts],
      ['blocked', ['fixture.txt'], 0],
    );
    assert.match(blocked.reason!, /fixture\.txt:1[^]*genie team continue held --allow-file fixture\.txt/);
    assert.equal(blocked.cause, blocked.reason!.replace(/\nRemove the cause.*$/, ''));
    assert.equal(box.git(['rev-list', '--count', 'main..team/held']), '0');

    const allow = ['team', 'continue', 'held', '--allow-file'];
    const [lead] = await box.json(['ls', '--team', 'held']);
    assert.match((await asAgent(box, lead, [...allow, 'fixture.txt'])).stderr, /may not let a file through/);
    assert.match((await box.genie([...allow, 'fixtrue.txt'])).stderr, /fixtrue\.txt is not held back/);
    const status = await box.json<TeamStatus>([...allow, './fixture.txt', '--wait']);
    assert.deepEqual([status.phase, changedBy('held')], ['done', ['fixture.txt', 'work']]);
    const results = box.model
      .requestsFor(told('held', 'team-lead', /text for the pull/))
      .flatMap(({ toolResults }) => toolResults);
    assert.match(results[0].text, /Line 2 of the text for the pull request holds the value of DB_PASSWORD/);
    assert.match(pullOf('held').body, /Log in\.\n/);
  });

  it("tells of a secret that a later commit removed, and stops at one in a person's commit", async () => {
    const agent = cast(box, 'past', 'engineer-1');
    agent.on(
      /Your assignment/,
      editing(
        { 'key.js': `\n// ${TOKEN}\n`, work: '1\n' },
        shell('git add key.js work && git commit -qm "Add it"'),
      ),
      shell('git rm -q key.js && git commit -qm "Remove the key"'),
      done(),
    );
    agent.on(/must not be published/, done());
    const review = gate(verdict('SHIP'));
    cast(box, 'past', 'reviewer-1').on(/Review commit/, review);
    const { worktree } = await create('past', [{ checks: ['test -f work'] }]);
    await review.reached();
    assert.match(agent.heard(/must not be published/).join(), /key\.js:2, in commit \w{8}: a GitHub token/);
    assert.ok(!box.git(['log', '-p', 'team/past']).includes(TOKEN));

    commitFiles(box, worktree, { mine: `${TOKEN}\n` });
    review.release();
    const blocked = await waitForEnd(box, 'past');
    assert.deepEqual([blocked.phase, blocked.heldFiles, isPushed('past')], ['blocked', ['mine'], false]);
    box.git(['reset', '-q', '--hard', 'HEAD^'], worktree);
    await box.json(['team', 'continue', 'past', '--wait']);
    assert.deepEqual(changedBy('past'), ['work']);
  });

  it('does the same for a team without a wish', async () => {
    const { worktree } = await box.json(['team', 'create', 'plain', '--no-spawn']);
    const pr = (...flags: string[]) => box.genie(['team', 'pr', 'plain', ...flags]);
    writeFiles(worktree, { work: '1\n', 'key.txt': `${TOKEN}\n` });
    assert.match((await pr()).stderr, /key\.txt:1: a GitHub token[^]*--allow-file key\.txt/);
    assert.match((await box.genie(['team', 'revise', 'plain', 'More'])).stderr, /key\.txt:1/);
    assert.equal(box.git(['rev-list', '--count', 'main..team/plain']), '0');

    box.git(['add', '-A'], worktree);
    box.git(['commit', '-qm', 'All of it'], worktree);
    rmSync(path.join(worktree, 'key.txt'));
    const { code, stderr } = await pr();
    assert.match(stderr, /key\.txt:1, in commit/);
    assert.match(stderr, /\.env\.local/);
    assert.deepEqual([code, isPushed('plain')], [1, false]);
    box.git(/git (-C \S+ reset --soft \w+)/.exec(stderr)![1].split(' '));
    assert.match((await pr('--summary', `Use ${DEPLOY_KEY}`)).stderr, /Line 1 of the text/);
    writeFiles(worktree, { 'fixture.txt': `${TOKEN}\n` });
    assert.equal((await pr('--allow-file', 'fixture.txt')).code, 0);
    assert.deepEqual(changedBy('plain'), ['fixture.txt', 'work']);

    const again = (...flags: string[]) => pr('--allow-file', 'fixture.txt', ...flags);
    writeFiles(worktree, { 'more.js': '1\n', 'debug.log': 'junk\n' });
    assert.match((await again()).stderr, /not committed[^]*debug\.log[^]*team pr plain --new-files/);
    box.git(['commit', '-q', '--allow-empty', '-m', 'Its own'], worktree);
    assert.ok(!changedBy('plain').includes('debug.log'));
    writeFiles(worktree, { 'scratch.js': '1\n' });
    assert.match((await again()).stderr, /not committed[^]*scratch\.js/);
    assert.ok(changedBy('plain').includes('more.js') && !changedBy('plain').includes('scratch.js'));
    assert.equal((await again('--new-files')).code, 0);
    assert.ok(changedBy('plain').includes('scratch.js'));
  });

  it("names work on the set-up's files, and shows no secret that an agent or a check has put into words", async () => {
    box.writeSettings({
      teams: { setup: 'test -f config.json || echo {} > config.json' },
      sandbox: { read: ['$DEPLOY_API_KEY'] },
    });
    const agent = cast(box, 'words', 'engineer-1');
    agent.on(/Your assignment/, editing({ 'config.json': '{"port": 1}\n', note: '' }, done(`With ${TOKEN}`)));
    agent.on(/not merged/, editing({ work: '' }, done(`With ${DEPLOY_KEY}`)));
    cast(box, 'words', 'reviewer').on(/Review commit/, verdict('SHIP', `It has ${PASSWORD}`));
    await create('words', [{ checks: ['printenv DEPLOY_API_KEY; test -f work'] }]);
    const status = await waitForEnd(box, 'words');
    assert.deepEqual(
      status.concerns.map(({ kind, files }) => [kind, files]),
      [['left-out', ['config.json']]],
    );
    const shown = [
      JSON.stringify(status),
      pullOf('words').body,
      ...agent.heard(/not merged/),
      ...cast(box, 'words', 'reviewer').heard(/Review/),
    ];
    for (const text of shown) {
      assert.match(text, /\[secret removed\]/);
      assert.ok(![TOKEN, DEPLOY_KEY, PASSWORD].some((secret) => text.includes(secret)), text);
    }
  });

  it('does not bring back a commit that an agent pulled, and that was then removed from the base', async () => {
    cast(box, 'pulled', 'engineer-1').on(/Your assignment/, (request) => {
      pushToMain({ 'customers.csv': 'oops\n' });
      box.git(['pull', '-q', '--no-rebase', 'origin', 'main'], worktreeOf(request));
      forcePush({ harmless: '1\n' });
      return editing({ work: '1\n' }, done())(request);
    });
    await create('pulled', [{ checks: ['test -f work'] }]);
    const { phase, reason, concerns } = await waitForEnd(box, 'pulled');
    assert.equal(phase, 'done', reason!);
    assert.deepEqual([concerns, changedBy('pulled')], [[], ['work']]);
  });

  it('does not bring back what a force-push removed from the base, before the review or after the pull request', async () => {
    const contains = (commit: string) => box.git(['rev-list', 'team/forced'], github.bare).includes(commit);
    const leak = pushToMain({ leak: 'oops\n' });
    const review = gate(verdict('SHIP'));
    cast(box, 'forced', 'engineer-1').on(/Your assignment/, editing({ work: '1\n' }, done()));
    cast(box, 'forced', 'reviewer-1').on(/Review commit/, review);
    await create('forced', [{ checks: ['test -f work'] }]);
    await review.reached();
    forcePush({ shared: 'a\nremoved later\n' });
    const second = box.git(['rev-parse', 'main']);
    review.release();
    const status = await waitForEnd(box, 'forced');
    const pushed = box.git(['rev-parse', 'team/forced'], github.bare);
    assert.deepEqual(
      [
        status.phase,
        contains(leak),
        changedBy('forced'),
        status.finalCheck!.commit,
        status.reviews.at(-1)!.commit,
      ],
      ['done', false, ['work'], pushed, pushed],
      status.reason!,
    );

    forcePush({ other: '1\n' });
    assert.match(
      (await box.genie(['team', 'pr', 'forced'])).stderr,
      /main was force-pushed[^]*rebase --onto/,
    );
    cast(box, 'forced', 'fix-1').on(/Add a line/, editing({ shared: 'a\nremoved later\nmine\n' }, done()));
    cast(box, 'forced', 'fix-2').on(
      /conflicts with main in: shared/,
      editing({ shared: 'a\nmine\n' }, done()),
    );
    await box.json(['team', 'revise', 'forced', 'Add a line', '--wait']);
    assert.deepEqual([contains(second), changedBy('forced')], [false, ['shared', 'work']]);
    assert.equal(box.git(['show', 'team/forced:shared'], github.bare), 'a\nmine');
    assert.equal(
      box.git(['status', '--porcelain', '-uno'], (await box.json(['team', 'ls'])).at(-1).worktree),
      '',
    );
  });
});
