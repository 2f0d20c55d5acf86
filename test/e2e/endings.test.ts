import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import {
  cast,
  commitFiles,
  done,
  editing,
  PROVIDERS,
  shell,
  told,
  useSandbox,
  verdict,
  waitForEnd,
  waitForStatus,
  worktreeOf,
  writeFile,
  writeFiles,
  writeWish,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';

const BRIEF = /Your assignment is/;
const LEFT_OUT = /A merge leaves out/;

describe('how work ends, in a repository with a submodule', function () {
  this.timeout(400_000);
  const box = useSandbox();
  let github: GitHub;
  let library: string;
  const pullOf = (team: string) => github.pullRequests.find(({ head }) => head === `team/${team}`)!;
  const changedBy = (team: string) =>
    [
      ...new Set(
        box.git(['log', '--format=', '--name-only', `main..team/${team}`], github.bare).split(/\n+/),
      ),
    ].sort();
  const teamNamed = async (name: string) =>
    (await box.json(['team', 'ls'])).find((team: any) => team.name === name);
  function commitInSubmodule(worktree: string) {
    box.git(['-c', 'protocol.file.allow=always', 'submodule', 'update', '--init'], worktree);
    commitFiles(box, path.join(worktree, 'vendor/lib'), { 'fix.js': 'fixed\n' });
  }

  before(async () => {
    library = await box.makeRepo('library');
    box.git(['-c', 'protocol.file.allow=always', 'submodule', 'add', library, 'vendor/lib']);
    commitFiles(box, box.repo, { '.gitignore': 'build/\ndist/\nnode_modules/\n*.log\n' });
    github = await startGitHub(box, box.repo);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/The review says SHIP/, done('It is all there.'));
  });
  after(() => github.stop());

  for (const provider of PROVIDERS) {
    it(`tells a ${provider} agent once what a merge leaves out, and then makes it a concern`, async () => {
      const team = `left-${provider}`;
      const [sloppy, tidy] = [cast(box, team, 'engineer-1'), cast(box, team, 'engineer-2')];
      const files = { 'real.js': '1\n', 'src/build/new.js': 'new\n', 'vendor/lib/patch.js': 'patch\n' };
      sloppy.on(
        BRIEF,
        (request) => writeFile(path.join(worktreeOf(request), 'build/by-hand.js'), 'by hand\n'),
        (request) => {
          const worktree = worktreeOf(request);
          commitInSubmodule(worktree);
          box.git(['init', '-q', 'tools'], worktree);
          commitFiles(box, path.join(worktree, 'tools'), { 'tool.js': 'tool\n' });
          writeFiles(worktree, files);
          box.git(['add', 'real.js', 'tools', 'vendor/lib'], worktree);
          box.git(['commit', '-qm', 'All of it'], worktree);
          return done()(request);
        },
      );
      sloppy.on(LEFT_OUT, done('Really done'));
      const output = {
        'other.js': '2\n',
        'dist/other.js': '2\n',
        'node_modules/a/a.js': '3\n',
        'test.log': 'ok\n',
      };
      const release = commitFiles(box, library, { [`${provider}.txt`]: 'released\n' });
      box.git(['fetch', '-q'], path.join(box.repo, 'vendor/lib'));
      tidy.on(BRIEF, editing(output, shell('ls')), (request) => {
        box.git(['checkout', '-q', release], path.join(worktreeOf(request), 'vendor/lib'));
        return done()(request);
      });
      writeWish(box.repo, team, [{ validation: 'test -f real.js' }, { validation: 'test -f other.js' }]);
      await box.json(['team', 'create', team, '--wish', team, '--trust', '--provider', provider]);

      const { phase, concerns, groups } = await waitForEnd(box, team);
      assert.deepEqual([phase, groups.map(({ attempts }) => attempts)], ['done', [1, 1]]);
      const left = ['build/by-hand.js', 'src/build/new.js', 'tools/', 'vendor/lib/', 'vendor/lib/patch.js'];
      assert.deepEqual(
        concerns.map(({ kind, group, files }) => [kind, group, files.toSorted()]),
        [['left-out', '1', left]],
      );
      const [notice = '', ...more] = sloppy.heard(LEFT_OUT);
      assert.deepEqual(
        [left.filter((file) => !notice.includes(file)), more, tidy.heard(/not merged/)],
        [[], [], []],
      );
      assert.deepEqual(changedBy(team), ['other.js', 'real.js', 'vendor/lib']);
      assert.equal(box.git(['rev-parse', `team/${team}:vendor/lib`], github.bare), release);
      assert.match(pullOf(team).body, /left-out.*src\/build\/new\.js.*genie rescue restore/);
      assert.ok(box.model.requestsFor(told(team, 'reviewer', /vendor\/lib\/patch\.js/)).length > 0);

      await waitForStatus(box, team, ({ groups: [first] }) => first!.detail);
      const [, name] = /genie rescue restore (\S+-\d+)/.exec((await box.genie(['status', team])).stdout)!;
      const { folder } = await box.json(['rescue', 'restore', name!]);
      const wanted = [...Object.keys(files), 'build/by-hand.js', 'tools/tool.js', 'vendor/lib/fix.js'];
      assert.deepEqual(
        wanted.filter((file) => !existsSync(path.join(folder, file))),
        [],
      );
    });
  }

  it("says what 'team pr' leaves out, and pushes no link to a commit that a clone can't get", async () => {
    const { worktree } = await box.json(['team', 'create', 'plain', '--no-spawn']);
    const pr = () => box.genie(['team', 'pr', 'plain']);
    writeFiles(worktree, { 'src/build/new.js': 'new\n', 'dist/out.js': 'built\n' });
    assert.match((await pr()).stderr, /nothing to propose[^]*git ignores \(src\/build\/new\.js\)/);

    writeFiles(worktree, { 'real.js': '1\n' });
    commitInSubmodule(worktree);
    assert.match(
      (await pr()).stderr,
      /submodule vendor\/lib is at a commit that its remote is not known to have/,
    );
    box.git(['commit', '-qam', 'Move it'], worktree);
    box.git(['checkout', '-q', 'HEAD~'], path.join(worktree, 'vendor/lib'));
    assert.match((await pr()).stderr, /vendor\/lib: a link to the commit[^]*Nothing was pushed/);
    assert.equal(pullOf('plain'), undefined);

    box.git(['reset', '-q', '--soft', 'main'], worktree);
    assert.match((await pr()).stdout, /The branch lacks files that git ignores \(src\/build\/new\.js\)\./);
    assert.match(pullOf('plain').body, /left-out.*src\/build\/new\.js/);
    box.git(['add', '-f', 'src/build/new.js'], worktree);
    assert.deepEqual((await box.json(['team', 'pr', 'plain'])).concerns, []);
    assert.deepEqual(changedBy('plain'), ['real.js', 'src/build/new.js']);
  });

  describe('a lone agent that is killed', () => {
    const spawn = async (name: string): Promise<string> =>
      (await box.json(['spawn', name, 'exec sleep 600', '--worktree', '--provider', 'shell'])).cwd;
    const kill = async (name: string) => (await box.genie(['kill', name])).stdout;

    it('leaves nothing if it did no work', async () => {
      const worktree = await spawn('idle');
      writeFiles(worktree, { 'dist/out.js': 'built\n' });
      assert.match(
        await kill('idle'),
        /^Killed agent "idle".*\nIts team "idle" had no unmerged work, and is disbanded/,
      );
      assert.deepEqual(
        [await teamNamed('idle'), existsSync(worktree), box.git(['branch', '--list', 'team/idle'])],
        [undefined, false, ''],
      );
    });

    for (const [name, file] of Object.entries({
      loose: 'a.js',
      ignored: 'src/build/a.js',
      inner: 'vendor/lib/a.js',
    })) {
      it(`leaves ${file} where it is, in a team that is done`, async () => {
        const worktree = await spawn(name);
        writeFiles(worktree, { [file]: 'work\n' });
        assert.ok((await kill(name)).includes(worktree));
        assert.deepEqual(
          [(await teamNamed(name)).phase, readFileSync(path.join(worktree, file), 'utf8')],
          ['done', 'work\n'],
        );
      });
    }

    it("leaves its commits until they are merged, and then 'clean' removes its team", async () => {
      commitFiles(box, await spawn('busy'), { 'busy.js': 'work\n' });
      assert.match(await kill('busy'), /kept for commits that main lacks.*team\/busy/);
      assert.deepEqual((await box.json(['clean'])).teams, []);
      box.git(['merge', '-q', 'team/busy']);
      await box.json(['team', 'hire', 'engineer', '--team', 'busy']);
      await box.waitForAgent('engineer', { activity: 'idle' });
      const { stdout, stderr } = await box.genie(['clean']);
      assert.match(stderr, /Removing team "busy" ends its agents for good: engineer\./);
      assert.match(stdout, /Removed team "busy" \(merged into main\), with its agents engineer/);
    });
  });
});
