import assert from 'node:assert/strict';
import childProcess from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import path from 'node:path';
import { mock } from 'node:test';
import { resolveBase } from '../../controller/system/git/base';
import { inspectGit } from '../../controller/system/git/inspect';
import { Git } from '../../controller/system/git/run';
import { workspaceOf } from '../../controller/system/git/workspace';
import { gitWritableFolders } from '../../controller/system/git/writable';
import { Repositories } from '../rig/repositories';
import { waitFor } from '../rig/wait';

describe('git', () => {
  let repos: Repositories;
  let realEnv: NodeJS.ProcessEnv;
  const folderIn = (parent: string) => {
    const folder = path.join(parent, 'sub dir');
    mkdirSync(folder, { recursive: true });
    return folder;
  };
  const worktreeOf = (repository: string) => {
    const worktree = repos.place('linked');
    repos.git(repository, ['worktree', 'add', '--detach', worktree]);
    return worktree;
  };
  before(() => {
    repos = new Repositories();
    realEnv = process.env;
    process.env = repos.env;
  });
  after(() => {
    process.env = realEnv;
    repos.remove();
  });

  describe('runner', () => {
    it('tells a missing git from a missing repository and a missing folder', async () => {
      await assert.rejects(new Git(repos.root, { PATH: repos.root }).run(['status']), {
        code: 'git_missing',
      });
      await assert.rejects(new Git(repos.root).run(['status']), { code: 'not_a_repository' });
      await assert.rejects(new Git(repos.place()).run(['status']), { code: 'invalid_folder' });
      assert.equal((await inspectGit(repos.root)).state, 'error');
      assert.equal((await inspectGit(repos.env.PATH)).state, 'ok');
    });

    it("ignores the variables of a git hook's repository", async () => {
      const [mine, theirs] = [repos.create(), repos.create()];
      const env = {
        ...repos.env,
        GIT_DIR: `${theirs}/.git`,
        GIT_WORK_TREE: theirs,
        GIT_INDEX_FILE: `${theirs}/.git/index`,
      };
      assert.equal(await new Git(mine, env).run(['rev-parse', '--show-toplevel']), mine);
      assert.equal(await new Git(mine, env).run(['status', '--porcelain']), '');
    });
  });

  describe('workspace', () => {
    it('is the main checkout from a subfolder, a symlink, .git and a linked worktree', async () => {
      const repository = repos.create('my app #1 🙂');
      const link = repos.place();
      symlinkSync(repository, link);
      for (const cwd of [
        folderIn(repository),
        link,
        `${repository}/.git/refs`,
        folderIn(worktreeOf(repository)),
      ]) {
        assert.equal(await workspaceOf(cwd), repository);
      }
    });

    it("is a submodule's own checkout, and a bare repository itself", async () => {
      const outer = repos.create();
      repos.git(outer, ['submodule', 'add', repos.create(), 'lib']);
      for (const workspace of [path.join(outer, 'lib'), repos.clone(outer, '--bare')]) {
        assert.equal(await workspaceOf(workspace), workspace);
        assert.equal(await workspaceOf(worktreeOf(workspace)), workspace);
        assert.deepEqual(await gitWritableFolders(workspace), []);
      }
    });

    it('is the folder that points at a bare repository inside it', async () => {
      const project = repos.place();
      repos.git(repos.root, ['clone', '--bare', repos.create(), `${project}/.bare`]);
      writeFileSync(`${project}/.git`, 'gitdir: ./.bare\n');
      assert.equal(await workspaceOf(project), project);
      assert.equal(await workspaceOf(worktreeOf(project)), project);
    });

    it('is the folder itself outside git, until there is a repository', async () => {
      const parent = folderIn(repos.place());
      const cwd = folderIn(parent);
      assert.equal(await workspaceOf(cwd), cwd);
      repos.git(parent, ['init']);
      assert.equal(await workspaceOf(cwd), parent);
      await assert.rejects(workspaceOf(repos.place()), { code: 'invalid_folder' });
    });

    it('is the worktree itself once its repository is gone', async () => {
      const repository = repos.create();
      const worktree = worktreeOf(repository);
      rmSync(repository, { recursive: true });
      assert.equal(await workspaceOf(worktree), worktree);
    });

    it('starts a process only the first time, and only for the worktree of a bare repository', async () => {
      const repository = repos.create();
      const worktree = worktreeOf(repository);
      const bare = repos.place();
      repos.git(repos.root, ['clone', '--bare', repository, bare]);
      const ofBare = worktreeOf(bare);
      const spawn = mock.method(childProcess, 'spawn');
      try {
        await workspaceOf(ofBare);
        const cold = spawn.mock.callCount();
        for (const cwd of [ofBare, worktree, repository, repos.root]) await workspaceOf(cwd);
        assert.ok(cold > 0);
        assert.equal(spawn.mock.callCount(), cold);
      } finally {
        spawn.mock.restore();
      }
    });

    it('names the folders that a commit in a linked worktree writes to', async () => {
      const repository = repos.create();
      const expected = ['objects', 'refs', 'logs', 'lfs', 'worktrees/linked'].map(
        (name) => `${repository}/.git/${name}`,
      );
      assert.deepEqual(await gitWritableFolders(worktreeOf(repository)), expected);
      assert.deepEqual(await gitWritableFolders(repository), []);
    });
  });

  describe('base', () => {
    async function baseOf(cwd: string, asked?: string) {
      const { branch, commit, warnings } = await resolveBase(new Git(cwd), asked);
      return { branch, commit, warnings };
    }

    it('is dev while that is no older than the default branch, as the remote has them now', async () => {
      const origin = repos.create('origin', 'trunk');
      const clone = repos.clone(origin, '--single-branch');
      const fresh = repos.commit(origin);
      assert.deepEqual(await baseOf(clone), { branch: 'trunk', commit: fresh, warnings: [] });
      repos.git(origin, ['branch', 'dev']);
      assert.deepEqual(await baseOf(clone), { branch: 'dev', commit: fresh, warnings: [] });
      const newer = repos.commit(origin);
      assert.deepEqual(await baseOf(clone), { branch: 'trunk', commit: newer, warnings: [] });
      assert.deepEqual(await baseOf(clone, 'origin/dev'), { branch: 'dev', commit: fresh, warnings: [] });
      assert.equal(existsSync(`${clone}/.git/FETCH_HEAD`), false);
    });

    it('is main, else the current branch, without a remote', async () => {
      const repository = repos.create();
      repos.git(repository, ['checkout', '-b', 'feature']);
      repos.commit(repository);
      assert.equal((await baseOf(repository)).branch, 'main');
      assert.equal((await baseOf(repos.create('app', 'trunk'))).branch, 'trunk');
    });

    it('takes a branch that was never pushed, and warns about unpushed commits on one that was', async () => {
      const clone = repos.clone(repos.create());
      const commit = repos.commit(clone);
      repos.git(clone, ['branch', 'mine']);
      assert.deepEqual(await baseOf(clone, 'mine'), { branch: 'mine', commit, warnings: [] });
      assert.match((await baseOf(clone)).warnings.join(), /main has commits that are not pushed/);
    });

    it('is the local branch, with a warning, when the remote never answers', async () => {
      const clone = repos.clone(repos.create());
      const commit = repos.commit(clone);
      let open = 0;
      const silent = createServer((socket) => {
        open++;
        socket.resume().on('close', () => open--);
      }).listen(0, '127.0.0.1');
      await once(silent, 'listening');
      try {
        repos.git(clone, [
          'remote',
          'set-url',
          'origin',
          `http://127.0.0.1:${(silent.address() as AddressInfo).port}/app`,
        ]);
        const base = await resolveBase(new Git(clone), undefined, 500);
        assert.equal(base.commit, commit);
        assert.match(base.warnings.join(), /Could not fetch from origin.*no answer/);
        await waitFor("git's helper to end too", () => open === 0);
      } finally {
        silent.close();
      }
    });

    it('refuses what is no branch, and suggests the nearest', async () => {
      const clone = repos.clone(repos.create());
      await assert.rejects(baseOf(clone, 'mian'), { code: 'not_found', message: /Did you mean "main"/ });
      for (const name of ['--all', '*', 'main:main', 'main~1', 'a\0b']) {
        await assert.rejects(baseOf(clone, name), { code: 'not_found' });
      }
    });
  });
});
