import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import {
  commitFiles,
  converse,
  needsSandbox,
  PROVIDERS,
  shell,
  useSandbox,
  waitFor,
  writeFiles,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';

describe('spawn --worktree', () => {
  needsSandbox();
  const box = useSandbox();
  let github: GitHub, api: string;
  const apart = (name: string, ...flags: string[]) => [
    'spawn',
    name,
    '--worktree',
    '--provider',
    'shell',
    ...flags,
  ];
  const head = (cwd: string) => box.git(['rev-parse', 'HEAD'], cwd);
  before(async () => {
    commitFiles(box, box.repo, { 'packages/api/index.js': '\n' });
    api = path.join(box.repo, 'packages/api');
    github = await startGitHub(box);
    box.git(['switch', '-qc', 'feature']);
    box.git(['push', '-q', 'origin', 'feature']);
    commitFiles(box, box.repo, { 'packages/web/index.js': '\n' });
  });
  afterEach(() => box.writeSettings({}));
  after(() => github.stop());

  it('starts from the unpushed commits and the package, and proposes its work to that branch', async () => {
    writeFiles(box.repo, { 'draft.txt': '\n' });
    const { stdout, stderr } = await box.genie(apart('a'), { cwd: api });
    assert.match(stdout, /Branch: +team\/a \(from feature\)/);
    assert.match(stderr, /Uncommitted changes stay behind in .*draft.txt[^]*1 commit that is not pushed/);
    const { cwd } = await box.agent('a');
    assert.match(cwd, /worktrees\/.*\/a\/packages\/api$/);
    assert.equal(head(cwd), head(box.repo));
    commitFiles(box, cwd, { 'more.js': '\n' });
    await box.json(['team', 'pr', 'a']);
    assert.deepEqual(
      github.pullRequests.map(({ base }) => base),
      ['feature'],
    );
  });

  it('takes another branch, a detached HEAD and a linked worktree', async () => {
    const other = await box.json(apart('b', '--branch', 'main'), {
      cwd: path.join(box.repo, 'packages/web'),
    });
    assert.deepEqual([other.base, other.cwd], ['main', path.join(other.worktree, 'packages')]);
    assert.match(other.warnings.join(), /^The base has no folder packages\/web/);

    const cwd = path.join(box.root, 'linked');
    box.git(['worktree', 'add', '-q', '--detach', cwd]);
    const commit = commitFiles(box, cwd, { 'key.txt': `token = "ghp_${'aB3dE6gH9jK2'.repeat(3)}"\n` });
    const detached = await box.json(apart('c'), { cwd });
    assert.deepEqual([detached.isDetached, detached.base, head(detached.cwd)], [true, 'main', commit]);
    commitFiles(box, detached.cwd, { 'more.js': '\n' });
    assert.match((await box.genie(['team', 'pr', 'c'])).stderr, /key\.txt:1: a GitHub token/);

    assert.match((await box.genie(apart('d', '--branch', 'nope'))).stderr, /no branch "nope"/);
    assert.equal((await box.genie(['spawn', 'd', '--branch', 'main'])).code, 2);
  });

  it("asks before an agent's own commits are set up", async () => {
    const parent = await box.json(['spawn', 'parent', '--worktree']);
    commitFiles(box, parent.cwd, { 'install.sh': '\n' });
    box.writeSettings({ teams: { setup: 'sh install.sh' } });
    const child = box.genie(['spawn', 'child', '--worktree'], {
      cwd: parent.cwd,
      env: { GENIE_SESSION: parent.id },
    });
    const { id } = await waitFor('an approval', async () => (await box.json(['approval', 'list']))[0]);
    await box.json(['approval', 'resolve', id, '--decision', 'deny']);
    assert.match((await child).stderr, /it was denied/);
    await box.json(['kill', 'parent']);
  });

  for (const provider of PROVIDERS) {
    it(`keeps a sandboxed ${provider} agent in its package, also through a resume`, async () => {
      const spawn = ['spawn', provider, '--worktree', '--sandbox', '--provider', provider];
      const { cwd, worktree } = await box.json(spawn, { cwd: api });
      await box.waitForAgent(provider, { activity: 'idle' });
      const closed = [
        '.claude/settings.json',
        '.codex/config.toml',
        '../.codex/config.toml',
        '.git/HEAD',
        '../.git/HEAD',
      ];
      box.model.on(
        `Work, ${provider}.`,
        ...closed.map((file) =>
          shell(
            `node -e "f = '${file}'; fs.mkdirSync(path.dirname(f), { recursive: true }); fs.writeFileSync(f, '{}')"`,
          ),
        ),
        shell('echo one > one.js && echo two > ../../two.js && git add -A ../.. && git commit -qm Work'),
      );
      await converse(box, provider, `Work, ${provider}.`);
      assert.deepEqual(
        closed.filter((file) => existsSync(path.join(cwd, file))),
        [],
      );
      assert.equal(box.git(['show', '--name-only', '--format='], worktree), 'packages/api/one.js\ntwo.js');

      await box.json(['stop', provider]);
      rmSync(cwd, { recursive: true });
      await box.json(['resume', provider]);
      const { userTexts } = await converse(box, provider, `Go on, ${provider}.`);
      assert.match(userTexts.join(), /Work, /);
      await box.json(['stop', provider]);
    });
  }
});
