import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Report } from '../../protocol/report';
import {
  asAgent,
  ask,
  commitFiles,
  done,
  killController,
  pendingApproval,
  PROVIDERS,
  say,
  shell,
  told,
  useSandbox,
  verb,
  verdict,
  waitFor,
  waitForEnd,
  waitForStatus,
  writeFile,
  writeWish,
  type Sandbox,
} from '../rig';
import { createHost } from '../rig/fleet';
import { startGitHub, type GitHub } from '../rig/github';
import { recordNotifications } from '../rig/notifications';
import { startPostgres, type Postgres } from '../rig/postgres';

const reportOf = (box: Sandbox, cwd: string, ...flags: string[]) =>
  box.json<Report>(['report', ...flags], { cwd });

/** Runs a command of the report, as a shell would split it. */
async function follow(box: Sandbox, cwd: string, command: string): Promise<string> {
  const script = `genie() { ${box.cli.map((word) => `'${word}'`).join(' ')} "$@"; }; ${command}`;
  const { code, stdout, stderr } = await box.run('sh', ['-c', script], { cwd });
  assert.equal(code, 0, `${command}: ${stderr}`);
  return stdout;
}

describe('the morning after', function () {
  this.timeout(400_000);
  const box = useSandbox();
  let github: GitHub, outside: string, heard: ReturnType<typeof recordNotifications>;
  const eventsOf = (team: string) =>
    heard.all().flatMap(({ teamName, event }) => (teamName === team ? event : []));
  before(async () => {
    github = await startGitHub(box);
    outside = box.makeFolder('outside');
    heard = recordNotifications(box, { teams: { setup: 'true' } });
  });
  after(() => github.stop());

  it('has nothing to tell at first, and refuses a time that is none', async () => {
    const { needsYou, teams, costUsd } = await reportOf(box, outside);
    assert.deepEqual({ needsYou, teams, costUsd }, { needsYou: [], teams: [], costUsd: 0 });
    const { code, stderr } = await box.genie(['report', '--since', 'yesterday'], { cwd: outside });
    assert.deepEqual([code, /is no time/.test(stderr)], [2, true]);
  });

  it('tells of each request once, with its team, command and id, and has it answered from any folder', async () => {
    await box.json(['team', 'create', 'crew', '--no-spawn']);
    for (const provider of PROVIDERS) {
      const command = `touch '${provider} $(touch injected)'`;
      box.model.on(`Ask on ${provider}`, shell(command, { escalate: true }), say('Made it.'));
      const agent = await box.json([
        'spawn',
        provider,
        `Ask on ${provider}`,
        '--provider',
        provider,
        '--team',
        'crew',
      ]);
      const { id } = await pendingApproval(box, provider);
      const asked = await heard.waitFor(({ approvalId }) => approvalId === id);
      assert.deepEqual(
        [asked.event, asked.teamName, asked.agent.name, asked.approval.id],
        ['needs-you', 'crew', provider, id],
      );
      assert.ok(asked.command.includes(command), asked.command);
      assert.equal(asked.text, `crew/${provider} needs approval: ${command} (approval ${id.slice(0, 8)})`);

      await killController(box);
      const list = await box.genie(['approval', 'list'], { cwd: outside });
      assert.equal(
        list.stdout,
        "0 pending approvals\n1 approval waits elsewhere: 'genie approval list --everywhere' shows it.\n",
      );
      const [listed] = await box.json(['approval', 'list', '--everywhere'], { cwd: outside });
      assert.deepEqual([listed.id, listed.team, listed.workspace], [id, 'crew', box.repo]);
      const [need, ...others] = (await reportOf(box, outside, '--since', '0s')).needsYou;
      assert.deepEqual([need.kind, need.team, others], ['approval', 'crew', []]);
      await follow(box, outside, need.command);
      await heard.waitFor(
        ({ event, agent: { name } = { name: '' } }) => event === 'done' && name === provider,
      );
      assert.ok(existsSync(path.join(agent.cwd, `${provider} $(touch injected)`)));
    }
    await heard.flush();
    assert.deepEqual(eventsOf('crew'), ['needs-you', 'done', 'needs-you', 'done']);
  });

  it('lists a question and mail, oldest first, and keeps them from an agent of another workspace', async () => {
    box.model.on('Choose', ask('Which store?', ['Postgres', 'SQLite']), say('Chosen.'));
    await box.json(['spawn', 'asker', 'Choose', '--provider', 'claude']);
    const asker = await box.waitForAgent('asker', { reason: 'question' });
    await asAgent(box, asker, ['send', 'Good morning', '--to', 'user']);
    const { needsYou } = await reportOf(box, outside);
    assert.deepEqual(
      needsYou.map(({ kind }) => kind),
      ['prompt', 'mail'],
    );
    for (const [args, line] of [
      [['inbox'], /1 unread message is elsewhere: 'genie inbox --everywhere'/],
      [['ls'], /3 agents are elsewhere: 'genie ls --all'/],
      [['team', 'ls'], /1 team is elsewhere: 'genie team ls --all'/],
    ] as const)
      assert.match((await box.genie([...args], { cwd: outside })).stdout, line);

    const stranger = await box.json(['spawn', 'stranger', '--provider', 'shell'], { cwd: outside });
    const seen = JSON.parse((await asAgent(box, stranger, ['report', '--json'])).stdout);
    assert.deepEqual([seen.needsYou, seen.teams, seen.costUsd], [[], [], 0]);
    assert.equal((await asAgent(box, stranger, ['inbox', '--everywhere'])).stdout, 'No unread mail.\n');
    await box.json(['kill', stranger.id]);

    await follow(box, outside, needsYou[0].command.replace('<choice>', '2'));
    assert.match(await follow(box, outside, needsYou[1].command), /Good morning/);
    await box.waitForAgent('asker', { activity: 'done' });
    assert.deepEqual((await reportOf(box, outside)).needsYou, []);
  });

  it('follows a wish from blocked to merged, and keeps its outcome, concerns and cost', async () => {
    writeWish(box.repo, 'night', [{ validation: 'test -f one' }, { after: '1' }]);
    box.model.on(
      'is group 1 of the wish "night"',
      shell('genie report --json'),
      verb('blocked', {}, { reason: 'No key' }),
    );
    box.model.on('is to be tried again', writeFile('one', '1\n'), shell('git add one'), done());
    box.model.on('is group 2 of the wish "night"', writeFile('two', '2\n'), shell('git add two'), done());
    box.model.on(told('night', 'engineer', 'not merged'), done());
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done('Made it.'));
    github.ci(() => [{ name: 'test', conclusion: 'success' }]);
    await box.json(['team', 'create', 'night', '--wish', 'night']);
    assert.equal((await waitForEnd(box, 'night')).phase, 'blocked');
    await heard.waitFor(({ event }) => event === 'team-blocked');
    const blocked = await reportOf(box, outside, '--since', '2999-01-01');
    assert.deepEqual(
      blocked.needsYou.map(({ kind, command }) => [kind, command]),
      [['blocked', 'genie team continue night']],
    );
    assert.equal(blocked.teams[0].name, 'night');
    const inSandbox = box.model
      .requestsFor('is group 1 of the wish "night"')
      .flatMap(({ toolResults }) => toolResults);
    assert.match(inSandbox[0].text, /"teams":\[\{"name":"night"/);

    await follow(box, outside, blocked.needsYou[0].command);
    await waitForStatus(box, 'night', ({ pullRequest }) => pullRequest?.checks === 'passing');
    await heard.waitFor(({ event }) => event === 'pr-green');
    await killController(box);
    github.merge(1);
    await waitForStatus(box, 'night', ({ pullRequest }) => pullRequest?.state === 'merged');
    await heard.waitFor(({ event }) => event === 'pr-merged');
    await box.genie(['team', 'disband', 'night', '--force']);
    await heard.flush();
    assert.deepEqual(eventsOf('night'), ['team-blocked', 'team-done', 'pr-green', 'pr-merged']);

    const report = await reportOf(box, outside);
    const night = report.teams.find(({ name }) => name === 'night')!;
    assert.deepEqual(
      [
        night.workspace,
        night.phase,
        night.outcome,
        night.pullRequest?.state,
        night.concerns.map(({ kind }) => kind),
      ],
      [box.repo, 'disbanded', 'merged', 'merged', ['unchecked']],
    );
    const costOf = async (...flags: string[]) =>
      (await box.json(['usage', ...flags]))
        .reduce((sum: number, row: any) => sum + row.costUsd, 0)
        .toFixed(6);
    assert.ok(night.costUsd > 0);
    assert.deepEqual(
      [night.costUsd.toFixed(6), report.costUsd.toFixed(6)],
      [await costOf('--team', 'night'), await costOf('--all')],
    );
    const { stdout } = await box.genie(['report'], { cwd: outside });
    assert.match(stdout, /night +\S+ +merged +\S*\$\S+ +1 +#1 merged\n.*pull\/1\n.*has no check/);

    box.git(['update-ref', '-d', 'refs/heads/team/night']);
    await box.json(['team', 'create', 'night', '--no-spawn']);
    await waitFor('the old team to be history', async () => {
      const { teams } = await reportOf(box, outside, '--since', '1s');
      return (
        teams.every(({ phase }) => phase !== 'disbanded') &&
        teams.find(({ name }) => name === 'night')?.costUsd === 0
      );
    });
  });

  it('tells once that gh is signed out, however many pull requests that stops', async () => {
    for (const name of ['left', 'right']) {
      commitFiles(box, (await box.json(['team', 'create', name, '--no-spawn'])).worktree, { [name]: name });
      await box.json(['team', 'pr', name]);
    }
    github.signOut();
    for (const name of ['left', 'right'])
      await waitForStatus(box, name, ({ pullRequest }) => pullRequest?.unread?.kind === 'signed-out');
    await heard.flush();
    assert.equal(heard.all().filter(({ event }) => event === 'pr-unfollowed').length, 1);
    const { needsYou } = await reportOf(box, outside);
    assert.deepEqual(
      needsYou.map(({ command }) => command),
      ['gh auth login --hostname github.com'],
    );
  });
});

describe('the report of a fleet', function () {
  this.timeout(300_000);
  let server: Postgres, laptop: Sandbox, box: Sandbox;
  before(async () => {
    server = await startPostgres();
    const url = await server.createDatabase();
    [laptop, box] = [await createHost(url, 'laptop'), await createHost(url, 'box')];
  });
  after(async () => {
    await Promise.all([laptop?.dispose(), box?.dispose()]);
    await server?.stop();
  });

  it('covers a repository that only another host has, and names that host once it is unreachable', async () => {
    const [far, outside] = [box.makeRepo('far'), laptop.makeFolder('outside')];
    const request = (input: string) =>
      box.json(['approval', 'request', '--tool', 'Deploy', '--input', input, '--agent', 'ci'], { cwd: far });
    await box.json(['team', 'create', 'auth', '--no-spawn'], { cwd: far });
    const [first, second] = [await request('staging'), await request('production')];
    const online = await reportOf(laptop, outside);
    assert.deepEqual(
      online.needsYou.map(({ title, text }) => `${title}: ${text}`),
      ['ci@box needs approval: Deploy: staging', 'ci@box needs approval: Deploy: production'],
    );
    assert.deepEqual(
      online.teams.map(({ name, host, workspace }) => [name, host, workspace]),
      [['auth', 'box', far]],
    );
    assert.match(
      (await laptop.genie(['approval', 'list'], { cwd: outside })).stdout,
      /2 approvals wait elsewhere/,
    );
    assert.match(
      await follow(laptop, outside, online.needsYou[0].command),
      new RegExp(`${first.id} resolved: allow`),
    );
    assert.match(await follow(laptop, outside, 'genie team done auth@box'), /is done/);

    await box.json(['controller', 'stop']);
    await waitFor(
      'box to be unreachable',
      async () => (await reportOf(laptop, outside)).unreachable[0]?.host === 'box',
    );
    const { stdout } = await laptop.genie(['report'], { cwd: outside });
    assert.match(
      stdout,
      new RegExp(`^Unreachable.*: box \\(last seen[^]*${second.id.slice(0, 8)}[^]*auth@box +far +done`),
    );
  });
});
