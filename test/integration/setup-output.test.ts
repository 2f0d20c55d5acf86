import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import path from 'node:path';
import { changesIn, newFilesIn } from '../../controller/system/git/changes';
import { commitAll, gitAsGenie, hasOwnCommits } from '../../controller/system/git/commit';
import { copiedFiles, copyIncluded } from '../../controller/system/git/local-files';
import { historyHoldsLocalFiles } from '../../controller/system/git/local-history';
import { Git } from '../../controller/system/git/run';
import { beginSetup, endSetup, isSetupOutdated } from '../../controller/system/git/setup-output';
import { survey } from '../../controller/system/git/trash/survey';
import { noteSetup } from '../../controller/system/git/trash/times';
import { changedFiles } from '../../controller/work/review/diff';
import { CheckTree } from '../../controller/work/wishes/steps/check-tree';
import { mergeInto, stageMarkedConflicts } from '../../controller/work/wishes/steps/conflicts';
import { pastHalfWritten } from '../../controller/work/wishes/steps/half-written';
import { Repositories } from '../rig/repositories';

const TOKEN = '_authToken=s3cr3t-t0ken';
const APPEND_TOKEN = `echo ${TOKEN} >> .npmrc`;
const EVERYTHING = `${APPEND_TOKEN}; rm old.txt; chmod +x run.sh; echo v2 > yarn.lock; echo made > made.json
  mkdir -p node_modules/x conf dist; echo x > node_modules/x/index.js; echo c > conf/local; echo d > dist/app
  echo key > key.local; ln -s run.sh link`;

