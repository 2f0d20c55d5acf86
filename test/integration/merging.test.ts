import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { newRun } from '../../controller/domain/run';
import { needsSandbox, waitFor } from '../rig';
import { read, write } from './checkout-fixture';
import { lines, MergingFixture } from './merging-fixture';

const TOKEN = `token = "ghp_${'aB3dE6gH9jK2'.repeat(3)}"\n`;

describe('team merge', () => {
  const fixture = new MergingFixture();
  const { git, commit } = fixture;
  const head = (cwd: string, name = 'HEAD') => git(cwd, 'rev-parse', name);
  const parents = (cwd: string) => git(cwd, 'log', '-1', '--format=%P').split(' ');
  const subject = (cwd: string) => git(cwd, 'log', '-1', '--format=%s');
  /** All of a checkout that a refusal must leave as it is. */
  const state = (cwd: string) =>
    [
      ['rev-parse', 'HEAD'],
      ['status', '-s', '--ignored'],
      ['diff'],
      ['diff', '--cached'],
      ['stash', 'list'],
    ].map((args) => git(cwd, ...args));
  async function start(files?: Record<string, string>) {
    const app = fixture.repository(files);
    return { app, ...(await fixture.crew(app)) };
  }

  describe('the work', () => {
    it("is on the branch after 'team done', and status follows it into the base", async () => {
      const { app, worktree, done, status, merge } = await start();
      await assert.rejects(merge(), { code: 'invalid_state', message: /nothing to merge/ });
      commit(worktree, { 'first.txt': '1\n' });
      write(worktree, { 'shared.txt': lines({ 3: 'edited' }) });
      const { commits, files, uncommitted } = (await status()).changes!;
      assert.deepEqual(
        [
          commits.map((each) => each.subject),
          files.map((file) => `${file.change} ${file.path}`),
          uncommitted,
        ],
        [['Change'], ['added first.txt', 'modified shared.txt'], ['shared.txt']],
      );
      const ended = await done();
      assert.deepEqual([ended.committed, ended.changes!.commits.length], [['shared.txt'], 2]);
      git(app, 'merge', 'team/crew');
      assert.equal(read(app, 'shared.txt'), lines({ 3: 'edited' }));
      const after = await status();
      assert.deepEqual([after.mergedInto, after.changes!.files], ['main', []]);
      assert.equal((await merge()).outcome, 'already-merged');
      write(worktree, { 'more.txt': '2\n' });
      assert.equal((await status()).mergedInto, undefined);
    });

    it('keeps secrets and markers out, also of commits that the agent made', async () => {
      const { app, worktree, merge, done, team } = await start();
      const before = state(app);
      write(worktree, { 'key.txt': TOKEN });
      await assert.rejects(merge(), { code: 'unpublishable', message: /key.txt:1.*--allow-file key.txt/s });
      await assert.rejects(done(), { message: /is stopped, but its work is not committed.*key.txt/s });
      assert.equal(head(worktree), team.baseCommit);
      commit(worktree);
      await assert.rejects(merge({ squash: true }), { code: 'unpublishable' });
      commit(worktree, { 'key.txt': '<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n' });
      await assert.rejects(merge(), { code: 'conflict_markers' });
      commit(worktree, { 'key.txt': 'none\n' });
      await assert.rejects(merge(), { code: 'unpublishable', message: /in commit.*--squash/s });
      assert.deepEqual(state(app), before);
      await merge({ squash: true });
      assert.doesNotMatch(git(app, 'log', '-p', 'main'), /ghp_/);
    });

    it("leaves out copied files, and new ones beside the agent's own commits until they are asked for", async () => {
      const app = fixture.repository({ '.worktreeinclude': 'settings.ini\n' });
      write(app, { 'settings.ini': 'mine\n' });
      const { worktree, merge, status } = await fixture.crew(app);
      write(worktree, { 'work.txt': '1\n' });
      git(worktree, 'add', 'work.txt');
      git(worktree, 'commit', '-m', 'Work');
      write(worktree, { 'scratch.txt': '2\n' });
      const first = await merge();
      assert.deepEqual([first.files, first.leftOut], [['work.txt'], ['scratch.txt']]);
      assert.match(first.warnings.join(), /scratch.txt.*--new-files/);
      assert.deepEqual([(await merge()).outcome, (await status()).mergedInto], ['already-merged', 'main']);
      assert.deepEqual((await merge({ newFiles: true })).files, ['scratch.txt']);
    });

    it('leaves out junk until it is asked for, and stops saying that committed work is not', async () => {
      const { app, worktree, merge, done, status } = await start();
      const junk = ['.DS_Store', 'debug.log', 'nohup.out', 'shared.txt.bak'];
      const files = [...junk, 'data/sample.log'].map((file) => [file, '1\n']);
      write(worktree, { ...Object.fromEntries(files), 'key.txt': TOKEN });
      await assert.rejects(done(), { code: 'unpublishable' });
      write(worktree, { 'key.txt': 'none\n' });
      write(app, { 'key.txt': 'mine\n' });
      await assert.rejects(merge(), { code: 'unsaved_work' });
      assert.equal((await status()).reason, null);
      git(app, 'clean', '-f', 'key.txt');
      const merged = await merge();
      assert.deepEqual([merged.files, merged.leftOut], [['data/sample.log', 'key.txt'], junk]);
      assert.deepEqual((await merge({ newFiles: true })).files, junk);
    });

    it("passes the repository's hooks, in its convention, and is signed", async () => {
      const app = fixture.repository();
      const key = fixture.repos.place('key');
      git(app, '-c', 'alias.keygen=!ssh-keygen -q -t ed25519 -N "" -f', 'keygen', key);
      const { worktree, merge, done } = await fixture.crew(app);
      commit(app, { 'other.txt': '1\n' });
      for (const [name, value] of Object.entries({
        'gpg.format': 'ssh',
        'user.signingKey': key,
        'commit.gpgSign': 'true',
      }))
        git(app, 'config', name, value);
      fixture.repos.hook(app, 'commit-msg', 'grep -q ^OK- "$1" || { echo "Start with OK-"; exit 1; }');
      fixture.repos.hook(app, 'pre-commit', '! git grep -q --cached FIXME');
      write(worktree, { 'work.txt': 'FIXME\n' });
      await assert.rejects(merge({ message: 'OK-1 Work' }), {
        code: 'commit_hook_failed',
        message: /pre-commit/,
      });
      write(worktree, { 'work.txt': 'fixed\n' });
      await assert.rejects(merge(), { message: /Start with OK-.*team merge crew --message/s });
      await assert.rejects(done(), { message: /not committed\. The commit-msg hook.*Go by the hook/s });
      assert.equal((await merge({ message: 'OK-1 Work' })).outcome, 'merge');
      assert.match(git(app, 'cat-file', 'commit', 'main'), /gpgsig.*\nOK-1/s);
      write(worktree, { 'work.txt': 'more\n' });
      await merge({ squash: true, message: 'OK-2 More' });
      assert.match(git(app, 'cat-file', 'commit', 'main'), /gpgsig.*\nOK-2 More/s);
    });

    it("follows an agent onto a branch of its own or a detached HEAD, but not onto the user's", async () => {
      const { app, worktree, merge } = await start();
      for (const [file, flags] of [
        ['a.txt', ['-c', 'fix']],
        ['b.txt', ['--detach']],
      ] as const) {
        git(worktree, 'switch', ...flags);
        commit(worktree, { [file]: '1\n' });
        assert.deepEqual((await merge()).files, [file]);
        assert.equal(git(worktree, 'branch', '--show-current'), 'team/crew');
      }
      git(app, 'switch', '-c', 'private');
      commit(app, { 'private.txt': '1\n' });
      git(app, 'switch', 'main');
      git(worktree, 'switch', 'private');
      await assert.rejects(merge(), { message: /is on private.*switch team\/crew/ });
    });

    it('needs a submodule commit that its remote has, and brings large files whole', async () => {
      const [library, app] = [fixture.repos.create('library'), fixture.repository()];
      write(fixture.repos.root, { '.gitconfig': '[protocol "file"]\nallow = always\n' });
      git(app, 'lfs', 'install');
      git(app, 'lfs', 'track', '*.bin');
      git(app, 'submodule', 'add', library, 'lib');
      commit(app);
      const { worktree, merge, status } = await fixture.crew(app);
      write(worktree, { 'lib/new.txt': '1\n' });
      assert.match((await status()).concerns[0].text, /The branch lacks .*lib/);
      await assert.rejects(merge(), { message: /nothing to merge\. The branch lacks .*lib/ });
      write(worktree, { 'big.bin': 'large\n' });
      const linked = commit(path.join(worktree, 'lib'), { 'new.txt': '1\n' });
      await assert.rejects(merge(), { code: 'unpublishable', message: /submodule lib/ });
      git(path.join(worktree, 'lib'), 'push', 'origin', 'HEAD:refs/heads/new');
      const { warnings } = await merge({ squash: true, check: 'grep large big.bin && test -f lib/new.txt' });
      assert.deepEqual([head(app, 'main:lib'), read(app, 'big.bin')], [linked, 'large\n']);
      assert.match(git(app, 'show', 'main:big.bin'), /^version https/);
      assert.match(warnings.join(), /git submodule update/);
    });

    it('is merged only for a person, when its agents rest, its wish has ended and no pull request is open', async () => {
      const { app, worktree, merge, done, world, teams, team } = await start();
      write(worktree, { 'work.txt': '1\n' });
      await assert.rejects(merge({}, undefined, 'agent-id'), { code: 'forbidden' });
      world.agents = [{ name: 'busy', status: 'running', provider: 'claude', progress: { turn: 'running' } }];
      await assert.rejects(merge(), { message: /Still at work in "crew": busy/ });
      world.agents = [];
      world.run = newRun([], 'auto', []);
      await assert.rejects(merge(), { message: /has not ended.*team done crew/ });
      await teams.update(team, { phase: 'blocked' });
      await assert.rejects(merge(), { message: /is blocked.*team continue crew/ });
      world.run.phase = { name: 'stopped' };
      await teams.update(team, { pr: 'https://github.com/acme/app/pull/1' });
      await assert.rejects(merge(), { message: /pull\/1 of "crew" is open/ });
      assert.equal(head(worktree), team.baseCommit);

      // An agent's own `team done` would run this with the user's rights.
      fixture.repos.hook(app, 'pre-commit', 'true');
      await done('lead-id');
      assert.match(world.asked[0]![1].action, /runs git's hooks/);
      await teams.update(team, { pr: null, wish: 'login' });
      assert.deepEqual([(await merge()).files, team.mergedInto], [['work.txt'], 'main']);
    });
  });

  describe("the user's checkout", () => {
    it('follows the base, and keeps unrelated work as it was, whatever the settings', async () => {
      const { app, worktree, merge, worktrees, team, disband, cleanable } = await start({ 'a.txt': 'a\n' });
      const moved = commit(app, { 'shared.txt': lines({ 1: 'mine' }) });
      git(app, 'config', 'merge.autoStash', 'true');
      git(app, 'config', 'branch.main.mergeOptions', '--squash --no-commit');
      write(app, { 'a.txt': 'staged\n', 'new.txt': 'staged\n' });
      git(app, 'add', '.');
      write(app, { 'a.txt': 'unstaged\n', 'untracked.txt': '', 'env.local': '' });
      const [, ...before] = state(app);
      write(worktree, { 'shared.txt': lines({ 15: 'theirs' }) });
      const merged = await merge();
      assert.deepEqual([merged.outcome, merged.checkout, merged.commit], ['merge', app, head(app)]);
      assert.deepEqual(parents(app), [moved, head(worktree)]);
      assert.equal(read(app, 'shared.txt'), lines({ 1: 'mine', 15: 'theirs' }));
      assert.deepEqual(state(app).slice(1), before);
      assert.deepEqual([worktrees.of(team).length, await cleanable()], [1, ['crew']]);
      const { team: view, rescued } = await disband();
      assert.deepEqual([view.mergedInto, rescued], ['main', []]);
    });

    it('is refused, with every file that the merge would overwrite', async () => {
      const { app, worktree, merge } = await start({
        'staged.txt': '0\n',
        'deleted.txt': '0\n',
        'hidden.txt': '0\n',
      });
      const theirs = [
        'shared.txt',
        'staged.txt',
        'deleted.txt',
        'empty.txt',
        'env.local',
        'folder',
        'file/a',
      ];
      write(worktree, Object.fromEntries([...theirs, 'hidden.txt'].map((file) => [file, 'theirs\n'])));
      git(worktree, 'add', '-f', '.');
      commit(worktree);
      git(app, 'config', 'merge.autoStash', 'true');
      write(app, { 'staged.txt': 'mine\n' });
      git(app, 'add', '.');
      rmSync(path.join(app, 'deleted.txt'));
      write(app, {
        'shared.txt': 'mine\n',
        'empty.txt': '',
        'env.local': 'mine\n',
        'folder/b.local': '',
        file: '',
      });
      const before = state(app);
      const files = [
        'deleted.txt',
        'empty.txt',
        'env.local',
        'file',
        'folder/b.local',
        'shared.txt',
        'staged.txt',
      ];
      await assert.rejects(merge(), { code: 'unsaved_work', details: { files } });
      assert.deepEqual([state(app), read(app, 'env.local')], [before, 'mine\n']);

      git(app, 'reset', '--hard');
      git(app, 'clean', '-fdx');
      git(app, 'update-index', '--assume-unchanged', 'hidden.txt');
      write(app, { 'hidden.txt': 'mine\n' });
      await assert.rejects(merge(), { message: /hidden.txt/ });
      assert.equal(read(app, 'hidden.txt'), 'mine\n');
    });

    it('takes uncommitted files that are just what the merge brings, as those that a fork has copied', async () => {
      const { app, worktree, merge } = await start({ 'deleted.txt': '0\n', 'staged.txt': '0\n' });
      for (const folder of [app, worktree]) {
        write(folder, { 'shared.txt': 'both\n', 'staged.txt': 'both\n', 'new dir/[a].txt': 'both\n' });
        rmSync(path.join(folder, 'deleted.txt'));
      }
      const tip = commit(worktree, { 'theirs.txt': '1\n', 'new dir/[a].txt': 'both\n' });
      write(app, { 'staged.txt': 'only in the index\n', 'mine.txt': '1\n' });
      git(app, 'add', 'staged.txt');
      write(app, { 'staged.txt': 'both\n' });
      await assert.rejects(merge(), { code: 'unsaved_work', details: { files: ['staged.txt'] } });

      git(app, 'add', 'staged.txt');
      write(app, { '.git/refs/heads/main.lock': '' });
      const before = state(app);
      await assert.rejects(merge(), { message: /main\.lock/ });
      assert.deepEqual([state(app), read(app, 'new dir/[a].txt')], [before, 'both\n']);

      rmSync(path.join(app, '.git/refs/heads/main.lock'));
      await merge();
      assert.deepEqual([head(app), git(app, 'status', '-s')], [tip, '?? mine.txt']);
    });

    it('gets its files back if the branch can not be written', async () => {
      const { app, worktree, merge } = await start();
      commit(worktree, { 'shared.txt': 'theirs\n', 'new.txt': '1\n' });
      write(app, { '.git/refs/heads/main.lock': '', 'mine.txt': '1\n' });
      const before = state(app);
      await assert.rejects(merge(), { message: /main\.lock/ });
      assert.deepEqual(state(app), before);
    });

    it('stays as it is on another branch, while the base moves where it is checked out, if anywhere', async () => {
      const { app, worktree, merge } = await start();
      git(app, 'switch', '-c', 'feature');
      git(app, 'tag', 'main');
      write(app, { 'work.txt': 'mine\n' });
      const before = state(app);
      const tip = commit(worktree, { 'work.txt': '1\n' });
      assert.deepEqual([(await merge()).checkout, head(app, 'refs/heads/main')], [null, tip]);
      const linked = fixture.repos.place('linked');
      git(app, 'worktree', 'add', linked, 'main');
      write(worktree, { 'work.txt': '2\n' });
      assert.deepEqual([(await merge()).checkout, read(linked, 'work.txt')], [linked, '2\n']);
      assert.deepEqual([git(linked, 'status', '-s'), state(app)], ['', before]);
    });

    it('is refused in the middle of a merge or a rebase of the base', async () => {
      const { app, worktree, merge } = await start();
      write(worktree, { 'work.txt': '1\n' });
      git(app, 'switch', '-c', 'feature');
      commit(app, { 'shared.txt': 'feature\n' });
      git(app, 'switch', 'main');
      const tip = commit(app, { 'shared.txt': 'main\n' });
      for (const command of ['merge', 'rebase']) {
        assert.throws(() => git(app, command, 'feature'));
        const before = state(app);
        await assert.rejects(merge(), { message: new RegExp(`main is in the middle of a ${command} in`) });
        assert.deepEqual([state(app), head(app, 'main')], [before, tip]);
        git(app, command, '--abort');
      }
    });
  });

  describe('the base', () => {
    it('gets the kind of merge that merge.ff asks for', async () => {
      const { app, worktree, merge } = await start();
      git(app, 'config', 'merge.ff', 'false');
      write(worktree, { 'work.txt': '1\n' });
      assert.deepEqual([(await merge()).outcome, parents(app).length], ['merge', 2]);
      git(app, 'config', 'merge.ff', 'only');
      write(worktree, { 'work.txt': '2\n' });
      await assert.rejects(merge(), { message: /only fast-forwards.*--squash/ });
      assert.deepEqual([(await merge({ squash: true })).outcome, parents(app).length], ['squash', 1]);
    });

    it("is made from the remote's or brought up to it, and nothing is pushed or squashed that is the remote's", async () => {
      const origin = fixture.repository();
      const app = fixture.repos.clone(origin);
      const published = commit(origin, { 'upstream.txt': '1\n' });
      const { worktree, merge } = await fixture.crew(app);
      write(worktree, { 'work.txt': '1\n' });
      commit(app, { 'mine.txt': '1\n' });
      await assert.rejects(merge({ squash: true }), { message: /Pull those into main/ });
      git(app, 'reset', '--hard', 'HEAD^');
      assert.deepEqual((await merge({ squash: true })).files, ['work.txt']);
      assert.deepEqual([parents(app), read(app, 'upstream.txt')], [[published], '1\n']);

      git(app, 'switch', '--detach', published);
      git(app, 'branch', '-D', 'main');
      assert.match((await merge()).warnings.join(), /no local main/);
      assert.deepEqual([head(app, 'main'), head(app, 'main@{upstream}')], [head(worktree), published]);
      assert.equal(git(origin, 'for-each-ref', '--format=%(objectname)'), published);
    });

    it('is refused if it was rewritten or deleted', async () => {
      const { app, worktree, merge } = await start();
      write(worktree, { 'work.txt': '1\n' });
      git(app, 'reset', '--hard', 'HEAD^');
      await assert.rejects(merge(), { message: /would bring back 1 commit.*rebase --onto main/ });
      git(app, 'branch', '-m', 'trunk');
      await assert.rejects(merge(), {
        code: 'not_found',
        message: /main, the base of team\/crew, no longer/,
      });
    });

    it("may be another team's branch, whose worktree follows", async () => {
      const app = fixture.repository();
      const booted = await fixture.boot();
      await booted.create(app, 'parent', { spawn: false });
      const { worktree, merge } = await fixture.crew(app, { base: 'team/parent' });
      write(worktree, { 'work.txt': '1\n' });
      await merge();
      assert.equal(read(booted.teams.get('parent').worktree, 'work.txt'), '1\n');
    });

    it('takes further work on the same lines after a squash, and the whole again after a revert', async () => {
      const { app, worktree, merge, status, cleanable } = await start();
      write(worktree, { 'shared.txt': lines({ 10: 'first' }) });
      git(worktree, 'commit', '-am', 'Do the first thing');
      await merge({ squash: true });
      assert.deepEqual(
        [subject(app), (await merge({ squash: true })).outcome],
        ['Do the first thing', 'already-merged'],
      );
      commit(app, { 'shared.txt': lines({ 1: 'mine', 10: 'first' }) });
      git(app, 'revert', '--no-edit', 'HEAD^');
      assert.deepEqual([await cleanable(), (await status()).mergedInto], [[], undefined]);
      await merge({ squash: true });

      write(worktree, { 'shared.txt': lines({ 10: 'second' }) });
      assert.deepEqual((await status()).changes!.commits, []);
      await merge({ squash: true });
      assert.deepEqual(
        [read(app, 'shared.txt'), await cleanable()],
        [lines({ 1: 'mine', 10: 'second' }), ['crew']],
      );
      const before = head(app);
      write(worktree, { 'shared.txt': lines() });
      await merge();
      assert.deepEqual(
        [read(app, 'shared.txt'), parents(app)],
        [lines({ 1: 'mine' }), [before, head(worktree)]],
      );
    });
  });

  describe('after a squash', () => {
    it('sees that work was taken back, and that an earlier squash was reverted', async () => {
      const { app, worktree, merge, cleanable } = await start();
      write(worktree, { 'work.txt': '1\n', 'debug.txt': '1\n' });
      const first = await merge({ squash: true });
      rmSync(path.join(worktree, 'debug.txt'));
      assert.deepEqual((await merge({ squash: true })).files, ['debug.txt']);
      git(app, 'rm', 'work.txt');
      git(app, 'commit', '-m', `Undo it\n\nThis reverts commit ${first.commit}.`);
      assert.deepEqual([await cleanable(), (await merge({ squash: true })).files], [[], ['work.txt']]);
    });
  });

  describe('a conflict', () => {
    for (const squash of [false, true]) {
      it(`changes nothing, and merges once the agent has resolved it${squash ? ', after a squash' : ''}`, async () => {
        const { app, worktree, merge, world, trash } = await start();
        commit(worktree, { 'shared.txt': lines({ 15: 'earlier' }) });
        await merge({ squash });
        commit(worktree, { 'shared.txt': lines({ 3: 'theirs', 15: 'later' }) });
        commit(app, { 'shared.txt': lines({ 3: 'mine', 15: 'earlier' }) });
        const before = [state(app), state(worktree)];
        await assert.rejects(merge({ squash }), {
          code: 'merge_conflict',
          message: /in shared.txt.*--hand-over/,
        });
        assert.deepEqual([state(app), state(worktree), world.asked], [...before, []]);

        const handed = await merge({ squash, handOver: true });
        assert.deepEqual(
          [handed.outcome, handed.conflicts, state(app)],
          ['handed-over', ['shared.txt'], before[0]],
        );
        assert.equal(read(worktree, 'shared.txt').match(/^<{7}/gm)?.length, 1);
        await assert.rejects(merge({ squash }), {
          code: 'merge_conflict',
          message: /still unresolved in shared.txt/,
        });
        world.agents = [{ id: 'id', name: 'old', status: 'stopped', provider: 'codex', since: new Date() }];
        await merge({ squash, handOver: true });
        assert.deepEqual(
          world.asked.map(([name]) => name),
          ['hire', 'resume', 'send'],
        );
        assert.match(world.asked[2]![1].text, /- shared.txt/);

        write(worktree, { 'shared.txt': lines({ 3: 'both', 15: 'later' }) });
        await merge({ squash });
        assert.equal(read(app, 'shared.txt'), lines({ 3: 'both', 15: 'later' }));
        assert.deepEqual(trash.list({}), []);
      });
    }
  });

  describe('a check', () => {
    it('sees the merged result, and again if the base moves meanwhile', async () => {
      const { app, worktree, merge, trash } = await start();
      commit(app, { 'mine.txt': '1\n' });
      write(worktree, { 'work.txt': '1\n' });
      const before = state(app);
      await assert.rejects(merge({ squash: true, check: 'ls mine.txt work.txt; touch litter; exit 3' }), {
        code: 'check_failed',
        message: /ended with 3.*main is unchanged.*\nmine.txt\nwork.txt/s,
      });
      assert.deepEqual(state(app), before);
      assert.deepEqual(trash.list({}), []);

      const log = fixture.repos.place('log');
      const overtake = `cd ${app} && touch late.txt && git add . && git -c user.name=U -c user.email=u@example.invalid commit -qm Late`;
      await merge({ check: `echo * >> ${log}; if [ ! -f late.txt ]; then ${overtake}; fi` });
      assert.deepEqual(
        read(log)
          .trim()
          .split('\n')
          .map((line) => line.includes('late.txt')),
        [false, true],
      );
      assert.deepEqual(
        [git(app, 'status', '-s'), read(app, 'work.txt'), read(app, 'late.txt')],
        ['', '1\n', ''],
      );
    });

    it('ends at its time limit, or when the caller leaves', async () => {
      write(fixture.paths.home, { 'settings.json': '{"wishes": {"validationTimeout": 1}}' });
      const { app, worktree, merge, worktrees, team } = await start();
      write(worktree, { 'work.txt': '1\n' });
      const before = state(app);
      await assert.rejects(merge({ check: 'sleep 600' }), {
        code: 'check_failed',
        message: /timed out after 1 s/,
      });
      const [leaving, pidFile] = [new AbortController(), fixture.repos.place('pid')];
      const merging = merge({ check: `echo $$ > ${pidFile}; sleep 600` }, leaving.signal);
      await waitFor('the check', () => existsSync(pidFile) && read(pidFile) !== '', { interval: 10 });
      leaving.abort();
      await assert.rejects(merging, { name: 'AbortError' });
      assert.throws(() => process.kill(Number(read(pidFile)), 0));
      assert.deepEqual([state(app), worktrees.of(team).length], [before, 1]);
    });
  });

  describe('of a sandboxed team', () => {
    needsSandbox();

    it("runs the check and the agent's hooks only in the sandbox", async () => {
      const app = fixture.repository({ 'hooks/README': '' });
      git(app, 'config', 'core.hooksPath', 'hooks');
      const { worktree, merge } = await fixture.crew(app, { sandbox: true });
      commit(app, { 'mine.txt': '1\n' });
      const outside = path.join(app, 'outside.local');
      const hook = `#!/bin/sh\ntouch ${outside} 2>/dev/null\nexit 0\n`;
      write(worktree, {
        'hooks/post-merge': hook,
        'hooks/pre-commit': hook,
        'hooks/reference-transaction': hook,
      });
      await assert.rejects(merge({ check: `touch ${outside}` }), { code: 'check_failed' });
      await merge({ squash: true, check: 'test -f mine.txt' });
      assert.deepEqual([read(app, 'hooks/post-merge'), existsSync(outside)], [hook, false]);
    });
  });
});
