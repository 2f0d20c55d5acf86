import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { evidenceOf, type TeamStatus } from '../../protocol/runs';
import {
  crash,
  done,
  gate,
  needsSandbox,
  processesOfChecks,
  shell,
  told,
  useSandbox,
  verdict,
  waitFor,
  waitForEnd,
  waitForStatus,
  writeFile,
  writeWish,
} from '../rig';

describe("a wish's checks in the sandbox", function () {
  this.timeout(400_000);
  needsSandbox();
  const box = useSandbox();

  function start(name: string, validation: string, ...flags: string[]) {
    box.model.on(told(name, 'engineer', 'Your assignment'), writeFile(`${name}.txt`, 'made\n'), done());
    writeWish(box.repo, name, [{ validation }]);
    return box.genie(['team', 'create', name, '--wish', name, '--allow-outside', ...flags]);
  }

  before(() => {
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done());
    mkdirSync(path.join(box.home, '.cache'), { recursive: true });
  });

  it('asks a person about a refusal at no cost to the agent, and opens it for the repository', async () => {
    const marker = path.join(box.home, '.cache/browser/marker');
    const { stdout, stderr } = await start(
      'cache',
      'mkdir -p ~/.cache/browser\ntouch ~/.cache/browser/marker\ntest -f cache.txt',
    );
    assert.match(stdout, /Sandbox: +on/);
    assert.match(stderr, /will run these commands, in a sandbox:/);

    const blocked = await waitForEnd(box, 'cache');
    assert.deepEqual(
      [blocked.phase, blocked.sandboxed, blocked.groups[0].attempts, blocked.refused],
      [
        'blocked',
        true,
        0,
        [{ what: 'write ~/.cache/browser', opening: { setting: 'write', value: '~/.cache/browser' } }],
      ],
    );
    assert.equal(existsSync(marker), false);
    const shown = (await box.genie(['status', 'cache'])).stdout;
    assert.match(
      shown,
      /sandboxed[^]*sandbox\.write[^]*genie team continue cache --open '~\/\.cache\/browser'/,
    );

    const refusal = gate();
    box.model.on('Open it yourself', shell("genie team continue cache --open '~/.cache/browser'"), refusal);
    await box.json(['send', 'Open it yourself', '--to', 'cache/team-lead']);
    assert.match(
      (await refusal.reached()).toolResults[0].text,
      /An agent may not decide on what the sandbox refused/,
    );
    refusal.release();
    assert.match((await box.genie(['team', 'continue', 'cache', '--open', '~'])).stderr, /not on offer/);

    await box.json(['team', 'continue', 'cache', '--open', '~/.cache/browser']);
    const ended = await waitForEnd(box, 'cache');
    assert.deepEqual(
      [ended.phase, ended.refused, ended.groups[0].attempts, ended.groups[0].checks.map(evidenceOf)],
      ['done', undefined, 1, ['failed before, passes now']],
    );
    assert.ok(existsSync(marker));
    assert.deepEqual(box.model.requestsFor(/The validation ended/), []);
    assert.deepEqual(JSON.parse(readFileSync(box.paths.settings, 'utf8')), {
      repositories: { [box.repo]: { sandbox: { write: ['~/.cache/browser'] } } },
    });
  });

  it('gives the failure to the agent once a person has left it closed', async () => {
    const marker = path.join(box.repo, 'marker');
    const complaint = gate();
    box.model.on(told('closed', 'engineer', 'The validation ended'), complaint);
    await start('closed', `touch ${marker}`, '--trust');
    const blocked = await waitForEnd(box, 'closed');
    assert.match(blocked.reason!, /not offered to open: the main checkout/);
    assert.doesNotMatch(blocked.reason!, /--open/);

    await box.json(['team', 'continue', 'closed']);
    assert.match((await complaint.reached()).latest, /The sandbox refused to let a check write/);
    const { phase, groups } = await box.json<TeamStatus>(['status', 'closed']);
    assert.deepEqual([phase, groups[0].state, groups[0].attempts], ['active', 'working', 1]);
    assert.equal(existsSync(marker), false);
    await box.json(['team', 'disband', 'closed', '--force']);
  });

  it('leaves no process of a check behind when the controller is killed', async () => {
    const folder = box.makeFolder('signals');
    box.writeSettings({ sandbox: { write: [folder] } });
    await start(
      'crash',
      `test -f crash.txt\ntest -f ${folder}/again || { touch ${folder}/again; sleep 600; }`,
    );
    await waitFor('the check to run', () => existsSync(path.join(folder, 'again')), { timeout: 200_000 });
    const teams = await box.json<{ id: string }[]>(['team', 'ls']);
    const ofChecks = () => teams.flatMap(processesOfChecks);
    assert.ok(ofChecks().length > 0);
    await crash((await box.json(['controller', 'status'])).pid);
    await waitForStatus(box, 'crash', ({ phase }) => phase === 'done');
    assert.deepEqual(ofChecks(), []);
  });

  it('is found in order by doctor', async () => {
    const { checks } = await box.json(['doctor']);
    assert.equal(checks.find(({ name }: any) => name === 'sandbox').state, 'ok');
  });
});

