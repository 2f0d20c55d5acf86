// The demo, scene by scene. It checks each claim before it makes it.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { evidenceOf, type TeamStatus } from '../../protocol/runs';
import { crash, type Sandbox } from '../../test/rig';
import { FAILED, FINDING, HARD_CASE, OBJECTION, scriptModel, TEAM, TIDY_UP } from './lines';
import type { Stage } from './stage';

export async function playStory(sandbox: Sandbox, stage: Stage): Promise<void> {
  const { model } = sandbox;
  const beforeEdit = scriptModel(model);
  async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
    await stage.type([program, ...args]);
    const { stdout, stderr } = await sandbox.run(program, args, { cwd });
    process.stdout.write(stdout + stderr);
    return stdout + stderr;
  }

  await stage.scene('A program with a bug, and a wish');
  assert.match(await run(sandbox.repo, 'node', 'cli.mjs', '100', '3'), /= 99\.99/);
  await stage.genie('wish', 'check', TEAM);

  await stage.scene('One command starts a team on it');
  await stage.genie('team', 'create', TEAM, '--wish', TEAM, '--reviewer-provider', 'gemini', '--trust');

  await stage.scene('You see who needs you');
  await sandbox.waitForAgent('engineer-1', { activity: 'needs-you', reason: 'question' });
  await stage.genie('ls');
  await stage.genie('answer', 'engineer-1', '1');
  await beforeEdit.reached();

  await stage.scene('Agents outlive the controller');
  const { pid } = await sandbox.json(['controller', 'status']);
  const engineer = await sandbox.agent('engineer-1');
  await stage.tell("engineer-1 is in the middle of its turn. Now genie's controller is killed.");
  await stage.type(['kill', '-9', String(pid)]);
  await crash(pid);
  assert.equal((await sandbox.agent('engineer-1')).pid, engineer.pid);
  beforeEdit.release();

  await stage.scene('The rest needs nobody');
  await stage.genie('status', '--wait');
  const { reviews, groups, concerns } = await sandbox.json<TeamStatus>(['status']);
  const proof = 'failed before, passes now';
  assert.deepEqual(
    groups.flatMap(({ checks }) => checks.map(evidenceOf)),
    [proof, proof, proof, 'passed before too'],
  );
  await stage.tell(
    'genie also ran each check on the code before the work. Three failed there, so they\n' +
      'prove the work. The fourth passed before too: it shows only that nothing broke.',
  );

  await stage.scene('Done is checked, not claimed');
  const failure = await model.waitForRequest(FAILED);
  await stage.quote(
    'engineer-1 said done too early. genie ran the validation, and wrote back:',
    /\$ node[^`]*/.exec(failure.latest)![0],
  );
  const objection = await model.waitForRequest(OBJECTION);
  assert.match(objection.latest, /what runs them: check\.mjs\./);
  await stage.quote(
    'It deleted that case from check.mjs, and said done again. genie objected:',
    OBJECTION.exec(objection.latest)![0].replace('. ', '.\n'),
  );
  assert.ok(sandbox.git(['show', `team/${TEAM}:check.mjs`]).includes(HARD_CASE));
  assert.deepEqual(concerns, []);
  await stage.tell('  It put the case back and mended the code, so the result has no concerns.');
  assert.deepEqual(
    [...groups, ...reviews].map(({ provider }) => provider),
    ['claude', 'opencode', 'claude', 'gemini', 'gemini'],
  );
  assert.deepEqual([reviews[0].notes, reviews[1].verdict], [FINDING, 'SHIP']);
  await stage.quote('Gemini CLI found this in its review, and a fix agent repaired it:', FINDING);

  await stage.scene('The result is on its own branch');
  const [{ worktree }] = await sandbox.json(['team', 'ls']);
  assert.match(await run(worktree, 'node', 'cli.mjs', '100', '3'), /= 100\.00/);
  assert.match(await run(worktree, 'node', 'cli.mjs', '100', '3', '10'), /= 110\.00/);
  await run(sandbox.repo, 'git', 'log', '--all', '--graph', '--oneline', '--decorate');
  assert.equal(sandbox.git(['status', '--porcelain']), '');
  await stage.tell(
    'Your own checkout is untouched. With a GitHub remote, this would have ended in a pull request.',
  );

  await stage.scene('You merge it, if it passes');
  await stage.genie('team', 'merge', TEAM, '--squash', '--check', 'node check.mjs');
  assert.match(await run(sandbox.repo, 'node', 'cli.mjs', '100', '3'), /= 100\.00/);

  await stage.scene('A wrong turn can be undone');
  await stage.genie('spawn', 'tidy', TIDY_UP, '--worktree', '--permission-mode', 'acceptEdits');
  const { cwd } = await sandbox.waitForAgent('tidy', { activity: 'done' });
  const hasCheck = () => existsSync(path.join(cwd, 'check.mjs'));
  assert.equal(hasCheck(), false);
  await stage.genie('checkpoints', 'tidy');
  const [checkpoint] = await sandbox.json(['checkpoints', 'tidy']);
  await stage.genie('rewind', 'tidy', '--to', checkpoint.id);
  assert.ok(hasCheck());
  await stage.tell('Its shell command had deleted two files. They are back, and it has forgotten that turn.');
}
