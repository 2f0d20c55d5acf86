import assert from 'node:assert/strict';
import { existsSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { commitAll } from '../../controller/system/git/commit';
import { resolveUrl } from '../../controller/system/git/submodules/declared';
import { catchUpSubmodules } from '../../controller/system/git/submodules/follow';
import { CheckTree } from '../../controller/work/wishes/steps/check-tree';
import { mergeInto } from '../../controller/work/wishes/steps/conflicts';
import { needsSandbox } from '../rig/needs-sandbox';
import { CheckoutFixture, read, write } from './checkout-fixture';

describe('submodules', function () {
  this.timeout(300_000);
  const fixture = new CheckoutFixture();
  const { git, commit } = fixture;
  let repo: string;
  let lib: string;
  let deep: string;

  beforeEach(() => {
    [repo, lib, deep] = ['app', 'lib', 'deep'].map((name) => fixture.repos.create(name));
    commit(deep, { 'deep.txt': 'deep 1' });
    git(lib, 'submodule', 'add', deep, 'deep');
    commit(lib, { 'lib.txt': 'lib 1' });
    git(lib, 'tag', 'v1');
    git(repo, 'submodule', 'add', '--name', 'the lib', path.relative(repo, lib), 'vendor/my lib');
    git(repo, 'submodule', 'update', '--init', '--recursive');
    // As in most clones, no branch is at its commit.
    git(`${repo}/vendor/my lib`, 'checkout', '--detach');
    git(`${repo}/vendor/my lib`, 'branch', '-D', 'main');
    commit(repo);
  });

  const LIB = 'vendor/my lib';
  const versionsIn = (top: string) => [read(top, LIB, 'lib.txt'), read(top, LIB, 'deep/deep.txt')];
  const point = (top: string, id: string, folder = LIB) =>
    git(top, 'update-index', '--add', '--cacheinfo', `160000,${id},${folder}`);
  const allowFiles = () => git(repo, 'config', '--global', 'protocol.file.allow', 'always');

  /** A new version of both libraries, which only their remotes have. */
  function release() {
    commit(deep, { 'deep.txt': 'deep 2' });
    git(lib, 'submodule', 'update', '--remote');
    return commit(lib, { 'lib.txt': 'lib 2' });
  }

  it('resolves a relative URL as git does', () => {
    const cases = [
      ['../lib.git', 'https://example.invalid/me/app.git/', 'https://example.invalid/me/lib.git'],
      ['../../you/lib', 'git@example.invalid:me/app.git', 'git@example.invalid:you/lib'],
      ['./lib', '/code/app', '/code/app/lib'],
      ['/code/lib', '/code/app', '/code/lib'],
    ];
    for (const [url, parent, expected] of cases) assert.equal(resolveUrl(url, parent), expected);
  });

  it('leaves out one that is set to update = none, and says which one could not be had', async () => {
    for (const name of ['unwanted', 'gone']) git(repo, 'submodule', 'add', fixture.repos.create(), name);
    git(repo, 'config', '--file', '.gitmodules', 'submodule.unwanted.update', 'none');
    git(repo, 'config', '--file', '.gitmodules', 'submodule.gone.url', fixture.repos.place('nowhere'));
    commit(repo);
    allowFiles();
    const { own, warnings, worktrees, team } = await fixture.start(fixture.repos.clone(repo), false, {});
    assert.deepEqual([readdirSync(`${own.cwd}/unwanted`), readdirSync(`${own.cwd}/gone`)], [[], []]);
    assert.equal(warnings.length, 1, warnings.join('\n'));
    assert.match(warnings[0], /^The submodule gone could not be checked out at \w{8}: .*nowhere failed/);
    // The clone has initialised none, so these came from their URLs.
    assert.deepEqual(versionsIn(own.cwd), ['lib 1', 'deep 1']);
    await worktrees.refresh(team, '');
  });

  it('takes one from a deinitialised clone, an old-style one, or a worktree of a bare repository', async () => {
    git(repo, 'clone', deep, 'old');
    git(repo, 'submodule', 'add', deep, 'old');
    commit(repo);
    const bare = fixture.repos.clone(repo, '--bare');
    const mine = fixture.repos.place();
    git(bare, 'worktree', 'add', mine, 'main');
    git(mine, 'config', 'submodule.the lib.url', lib);
    git(mine, 'submodule', 'update', '--init', '--recursive');
    git(repo, 'submodule', 'deinit', '--force', LIB);
    for (const folder of [lib, deep]) rmSync(folder, { recursive: true });
    const genie = await fixture.boot();
    for (const [name, from] of Object.entries({ one: repo, two: mine })) {
      const { team } = await genie.create(from, name, { spawn: false });
      assert.deepEqual(versionsIn(team.worktree), ['lib 1', 'deep 1']);
      assert.equal(read(team.worktree, 'old/deep.txt'), 'deep 1');
    }
  });

  it("shares no file with the user's clone, which a sandbox could then overwrite", async () => {
    const { own } = await fixture.start(repo, false, {});
    const modules = path.join(git(own.cwd, 'rev-parse', '--absolute-git-dir'), 'modules');
    const files = readdirSync(modules, { recursive: true })
      .map((name) => statSync(path.join(modules, String(name))))
      .filter((stat) => stat.isFile());
    assert.deepEqual([...new Set(files.map(({ nlink }) => nlink))], [1]);
  });

  it("never follows a link into the user's own submodule", async () => {
    const { add } = await fixture.start(repo, false);
    const check = await add('check', { branch: false });
    rmSync(`${check.cwd}/${LIB}/.git`);
    write(check.cwd, { [`${LIB}/.git`]: `gitdir: ${repo}/.git/modules/the lib\n` });
    const before = git(`${repo}/${LIB}`, 'rev-parse', 'HEAD');
    point(check.cwd, git(lib, 'rev-parse', 'HEAD~'));
    await catchUpSubmodules(check);
    rmSync(`${check.cwd}/${LIB}`, { recursive: true });
    symlinkSync(`${repo}/${LIB}`, `${check.cwd}/${LIB}`);
    await catchUpSubmodules(check);
    assert.equal(git(`${repo}/${LIB}`, 'rev-parse', 'HEAD'), before);
  });

  for (const sandbox of [false, true]) {
    describe(sandbox ? 'in a sandboxed team' : 'in a team without a sandbox', () => {
      if (sandbox) needsSandbox();

      it("checks them out from the main checkout's objects, and then needs nothing of it", async () => {
        git(repo, 'config', 'submodule.recurse', 'true');
        git(`${repo}/${LIB}`, 'branch', 'private');
        for (const folder of [lib, deep]) renameSync(folder, `${folder}-moved`);
        const state = () => [read(repo, '.git/config'), read(repo, '.git/modules/the lib/config')];
        const before = state();
        const { own, add, warnings, team, worktrees } = await fixture.start(repo, sandbox);
        const check = await add('check', { branch: false });
        assert.deepEqual([warnings, state()], [[], before]);
        git(repo, 'submodule', 'deinit', '--force', '--all');
        rmSync(`${repo}/.git/modules`, { recursive: true });

        for (const { cwd } of [own, check]) {
          assert.deepEqual(versionsIn(cwd), ['lib 1', 'deep 1']);
          assert.equal(git(cwd, 'status', '--porcelain'), '');
          const inside = (...args: string[]) => git(`${cwd}/${LIB}`, ...args);
          inside('fsck', '--full');
          assert.deepEqual(
            [
              inside('describe', '--tags'),
              inside('for-each-ref', 'refs/heads'),
              inside('remote', 'get-url', 'origin'),
            ],
            ['v1', '', lib],
          );
        }
        await worktrees.remove(team, 'check');
        assert.ok(!existsSync(check.cwd));
      });

      it('takes them along in a merge and in a move, fetching what no checkout has', async () => {
        git(repo, 'config', 'submodule.recurse', 'true');
        const { own, add, team } = await fixture.start(repo, sandbox);
        const [group, check] = [await add('one'), await add('check', { branch: false })];
        point(group.cwd, release());
        await catchUpSubmodules(group);
        const bumped = await commitAll(group, 'Use version 2');
        assert.deepEqual(await mergeInto(own, bumped), []);
        const tree = await CheckTree.open(check);
        await tree.moveTo(bumped);
        for (const { cwd } of [group, own, check]) assert.deepEqual(versionsIn(cwd), ['lib 2', 'deep 2']);
        write(check.cwd, { [`${LIB}/lib.txt`]: 'in the way' });
        await tree.moveTo(team.baseCommit);
        for (const top of [check.cwd, repo]) assert.deepEqual(versionsIn(top), ['lib 1', 'deep 1']);
      });

      it('takes out of them what a check has left, and keeps what was there before', async () => {
        const { add } = await fixture.start(repo, sandbox);
        const check = await add('check', { branch: false });
        const inside = `${check.cwd}/${LIB}`;
        write(inside, { 'installed.o': 'from the set-up' });
        await (
          await CheckTree.open(check)
        ).withoutTrace(async () => {
          write(inside, { 'lib.txt': 'changed', 'out/built.o': '', 'deep/built.o': '' });
          rmSync(`${inside}/deep/deep.txt`);
        });
        assert.equal(git(inside, 'status', '--porcelain'), '?? installed.o');
      });

      it('refuses to check work whose pointer leads nowhere', async () => {
        const { add, team, worktrees } = await fixture.start(repo, sandbox);
        const [group, check] = [await add('one'), await add('check', { branch: false })];
        point(group.cwd, commit(`${group.cwd}/${LIB}`, { 'lib.txt': 'unpushed' }));
        await mergeInto(check, await commitAll(group, 'Patch the library'));
        assert.equal(read(group.cwd, LIB, 'lib.txt'), 'unpushed');
        await assert.rejects(worktrees.refresh(team, 'check'), {
          code: 'setup_failed',
          message: /^The submodule vendor\/my lib could not be checked out/,
        });
        git(lib, 'fetch', `${group.cwd}/${LIB}`, 'HEAD:patch');
        await worktrees.refresh(team, 'check');
        assert.equal(read(check.cwd, LIB, 'lib.txt'), 'unpushed');
      });

      it('empties one that a merge turns into files, and brings it back with the old commit', async () => {
        const { add, own, team } = await fixture.start(repo, sandbox);
        const check = await add('check', { branch: false });
        git(repo, 'rm', LIB);
        const vendored = commit(repo, { [`${LIB}/lib.txt`]: 'vendored' });
        const tree = await CheckTree.open(check);
        await tree.moveTo(vendored);
        await mergeInto(own, vendored);
        for (const { cwd } of [own, check]) assert.deepEqual(readdirSync(`${cwd}/${LIB}`), ['lib.txt']);
        await tree.moveTo(team.baseCommit);
        assert.deepEqual(versionsIn(check.cwd), ['lib 1', 'deep 1']);
      });

      it("runs no program, and writes nowhere, for an agent's .gitmodules", async () => {
        const marker = fixture.repos.place('marker');
        const { add, own, team, worktrees } = await fixture.start(repo, sandbox);
        const group = await add('one');
        const entries = {
          ext: ['ext', `url = ext::touch ${marker}`],
          option: ['option', `url = --upload-pack=touch ${marker}`],
          name: [path.relative(`${repo}/.git/worktrees/crew/modules`, marker), `url = ${deep}`],
        };
        let text = read(group.cwd, '.gitmodules');
        for (const [folder, [name, rest]] of Object.entries(entries)) {
          text += `[submodule "${name}"]\npath = ${folder}\n${rest}\n`;
          point(group.cwd, git(deep, 'rev-parse', 'HEAD'), folder);
        }
        write(group.cwd, { '.gitmodules': text });
        git(group.cwd, 'commit', '-m', 'Add libraries', '.gitmodules');
        git(group.cwd, 'commit', '-m', 'Point to them');
        await mergeInto(own, git(group.cwd, 'rev-parse', 'HEAD'));
        assert.ok(!existsSync(marker));
        for (const folder of Object.keys(entries)) assert.deepEqual(readdirSync(`${own.cwd}/${folder}`), []);
        await assert.rejects(worktrees.refresh(team, ''), /submodule ext .*transport 'ext' not allowed/);
      });
    });
  }

  describe('with a URL that an agent chose', () => {
    needsSandbox();

    it('fetches in the sandbox, which hides what the user alone may read', async () => {
      allowFiles();
      const { add, team, worktrees } = await fixture.start(repo, true);
      const hidden = path.join(fixture.repos.root, '.ssh/notes');
      git(repo, 'clone', deep, hidden);
      const group = await add('one');
      git(group.cwd, 'submodule', 'add', hidden, 'notes');
      git(group.cwd, 'submodule', 'add', deep, 'open');
      for (const name of ['notes', 'open']) git(repo, 'config', '--remove-section', `submodule.${name}`);
      const review = await add('review', { from: await commitAll(group, 'Add two'), branch: false });
      assert.deepEqual(
        [readdirSync(`${review.cwd}/notes`), read(review.cwd, 'open/deep.txt')],
        [[], 'deep 1'],
      );
      assert.deepEqual(versionsIn(review.cwd), ['lib 1', 'deep 1']);
      await assert.rejects(worktrees.refresh(team, 'review'), /submodule notes .* in the sandbox failed/);
    });
  });
});
