import assert from 'node:assert/strict';
import {
  cast,
  commitFiles,
  done,
  editing,
  needsSandbox,
  PROVIDERS,
  TOKEN,
  useSandbox,
  verb,
  verdict,
  waitForEnd,
  writeFiles,
  writeWish,
} from '../rig';
import { HUSKY, LINT_HOOK, lintProblems, STRICT } from '../rig/commitlint';
import { startGitHub, type GitHub } from '../rig/github';

describe('commits in a repository with husky and commitlint', function () {
  this.timeout(400_000);
  needsSandbox();
  const box = useSandbox();
  let github: GitHub;
  const subjectsOf = (team: string) =>
    box.git(['log', '--format=%s', `main..team/${team}`], github.bare).split('\n');
  const problemsOf = (team: string) => lintProblems(box.repo, box.env, 'main', `team/${team}`);

  before(async () => {
    // The last line demands what genie can't know.
    const hook = `${LINT_HOOK}! grep -q 'the forbidden' "$1" || { echo 'Say it otherwise'; exit 1; }\n`;
    commitFiles(box, box.repo, { '.commitlintrc.json': JSON.stringify(STRICT), '.husky/commit-msg': hook });
    await box.run('sh', ['-c', HUSKY]);
    box.writeSettings({ teams: { setup: HUSKY } });
    github = await startGitHub(box);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done());
  });
  after(() => github.stop());

  it('all pass, in a sandboxed wish with a refused message, a fix and a base that moves', async () => {
    writeWish(
      box.repo,
      'lint',
      PROVIDERS.map((provider) => ({
        title: `Part of ${provider}`,
        agent: `on-${provider}`,
        checks: ['true'],
      })),
    );
    const agents = PROVIDERS.map((provider) => {
      writeFiles(box.genieHome, {
        [`agents/on-${provider}/AGENTS.md`]: `---\nprovider: ${provider}\n---\nDo your group.\n`,
      });
      const agent = cast(box, 'lint', `on-${provider}`);
      agent.on(/Your assignment/, editing({ [`api/${provider}`]: '1\n' }, done('Added the forbidden part')));
      agent.on(/genie's own message/, verb('done', {}, { message: '-x wrong' }));
      agent.on(
        /your message/,
        verb('done', {}, { message: `feat(api): add ${provider}\n\nIt is one file.` }),
      );
      return agent;
    });
    cast(box, 'lint', 'reviewer-1').on(/Review commit/, verdict('FIX-FIRST', 'The page is missing'));
    cast(box, 'lint', 'fix-1').on(/Fix these findings/, (request) => {
      commitFiles(box, box.repo, { upstream: '1\n' }, 'chore(core): move on');
      box.git(['push', '-q', 'origin', 'main']);
      return editing({ 'web/page': '1\n' }, done('Added the missing page.'))(request);
    });

    await box.json(['team', 'create', 'lint', '--wish', 'lint', '--trust']);
    const status = await waitForEnd(box, 'lint');
    assert.deepEqual([status.phase, status.sandboxed], ['done', true], status.reason!);
    assert.equal(problemsOf('lint'), '');
    assert.deepEqual(
      subjectsOf('lint')
        .map((subject) => subject.replace(/group \d.*/, 'a group'))
        .sort(),
      [
        'chore(api): merge a group',
        'chore(core): merge main into team/lint',
        'feat(api): add claude',
        'feat(api): add codex',
        'fix(web): add the missing page',
      ],
    );
    assert.deepEqual(
      [...status.groups, ...status.fixes].map(({ attempts }) => attempts),
      [1, 1, 1],
    );
    const providers = (await box.json(['ls', '--all'])).map(({ provider }: any) => provider);
    for (const provider of PROVIDERS) assert.ok(providers.includes(provider), provider);
    for (const { heard } of agents) {
      assert.match(heard(/Your assignment/).join(), /message[^]*The scope is required: core, api, web/);
      assert.match(heard(/genie's own message/).join(), /Say it otherwise/);
      assert.match(heard(/your message/).join(), /"-x wrong"[^]*type-empty/);
    }
  });

  it("take the message of 'team pr', or are worded for it", async () => {
    const { worktree } = await box.json(['team', 'create', 'plain', '--no-spawn', '--trust']);
    const pr = (...flags: string[]) => box.genie(['team', 'pr', 'plain', ...flags]);
    writeFiles(worktree, { 'web/a.js': '1\n' });
    for (const [flags, complaint] of [
      [['--message', 'Mine'], /refused your message, "Mine"[^]*type-empty[^]*team pr plain --message/],
      [
        ['--summary', 'Added the forbidden file'],
        /refused genie's own message[^]*Say it otherwise[^]*--message/,
      ],
      [['--message', `fix(web): a\n\n${TOKEN}`], /Line 3 of the commit message holds a GitHub token/],
      [['--message', ' '], /The commit message is empty/],
    ] as const)
      assert.match((await pr(...flags)).stderr, complaint);
    assert.equal(box.git(['rev-list', '--count', 'main..team/plain']), '0');

    await box.json(['team', 'pr', 'plain']);
    writeFiles(worktree, { 'web/a.js': '2\n' });
    const input = 'fix(web): count to two\n\nOne was too few.\n';
    assert.equal((await box.genie(['team', 'pr', 'plain', '--message', '-'], { input })).code, 0);
    assert.deepEqual(subjectsOf('plain'), ['fix(web): count to two', 'feat(web): update a.js for plain']);
    assert.equal(problemsOf('plain'), '');
  });

  it("wait for 'team continue --message' if a hook refuses every message for the base's merge", async () => {
    const hook = `${LINT_HOOK}! grep -qi merge "$1" || { echo 'Say why'; exit 1; }\n`;
    commitFiles(box, box.repo, { '.husky/commit-msg': hook }, 'chore(core): ask why');
    box.git(['push', '-q', 'origin', 'main']);
    writeWish(box.repo, 'why', [{ checks: ['true'] }]);
    cast(box, 'why', 'engineer-1').on(/Your assignment/, (request) => {
      commitFiles(box, box.repo, { upstream: '2\n' }, 'chore(core): move on');
      box.git(['push', '-q', 'origin', 'main']);
      return editing({ 'api/why': '1\n' }, done())(request);
    });
    await box.json(['team', 'create', 'why', '--wish', 'why', '--trust']);
    const { needsMessage, reason } = await waitForEnd(box, 'why');
    assert.equal(needsMessage, true, reason!);
    assert.match(reason!, /genie's own message[^]*Say why[^]*genie team continue why --message/);
    assert.equal((await box.genie(['team', 'pr', 'why', '--message', 'Mine'])).code, 2);
    await box.json(['team', 'continue', 'why', '--message', 'chore(core): catch up', '--wait']);
    assert.deepEqual(subjectsOf('why').sort(), ['chore(core): catch up', 'feat(api): part 1']);
  });
});
