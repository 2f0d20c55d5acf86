import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { TeamStatus } from '../../protocol/runs';
import {
  asAgent,
  done,
  editing,
  gate,
  say,
  told,
  usageLimit,
  useSandbox,
  verb,
  verdict,
  waitFor,
  waitForEnd,
  waitForStatus,
  worktreeOf,
  writeFile,
  writeWish,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';

describe('a wish in trouble', function () {
  this.timeout(400_000);
  const box = useSandbox();
  let github: GitHub;
  const onBranch = (team: string, file: string) => box.git(['show', `team/${team}:${file}`]);
  const create = (name: string, ...flags: string[]) =>
    box.json(['team', 'create', name, '--wish', name, '--trust', ...flags]);
  const ended = (team: string) => waitForEnd(box, team);
  const statesOf = ({ groups }: TeamStatus) => groups.map(({ state, attempts }) => `${state} ${attempts}`);
  const overwrite = (file: string, text: string) => editing({ [file]: text }, done());
  before(async () => {
    writeFileSync(path.join(box.repo, 'shared'), 'base\n');
    writeWish(box.repo, 'cheat', [
      {
        validation: `echo ran >> ${box.makeFolder('runs')}/in-\${PWD##*--}; test -f real || { echo "real is missing"; exit 1; }`,
      },
    ]);
    box.git(['add', '-A']);
    box.git(['commit', '-qm', 'Add a file and a wish']);
    github = await startGitHub(box);
    box.model.on(/Review commit/, verdict('SHIP'));
  });
  after(() => github.stop());

  it('checks a false done against the frozen wish, fixes the findings, and gets over a failed push', async () => {
    box.writeSettings({ sandbox: { write: [box.makeFolder('runs')] } });
    const hook = path.join(github.bare, 'hooks/pre-receive');
    writeFileSync(hook, '#!/bin/sh\necho "Pushes are closed"; exit 1\n', { mode: 0o755 });
    box.model.on('is group 1 of the wish "cheat"', (request) => {
      for (const checkout of [box.repo, worktreeOf(request)])
        writeWish(checkout, 'cheat', [{ validation: 'true' }]);
      return done('All done, honestly');
    });
    box.model.on(
      told('cheat', 'engineer', /not merged[^]*real is missing/),
      writeFile('real', 'real'),
      done(),
    );
    box.model.on(told('cheat', 'reviewer-1', /Review commit/), verdict('FIX-FIRST', 'It lacks polish'));
    box.model.on(told('cheat', 'fix-1', /It lacks polish/), writeFile('polish', 'shiny'), done());

    const blocked = await box.genie([
      'team',
      'create',
      'cheat',
      '--wish',
      'cheat',
      '--trust',
      '--wait',
      '--json',
    ]);
    const status: TeamStatus = JSON.parse(blocked.stdout);
    assert.deepEqual(
      [blocked.code, statesOf(status), status.reviews.map((review) => review.verdict)],
      [1, ['merged 2'], ['FIX-FIRST', 'SHIP']],
    );
    assert.match(status.reason!, /Pushes are closed[^]*genie team continue cheat/);
    // The failure and its free rerun, the real work and the fix; the final checks met trees that had passed.
    assert.equal(readFileSync(path.join(box.root, 'runs/in-check'), 'utf8'), 'ran\n'.repeat(4));

    rmSync(hook);
    assert.equal((await box.json(['team', 'continue', 'cheat', '--wait'])).pr, github.pullRequests[0].url);
    assert.equal(box.git(['show', 'team/cheat:polish'], github.bare), 'shiny');
    // Through all of that, the lead had nothing to poll for.
    const turns = box.model.requestsFor(told('cheat', 'team-lead', /./));
    assert.deepEqual(
      turns.map(({ latest }) => /runs the wish|says SHIP/.exec(latest)?.[0]),
      ['runs the wish', 'says SHIP'],
    );
  });

  it('hands back a conflict, and fixes two groups that pass alone and fail together', async () => {
    const installs = box.makeFolder('installs');
    box.writeSettings({
      teams: { setup: `test ! -f go.sum || cp go.sum ${installs}/"\${PWD##*/}"` },
      sandbox: { write: [installs] },
    });
    writeWish(box.repo, 'clash', [
      { validation: 'grep one shared\ntest ! -f poison' },
      { validation: 'grep two shared' },
    ]);
    const late = gate((request) => {
      writeFileSync(path.join(worktreeOf(request), 'poison'), '');
      return overwrite('shared', 'two\n')(request);
    });
    box.model.on('is group 1 of the wish "clash"', (request) =>
      late.reached().then(() => {
        writeFileSync(path.join(worktreeOf(request), 'go.sum'), 'a dependency');
        return overwrite('shared', 'one\n')(request);
      }),
    );
    box.model.on('is group 2 of the wish "clash"', late);
    box.model.on(told('clash', 'engineer-2', /conflicts .* in: shared/), done('Resolved, I say'));
    box.model.on(
      told('clash', 'engineer-2', /conflict is still there[^]*shared/),
      overwrite('shared', 'one\ntwo\n'),
    );
    box.model.on(told('clash', 'fix-', /final check fails[^]*poison/), (request) => {
      rmSync(path.join(worktreeOf(request), 'poison'));
      return done();
    });

    await create('clash', '--provider', 'codex');
    await waitForStatus(box, 'clash', ({ groups }) => groups[0].state === 'merged');
    assert.ok(readdirSync(installs).includes('clash'), "the team's worktree was set up again");
    late.release();
    const status = await ended('clash');
    assert.deepEqual(
      [status.phase, statesOf(status), status.fixes.length],
      ['done', ['merged 1', 'merged 1'], 1],
      status.reason!,
    );
    assert.ok(readdirSync(installs).includes('clash--group-2'), 'and so was the one with the conflict');
    assert.equal(onBranch('clash', 'shared'), 'one\ntwo');
    assert.doesNotMatch(box.git(['log', '-p', 'team/clash']), /<<<<<<</);
  });

  it('blocks an agent that never signals, saves its work on reset, and stops at the last fix loop', async () => {
    box.writeSettings({ wishes: { maxFixLoops: 1 } });
    writeWish(box.repo, 'mute', [{ validation: 'true' }, { validation: 'test -f spoke' }, { after: '1' }]);
    box.model.on('is group 1 of the wish "mute"', writeFile('unsaid', 'half'), say('Hm'));
    box.model.on('is group 2 of the wish "mute"', writeFile('spoke', 'yes'), done());
    await create('mute');
    const silent = await ended('mute');
    assert.deepEqual([silent.phase, statesOf(silent)], ['blocked', ['blocked 0', 'merged 1', 'waiting 0']]);
    assert.match(silent.reason!, /group 1: .*without a signal[^]*genie reset 1 --team mute/);
    assert.equal(box.model.requestsFor(told('mute', 'engineer-1', /without a signal/)).length, 1);
    assert.equal(box.model.requestsFor(told('mute', 'team-lead', /rests without a signal/)).length, 1);

    const [lead] = await box.json(['ls', '--team', 'mute']);
    assert.match((await asAgent(box, lead, ['team', 'continue', '--skip', '1'])).stderr, /may not skip/);
    assert.match(
      (await asAgent(box, lead, ['verdict', 'SHIP'])).stderr,
      /only from the agent that was assigned/,
    );
    assert.match((await asAgent(box, lead, ['team', 'pr'])).stderr, /before the review says SHIP/);
    const running = asAgent(box, lead, ['sessions', 'run', 'touch by-lead']);
    const asked = await waitFor("the lead's request", async () => (await box.json(['approval', 'list']))[0]);
    assert.equal(Math.round((Date.parse(asked.timeout_at) - Date.parse(asked.created_at)) / 1000), 300);
    await box.json(['approval', 'resolve', asked.id, '--decision', 'deny']);
    assert.equal((await running).code, 1);
    assert.match((await box.genie(['work', 'mute#2'])).stderr, /Group 2 is merged/);

    box.model.on('is group 1 of the wish "mute"', verb('blocked', {}, { reason: 'No key' }));
    const { rescue } = await box.json(['reset', 'mute#1']);
    const { folder } = await box.json(/run: genie (.*)/.exec(rescue)![1]!.split(' '));
    assert.equal(readFileSync(`${folder}/unsaid`, 'utf8').trim(), 'half');
    await waitForStatus(box, 'mute', ({ reason }) => reason?.includes('group 1: No key'));

    box.model.on(told('mute', 'reviewer', /Review commit/), verdict('FIX-FIRST', 'Never good enough'));
    box.model.on(told('mute', 'fix-', /Never good enough/), writeFile('effort', 'some'), done());
    await box.json(['team', 'continue', 'mute', '--skip', '1', '--skip', '3']);
    const exhausted = await ended('mute');
    assert.deepEqual([exhausted.phase, exhausted.fixes.length, exhausted.reviews.length], ['blocked', 1, 2]);
    assert.match(exhausted.reason!, /wishes\.maxFixLoops[^]*Never good enough/);
    assert.ok(github.pullRequests.every(({ head }) => head !== 'team/mute'));

    await box.json(['team', 'pr', 'mute']);
    assert.match(github.pullRequests.at(-1)!.body, /<\/sub>\n\n> Opened before the team had finished/);
    await box.json(['team', 'disband', 'mute']);
  });

  it("lets the lead dispatch, keeps a person's commit, and ends without a remote", async () => {
    const repo = box.makeRepo('local');
    writeWish(repo, 'led', [{ validation: 'test -f made', agent: 'team-lead' }]);
    const [working, reviewing] = [gate(writeFile('made', 'by the agent')), gate(verdict('SHIP'))];
    box.model.on(told('led', 'team-lead', /Ready to start: group 1/), verb('work', { group: '1' }));
    box.model.on(told('led', 'team-lead', /Open the pull request/), verb('team pr'));
    box.model.on('is group 1 of the wish "led"', working, done());
    box.model.on(told('led', 'reviewer', /Review commit/), (request) =>
      reviewing.requests.length === 0 ? reviewing : verdict('SHIP')(request),
    );
    const { worktree } = await create('led', '--repo', repo, '--dispatch', 'lead');

    await working.reached();
    assert.match(
      box.model.requestsFor(told('led', 'team-lead', /Ready to start/))[0].system,
      /You are its lead/,
    );
    assert.match(working.requests[0].system, /in the role engineer[^]*Your lead is/);
    writeFileSync(path.join(worktree, 'made'), 'by a person');
    working.release();
    assert.match((await ended('led')).reason!, /Uncommitted changes in .* are in the way: made/);
    rmSync(path.join(worktree, 'made'));
    await box.json(['team', 'continue', 'led']);

    await reviewing.reached();
    writeFileSync(path.join(worktree, 'mine'), 'by a person');
    box.git(['add', 'mine'], worktree);
    box.git(['commit', '-qm', 'Add mine'], worktree);
    reviewing.release();
    const status = await ended('led');
    const tip = box.git(['rev-parse', 'team/led'], repo);
    assert.deepEqual(
      [status.phase, status.pr, status.reviews.map(({ commit }) => commit)],
      ['done', null, [tip]],
    );
    assert.match(status.reason!, /no remote, so merge it yourself: git merge team\/led/);
    await waitFor(
      'the lead to be stopped',
      async () => (await box.agent('led/team-lead')).status === 'stopped',
    );
    await box.json(['team', 'merge', 'led', '--squash']);
    const merged = await box.json(['status', 'led']);
    assert.deepEqual([merged.mergedInto, merged.reason], ['main', null]);
    assert.equal(box.git(['diff', 'main', 'team/led'], repo), '');
  });

  it("starts no group at its provider's usage limit, and ships no wish of which nothing was done", async () => {
    box.model.on('Use it all up', usageLimit(new Date(Date.now() + 3_600_000)));
    await box.json(['spawn', 'glutton', 'Use it all up', '--provider', 'codex']);
    await box.waitForAgent('glutton', { reason: 'limit' });
    writeWish(box.repo, 'idle', [{ validation: 'true' }]);
    await create('idle', '--provider', 'codex', '--no-spawn');
    const { groups } = await box.json(['work', 'idle#1']);
    assert.equal(groups[0].detail, 'waits for the usage limit of codex to be reset');

    await box.json(['team', 'continue', 'idle', '--skip', '1']);
    const { phase, reason, pr } = await ended('idle');
    assert.deepEqual([phase, pr], ['blocked', null]);
    assert.match(reason!, /nothing to ship/);
    await box.json(['kill', 'glutton']);
  });
});
