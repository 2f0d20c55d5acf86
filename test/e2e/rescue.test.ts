import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { useSandbox } from '../rig';

describe('genie rescue', () => {
  const box = useSandbox();
  const names = async (...flags: string[]) =>
    (await box.json(['rescue', 'ls', ...flags])).map(({ name }: any) => name);
  const disband = async (team: string, work?: string) => {
    const { worktree } = await box.json(['team', 'create', team, '--no-spawn']);
    if (work) writeFileSync(path.join(worktree, work), 'work');
    return (await box.genie(['team', 'disband', team, '--force'])).stdout;
  };

  it('lists and restores a removed worktree, and deletes its work only when told to', async () => {
    assert.match(
      await disband('auth', 'plan.md'),
      /: plan.md\nTo get it all back, run: genie rescue restore auth-1/,
    );
    await disband('idle');
    await disband('other', 'notes.md');
    assert.deepEqual(
      [await names(), await names('--all')],
      [
        ['other-1', 'auth-1'],
        ['other-1', 'idle-1', 'auth-1'],
      ],
    );
    assert.match(
      (await box.genie(['rescue', 'ls', 'auth'])).stdout,
      /^NAME.*\nauth-1 +the team's +\d{4}-.* plan.md\n$/,
    );

    const { folder, branch } = await box.json(['rescue', 'restore', 'auth', '--to', '../back']);
    assert.deepEqual(
      [readFileSync(path.join(folder, 'plan.md'), 'utf8'), box.git(['branch', '--show-current'], folder)],
      ['work', branch],
    );
    const again = await box.genie(['rescue', 'restore', 'auth', '--to', '../back']);
    assert.deepEqual([again.code, /overwrites nothing/.test(again.stderr)], [1, true]);

    assert.match(
      (await box.genie(['clean', '--dry-run'])).stdout,
      /Would delete 1 worktree from the trash.*\nThe trash keeps 2/,
    );
    await box.json(['clean', '--force']);
    assert.match((await box.genie(['rescue', 'rm', 'auth-1'])).stderr, /holds unsaved work: plan.md/);
    assert.deepEqual(await names('--all'), ['other-1', 'auth-1']);
    await box.json(['rescue', 'rm', 'auth-1', '--force']);
    assert.match((await box.genie(['clean', '--unsaved'])).stdout, /with the unsaved work of other-1/);
    assert.deepEqual([await names('--all'), existsSync(folder)], [[], true]);
  });

  it('is refused to an agent', async () => {
    const { id } = await box.json(['spawn', 'helper', '--provider', 'shell']);
    for (const words of [['ls'], ['restore', 'auth'], ['rm', 'auth', '--force']]) {
      const { stdout } = await box.genie(['rescue', ...words, '--json'], { env: { GENIE_SESSION: id } });
      assert.equal(JSON.parse(stdout).error, 'forbidden');
    }
  });
});
