import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { RuleChecker } from '../../controller/agents/approvals/rule-checker';
import { commitAll } from '../../controller/system/git/commit';
import { Git } from '../../controller/system/git/run';
import { grantsFor } from '../../controller/work/teams/grants';
import { newTask } from '../../controller/domain/run';
import { CheckTree } from '../../controller/work/wishes/steps/check-tree';
import { mergeInto, stageMarkedConflicts } from '../../controller/work/wishes/steps/conflicts';
import { useSandbox } from '../rig';

describe("a wish's checkouts", () => {
  const box = useSandbox({ emptyHome: true });
  function write(repo: string, files: Record<string, string>) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(path.dirname(path.join(repo, name)), { recursive: true });
      writeFileSync(path.join(repo, name), text);
    }
  }

  it('lose what a validation built, also after a crash, and keep what the set-up made', async () => {
    const git = new Git(box.repo, box.env);
    write(box.repo, { '.gitignore': 'dist\nnode_modules\n', 'node_modules/a': '', 'local.json': '' });
    const exists = (name: string) => existsSync(path.join(box.repo, name));
    await (
      await CheckTree.open(git)
    ).withoutTrace(async () => {
      write(box.repo, { 'dist/crashed': '' });
      await CheckTree.open(git);
      assert.equal(exists('dist'), false);
    });
    await (
      await CheckTree.open(git)
    ).withoutTrace(async () => write(box.repo, { 'dist/app': '', 'README.md': 'changed' }));
    assert.deepEqual(['dist', 'node_modules/a', 'local.json'].map(exists), [false, true, true]);
    assert.notEqual(readFileSync(path.join(box.repo, 'README.md'), 'utf8'), 'changed');
  });

  it('get past the files of a merge that was cut short, and past no others', async () => {
    const repo = box.makeRepo('cut-short');
    const git = new Git(repo, box.env);
    const files = { empty: 'a\n', 'deep/cüt': `x${'é'.repeat(4000)}`, whole: 'b\n', 'README.md': 'c\n' };
    write(repo, files);
    const commit = await commitAll(git, 'Add files');
    box.git(['reset', '-q', '--hard', 'HEAD^'], repo);
    write(repo, { ...files, empty: '', 'README.md': '', whole: 'mine\n' });
    truncateSync(path.join(repo, 'deep/cüt'), 4096);
    await assert.rejects(mergeInto(git, commit), /would be overwritten by merge: whole Please/);
    assert.equal(readFileSync(path.join(repo, 'whole'), 'utf8'), 'mine\n');

    write(repo, { whole: files.whole });
    assert.deepEqual(await mergeInto(git, commit), []);
    assert.deepEqual([box.git(['rev-parse', 'HEAD'], repo), box.git(['status', '-s'], repo)], [commit, '']);
  });

  it('take a conflict without markers as resolved only once it is staged', async () => {
    const repo = box.makeRepo('conflicts');
    const git = new Git(repo, box.env);
    const commit = (files: Record<string, string>) => (write(repo, files), commitAll(git, 'Change'));
    const base = await commit({ text: 'base\n', image: '\0base' });
    const theirs = await commit({ text: 'theirs\n', image: '\0theirs' });
    box.git(['checkout', '-qb', 'mine', base], repo);
    await commit({ text: 'mine\n', image: '\0mine' });
    assert.deepEqual(await mergeInto(git, theirs), ['image', 'text']);

    write(repo, { text: 'both\n' });
    await stageMarkedConflicts(git);
    await assert.rejects(commitAll(git, 'Merge'), { code: 'conflict_markers', message: /image/ });
    box.git(['add', 'image'], repo);
    await commitAll(git, 'Merge');
    assert.equal(box.git(['show', 'HEAD:text'], repo), 'both');
  });

  it("let an agent commit and edit unasked, but not reach outside or change the providers' settings", () => {
    const grants = grantsFor(
      newTask({ id: '1', kind: 'group', title: '', role: 'engineer' }),
      ['make && make test'],
      '/app',
    );
    const ruleChecker = new RuleChecker({} as any, { of: () => ({ allow: [], deny: [] }) } as any);
    const allows = (call: object) =>
      ruleChecker.verdictOn(
        { cwd: '/app', workspace: '/app', options: { grants } } as any,
        { kind: 'permission', call } as any,
      )?.decision === 'allow';
    const runs = (command: string) => allows({ tool: 'Bash', input: {}, command });
    const edits = (file: string) =>
      allows({ tool: 'Write', input: {}, files: { access: 'Edit', paths: [file] } });
    assert.deepEqual(['git add -A && git commit -m "Fix it"', 'make test', 'git diff HEAD'].map(runs), [
      true,
      true,
      true,
    ]);
    for (const command of [
      'git push',
      'make install',
      'git log --out"put"=/tmp/x',
      'git diff --no-index a b',
      'git mv a .claude/settings.json',
      'git mv a .github/hooks/a.json',
    ]) {
      assert.equal(runs(command), false, command);
    }
    assert.deepEqual(['/app/a', '/app/src/.env', '/app/.gitignore'].map(edits), [true, true, true]);
    assert.deepEqual(['/app/.claude/settings.json', '/app/.git', '/app/.mcp.json', '/etc/x'].map(edits), [
      false,
      false,
      false,
      false,
    ]);
    const ofAcp = ['.gemini/settings.json', '.opencode/plugin/a.js', 'opencode.json', '.github/hooks/a.json'];
    assert.deepEqual(ofAcp.map((file) => `/app/${file}`).filter(edits), []);
  });
});
