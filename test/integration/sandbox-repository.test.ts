import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { SettingsReader } from '../../controller/config/settings/reader';
import { Sandboxes } from '../../controller/state/sandboxes/sandboxes';
import { sandboxed } from '../../controller/system/sandbox/command';
import { commitFiles, needsSandbox, useSandbox, waitFor, writeFiles } from '../rig';

for (const place of ['a worktree', 'the main checkout']) {
  describe(`the repository, from a sandbox in ${place}`, function () {
    this.timeout(120_000);
    needsSandbox();
    const box = useSandbox();
    let [repo, cwd, common, made] = ['', '', '', 0];
    const git = (...args: string[]) => box.git(args, cwd);
    const others = () => git('for-each-ref').replace(/^.*refs\/heads\/team\/a\n?/m, '');
    const hook = (name: string, script: string) =>
      writeFileSync(path.join(common, 'hooks', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

    async function run(script: string, movesBranch = true) {
      const sandboxes = new Sandboxes(box.paths, new SettingsReader(box.paths, { stateOf: () => 'trusted' }));
      const env = box.env as Record<string, string>;
      const sandbox = await sandboxes.prepare({ owner: cwd, workspace: repo, cwd, env, movesBranch });
      const [program, ...args] = sandboxed(sandbox, cwd, ['bash', '-c', `exec 2>&1; ${script}`]);
      return box.run(program, args, { cwd, env: { GIT_EDITOR: 'true' } });
    }

    async function output(script: string) {
      const { code, stdout, stderr } = await run(`set -e; ${script}`);
      assert.equal(code, 0, stdout + stderr);
      return stdout.trim();
    }

    beforeEach(() => {
      repo = box.makeRepo(`it's number ${++made}`);
      common = path.join(repo, '.git');
      box.git(['lfs', 'install', '--local'], repo);
      commitFiles(box, repo, { '.gitattributes': '*.bin filter=lfs -text\n', shared: 'start\n' });
      box.git(['checkout', '-qb', 'team/clashing'], repo);
      commitFiles(box, repo, { shared: 'theirs\n', 'theirs.bin': 'large\n' }, 'Theirs');
      box.git(['checkout', '-q', 'main'], repo);
      box.git(['branch', 'team/packed'], repo);
      box.git(['pack-refs', '--all'], repo);
      box.git(['-c', 'core.logAllRefUpdates=false', 'branch', 'team/unlogged'], repo);
      cwd = place === 'a worktree' ? `${repo}-a` : repo;
      box.git(cwd === repo ? ['checkout', '-qb', 'team/a'] : ['worktree', 'add', '-qb', 'team/a', cwd], repo);
    });
    afterEach(() => git('fsck', '--strict'));

    it('moves its own branch and no other, however it tries', async () => {
      const [before, config] = [others(), readFileSync(path.join(common, 'config'), 'utf8')];
      const { stdout } = await run(`git commit -q --allow-empty -m Mine
        refs=$(git rev-parse --git-common-dir)/refs/heads
        for name in team/packed team/unlogged team/new team/a+new; do
          git update-ref refs/heads/$name HEAD && echo moved
          git rev-parse HEAD >"$refs/$name" && echo moved
        done
        for command in 'branch -D team/packed' 'branch -m renamed' 'checkout -b new' 'tag v1' 'update-ref -d HEAD' \\
          'branch -u main' 'symbolic-ref refs/heads/team/packed refs/heads/team/a'; do git $command && echo "moved: $command"; done
        rm -rf "$refs"`);
      assert.doesNotMatch(stdout, /^moved/m);
      assert.match(
        stdout,
        /refs\/heads\/new is undone, because this sandbox may move only refs\/heads\/team\/a/,
      );
      assert.equal(others(), before);
      assert.equal(readFileSync(path.join(common, 'config'), 'utf8'), config);
      assert.equal(git('status', '--porcelain', '--branch'), '## team/a');
      assert.equal(git('reflog', '-1', '--format=%gs', 'team/a'), 'commit: Mine');
      assert.equal(git('log', '-1', '--format=%s', 'HEAD@{1}'), git('log', '-1', '--format=%s', 'main'));
    });

    it('moves no branch for a check', async () => {
      const before = git('for-each-ref');
      const { code, stdout } = await run('echo x >new; git add new && git commit -qm New', false);
      assert.equal(code, 1);
      assert.match(stdout, /may move no branch/);
      assert.equal(git('for-each-ref'), before);
      assert.equal(git('show', ':new'), 'x');
    });

    it('adds objects and LFS files, deletes none, and adds nothing else', async () => {
      const entries = readdirSync(common);
      await run(`echo mine >mine.bin; git add -A; git commit -qm Mine
        cd "$(git rev-parse --git-common-dir)"
        rm -rf objects/* lfs/* "$TMPDIR"/.git-copies; touch commondir shallow MERGE_HEAD index.lock`);
      assert.deepEqual(readdirSync(common), entries);
      assert.match(git('lfs', 'fsck'), /OK/);
      assert.equal(
        await output('git merge -q team/clashing -m Both >/dev/null; cat *.bin; git status -s'),
        'mine\nlarge',
      );
      assert.equal(git('status', '--porcelain'), '');
    });

    it('takes no object whose content is not what its name says', async () => {
      const id = 'ab'.repeat(20);
      await output(`git add -A; store=$TMPDIR/.git-copies/objects/ab; mkdir -p $store
        echo forged >$store/${id.slice(2)}; mkfifo $store/${'c'.repeat(38)}; git commit -q --allow-empty -m Mine`);
      assert.equal(existsSync(path.join(common, 'objects/ab', id.slice(2))), false);
    });

    it('leaves a conflict where git outside sees it, and takes it up again', async () => {
      await run('echo ours >shared; git commit -qam Ours; git merge team/clashing');
      assert.equal(git('rev-parse', 'MERGE_HEAD'), git('rev-parse', 'team/clashing'));
      await run('git merge --abort; git cherry-pick team/clashing');
      assert.match(git('status'), /currently cherry-picking/);
      await run('git cherry-pick --abort; git rebase team/clashing');
      assert.match(git('status'), /currently rebasing branch 'team\/a'/);
      await output('echo both >shared; git add shared; git rebase --continue');
      assert.equal(git('status'), 'On branch team/a\nnothing to commit, working tree clean');
      assert.equal(git('log', '-2', '--format=%s'), 'Ours\nTheirs');
    });

    it('runs the other usual commands, from any folder and by any name', async () => {
      git('config', 'alias.ci', 'commit -q');
      const printed = await output(`{
        mkdir deep; cd deep; for n in 1 2 3; do echo $n >n; git add n; git ci -m $n; done
        cd /; git -C "${cwd}/deep" -c user.name=Other commit -q --amend --reset-author -m three; cd "${cwd}"
        git checkout -q --detach main; git checkout -q -
        git bisect start HEAD main; git bisect run sh -c '! grep -q [23] deep/n'; first=$(git log -1 --format=%s bisect/bad); git bisect reset
        git reset -q --hard HEAD~; git reset -q --hard ORIG_HEAD; git mv deep/n m; git ci -m Moved
        git init -q "$TMPDIR/other"; git -C "$TMPDIR/other" commit -q --allow-empty -m Own; git -C "$TMPDIR/other" tag v1
        } >/dev/null 2>&1; echo $first; git branch --show-current`);
      assert.equal(printed, '2\nteam/a');
      assert.equal(git('log', '-2', '--format=%s %an'), 'Moved Genie Sandbox\nthree Other');
      assert.equal(git('status', '--porcelain'), '');
    });

    it("gives hooks the branch, the user's conditional settings and a stash", async () => {
      writeFiles(box.home, { 'work.gitconfig': '[user]\nemail = work@example.invalid\n' });
      git('config', '--global', `includeIf.gitdir:${repo}/.path`, path.join(box.home, 'work.gitconfig'));
      hook('prepare-commit-msg', 'git branch --show-current >>"$1"');
      hook(
        'pre-commit',
        `set -e; unset GIT_DIR
        git stash store -m backup "$(git stash create)"; echo tidy >shared; git add shared; git stash drop -q`,
      );
      await output('echo untidy >shared; git commit -qam Mine');
      assert.equal(git('log', '-1', '--format=%ae %B'), 'work@example.invalid Mine\nteam/a');
      assert.deepEqual(
        [git('show', 'HEAD:shared'), git('status', '-s'), git('stash', 'list')],
        ['tidy', '', ''],
      );
    });

    it('overwrites neither a commit nor an index that the user has made meanwhile', async () => {
      hook('commit-msg', '[ -z "$WAIT" ] || { touch up; while [ -e up ]; do sleep 0.05; done; }');
      async function commitDuring(meanwhile: () => void) {
        const running = run('echo $RANDOM >>shared; WAIT=1 git commit -qam Mine');
        await waitFor('the hook', () => existsSync(path.join(cwd, 'up')));
        meanwhile();
        git('clean', '-fq', 'up');
        return running;
      }
      const refreshed = await commitDuring(() => {
        utimesSync(path.join(cwd, 'README.md'), 1, 1);
        git('status');
      });
      assert.equal(refreshed.code, 0, refreshed.stdout);
      const staged = await commitDuring(() => git('rm', '-q', 'README.md'));
      assert.match(staged.stdout, /changed the index meanwhile/);
      const moved = await commitDuring(() => git('commit', '-qm', 'By the user'));
      assert.match(moved.stdout, /team\/a was moved meanwhile/);
      assert.equal(git('log', '-2', '--format=%s'), 'By the user\nMine');
    });

    it('stays on its own branch, so that no later sandbox gets another', async () => {
      const { stdout } = await run(
        'echo draft >README.md; git checkout team/clashing; git symbolic-ref HEAD refs/heads/main',
      );
      assert.equal(stdout.match(/the switch is undone/g)?.length, 2);
      assert.equal(git('status', '--porcelain', '--branch'), '## team/a\n M README.md');
    });

    if (place === 'a worktree') {
      it("keeps a stash with the worktree, apart from the user's", async () => {
        await output('for n in 1 2 3; do echo $n >shared; git stash push -qm $n; done; git stash drop -q 1');
        assert.equal(git('log', '-g', '--format=%gs', 'refs/worktree/stash'), 'On team/a: 3\nOn team/a: 1');
        assert.equal(git('stash', 'list'), '');
        assert.equal(await output('git stash pop -q 1; git stash clear; cat shared; git stash list'), '1');
        assert.equal(git('for-each-ref', 'refs/worktree'), '');
      });
    } else {
      it("makes a repository's first commit, and clears the lock of a git that was killed", async () => {
        mkdirSync((repo = cwd = `${repo}-new`));
        git('init', '-q');
        writeFiles(cwd, { first: 'x\n', '.git/index.lock': '' });
        utimesSync(path.join(cwd, '.git/index.lock'), 1, 1);
        await output('git add -A; git commit -qm First');
        assert.equal(git('show', 'main:first'), 'x');
      });
    }
  });
}
