import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import path from 'node:path';
import { entriesIn, saveEntry } from '../../controller/system/git/trash/entries';
import { notingCheck } from '../../controller/system/git/trash/times';
import { Git } from '../../controller/system/git/run';
import { DAY_MS } from '../../controller/support/times';
import { from } from './teams-fixture';
import { TrashFixture } from './trash-fixture';

const INIT = 'git submodule -q update --init --recursive';
/** macOS refuses a name that is not UTF-8. */
const OLD_NAME = process.platform === 'linux' ? `"$(printf 'caf\\351')"` : 'café';

describe('the trash', () => {
  const box = new TrashFixture();
  const sh = (cwd: string, script: string) => box.sh(cwd, script);
  const refusal = (message: RegExp) => assert.rejects(box.disband(), { code: 'unsaved_work', message });

  describe('gives back', () => {
    it('ignored files, whatever they or their folders are called, without putting them into git', async () => {
      const tree = await box.start();
      sh(
        tree,
        `mkdir -p apps/coverage notes/build src/build node_modules/x empty
        echo secret > apps/coverage/.env; chmod 600 apps/coverage/.env; echo plan > notes/build/plan.md
        echo new > src/build/new.js; echo patch > node_modules/x/index.js; echo old > ${OLD_NAME}.local`,
      );
      const [expected, secret] = [box.contents(tree), sh(tree, 'git hash-object apps/coverage/.env')];
      const [notice] = await box.disband();
      assert.match(
        notice!,
        /apps\/coverage\/.env, caf.*local, node_modules\/x\/index.js, notes\/build\/plan.md, src\/build\/new.js\n.*restore a-1$/,
      );
      assert.equal(box.contents(await box.restore()), expected);
      assert.throws(() => sh(box.repository, `git cat-file -e ${secret}`));
    });

    it('a folder that was moved in, whose files are older than the worktree', async () => {
      const tree = await box.start('mkdir notes build; echo plan > notes/plan.md; echo x > build/x.js');
      sh(box.repository, `mv notes "${tree}/notes"; mv build "${tree}/feature"`);
      const expected = box.contents(tree);
      await box.disband(true);
      assert.deepEqual(box.listed(), [['a-1', 'feature/x.js, notes/plan.md']]);
      assert.equal(box.contents(await box.restore()), expected);
    });

    it('a staged secret, to which no ref leads meanwhile', async () => {
      const tree = await box.start();
      const secret = sh(tree, 'echo secret > .env; git add -f .env; rm .env; git rev-parse :.env');
      await box.disband(true);
      assert.ok(!sh(box.repository, 'git rev-list --all --objects').includes(secret));
      assert.equal(sh(await box.restore(), 'git show :.env'), 'secret');
    });

    it("a file in a submodule's empty folder", async () => {
      const tree = await box.start(box.submodule('lib'));
      sh(tree, 'git submodule -q deinit -f --all; echo patch > lib/patch.js');
      await refusal(/work in lib\//);
      await box.disband(true);
      assert.equal(sh(await box.restore(), 'cat lib/patch.js'), 'patch');
    });

    it("a submodule's commit that is tagged, also after a deinit", async () => {
      const tree = await box.start(box.submodule('lib'));
      const commit = sh(
        tree,
        `${INIT}; cd lib; echo fix > fix; save; git tag v1; git rev-parse HEAD; git checkout -q HEAD~`,
      );
      await refusal(/work in lib\//);
      sh(tree, 'git submodule -q deinit -f lib');
      await refusal(/work in lib\//);
      await box.disband(true);
      assert.equal(sh(await box.restore(), `${INIT}; git -C lib rev-parse v1`), commit);
    });

    it('working submodules with their ignored files, and finds no work in untouched ones', async () => {
      const tree = await box.start(box.submodule('vendor/lib'));
      sh(await box.worktree('clean'), INIT);
      assert.equal(await box.genie.worktrees.remove(box.team, 'clean'), null);
      sh(tree, `${INIT}; echo secret > vendor/lib/.env`);
      const expected = box.contents(tree);
      assert.match((await box.disband())[0]!, /: vendor\/lib\/.env\n/);
      const restored = await box.restore();
      assert.deepEqual([box.contents(restored), sh(restored, 'git status -s')], [expected, '']);
      assert.equal(
        sh(restored, 'cd vendor/lib/inner; echo x > x; save; git rev-parse --show-toplevel'),
        `${restored}/vendor/lib/inner`,
      );
    });

    it("a merged group's ignored source, and its edit in a nested submodule", async () => {
      await box.start(box.submodule('vendor/lib'));
      const tree = await box.worktree('one');
      sh(
        tree,
        `${INIT}; mkdir src/build; echo new > src/build/new.js; echo patch > vendor/lib/inner/patch.js`,
      );
      const expected = box.contents(tree);
      assert.match(
        (await box.genie.worktrees.remove(box.team, 'one'))!,
        /src\/build\/new.js, vendor\/lib\/inner\/patch.js/,
      );
      assert.equal(box.contents(await box.restore()), expected);
    });

    it('a commit that only the reflog names, though an amend or a rebase is no reason to refuse', async () => {
      const tree = await box.start();
      const amended = sh(
        tree,
        `echo 1 > c; save; git rev-parse HEAD; echo 2 > c; git commit -qa --amend -m c
        echo 3 > d; save; git rebase -qf --committer-date-is-author-date --signoff HEAD~2`,
      );
      assert.equal(
        (await box.genie.worktrees.unsavedIn(box.team, box.genie.worktrees.find(box.team, '')!)).abandoned,
        0,
      );
      const left = sh(
        tree,
        'git checkout -q --detach; echo e > e; save; git rev-parse HEAD; git checkout -q team/a',
      );
      await refusal(/: 1 commit on no branch/);
      await box.disband(true);
      assert.equal(
        sh(await box.restore(), `git reflog --format=%H | grep -q ${left}; git show ${left}:e ${amended}:c`),
        'e\n1',
      );
    });

    it('a rebase in conflict with its autostash, which then ends on a branch of its own', async () => {
      await box.start();
      const tree = await box.worktree('one');
      sh(box.repository, 'echo theirs > a.txt; save');
      sh(tree, 'echo ours > a.txt; save; echo held > src/b.txt; git rebase --autostash main || true');
      await refusal(/stashed changes/);
      await box.disband(true);
      const restored = await box.restore();
      assert.equal(
        sh(
          restored,
          'echo both > a.txt; git add a.txt; git rebase --continue >&2; cat src/b.txt; git branch --show-current',
        ),
        `held\nrescued-${path.basename(restored)}`,
      );
    });

    it('what a clean filter strips, though a file that a filter wrote is no work', async () => {
      const tree =
        await box.start(`printf '*.nb filter=strip\\n*.up filter=case\\n*.bat eol=crlf\\n' > .gitattributes
        git config filter.strip.clean 'grep -v output'; git config filter.case.clean 'tr A-Z a-z'
        git config filter.case.smudge 'tr a-z A-Z'; echo code > x.nb; echo text | tee x.up > x.bat`);
      sh(tree, `echo output >> x.nb; git add x.nb; rm x.up x.bat; git checkout -q x.up x.bat`);
      const expected = box.contents(tree);
      assert.match((await box.disband())[0]!, /: x.nb\n/);
      assert.equal(box.contents(await box.restore()), expected);
    });

    it("what was staged in a folder deleted by hand, a worktree's own refs, and its branch's reflog", async () => {
      await box.start();
      const tree = await box.worktree('one');
      const commit = sh(
        tree,
        `echo 1 > c; save; git rev-parse HEAD; git reset -q --hard HEAD~
        git update-ref refs/worktree/mine $(git commit-tree -m mine HEAD:src); echo staged > d; git add d`,
      );
      fs.rmSync(tree, { recursive: true });
      await refusal(/uncommitted d; 2 commits on no branch/);
      await box.disband(true);
      const restored = await box.restore();
      assert.equal(
        sh(restored, 'git status -s; cat d; git show refs/worktree/mine:b.txt; git rev-parse @{2}'),
        `A  d\nstaged\nb\n${commit}`,
      );
    });

    it('what somebody wrote in a team whose creation was undone', async () => {
      await assert.rejects(box.start('', { setup: 'echo half > half.local; sleep 0.05; exit 1' }));
      assert.deepEqual(
        [box.listed(true), sh(box.repository, "git for-each-ref --format='%(refname)'")],
        [[['a-1', null]], 'refs/heads/main'],
      );
      assert.equal(sh(await box.restore(), 'cat half.local a.txt'), 'half\na');
    });

    it('a clean checkout, though its branch and its base are gone', async () => {
      const tree = await box.start('ln -s a.txt link; echo run > run.sh; chmod +x run.sh');
      const head = sh(tree, `echo c > ${OLD_NAME}; save; git rev-parse HEAD`);
      const expected = box.contents(tree);
      assert.deepEqual(await box.disband(), []);
      sh(
        box.repository,
        'git checkout -q --orphan new; git rm -qrf .; echo n > n; save; git branch -D main team/a',
      );
      const restored = await box.restore();
      assert.deepEqual(fs.readdirSync(`${box.paths.trash}/a-1/files`).sort(), ['.git', 'link']);
      assert.deepEqual(
        [box.contents(restored), sh(restored, 'git status -s; git rev-parse HEAD')],
        [expected, head],
      );
    });

    it('a checkout of git-crypt and LFS that still decrypts, and finds no work in their committed files', async () => {
      const tree = await box.start(`git-crypt init 2>&1; git lfs install --local
        printf '*.key filter=git-crypt\\n*.bin filter=lfs -text\\n' > .gitattributes; echo one | tee a.key > a.bin`);
      sh(tree, 'echo two | tee b.key > b.bin; save');
      assert.deepEqual(await box.disband(), []);
      assert.equal(
        sh(await box.restore(), 'git status -s; rm b.key; git checkout -q b.key; cat a.key b.*'),
        'one\ntwo\ntwo',
      );
    });

    it('the LFS files of its commits and its index, after git lfs prune', async () => {
      const tree = await box.start(
        `git lfs install --local; echo '*.bin filter=lfs -text' > .gitattributes; echo one > a.bin`,
      );
      sh(tree, 'git checkout -q --detach; echo two > a.bin; save; echo three > a.bin; git add -A; rm a.bin');
      await box.disband(true);
      sh(box.repository, 'git lfs prune');
      assert.equal(
        sh(await box.restore(), 'git checkout -q a.bin; cat a.bin; git reset -q --hard; cat a.bin'),
        'three\ntwo',
      );
    });

    it('nothing, with the reason, to a folder that cannot be made', async () => {
      await box.start();
      await box.disband();
      for (const to of ['a.txt/back', '/dev/null/back']) {
        await assert.rejects(box.genie.trash.restore('a', path.resolve(box.repository, to)), {
          code: 'invalid_folder',
          message: /back \(Not a directory\)\. Choose another/,
        });
      }
    });

    it('what it has when the repository has moved, and says what is missing', async () => {
      await box.start();
      await box.disband();
      await box.genie.trash.tidy();
      fs.renameSync(box.repository, `${box.repository}-moved`);
      const { notes } = await box.genie.trash.restore('a', undefined);
      assert.match(notes.join('\n'), /lacks the committed files.*\n.*move it back/);
      fs.renameSync(`${box.repository}-moved`, box.repository);
      assert.equal(sh(await box.restore(), 'cat a.txt'), 'a');
    });

    it('a git folder from another disk, also when a kill cut its copy short', async () => {
      const disk = fs.mkdtempSync(`${fs.existsSync('/dev/shm') ? '/dev/shm' : box.repos.root}/genie-disk-`);
      try {
        const tree = await box.start('', { repository: `${disk}/app` });
        sh(tree, 'echo staged > c; git add c; echo edited > c');
        const { PATH } = process.env;
        fs.writeFileSync(`${disk}/cp`, '#!/bin/sh\nmkdir "$3"; exit 1\n', { mode: 0o755 });
        fs.cpSync(`${disk}/cp`, `${box.repos.root}/cp`);
        process.env.PATH = `${box.repos.root}:${PATH}`;
        const first = await box
          .disband(true)
          .catch((error) => error.code)
          .finally(() => (process.env.PATH = PATH));
        assert.equal(first === 'invalid_state', fs.statSync(disk).dev !== fs.statSync(box.repos.root).dev);
        assert.equal((await box.disband(true)).length, 1);
        assert.deepEqual(
          fs.readdirSync(`${disk}/app/.git`).filter((name) => name.includes('genie')),
          [],
        );
        assert.equal(sh(await box.restore(), 'git show :c; cat c'), 'staged\nedited');
      } finally {
        fs.rmSync(disk, { recursive: true });
      }
    });

    it('everything, when the controller was killed between the two moves', async () => {
      await box.start();
      const tree = await box.worktree('one');
      sh(tree, 'echo 1 > c; save; echo 2 > c; git add c; echo 3 > c');
      await new Promise<void>((reached) => {
        box.genie.teams.repositories.run = () => new Promise(() => reached());
        void box.genie.worktrees.remove(box.team, 'one');
      });
      fs.renameSync(tree, `${box.paths.trash}/a-1/files`);
      box.genie = await box.boot();
      assert.match(
        (await box.genie.worktrees.remove(box.genie.teams.get('a'), 'one'))!,
        /: c; 1 commit\n.* a-1$/,
      );
      assert.equal(sh(box.repository, 'git branch --list "*+*"; git worktree list | wc -l'), '2');
      assert.equal(sh(await box.restore(), 'git show HEAD:c :c; cat c'), '1\n2\n3');
    });
  });

  describe('keeps', () => {
    const setup =
      'mkdir -p node_modules/x node_modules/y; head -c 300000 /dev/zero | tee node_modules/x/i.js > node_modules/y/i.js';

    it("next to nothing of clean checkouts, and of the set-up's folders only what was touched", async () => {
      const tree = await box.start('', { setup });
      const check = await box.worktree('check', false);
      await notingCheck(new Git(check), async () => sh(check, 'mkdir coverage; echo 1 > coverage/x'));
      sh(await box.worktree('one'), 'mkdir node_modules/.vite; echo 1 > node_modules/.vite/results.json');
      sh(tree, 'echo patch >> node_modules/x/i.js; echo note > node_modules/y/note');
      await box.genie.worktrees.remove(box.team, 'check');
      await box.genie.worktrees.remove(box.team, 'one');
      fs.writeFileSync(box.paths.settings, '{"teams.setup": "install again"}');
      box.genie = await box.boot({ setup: { run: async () => sh(tree, 'chmod -R u+w node_modules/x') } });
      await box.genie.worktrees.refresh(box.genie.teams.get('a'), '');
      await box.disband();
      await box.genie.trash.tidy();
      assert.deepEqual(box.listed(), [['a-3', 'node_modules/x/i.js, node_modules/y/note']]);
      assert.deepEqual(
        box.genie.trash.list({ all: true }).map(({ bytes }) => bytes! < 200_000),
        [false, true, true],
      );
      const { folder, notes } = await box.genie.trash.restore('a', undefined);
      assert.equal(
        sh(folder, 'find node_modules -type f | sort'),
        'node_modules/x/i.js\nnode_modules/y/note',
      );
      assert.match(notes.join(), /Run the set-up again/);
    });

    it('unsaved work for good, and the rest for 30 days or until it is too large', async () => {
      const tree = await box.start();
      for (const label of ['one', 'two']) {
        await box.worktree(label);
        await box.genie.worktrees.remove(box.team, label);
      }
      sh(tree, 'echo plan > plan.local');
      await box.disband();
      await box.genie.trash.tidy(Date.now() + 29 * DAY_MS);
      assert.equal(box.listed(true).length, 3);
      for (const entry of entriesIn(box.paths.trash)) saveEntry({ ...entry, bytes: 1.5 * 2 ** 30 });
      await box.genie.trash.tidy();
      assert.deepEqual(box.listed(true), [
        ['a-3', 'plan.local'],
        ['a-2', null],
      ]);
      await box.genie.trash.tidy(Date.now() + 31 * DAY_MS);
      const free = (params: object) => box.genie['rescue/free'](params, from(box.repository));
      assert.deepEqual(
        [(await free({})).kept.length, (await free({ unsaved: true, dryRun: true })).freed.length],
        [1, 1],
      );
      assert.deepEqual(box.listed(true), [['a-3', 'plan.local']]);
      await free({ unsaved: true });
      assert.deepEqual(
        [fs.readdirSync(box.paths.trash), sh(box.repository, 'git for-each-ref refs/genie')],
        [[], ''],
      );
    });

    it('the unsaved work of a repository that has moved, when another is cleaned', async () => {
      sh(await box.start(), 'echo work > new.txt');
      await box.disband(true);
      fs.renameSync(box.repository, `${box.repository}-moved`);
      await box.genie.trash.free({ workspace: box.repos.root }, { unsaved: true, dryRun: false });
      fs.renameSync(`${box.repository}-moved`, box.repository);
      assert.equal(sh(await box.restore(), 'cat new.txt'), 'work');
    });

    it('what a process wrote while the worktree was being removed', async () => {
      const tree = await box.start();
      const { repositories } = box.genie.teams;
      const run = repositories.run.bind(repositories);
      repositories.run = (key, task) => (
        fs.existsSync(tree) && sh(tree, 'echo late > a.txt'),
        run(key, task)
      );
      await box.disband();
      await box.genie.trash.tidy(Date.now() + 31 * DAY_MS);
      assert.deepEqual(box.listed(), [['a-1', 'a.txt']]);
    });

    it('what an earlier release saved, and lists it', async () => {
      await box.start();
      sh(
        box.paths.home,
        'mkdir -p rescue/old/one-5c1e07ab/files; echo Saved > rescue/old/one-5c1e07ab/README.txt',
      );
      sh(box.repository, 'git update-ref refs/genie/rescue/old/one-5c1e07ab HEAD');
      await box.genie.trash.tidy(Date.now() + 400 * DAY_MS);
      await box.genie['rescue/free']({ unsaved: true }, from(box.repository));
      assert.deepEqual(
        box.genie.trash.list({}).map(({ name, label }) => [name, label]),
        [['old/one-5c1e07ab', 'one']],
      );
      await assert.rejects(box.genie.trash.restore('old', undefined), {
        message: /README.txt has the commands/,
      });
      assert.match(sh(box.repository, 'git for-each-ref refs/genie'), /rescue\/old/);
    });
  });

  it('restores only what is named without doubt, and overwrites nothing', async () => {
    const tree = await box.start();
    for (const folder of [tree, await box.worktree('one')]) sh(folder, 'echo plan > plan.local');
    await box.disband();
    const restore = (name: string, to?: string) =>
      box.genie['rescue/restore']({ name, to }, from(box.repository));
    await assert.rejects(restore('a'), { code: 'ambiguous', message: /a-2, a-1/ });
    await assert.rejects(restore('../trash/a-1'), { code: 'not_found' });
    await assert.rejects(restore('a-1', 'src'), { code: 'already_exists' });
    await assert.rejects(restore('a-1', `${box.paths.trash}/a-2/files/x`), { code: 'invalid_folder' });
    const both = await Promise.all([restore('A-1'), restore('a-1')]);
    assert.deepEqual(
      both.map(({ folder, branch }) => [path.basename(folder), branch]),
      [
        ['a-1', 'rescued-a-1'],
        ['a-1-2', 'rescued-a-1-2'],
      ],
    );
    assert.equal(sh((await restore('a-2', '../back')).folder, 'cat plan.local'), 'plan');
  });
});
