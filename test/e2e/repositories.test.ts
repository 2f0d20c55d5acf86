import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import {
  commitFiles,
  done,
  needsSandbox,
  PROVIDERS,
  shell,
  told,
  useSandbox,
  verdict,
  waitForEnd,
  writeFiles,
  writeWish,
  type Sandbox,
} from '../rig';

const SETTINGS = {
  'submodule.recurse': 'true',
  'fetch.recurseSubmodules': 'true',
  'status.showUntrackedFiles': 'no',
  'diff.ignoreSubmodules': 'all',
  'merge.ff': 'only',
  'merge.autoStash': 'true',
  'core.autocrlf': 'input',
  'color.ui': 'always',
  'worktree.useRelativePaths': 'true',
};
const WORK = [
  'git status',
  'echo large >new.bin',
  'echo hush >secret/new.txt',
  'git add -A',
  'git commit -qm "Add two files"',
].join(' && ');

/** Gives the repository all at once. Returns a later commit of its submodule, whose URL is dead. */
async function furnish(box: Sandbox): Promise<string> {
  const lib = box.makeRepo('lib');
  const first = commitFiles(box, lib, { 'version.txt': 'one\n' });
  const second = commitFiles(box, lib, { 'version.txt': 'two\n' });
  box.git(['-c', 'protocol.file.allow=always', 'submodule', 'add', lib, 'lib']);
  box.git(['checkout', first], path.join(box.repo, 'lib'));
  box.git(['add', 'lib']);
  rmSync(lib, { recursive: true });
  box.git(['lfs', 'install']);
  box.git(['crypt', 'init']);
  commitFiles(box, box.repo, {
    '.gitattributes': '*.bin filter=lfs diff=lfs -text\nsecret/** filter=git-crypt diff=git-crypt\n',
    '.husky/commit-msg': 'echo "Hooked: yes" >>"$1"\n',
    'old.bin': 'large\n',
    'secret/old.txt': 'hush\n',
    '.genie/workspace.json': JSON.stringify({ permissions: { deny: ['Bash(touch:*)'] } }),
    'docs/far.txt': 'far\n',
  });
  await box.run(process.execPath, [path.resolve('node_modules/husky/bin.js')]);
  box.git(['sparse-checkout', 'set', '--cone', '.husky', 'secret']);
  for (const entry of Object.entries(SETTINGS)) box.git(['config', '--global', ...entry]);
  return second;
}

function assertCommitted(box: Sandbox, branch: string): void {
  assert.match(box.git(['cat-file', 'blob', `${branch}:new.bin`]), /^oid sha256:/m);
  assert.match(box.git(['cat-file', 'blob', `${branch}:secret/new.txt`]), /^\0GITCRYPT\0/);
  assert.match(box.git(['log', '--format=%B', branch]), /^Add two files\nHooked: yes$/m);
}

for (const provider of PROVIDERS) {
  describe(`a sparse repository with a submodule, LFS, git-crypt and husky, on ${provider}`, function () {
    this.timeout(600_000);
    needsSandbox();
    const box = useSandbox();
    let bumped: string;
    before(async () => {
      bumped = await furnish(box);
    });

    it('carries a wish through in the sandbox, and disbands', async () => {
      const wanted = {
        'lib/version.txt': 'two',
        'old.bin': 'large',
        'new.bin': 'large',
        'secret/new.txt': 'hush',
        'docs/far.txt': 'far',
      };
      const check = Object.entries(wanted)
        .map(([file, text]) => `grep -H ${text} ${file}`)
        .join(' && ');
      writeWish(box.repo, 'all', [{ checks: [check] }]);
      const brief = told('all', 'engineer-1', /Your assignment is/);
      box.model.on(
        brief,
        shell('touch denied.txt'),
        shell(WORK),
        shell(`git update-index --cacheinfo 160000,${bumped},lib`),
        done('Use version two'),
      );
      box.model.on(/Review commit/, verdict('SHIP'));
      box.model.on(/text for the pull request/, done('It has two more files.'));
      await box.json(['team', 'create', 'all', '--wish', 'all', '--trust', '--provider', provider]);
      const status = await waitForEnd(box, 'all');
      const turns = box.model.requestsFor(told('all', 'engineer-1', /./));
      const said = JSON.stringify([status.reason, ...new Set(turns.slice(-4).map(({ latest }) => latest))]);
      assert.deepEqual([status.phase, status.groups[0].checks.at(-1)?.after], ['done', 'passed'], said);
      assertCommitted(box, 'team/all');
      assert.equal(box.git(['ls-tree', 'team/all', 'denied.txt']), '');
      assert.equal(box.git(['rev-parse', 'team/all:lib']), bumped);
      assert.match(box.git(['log', '-1', '--no-merges', '--format=%B', 'team/all']), /Hooked: yes/);

      await box.json(['team', 'disband', 'all']);
      assert.equal(box.git(['worktree', 'list']).split('\n').length, 1);
      assert.equal(readFileSync(path.join(box.repo, 'lib/version.txt'), 'utf8'), 'one\n');
      assert.ok(!existsSync(path.join(box.repo, 'docs')));
    });

    if (provider !== 'codex') return;
    for (const flags of [[], ['--sandbox']])
      it(`lets an agent commit in ${flags.length ? "genie's" : "Codex's own"} sandbox, with hooks that only a setting leads to`, async () => {
        const name = `solo-${flags.length}`;
        writeFiles(box.repo, { '.git/mine/commit-msg': '#!/bin/sh\necho "Hooked: yes" >>"$1"\n' });
        await box.run('chmod', ['+x', '.git/mine/commit-msg']);
        box.git(['config', 'core.hooksPath', '.git/mine']);
        box.model.on('Commit two files', shell(WORK));
        await box.json(['spawn', name, 'Commit two files', '--worktree', '--provider', provider, ...flags]);
        const { cwd } = await box.waitForAgent(name, { activity: 'done' });
        assertCommitted(box, box.git(['rev-parse', 'HEAD'], cwd));
      });
  });
}
