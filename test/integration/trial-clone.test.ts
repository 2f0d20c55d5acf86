import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { Git } from '../../controller/system/git/run';
import { cloneForTrial } from '../../controller/work/planning/trial-clone';
import { writeFiles } from '../rig/cast';
import { Repositories } from '../rig/repositories';

describe("the clone for a planner's checks", () => {
  let repos: Repositories;
  before(() => (repos = new Repositories()));
  after(() => repos.remove());

  it('has the submodules and included files of the checkout, and names the submodules that it lacks', async () => {
    const [app, library, inner] = ['app', 'library', 'inner'].map((name) => repos.create(name));
    repos.git(library, ['submodule', 'add', inner, 'inner']);
    repos.git(library, ['commit', '-m', 'Add a submodule']);
    for (const name of ['vendor/library', 'absent']) repos.git(app, ['submodule', 'add', library, name]);
    repos.git(app, ['commit', '-m', 'Add submodules']);
    repos.git(app, ['submodule', 'update', '--init', '--recursive', 'vendor/library']);
    repos.git(app, ['submodule', 'deinit', 'absent']);
    writeFiles(app, { '.worktreeinclude': '.env\n', '.env': 'A=1\n', 'notes.txt': '' });

    const folder = repos.place();
    const lacking = await cloneForTrial(
      new Git(app, repos.env),
      repos.git(app, ['rev-parse', 'HEAD']),
      folder,
    );
    assert.deepEqual(lacking, ['absent']);
    assert.deepEqual(readdirSync(path.join(folder, 'vendor/library/inner')), readdirSync(inner));
    assert.equal(readFileSync(path.join(folder, '.env'), 'utf8'), 'A=1\n');
    assert.ok(!readdirSync(folder).includes('notes.txt'));
  });
});
