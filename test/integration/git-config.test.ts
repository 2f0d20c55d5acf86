import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { configOf, settingsOf } from '../../controller/system/git/config';
import { Git } from '../../controller/system/git/run';
import { Repositories } from '../rig/repositories';
import { waitFor } from '../rig/wait';

describe("git's settings", () => {
  let repos: Repositories;
  let repo: string;
  let git: Git;
  const SET = '[test]\nvalue = new\n';
  const write = (file: string, text = SET) => {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
  };
  const valueIn = async (there = git) => (await configOf(there)).get('test.value');
  const untilKept = (there = git) =>
    waitFor(
      'a reading that is used again',
      async () => (await settingsOf(there)) === (await settingsOf(there)),
    );
  beforeEach(() => {
    repos = new Repositories();
    repo = repos.create();
    git = new Git(repo, repos.env);
  });
  afterEach(() => repos.remove());

  it('sees each of many changes in a row', async () => {
    await untilKept();
    for (let value = 0; value < 10; value++) {
      repos.git(repo, ['config', 'test.value', String(value)]);
      assert.equal(await valueIn(), String(value));
    }
  });

  it('sees a file of the user that did not exist', async () => {
    const env = { ...repos.env, GIT_CONFIG_GLOBAL: undefined, XDG_CONFIG_HOME: repos.place() };
    const user = new Git(repo, env);
    await untilKept(user);
    write(path.join(env.XDG_CONFIG_HOME, 'git/config'));
    assert.equal(await valueIn(user), 'new');
  });

  it('sees an included file come and go', async () => {
    repos.git(repo, ['config', 'include.path', '../included']);
    await untilKept();
    write(path.join(repo, 'included'));
    assert.equal(await valueIn(), 'new');
    await untilKept();
    rmSync(path.join(repo, 'included'));
    assert.equal(await valueIn(), undefined);
  });

  it("sees a worktree's own file, and keeps it from the others", async () => {
    const worktree = repos.place();
    repos.git(repo, ['config', 'extensions.worktreeConfig', 'true']);
    repos.git(repo, ['worktree', 'add', '--detach', worktree]);
    await untilKept(git.at(worktree));
    repos.git(worktree, ['config', '--worktree', 'test.value', 'new']);
    assert.deepEqual([await valueIn(git.at(worktree)), await valueIn()], ['new', undefined]);
  });

  it('follows settings that depend on the branch', async () => {
    write(path.join(repo, '.git/other'));
    repos.git(repo, ['config', 'includeIf.onbranch:other.path', 'other']);
    assert.equal(await valueIn(), undefined);
    repos.git(repo, ['switch', '--create', 'other']);
    assert.equal(await valueIn(), 'new');
  });

  it("keeps one command's settings from another's", async () => {
    await untilKept();
    assert.equal(await valueIn(git.with({ GIT_CONFIG_PARAMETERS: "'test.value=new'" })), 'new');
    assert.equal(await valueIn(), undefined);
  });
});
