import assert from 'node:assert/strict';
import { existsSync, mkdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Team } from '../../controller/entities/team';
import { resolveBase } from '../../controller/system/git/base';
import { commitAll } from '../../controller/system/git/commit';
import { unlockRefs, unlockWorktree } from '../../controller/system/git/locks';
import type { Git } from '../../controller/system/git/run';
import { isDiskFull } from '../../controller/support/disk-full';
import { land } from '../../controller/work/wishes/steps/landing';
import { freshBase } from '../../controller/work/wishes/upstream';
import { waitFor } from '../rig/wait';
import { TeamsFixture, type Booted } from './teams-fixture';

describe('after git was killed', () => {
  const fixture = new TeamsFixture();
  let genie: Booted;
  let origin: string;
  let repository: string;
  let team: Team;
  let git: Git;

  const inGit = (file: string) => path.join(repository, '.git', file);
  const leave = (...files: string[]) => {
    for (const file of files.map(inGit)) {
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, '');
      utimesSync(file, 1, 1);
    }
  };
  const addGroup = () => genie.worktrees.ensure(team, 'group', { from: team.baseCommit, branch: true });
  const tipOf = (ref: string) => fixture.repos.git(repository, ['rev-parse', ref]);

  beforeEach(async () => {
    genie = await fixture.boot();
    origin = fixture.repos.create();
    repository = fixture.repos.clone(origin);
    await genie.create(repository, 'a', { spawn: false });
    team = genie.teams.get('a');
    git = genie.teams.gitOf(team);
  });

  it('a branch is made, also right after the kill', async () => {
    const once = fixture.repos.place('once');
    fixture.repos.hook(
      repository,
      'reference-transaction',
      `test $1 = prepared && mkdir '${once}' && kill -KILL 0; true`,
    );
    await assert.rejects(addGroup(), /'git worktree' failed in .*: it was ended by SIGKILL/);
    assert.equal(existsSync(inGit('refs/heads/team/a+group.lock')), true);
    assert.equal((await addGroup()).state, 'ready');
  });

  it('work is committed, merged and landed', async () => {
    const group = await addGroup();
    await genie.worktrees.ensure(team, 'check', { from: team.baseCommit, branch: false });
    for (const name of ['a', 'a--group', 'a--check'])
      leave(...['index', 'HEAD', 'ORIG_HEAD'].map((file) => `worktrees/${name}/${file}.lock`));
    leave('refs/heads/team/a.lock', 'refs/heads/team/a+group.lock');
    writeFileSync(path.join(group.path, 'work'), 'text\n');
    const commit = await commitAll(git.at(group.path), 'Work');
    const context: any = {
      worktrees: genie.worktrees,
      signal: new AbortController().signal,
      current: { team, run: { tasks: [] } },
    };
    const landing = await land(
      context,
      git,
      commit,
      async () => [{ text: 'Merge', by: 'genie' }],
      async () => ({ mayLand: true, facts: [] }),
    );
    assert.deepEqual(landing, { type: 'landed', commit, facts: [] });
    assert.equal(tipOf('team/a'), commit);
  });

  it('work is saved, and its branch deleted', async () => {
    const group = await addGroup();
    const commit = fixture.repos.commit(group.path);
    fixture.repos.git(repository, ['pack-refs', '--all']);
    leave('refs/heads/team/a+group.lock', 'packed-refs.lock', 'packed-refs.new');
    await genie.worktrees.remove(team, 'group');
    assert.equal(tipOf((await genie.trash.restore('a', undefined)).branch!), commit);
    assert.equal(fixture.repos.git(repository, ['branch', '--list', 'team/a+*']), '');
  });

  it('the base is fetched afresh', async () => {
    const first = fixture.repos.commit(origin);
    leave('refs/remotes/origin/main.lock');
    const remote = { name: 'origin', repository: origin };
    assert.deepEqual(await resolveBase(git, undefined), {
      branch: 'main',
      commit: first,
      remote,
      warnings: [],
    });
    const second = fixture.repos.commit(origin);
    leave('refs/remotes/origin/main.lock');
    assert.equal(await freshBase(genie.teams, git, team), second);
  });

  it("a half-made record of the worktree goes, and the user's own stay", async () => {
    const theirs = fixture.repos.place('theirs');
    fixture.repos.git(repository, ['worktree', 'add', '--detach', theirs]);
    rmSync(inGit('worktrees/theirs/commondir'));
    leave('worktrees/a/commondir', 'worktrees/a/locked');
    await assert.rejects(git.run(['worktree', 'list']), /commondir/);
    await genie.worktrees.remove(team, '');
    assert.deepEqual(['worktrees/a', 'worktrees/theirs'].map(inGit).map(existsSync), [false, true]);
  });

  it("the locks of the user's own checkout and branches stay", async () => {
    fixture.repos.git(team.worktree, ['switch', '-c', 'mine']);
    const locks = ['index.lock', 'HEAD.lock', 'refs/heads/main.lock', 'refs/heads/mine.lock'];
    leave(...locks);
    await unlockWorktree(git);
    await unlockWorktree(git.at(team.worktree));
    assert.deepEqual(
      locks.filter((lock) => existsSync(inGit(lock))),
      locks,
    );
  });

  it('a lock stays, however old, while a git that may hold it runs', async () => {
    const [waiting, go] = ['waiting', 'go'].map((name) => fixture.repos.place(name));
    const hook = `touch '${waiting}'; until test -f '${go}' || ! test -f '${waiting}'; do sleep 0.05; done`;
    fixture.repos.hook(repository, 'pre-commit', hook);
    const inside = git.at(team.worktree);
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
    const slow = inside.run([...identity, 'commit', '--all', '--allow-empty', '-m', 'Slow']);
    await waitFor('the hook', () => existsSync(waiting!));
    utimesSync(inGit('worktrees/a/index.lock'), 1, 1);
    leave('refs/heads/team/other.lock');
    const refusal = {
      code: 'git_failed',
      message: /\.lock exists, and git \(process \d+.*may still be using it/,
    };
    await assert.rejects(unlockWorktree(inside, 0), refusal);
    await assert.rejects(unlockRefs(git, ['refs/heads/team/other'], 0), refusal);

    const patient = unlockWorktree(inside, 600_000);
    writeFileSync(go!, '');
    await Promise.all([slow, patient]);
    assert.equal(fixture.repos.git(repository, ['log', '-1', '--format=%s', 'team/a']), 'Slow');
  });

  it('a file-size limit counts as a full disk', async () => {
    const limited = (command: string) =>
      git.run(['-c', `alias.limited=!ulimit -f 0; exec git ${command}`, 'limited']);
    await assert.rejects(limited('branch team/b'), isDiskFull);
    assert.equal(existsSync(inGit('refs/heads/team/b.lock')), true);
    assert.equal((await genie.create(repository, 'b', { spawn: false })).team.branch, 'team/b');
  });
});
