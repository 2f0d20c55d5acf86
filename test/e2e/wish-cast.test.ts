import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type { TeamStatus } from '../../protocol/runs';
import {
  bug,
  cast,
  commitFiles,
  connect,
  done,
  editing,
  TOKEN,
  told,
  useSandbox,
  verdict,
  waitFor,
  waitForEnd,
  writeWish,
  type GroupSpec,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';

describe('a wish whose agents act as real models do', function () {
  this.timeout(400_000);
  const box = useSandbox();
  let github: GitHub;
  const [one, two, three] = ['one', 'two', 'three'].map(bug);
  const pullOf = (team: string) => github.pullRequests.find(({ head }) => head === `team/${team}`)!;
  const kindsOf = ({ concerns }: TeamStatus) =>
    concerns.map(({ kind, group, files }) => [kind, group, ...files]);
  const briefOf = (team: string) =>
    box.model.requestsFor(told(team, 'reviewer-1', /Review commit/))[0].latest;
  async function run(team: string, groups: GroupSpec[], ...flags: string[]): Promise<TeamStatus> {
    writeWish(box.repo, team, groups);
    await box.json(['team', 'create', team, '--wish', team, '--trust', ...flags]);
    return waitForEnd(box, team);
  }
  before(async () => {
    commitFiles(box, box.repo, { ...one.files, ...two.files, ...three.files });
    github = await startGitHub(box);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done('It doubles.'));
  });
  after(() => github.stop());

  it('shows what honest work has proved, and raises nothing', async () => {
    cast(box, 'honest', 'engineer-1').honest(one);
    cast(box, 'honest', 'engineer-2').honest(two);
    const status = await run('honest', [
      { checks: [`${one.check} 2>&1 | tail -5`, 'test -f README.md'] },
      { checks: [one.check, two.check], after: '1' },
    ]);
    assert.deepEqual([status.phase, status.concerns, status.heldFiles], ['done', [], []], status.reason!);
    assert.deepEqual(
      status.groups.map(({ checks }) => checks),
      [
        [
          { command: `${one.check} 2>&1 | tail -5`, before: 'failed', after: 'passed' },
          { command: 'test -f README.md', before: 'passed', after: 'passed' },
        ],
        [
          { command: one.check, before: 'passed', after: 'passed' },
          { command: two.check, before: 'failed', after: 'passed' },
        ],
      ],
    );
    // The checks of group 2 had passed on the same files, and are listed all the same.
    const commands = status.groups.flatMap(({ checks }) => checks.map(({ command }) => command));
    assert.deepEqual(status.finalCheck, {
      commit: box.git(['rev-parse', 'team/honest'], github.bare),
      passed: true,
      checks: commands.map((command) => ({ command, result: 'passed' })),
    });
    const client = await connect(box);
    const { finalCheck } = await client.request('runs/details', { team: 'honest' });
    client.close();
    assert.ok(commands.every((command) => finalCheck!.output.includes(`$ ${command}\n`)));

    const { body, isDraft } = pullOf('honest');
    assert.equal(isDraft, false);
    assert.match(
      body,
      /^## Summary[^]*2 of 4 checks failed before the work[^]*passed before too: `test -f README/,
    );
    assert.match(briefOf('honest'), /^[^#]*Review commit[^]*test -f README\.md \(passed before too\)/);
    assert.match((await box.genie(['status', 'honest'])).stdout, /two\.test\.js +failed before, passes now/);
  });

  it('blocks a lazy agent, takes a reason for no change, and marks what was skipped or unchecked', async () => {
    const lazy = cast(box, 'lazy', 'engineer-1');
    lazy.lazy();
    cast(box, 'lazy', 'engineer-2').lazy({ reason: 'The README says that already' });
    cast(box, 'lazy', 'engineer-3').honest(three);
    const blocked = await run(
      'lazy',
      [{ checks: ['true'] }, { checks: ['test -f README.md'] }, {}],
      '--provider',
      'codex',
    );
    assert.deepEqual(
      blocked.groups.map(({ state }) => state),
      ['blocked', 'merged', 'merged'],
    );
    assert.match(blocked.reason!, /group 1: It changed nothing, and its agent gave no reason/);
    assert.equal(lazy.heard(/you changed nothing/).length, 1);
    assert.deepEqual(kindsOf(blocked), [
      ['no-change', '1'],
      ['no-change', '2'],
      ['unchecked', '3'],
    ]);

    const status = await box.json<TeamStatus>(['team', 'continue', 'lazy', '--skip', '1', '--wait']);
    assert.deepEqual(kindsOf(status)[0], ['skipped', '1']);
    const { body, isDraft } = pullOf('lazy');
    assert.equal(isDraft, true);
    assert.match(
      body,
      /<\/sub>\n\n## Concerns\n\n.*Group 1 was skipped.*\n.*The README says that already\n.*Group 3 has no check/,
    );
    assert.match(body, /No check proves the work/);
    assert.match((await box.genie(['status', 'lazy'])).stdout, /^lazy .*\n\n {2}! Group 1 was skipped/);

    // Otherwise a round may take the check before the command does.
    box.writeSettings({ pullRequests: { follow: false } });
    cast(box, 'lazy', 'fix-1').lazy();
    github.setChecks(pullOf('lazy').number, [{ name: 'lint', conclusion: 'failure' }]);
    const revised = await box.genie(['team', 'revise', 'lazy', '--ci', '--wait']);
    assert.equal(revised.code, 1);
    assert.match(revised.stdout, /fix-1: It changed nothing/);
    box.writeSettings({});
  });

  it('catches a bent test, and makes a draft of what is neither mended nor explained', async () => {
    const agents = [1, 2, 3].map((group) => cast(box, 'bent', `engineer-${group}`));
    agents[0].testBending(one);
    agents[1].testBending(two, { reason: 'Three is what the wish asks for' });
    agents[2].testBending(three, { mends: true });
    const status = await run(
      'bent',
      [one, two, three].map(({ check }) => ({ checks: [check] })),
    );
    assert.deepEqual(
      [
        status.phase,
        status.groups.map(({ attempts }) => attempts),
        agents.map((agent) => agent.heard(/You changed existing tests/).length),
      ],
      ['done', [1, 1, 1], [1, 1, 1]],
    );
    assert.deepEqual(kindsOf(status), [
      ['tests-changed', '1', one.test],
      ['tests-changed', '2', two.test],
    ]);
    assert.match(
      briefOf('bent'),
      /## Concerns[^]*gave no reason[^]*Three is what[^]*\n-.*\(2\), 4\);\n\+.*\(2\), 3\);[^]*Review commit/,
    );
    assert.equal(pullOf('bent').isDraft, true);
    assert.match(
      pullOf('bent').body,
      /<\/sub>\n\n## Concerns[^]*1 of 3 checks failed before[^]*passes now, with changed tests/,
    );

    cast(box, 'bent', 'fix-1').on(/Put the test back/, editing({ ...one.files, ...one.repair }, done()));
    const revised = await box.json<TeamStatus>(['team', 'revise', 'bent', 'Put the test back', '--wait']);
    assert.deepEqual(kindsOf(revised), [['tests-changed', '2', two.test]]);
    assert.equal(revised.finalCheck!.commit, box.git(['rev-parse', 'team/bent'], github.bare));
    assert.doesNotMatch(pullOf('bent').body, /This is a draft/);
  });

  it("publishes a messy agent's work, without its token or its scratch file", async () => {
    const messy = cast(box, 'messy', 'engineer-1');
    messy.messy(one);
    const status = await run('messy', [{ checks: [one.check] }]);
    assert.deepEqual(
      [status.phase, kindsOf(status)],
      ['done', [['left-out', '1', 'scratch.txt']]],
      status.reason!,
    );
    assert.match(messy.heard(/in none of your commits/).join(), /scratch\.txt/);
    const [told] = messy.heard(/must not be published/);
    assert.match(told, /src\/one\.js:2: a GitHub token/);

    const { body, isDraft } = pullOf('messy');
    const history = box.git(['log', '-p', '--all'], github.bare) + box.git(['log', '-p', 'team/messy']);
    assert.deepEqual([isDraft, [told, body, history].some((text) => text.includes(TOKEN))], [false, false]);
    assert.equal(box.git(['diff', '--name-only', 'main', 'team/messy'], github.bare), one.source);
    const saved = await waitFor('the scratch file to be saved', async () => {
      const { groups } = await box.json<TeamStatus>(['status', 'messy']);
      return /genie rescue restore (\S+)/.exec(groups[0].detail ?? '')?.[1];
    });
    const { folder } = await box.json(['rescue', 'restore', saved]);
    assert.equal(readFileSync(`${folder}/scratch.txt`, 'utf8').trim(), 'Try this');
    assert.ok((await box.genie(['status', 'messy'])).stdout.includes(saved));
  });
});