describe('what the set-up put into a worktree', () => {
  let repos: Repositories;
  let main: string;
  let base: string;
  let git: Git;
  const run = (...args: string[]) => repos.git(git.cwd, args);
  const sh = (script: string, cwd = git.cwd) => {
    const env = { ...repos.env, GIT_AUTHOR_NAME: 'A', GIT_COMMITTER_NAME: 'A', EMAIL: 'a@example.invalid' };
    execFileSync('sh', ['-ec', script], { cwd, env, stdio: 'pipe' });
  };
  const read = (file: string) => fs.readFileSync(path.join(git.cwd, file), 'utf8');
  const setUp = async (script: string) => {
    const from = Date.now();
    await beginSetup(git, 'install', { isShared: false });
    sh(script);
    await noteSetup(git, { from, to: Date.now() + 1 });
    await endSetup(git);
  };
  const upstream = (script: string) => {
    sh(`${script}; git add -A; git commit -m upstream`, main);
    return repos.git(main, ['rev-parse', 'HEAD']);
  };
  const committed = () => run('diff', '--name-status', base, 'HEAD');
  const changed = async () => (await changesIn(git)).map(({ file }) => file);
  const unsaved = async () => (await survey(git, run('rev-parse', '--absolute-git-dir'), base)).unsaved;
  const isTokenStored = () => run('cat-file', '--batch-all-objects', '--batch').includes(TOKEN);

  before(() => (repos = new Repositories()));
  beforeEach(async () => {
    main = repos.empty();
    base = upstream(`printf 'a=1\\nb=2\\nc=3\\n' > .npmrc; printf '*.local\\ndist\\n' > .gitignore
      for name in old.txt run.sh yarn.lock app.js; do echo v1 > $name; done`);
    git = (await gitAsGenie(new Git(main, repos.env))).at(repos.place('work'));
    repos.git(main, ['worktree', 'add', '-b', 'work', git.cwd]);
  });
  after(() => repos.remove());

  describe('is never committed', () => {
    it('and is no change', async () => {
      await setUp(EVERYTHING);
      assert.deepEqual(
        [await changed(), await newFilesIn(git), await changedFiles(git, base), await unsaved()],
        [[], [], [], []],
      );
      assert.equal(await commitAll(git, 'x'), base);
      assert.equal(isTokenStored(), false);
    });

    it("while the agent's work beside it and in the same file is", async () => {
      await setUp(EVERYTHING);
      sh(`echo d=4 >> .npmrc; echo v2 > run.sh; echo mine > conf/new; echo edited > made.json
        echo y > node_modules/y.js; git init inner`);
      assert.deepEqual(await newFilesIn(git), ['conf/new', 'inner/']);
      assert.deepEqual(
        (await changedFiles(git, base)).map((file) => file.path),
        ['.npmrc', 'conf/new', 'run.sh'],
      );
      await commitAll(git, 'x');
      assert.equal(committed(), 'M\t.npmrc\nA\tconf/new\nM\trun.sh');
      assert.equal(run('show', 'HEAD:.npmrc'), 'a=1\nb=2\nc=3\nd=4');
      assert.match(run('ls-tree', 'HEAD', 'run.sh'), /^100644/);
      assert.equal(read('.npmrc'), `a=1\nb=2\nc=3\n${TOKEN}\nd=4\n`);
      assert.deepEqual([await changed(), isTokenStored()], [['inner/'], false]);
      assert.deepEqual(await unsaved(), ['.npmrc', 'inner/', 'made.json', 'node_modules/y.js']);
      assert.deepEqual(
        [await historyHoldsLocalFiles(git, [base]), await hasOwnCommits(git, [base])],
        [[], false],
      );
    });

    it('also after the agent committed it by force, which the history still shows', async () => {
      sh('echo secret > .env; echo .env > .worktreeinclude', main);
      await copyIncluded([main], git);
      await setUp(EVERYTHING);
      sh('echo v2 > app.js; echo d=4 >> .npmrc; git add -Af; git commit -m everything');
      await commitAll(git, 'x');
      assert.equal(committed(), 'M\t.npmrc\nM\tapp.js');
      assert.equal(run('show', 'HEAD:.npmrc'), 'a=1\nb=2\nc=3\nd=4');
      assert.deepEqual([read('.env'), read('key.local'), await changed()], ['secret\n', 'key\n', []]);
      assert.equal(
        (await historyHoldsLocalFiles(git, [base])).join(' '),
        '.env .npmrc conf/local dist/app key.local link made.json node_modules/x/index.js old.txt run.sh yarn.lock',
      );
      assert.deepEqual(await historyHoldsLocalFiles(git, ['HEAD^']), []);
      assert.deepEqual(
        [await hasOwnCommits(git, [base]), await hasOwnCommits(git, ['HEAD^'])],
        [true, false],
      );
    });

    it("and shows in the history when only a merge's resolution has it, or an earlier run wrote it", async () => {
      await setUp(APPEND_TOKEN);
      const tip = upstream('echo v2 > app.js');
      sh('git merge --no-ff --no-commit main; git add -A; git commit -m merge');
      await commitAll(git, 'x');
      await setUp('grep -v _auth .npmrc > new; echo _authToken=another >> new; mv new .npmrc');
      assert.deepEqual([await historyHoldsLocalFiles(git, [tip]), await changed()], [['.npmrc'], []]);
    });

    it('while an edit in the second of the checkout is, though its size is the same', async () => {
      await setUp(APPEND_TOKEN);
      run('config', 'core.trustctime', 'false');
      const index = `${main}/.git/worktrees/work/index`;
      const backdate = (file: string) => fs.utimesSync(path.resolve(git.cwd, file), 1e9, 1e9);
      backdate('app.js');
      run('add', 'app.js');
      sh('echo v2 > app.js');
      ['app.js', index].forEach(backdate);
      await commitAll(git, 'x');
      assert.equal(committed(), 'M\tapp.js');
    });

    it('also where a commit hook stages it', async () => {
      repos.hook(main, 'pre-commit', 'echo formatted >> app.js; git add -A');
      await setUp(EVERYTHING);
      sh('echo v2 > app.js');
      await commitAll(git, 'x');
      assert.deepEqual([committed(), run('show', 'HEAD:app.js')], ['M\tapp.js', 'v2\nformatted']);
      assert.deepEqual(
        [await historyHoldsLocalFiles(git, [base]), await hasOwnCommits(git, [base])],
        [[], false],
      );
    });

    it('but a lockfile is, whole, once the agent has touched it', async () => {
      await setUp('echo setup >> yarn.lock; echo setup > uv.lock');
      assert.equal(await commitAll(git, 'x'), base);
      sh('echo agent >> yarn.lock; echo agent >> uv.lock');
      assert.deepEqual(await newFilesIn(git), ['uv.lock']);
      await commitAll(git, 'x');
      assert.equal(run('show', 'HEAD:yarn.lock', 'HEAD:uv.lock'), 'v1\nsetup\nagent\nsetup\nagent');
      assert.deepEqual(await historyHoldsLocalFiles(git, [base]), []);
    });

    it('and a token in a line that the agent changed stops the commit', async () => {
      await setUp(APPEND_TOKEN);
      sh(`printf 'a=1\\nb=2\\nc=3\\n${TOKEN} # mine\\n' > .npmrc`);
      await assert.rejects(commitAll(git, 'x'), { code: 'invalid_state', message: /\.npmrc/ });
      assert.deepEqual([await changed(), await unsaved()], [['.npmrc'], ['.npmrc']]);
    });

    it('with the line endings that git converts, and bytes that are not UTF-8', async () => {
      base = upstream(`echo '.npmrc eol=crlf' > .gitattributes; printf 'caf\\351\\n' > .npmrc`);
      sh('git merge main');
      await setUp(APPEND_TOKEN);
      assert.deepEqual([await changed(), await commitAll(git, 'x')], [[], base]);
      sh(`printf 'd=4\\r\\n' >> .npmrc`);
      await commitAll(git, 'x');
      sh(`git show HEAD:.npmrc > ../got; printf 'caf\\351\\nd=4\\n' | cmp - ../got`);
    });

    it('among thousands of files', async () => {
      await setUp(
        'mkdir node_modules gen; for at in node_modules gen; do (cd $at; seq 2000 | xargs touch); done',
      );
      sh('echo mine > gen/mine');
      await commitAll(git, 'x');
      assert.equal(committed(), 'A\tgen/mine');
    });

    it('by the record of an earlier version', async () => {
      const record = { copied: { '.env': 'digest' }, generated: { 'key.local': 'digest' } };
      fs.writeFileSync(`${main}/.git/worktrees/work/genie-files.json`, JSON.stringify(record));
      sh('touch .env key.local; git add -Af');
      assert.deepEqual([await commitAll(git, 'x'), [...(await copiedFiles(git))]], [base, ['.env']]);
      assert.deepEqual([await isSetupOutdated(git, 'install'), run('status', '-s')], [false, '?? .env']);
    });
  });

  describe('is told from the work that was there', () => {
    it('when it runs again over uncommitted files and a conflict', async () => {
      await setUp(APPEND_TOKEN);
      const tip = upstream('echo theirs > app.js');
      sh('echo ours > app.js; git commit -m ours app.js');
      assert.deepEqual(await mergeInto(git, tip), ['app.js']);
      sh('echo d=4 >> .npmrc; echo mine > new.txt; rm old.txt');
      await setUp(`${APPEND_TOKEN}; echo stamp >> new.txt; touch second`);
      assert.deepEqual((await changed()).sort(), ['.npmrc', 'app.js', 'new.txt', 'old.txt']);
      sh('echo both > app.js; git add app.js');
      await commitAll(git, 'x');
      assert.equal(committed(), 'M\t.npmrc\nM\tapp.js\nA\tnew.txt\nD\told.txt');
      assert.equal(run('show', 'HEAD:.npmrc', 'HEAD:new.txt'), 'a=1\nb=2\nc=3\nd=4\nmine');
    });

    it('but its resolution of a conflict in a lockfile is part of the merge', async () => {
      sh('echo ours >> yarn.lock; git commit -am ours');
      await mergeInto(git, upstream('echo theirs >> yarn.lock'));
      await setUp('echo resolved > yarn.lock');
      await stageMarkedConflicts(git);
      await commitAll(git, 'x');
      assert.equal(run('show', 'HEAD:yarn.lock'), 'resolved');
    });

    it('when a controller is killed while it runs', async () => {
      sh('echo mine > new.txt');
      await beginSetup(git, 'install', { isShared: false });
      sh(APPEND_TOKEN);
      assert.deepEqual(await changed(), ['new.txt']);
      await mergeInto(git, upstream('echo v2 > app.js'));
      await setUp('touch second');
      await commitAll(git, 'x');
      assert.equal(committed(), 'M\tapp.js\nA\tnew.txt');
    });
  });

  describe('stands in the way', () => {
    it('of no merge, and comes back where it still applies', async () => {
      await setUp(EVERYTHING);
      sh('echo v2 > app.js');
      await commitAll(git, 'x');
      const tip = upstream(
        'echo d=4 >> .npmrc; echo v3 > yarn.lock; echo v3 > run.sh; echo real > made.json',
      );
      assert.deepEqual(await mergeInto(git, tip), []);
      assert.deepEqual(['.npmrc', 'yarn.lock', 'made.json'].map(read), [
        `a=1\nb=2\nc=3\nd=4\n${TOKEN}\n`,
        'v3\n',
        'real\n',
      ]);
      assert.deepEqual([await changed(), await isSetupOutdated(git, 'install')], [[], true]);
      sh('echo better > made.json');
      base = tip;
      await commitAll(git, 'x');
      assert.deepEqual([committed(), isTokenStored()], ['M\tapp.js\nM\tmade.json', false]);
      assert.deepEqual(await historyHoldsLocalFiles(git, [tip]), []);
    });

    it('of no conflict in the same file', async () => {
      await setUp(APPEND_TOKEN);
      sh(`printf 'a=ours\\nb=2\\nc=3\\n${TOKEN}\\n' > .npmrc`);
      await commitAll(git, 'x');
      assert.deepEqual(await mergeInto(git, upstream(`printf 'a=theirs\\nb=2\\nc=3\\n' > .npmrc`)), [
        '.npmrc',
      ]);
      sh(`grep -v '^[<=>]' .npmrc > ../resolved; cp ../resolved .npmrc`);
      await stageMarkedConflicts(git);
      await commitAll(git, 'x');
      assert.deepEqual(
        [run('show', 'HEAD:.npmrc'), read('.npmrc').includes(TOKEN), isTokenStored()],
        ['a=ours\na=theirs\nb=2\nc=3', true, false],
      );
    });

    it("of no fast-forward, though somebody's uncommitted work does", async () => {
      const forward = (commit: string) =>
        pastHalfWritten(git, commit, () => git.run(['merge', '--ff-only', commit]));
      await setUp(APPEND_TOKEN);
      await forward(upstream('echo d=4 >> .npmrc'));
      sh('echo mine >> .npmrc');
      await assert.rejects(forward(upstream('echo e=5 >> .npmrc')), /would be overwritten/);
      assert.equal(read('.npmrc'), `a=1\nb=2\nc=3\nd=4\n${TOKEN}\nmine\n`);
    });

    it('of no line or file that the repository takes up itself', async () => {
      await setUp('echo d=4 >> .npmrc; mkdir dist; touch dist/app');
      await mergeInto(git, upstream('echo d=4 >> .npmrc'));
      base = upstream('mkdir dist; touch dist/keep; git add -f dist');
      sh('git merge --no-ff main');
      await commitAll(git, 'x');
      assert.deepEqual([committed(), read('.npmrc')], ['', 'a=1\nb=2\nc=3\nd=4\n']);
    });
  });

  it('stays in the checkout in which checks run', async () => {
    await setUp(EVERYTHING);
    const before = run('status', '-s');
    const tree = await CheckTree.open(git);
    await tree.withoutTrace(async () => sh('echo spoilt > .npmrc; echo spoilt > app.js; touch old.txt'));
    assert.deepEqual([run('status', '-s'), read('.npmrc')], [before, `a=1\nb=2\nc=3\n${TOKEN}\n`]);
    await tree.moveTo(upstream('echo d=4 >> .npmrc'));
    assert.deepEqual([run('status', '-s'), read('.npmrc')], [before, `a=1\nb=2\nc=3\nd=4\n${TOKEN}\n`]);
    await tree.moveTo(base);
    assert.deepEqual([read('.npmrc'), read('yarn.lock')], [`a=1\nb=2\nc=3\n${TOKEN}\n`, 'v2\n']);
    assert.deepEqual(
      [await changed(), await isSetupOutdated(git, 'install'), isTokenStored()],
      [[], false, false],
    );
  });
});