describe('a wish where no sandbox can start', function () {
  this.timeout(400_000);
  const box = useSandbox();

  before(() => {
    const folder = box.makeFolder('broken');
    const failing = '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1\n';
    writeFileSync(path.join(folder, 'bwrap'), failing, { mode: 0o755 });
    box.env.PATH = `${folder}${path.delimiter}${box.env.PATH}`;
    box.writeSettings({ sandbox: { enabled: true } });
    writeWish(box.repo, 'plain', [{ validation: 'test -f plain.txt && touch ~/marker' }]);
  });

  if (process.platform === 'linux') {
    it('is refused before anything is created, as is a sandboxed agent, and doctor says why', async () => {
      const wish = await box.genie([
        'team',
        'create',
        'plain',
        '--wish',
        'plain',
        '--allow-outside',
        '--json',
      ]);
      assert.match(wish.stdout + wish.stderr, /sandbox_unavailable/);
      assert.match(
        wish.stdout + wish.stderr,
        /No sandbox can start here.*(namespaces|install).*--no-sandbox/,
      );
      assert.match((await box.genie(['spawn', 'engineer', '--sandbox'])).stderr, /No sandbox can start here/);
      assert.deepEqual([await box.json(['team', 'ls', '--all']), await box.json(['ls', '--all'])], [[], []]);
      assert.equal(box.git(['branch', '--list', 'team/*']), '');
      assert.match((await box.genie(['doctor'])).stdout, /sandbox.*None can start[^]*--no-sandbox/);
    });
  }

  it('tells the person who approves it that an agent wants none', async () => {
    const asking = shell('genie team create unseen --wish plain --allow-outside --no-sandbox');
    box.writeSettings({ permissions: { allow: ['Bash(genie team create:*)'] } });
    box.model.on('Start the wish', asking);
    await box.json(['spawn', 'engineer', 'Start the wish']);
    const [approval] = await waitFor('the request', async () => {
      const pending = await box.json(['approval', 'list']);
      return pending.length > 0 && pending;
    });
    assert.match(JSON.stringify(approval.tool_input), /WITHOUT A SANDBOX/);
    await box.json(['kill', 'engineer']);
  });

  it('runs with --no-sandbox, and says so', async () => {
    box.model.on(told('plain', 'engineer', 'Your assignment'), writeFile('plain.txt', 'made\n'), done());
    const { stdout, stderr } = await box.genie([
      'team',
      'create',
      'plain',
      '--wish',
      'plain',
      '--allow-outside',
      '--no-sandbox',
    ]);
    assert.match(stdout, /Sandbox: +off/);
    assert.match(stderr, /with your rights and outside any sandbox/);
    const status = await waitForStatus(box, 'plain', ({ groups }) => groups[0].state === 'merged');
    assert.equal(status.sandboxed, false);
    assert.match((await box.genie(['status', 'plain'])).stdout, /no sandbox/);
    assert.ok(existsSync(path.join(box.home, 'marker')));
  });
});
