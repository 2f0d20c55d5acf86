import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  asAgent,
  commitFiles,
  converse,
  gate,
  killController,
  needsSandbox,
  PROVIDERS,
  say,
  shell,
  tell,
  useSandbox,
  waitFor,
  writeFiles,
} from '../rig';

describe('team merge', () => {
  needsSandbox();
  const box = useSandbox();
  const read = (file: string) => readFileSync(path.join(box.repo, file), 'utf8');
  const failure = async (...args: string[]) => JSON.parse((await box.genie([...args, '--json'])).stdout);

  for (const provider of PROVIDERS) {
    it(`lands the work of a sandboxed ${provider} agent, which resolves a conflict first`, async () => {
      const file = `${provider}.txt`;
      commitFiles(box, box.repo, { [file]: 'old\n' });
      await box.json(['spawn', provider, '--worktree', '--sandbox', '--provider', provider]);
      const agent = await box.waitForAgent(provider, { activity: 'idle' });
      const ending = gate(say('Done.'));
      box.model.on(`Fix ${file}.`, shell(`echo theirs > ${file}; genie team merge ${provider}`), ending);
      await tell(box, provider, `Fix ${file}.`);
      assert.match(JSON.stringify(await ending.reached()), /An agent may not use this command/);
      assert.match((await failure('team', 'merge', provider)).message, /Still at work/);
      ending.release();
      await box.waitForAgent(provider, { activity: 'done' });
      assert.match((await asAgent(box, agent, ['team', 'merge', provider])).stderr, /may not merge a team/);
      assert.match(
        (await box.genie(['status', provider])).stdout,
        new RegExp(`modified +${file} +uncommitted`),
      );

      commitFiles(box, box.repo, { [file]: 'mine\n' });
      const done = await box.genie(['team', 'done', provider, '--message', 'Fix the text']);
      assert.match(
        done.stdout,
        new RegExp(`1 commit, 1 file.*Fix the text.*'genie team merge ${provider}'`, 's'),
      );
      const conflict = await failure('team', 'merge', provider);
      assert.deepEqual([conflict.error, conflict.files, read(file)], ['merge_conflict', [file], 'mine\n']);

      box.model.on(`- ${file}`, shell(`grep -q '^<<<' ${file} && echo both > ${file}`), say('Resolved.'));
      assert.equal((await failure('team', 'merge', provider, '--hand-over')).agent, provider);
      const { userTexts } = await box.model.waitForRequest(`- ${file}`);
      assert.match(userTexts.join(), /Fix .*conflicts with main/s);
      await box.waitForAgent(provider, { activity: 'done' });
      const merged = await box.genie(['team', 'merge', provider, '--squash', '--check', `grep both ${file}`]);
      assert.match(merged.stdout + merged.stderr, /^Merged team\/\w+ into main, squashed as/);
      assert.deepEqual([read(file), box.git(['status', '-s'])], ['both\n', '']);
      const outcome = async () =>
        (await box.json(['report'])).teams.find(({ name }: any) => name === provider).outcome;
      assert.equal(await outcome(), 'merged');

      box.model.on(`More, ${provider}.`, shell(`echo more >> ${file}`));
      await converse(box, provider, `More, ${provider}.`);
      assert.equal(await outcome(), 'active');
      await box.json(['team', 'merge', provider, '--squash']);
      assert.equal(read(file), 'both\nmore\n');
      assert.match((await box.genie(['team', 'disband', provider])).stdout, /Its work is merged into main/);
    });
  }

  it("checks with the set-up's files, and leaves the checkout whole when the controller dies as that moves", async () => {
    const [reached, released] = [path.join(box.root, 'reached'), path.join(box.root, 'released')];
    commitFiles(box, box.repo, { '.gitattributes': 'slow.txt filter=slow\n', '.gitignore': 'installed\n' });
    box.writeSettings({ teams: { setup: 'touch installed' } });
    // The team is called slow-2, and is merged by its agent's name.
    box.git(['branch', 'team/slow']);
    const { worktree } = await box.json(['spawn', 'slow', '--worktree', '--provider', 'shell']);
    writeFiles(worktree, { 'a.txt': 'a\n', 'slow.txt': 'slow\n', 'z.txt': 'z\n' });
    const wait = `touch ${reached}; until [ -f ${released} ]; do sleep 0.1; done; echo Smudging >&2`;
    box.git(['config', 'filter.slow.smudge', `if [ -d .git ]; then ${wait}; fi; cat`]);
    box.git(['config', 'filter.slow.clean', 'cat']);
    box.git(['config', 'filter.slow.required', 'true']);

    const merging = failure('team', 'merge', 'slow', '--check', 'test -f installed');
    await waitFor('the checkout to be half written', () => existsSync(reached));
    await killController(box);
    assert.equal((await merging).error, 'controller_lost');
    writeFileSync(released, '');
    await waitFor(
      'the base to move',
      () => box.git(['rev-parse', 'main']) === box.git(['rev-parse', 'team/slow-2']),
    );
    assert.deepEqual([read('slow.txt'), read('z.txt'), box.git(['status', '-s'])], ['slow\n', 'z\n', '']);
    assert.equal((await box.json(['team', 'merge', 'slow'])).outcome, 'already-merged');
    assert.equal((await box.json(['status', 'slow-2'])).mergedInto, 'main');
    assert.doesNotMatch(box.git(['worktree', 'list']), /--merge/);
  });
});
