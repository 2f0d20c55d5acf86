import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { commitAll, gitAsGenie, hasOwnCommits } from '../../controller/system/git/commit';
import { copyIncluded } from '../../controller/system/git/local-files';
import { Git } from '../../controller/system/git/run';
import { Repositories } from '../rig/repositories';

describe('committing what is left', () => {
  let repos: Repositories;
  let main: string;
  let git: Git;
  const run = (...args: string[]) => repos.git(git.cwd, args);
  const write = (file: string, text: string, folder = git.cwd) => writeFileSync(`${folder}/${file}`, text);
  const commit = (file: string, text: string, folder = git.cwd) => {
    write(file, text, folder);
    repos.git(folder, ['add', file]);
    repos.git(folder, ['commit', '-m', file]);
  };
  const conflict = (theirs: string) => {
    commit('both.txt', theirs, main);
    commit('both.txt', 'ours\n');
    assert.throws(() => run('merge', 'main'));
  };
  const markers = { code: 'conflict_markers', message: /both\.txt/ };

  before(() => (repos = new Repositories()));
  beforeEach(() => {
    main = repos.create();
    git = new Git(repos.place('work'), { ...repos.env, GIT_DIR: `${main}/.git` });
    repos.git(main, ['worktree', 'add', '-b', 'work', git.cwd]);
  });
  after(() => repos.remove());

  it('works with no user.email and an inherited GIT_DIR, and commits nothing twice', async () => {
    const before = repos.git(main, ['rev-parse', 'HEAD']);
    write('new [1].md', 'Title\n=======\n');
    const head = await commitAll(git, '# 1: add it');
    assert.equal(
      run('show', '--format=%H %an %ce %s', '--name-only'),
      `${head} Genie Teams genie@localhost # 1: add it\n\nnew [1].md`,
    );
    assert.equal(await commitAll(git, 'again'), head);
    assert.deepEqual(
      [repos.git(main, ['rev-parse', 'HEAD']), repos.git(main, ['status', '-s'])],
      [before, ''],
    );
  });

  it("keeps the user's own identity, as far as there is one", async () => {
    repos.git(main, ['config', 'user.name', 'Ada']);
    repos.commit(main);
    await (await gitAsGenie(git)).run(['merge', '--no-ff', 'main']);
    assert.equal(run('log', '-1', '--format=%an %ae'), 'Ada genie@localhost');
  });

  it('reports a hook that refuses, with its output, and keeps the work', async () => {
    repos.hook(main, 'pre-commit', 'echo "lint: 2 errors"; exit 3');
    write('new.txt', 'text');
    await assert.rejects(commitAll(git, 'x'), { code: 'commit_hook_failed', message: /lint: 2 errors/ });
    assert.equal(run('status', '-s'), 'A  new.txt');
  });

  it('refuses a conflict that is unmerged, staged or committed, and concludes one that is resolved', async () => {
    conflict('theirs\n');
    await assert.rejects(commitAll(git, 'x'), markers);
    run('add', '.');
    await assert.rejects(commitAll(git, 'x'), markers);
    run('commit', '-m', 'resolved, honestly');
    repos.commit(git.cwd);
    await assert.rejects(commitAll(git, 'x'), markers);
    write('both.txt', 'ours\r\n>>>>>>>\r\n');
    await assert.rejects(commitAll(git, 'x'), markers);
    write('both.txt', 'both\n');
    await commitAll(git, 'x');

    conflict('theirs again\n');
    run('checkout', 'HEAD', 'both.txt');
    await commitAll(git, 'Take ours');
    assert.equal(run('rev-parse', 'HEAD^2'), repos.git(main, ['rev-parse', 'HEAD']));
  });

  it('lets markers pass that a merged branch has on purpose', async () => {
    commit('fixture.txt', '<<<<<<< a\n>>>>>>> b\n', main);
    run('merge', '--no-ff', '--no-commit', 'main');
    await commitAll(git, 'merge');
    write('fixture.txt', 'An example:\n<<<<<<< a\n>>>>>>> b\n');
    await commitAll(git, 'explain');
    assert.equal(run('status', '-s'), '');
  });

  it('shows the commit to a vet first, whose refusal leaves the index and HEAD alone', async () => {
    write('staged.txt', 'text');
    run('add', '.');
    write('id_rsa', 'key');
    const state = () => [run('rev-parse', 'HEAD'), run('status', '-s')];
    const before = state();
    const refusal = new Error('a key');
    await assert.rejects(commitAll(git, 'x', { vet: () => Promise.reject(refusal) }), refusal);
    assert.deepEqual(state(), before);

    write('.gitignore', 'id_rsa\n');
    write('scratch [1]', 'notes');
    repos.commit(main);
    run('reset');
    run('merge', '--no-ff', '--no-commit', 'main');
    const seen: string[] = [];
    const options = { leaveOut: ['scratch [1]'], vet: async (id: string) => void seen.push(id) };
    const head = await commitAll(git, 'Subject\n\nBody', options);
    await commitAll(git, 'again', options);
    const describe = (id: string) => run('log', '-1', '--format=%T %P %B', id);
    assert.deepEqual([describe(seen[0]!), seen.slice(1)], [describe(head), [head]]);
    assert.deepEqual([run('status', '-s'), run('ls-files', 'id_rsa')], ['?? "scratch [1]"', '']);
  });

  it("tells its commits from an agent's, also with the reflog turned off", async () => {
    repos.git(main, ['config', 'core.logAllRefUpdates', 'false']);
    git = git.at(repos.place('quiet'));
    repos.git(main, ['worktree', 'add', '--detach', git.cwd]);
    write('new.txt', 'text');
    await commitAll(git, 'x');
    repos.commit(main);
    run('merge', 'main');
    assert.equal(await hasOwnCommits(git, ['main']), false);
    run('commit', '--allow-empty', '-m', 'genie: mine');
    assert.equal(await hasOwnCommits(git, ['main']), true);
  });

  it('never commits a copied file, ignored or not, nor a repository inside', async () => {
    commit('.gitignore', '.env\n');
    mkdirSync(`${main}/config`);
    for (const file of ['.env', 'config/[key].pem', 'token']) write(file, `secret ${file}`, main);
    write('.worktreeinclude', '.env\n*.pem\ntoken\n', main);
    await copyIncluded([main], git);
    run('add', '-f', '.env', 'token');
    run('init', 'inner');
    write('config/new.txt', 'text');
    await commitAll(git, 'x');
    assert.equal(run('show', '--format=', '--name-only'), 'config/new.txt');
    assert.throws(() => run('cat-file', '-e', run('hash-object', 'config/[key].pem')));
  });
});
