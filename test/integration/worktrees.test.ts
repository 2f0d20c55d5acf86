import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import path from 'node:path';
import type { Team } from '../../controller/entities/team';
import { GenieError } from '../../protocol/errors';
import { from, TeamsFixture, type Booted } from './teams-fixture';

describe("a team's worktrees", () => {
  const fixture = new TeamsFixture();
  let genie: Booted;
  let repository: string;
  let team: Team;
  let setups: string[];
  let setup: (folder: string) => void;

  const git = (cwd: string, ...args: string[]) => fixture.repos.git(cwd, args);
  const read = (folder: string, file: string) => fs.readFileSync(path.join(folder, file), 'utf8');
  const write = (folder: string, files: Record<string, string>) => {
    for (const [file, text] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
      fs.writeFileSync(path.join(folder, file), text);
    }
  };
  const commit = (folder: string, files: Record<string, string>) => {
    write(folder, files);
    git(folder, 'add', '--', ...Object.keys(files));
    git(folder, 'commit', '-m', 'work');
    return git(folder, 'rev-parse', 'HEAD');
  };
  /** Every file, byte for byte, with its mode. */
  const contents = (folder: string) =>
    execFileSync(
      'sh',
      [
        '-c',
        'find . -name .git -prune -o -type f -exec cksum {} + -o -type l -print | sort; find . -name .git -prune -o -type f -perm -100 -print',
      ],
      { cwd: folder, encoding: 'latin1' },
    );
  /** Restores the entry that the printed command names, and gives its folder. */
  const follow = async (notice: string | null | undefined) => {
    const [, name] = /run: genie rescue restore (.*)/.exec(notice ?? '') ?? assert.fail('nothing saved');
    await genie.trash.tidy();
    git(repository, 'gc', '--quiet', '--prune=now');
    return (await genie.trash.restore(name!, undefined)).folder;
  };
  const restart = async () => {
    const run = async (_team: Team, { path: folder, label }: any) => {
      setups.push(label);
      setup(folder);
    };
    genie = await fixture.boot({ setup: { run } });
    team = genie.teams.find('a')!;
  };
  const create = async () => {
    const created = await genie.create(repository, 'a', { spawn: false });
    team = genie.teams.get('a');
    return created;
  };
  const ensure = (label: string, branch = true) =>
    genie.worktrees.ensure(team, label, { from: team.branch, branch });
  const disband = async (force = false) =>
    (await genie['teams/disband']({ team: 'a', force }, from(repository))).rescued;
  const useSetup = () => write(fixture.paths.home, { 'settings.json': '{"teams.setup": "install"}' });
  const left = () => [
    git(repository, 'for-each-ref', '--format=%(refname)'),
    git(repository, 'worktree', 'list').split('\n').length,
  ];

  beforeEach(async () => {
    repository = fixture.repos.empty();
    commit(repository, {
      '.gitignore': '.env\n*.local\nnode_modules/\nnotes/\n',
      'a.txt': 'a\n',
      'src/b.txt': 'b\n',
    });
    write(repository, { '.env': 'KEY=1\n', '.worktreeinclude': '.env\n' });
    setups = [];
    setup = () => {};
    await restart();
  });

  describe('are ready to run', () => {
    it('with the files that .worktreeinclude names, however it was saved', async () => {
      write(repository, {
        '.worktreeinclude': '\uFEFF.env\r\n# keys\r\n*.local\r\n!big.local\r\na.txt\r\nloose.pem\r\n',
        'web/.env': 'web',
        'node_modules/dependency/.env': 'theirs',
        'big.local': 'big',
        'loose.pem': 'not ignored',
        'a.txt': 'an edit in the main checkout',
      });
      fs.symlinkSync('web/.env', `${repository}/link.local`);
      fs.chmodSync(`${repository}/.env`, 0o600);
      const { warnings } = await create();
      assert.match(warnings.join(), /copied loose.pem, which git does not ignore/);
      assert.equal(git(team.worktree, 'ls-files', '-om'), '.env\nlink.local\nloose.pem\nweb/.env');
      assert.deepEqual(
        [read(team.worktree, 'link.local'), fs.statSync(`${team.worktree}/.env`).mode & 0o777],
        ['web', 0o600],
      );
      assert.deepEqual(await disband(), []);
    });

    it('or the creation proposes what they lack', async () => {
      fs.rmSync(`${repository}/.worktreeinclude`);
      commit(repository, { 'package.json': '{}', 'package-lock.json': '{}' });
      assert.match(
        (await create()).warnings.join('\n'),
        /your trust: npm ci\n.*\n.*lacks .env.*\.worktreeinclude/,
      );
      write(repository, { '.genie/workspace.json': '{"teams.setup": "make"}', '.worktreeinclude': '.env' });
      assert.match(
        (await genie.create(repository, 'b')).warnings.join('\n'),
        /^.*"teams.setup" is ignored.*$/,
      );
    });

    it('ten at once, each with its own branch and ports, also after a restart', async () => {
      await create();
      const labels = Array.from({ length: 9 }, (_, n) => `group-${n}`);
      const made = await Promise.all([
        ...labels.map((label) => ensure(label)),
        ensure('check', false),
        ensure('group-1'),
      ]);
      for (const { path: folder, branch } of made) {
        assert.deepEqual(
          [git(folder, 'branch', '--show-current'), read(folder, '.env')],
          [branch ?? '', 'KEY=1\n'],
        );
      }
      assert.equal(new Set(genie.worktrees.of(team).map(({ portBase }) => portBase)).size, 11);
      await restart();
      assert.deepEqual(await ensure('group-1'), made[1]);
      assert.deepEqual([await disband(), left()], [[], ['refs/heads/main', 1]]);
      assert.deepEqual(fs.readdirSync(fixture.paths.worktrees), []);
      await assert.rejects(ensure('late'), { code: 'invalid_state' });
    });

    it('by a set-up that runs again after it failed, and when a lockfile changes', async () => {
      useSetup();
      await create();
      setup = () => {
        throw new GenieError('setup_failed', 'no network');
      };
      await assert.rejects(ensure('one'), { code: 'setup_failed' });
      setup = () => {};
      const { path: folder } = await ensure('one');
      commit(folder, { 'a.txt': 'other' });
      await Promise.all([
        ensure('one'),
        genie.worktrees.refresh(team, 'one'),
        genie.worktrees.refresh(team, ''),
      ]);
      assert.deepEqual(setups, ['', 'one', 'one']);
      commit(team.worktree, { 'web/yarn.lock': 'v2' });
      await restart();
      await Promise.all([1, 2].map(() => genie.worktrees.refresh(team, '')));
      assert.deepEqual(setups, ['', 'one', 'one', '']);

      commit(team.worktree, { 'web/yarn.lock': 'broken' });
      setup = () => assert.fail('no such package');
      await assert.rejects(genie.worktrees.refresh(team, ''));
      setup = () => {};
      commit(team.worktree, { 'web/yarn.lock': 'v2' });
      await genie.worktrees.refresh(team, '');
      assert.equal(setups.length, 6, 'the lockfile is as it was, but the failed run changed the install');
    });

    it('by a set-up that runs again when its command changes, or on demand', async () => {
      useSetup();
      await create();
      await genie.worktrees.refresh(team, '', { force: true });
      write(fixture.paths.home, { 'settings.json': '{"teams.setup": "install --more"}' });
      await restart();
      for (let times = 0; times < 2; times++) await genie.worktrees.refresh(team, '');
      assert.equal(setups.length, 3);
    });

    it('by a set-up whose output is no work, though it failed halfway or outlived the controller', async () => {
      useSetup();
      await create();
      setup = (folder) => {
        write(folder, { 'half.txt': 'half' });
        throw new GenieError('setup_failed', 'no network');
      };
      await assert.rejects(genie.worktrees.refresh(team, '', { force: true }), { code: 'setup_failed' });
      write(team.worktree, { 'before.txt': 'work' });
      await new Promise<void>((started) => {
        const run = () => new Promise(() => started());
        void fixture.boot({ setup: { run } }).then(({ worktrees }) => worktrees.refresh(team, ''));
      });
      write(team.worktree, { 'a.txt': 'a\ntoken\n' });
      setup = () => {};
      await restart();
      genie.worktrees.start();
      await genie.worktrees.settled(team);
      write(team.worktree, { 'after.txt': 'work' });
      await assert.rejects(disband(), { message: /: uncommitted after.txt, before.txt\n/ });
    });

    it('after a kill in the checkout, and after their folder was deleted', async () => {
      await create();
      const row = await ensure('one');
      await genie.worktreeRows.update(row, { state: 'adding' });
      fs.rmSync(`${row.path}/a.txt`);
      fs.rmSync(`${repository}/.git/worktrees/a--one/index`);
      await restart();
      const head = commit((await ensure('one')).path, { 'c.txt': 'c' });
      assert.equal(git(row.path, 'status', '-s'), '');
      fs.rmSync(row.path, { recursive: true });
      assert.deepEqual(
        [git((await ensure('one')).path, 'rev-parse', 'HEAD'), read(row.path, '.env')],
        [head, 'KEY=1\n'],
      );
    });

    it("when the team's own folder was deleted, saving a HEAD that had left the branch", async () => {
      await create();
      const tip = commit(team.worktree, { 'c.txt': 'on the branch' });
      git(team.worktree, 'checkout', '--detach');
      const stray = commit(team.worktree, { 'c.txt': 'beside it' });
      fs.rmSync(team.worktree, { recursive: true });
      await genie.worktrees.prepareOwn(team);
      assert.deepEqual(
        [git(team.worktree, 'rev-parse', 'HEAD'), read(team.worktree, '.env')],
        [tip, 'KEY=1\n'],
      );
      assert.equal(git((await genie.trash.restore('a', undefined)).folder, 'rev-parse', 'HEAD'), stray);
    });

    it('or are refused, leaving nothing', async () => {
      await create();
      git(repository, 'branch', 'team/a+mine');
      const before = left();
      await assert.rejects(ensure('../up'), { code: 'invalid_name' });
      await assert.rejects(ensure('a..b'), { code: 'invalid_name' });
      await assert.rejects(ensure('mine'), { code: 'already_exists' });
      await assert.rejects(genie.worktrees.ensure(team, 'x', { from: '--all', branch: true }), {
        code: 'not_found',
      });
      fixture.repos.hook(repository, 'post-checkout', 'exit 1');
      await assert.rejects(ensure('x'), { code: 'git_failed' });
      assert.deepEqual([left(), genie.worktrees.of(team).length], [before, 1]);
    });
  });

  describe('lose no work when they go', () => {
    it('edits, new and ignored files and commits, with no user.email and a hook that refuses commits', async () => {
      await create();
      const { path: folder } = await ensure('one');
      const head = commit(folder, { 'c.txt': 'committed' });
      write(folder, { 'c.txt': 'staged' });
      git(folder, 'add', 'c.txt');
      git(folder, 'update-index', '--assume-unchanged', '.gitignore');
      fs.appendFileSync(`${folder}/.gitignore`, '# unseen\n');
      fs.rmSync(`${folder}/src`, { recursive: true });
      fs.symlinkSync('notes', `${folder}/src`);
      write(folder, {
        'a.txt': 'A\n',
        'c.txt': 'edited',
        '-new\nline é.txt': 'new',
        '.env': 'KEY=2\n',
        'notes/plan.md': 'plan',
        'my.local': 'mine',
      });
      fs.chmodSync(`${folder}/a.txt`, 0o755);
      if (process.platform === 'linux')
        fs.writeFileSync(Buffer.from(`${folder}/caf\xe9`, 'latin1'), 'old name');
      fixture.repos.hook(repository, 'pre-commit', 'exit 1');
      git(repository, 'config', 'status.showUntrackedFiles', 'no');
      const [expected, secret] = [contents(folder), git(folder, 'hash-object', '.env')];

      await assert.rejects(disband(), {
        code: 'unsaved_work',
        message: /a--one: uncommitted .*; 1 commit that team\/a lacks/,
      });
      assert.deepEqual([team.phase, contents(folder)], ['active', expected]);
      const rescued = await disband(true);

      assert.throws(() => git(repository, 'cat-file', '-e', secret));
      const restored = await follow(rescued[0]);
      assert.deepEqual([rescued.length, fs.existsSync(folder), contents(restored)], [1, false, expected]);
      assert.deepEqual(
        [git(restored, 'show', ':c.txt'), git(restored, 'rev-parse', 'HEAD')],
        ['staged', head],
      );
      assert.equal(fs.statSync(fixture.paths.trash).mode & 0o777, 0o700);
      await restart();
      assert.deepEqual(await disband(), rescued);
    });

    it('a changed .env without --force, but not what the set-up made', async () => {
      useSetup();
      setup = (folder) => write(folder, { 'made.local': 'made', '.env': 'KEY=1\nPORT=1\n' });
      await create();
      await ensure('one');
      assert.equal(await genie.worktrees.remove(team, 'one'), null);
      const head = commit(team.worktree, { 'c.txt': 'on the team branch' });
      write(team.worktree, { '.env': 'KEY=2\n' });
      const [notice] = await disband();
      assert.match(notice!, /: \.env\n/);
      assert.deepEqual([left()[1], git(repository, 'rev-parse', 'team/a')], [1, head]);
      assert.equal(read(await follow(notice), '.env'), 'KEY=2\n');
    });

    it("work beside the set-up's output, which stays out of git", async () => {
      useSetup();
      const made = { 'a.txt': 'a\ntoken\n', 'made.json': 'made', 'kept.json': 'made', 'venv/lib.py': '' };
      setup = (folder) => write(folder, made);
      await create();
      await ensure('one');
      assert.equal(await genie.worktrees.remove(team, 'one'), null);
      write(team.worktree, { 'a.txt': 'a\ntoken\nmine\n', 'made.json': 'changed' });
      git(team.worktree, 'add', '-A');
      const [notice] = await disband(true);
      assert.match(notice!, /: a.txt, made.json\n/);
      const restored = await follow(notice);
      assert.deepEqual(
        [read(restored, 'a.txt'), read(restored, 'made.json')],
        ['a\ntoken\nmine\n', 'changed'],
      );
      assert.doesNotMatch(git(restored, 'log', '--all', '-p'), /token/);
    });

    it('what changed while the set-up ran beside an agent', async () => {
      useSetup();
      await create();
      const crew = { of: () => [], in: () => [{ status: 'running' }], stop: async () => {} };
      genie = await fixture.boot({
        crew,
        setup: { run: async () => write(team.worktree, { 'a.txt': 'whose?' }) },
      });
      await genie.worktrees.refresh(team, '', { force: true });
      assert.equal(read(await follow((await disband())[0]), 'a.txt'), 'whose?');
    });

    it('a merge in conflict on a detached HEAD, and the branch that was left', async () => {
      await create();
      const { path: folder } = await ensure('one');
      const tip = commit(folder, { 'c.txt': 'on the branch' });
      git(folder, 'checkout', '--detach', 'HEAD~');
      const theirs = commit(folder, { 'a.txt': 'theirs' });
      git(folder, 'checkout', '--detach', 'HEAD~');
      const ours = commit(folder, { 'a.txt': 'ours' });
      assert.throws(() => git(folder, 'merge', theirs));
      const restored = await follow(await genie.worktrees.remove(team, 'one'));
      assert.match(read(restored, 'a.txt'), /^<{7}/);
      assert.deepEqual(git(restored, 'rev-parse', 'HEAD', 'MERGE_HEAD', 'rescued-a-1').split('\n'), [
        ours,
        theirs,
        tip,
      ]);
    });

    it('a repository inside, and a submodule with its commits', async () => {
      git(repository, 'submodule', 'add', fixture.repos.create(), 'library');
      git(repository, 'commit', '-m', 'library');
      await create();
      git(team.worktree, 'submodule', 'update', '--init');
      assert.deepEqual(
        (await genie.worktrees.unsavedIn(team, genie.worktrees.find(team, '')!)).repositories,
        [],
      );
      const unpushed = commit(`${team.worktree}/library`, { 'fix.txt': 'fix' });
      git(team.worktree, 'commit', '-am', 'Use the fix');
      git(team.worktree, 'init', 'inner');
      write(team.worktree, { 'inner/draft.txt': 'draft' });
      await assert.rejects(disband(), { message: /inner\/, library\// });
      const restored = await follow((await disband(true))[0]);
      assert.deepEqual(
        [
          read(restored, 'inner/draft.txt'),
          git(`${restored}/library`, 'rev-parse', 'HEAD'),
          git(`${restored}/library`, 'status', '-s'),
        ],
        ['draft', unpushed, ''],
      );
    });

    it('the commits of a folder that was deleted, under a label that is used again', async () => {
      await create();
      const saved = [];
      for (const text of ['first', 'second']) {
        const { path: folder } = await ensure('check', false);
        commit(folder, { 'c.txt': text });
        fs.rmSync(folder, { recursive: true });
        saved.push(await genie.worktrees.remove(team, 'check'));
        assert.deepEqual(
          [await genie.worktrees.remove(team, 'check'), genie.worktrees.find(team, 'check')],
          [saved.at(-1), undefined],
        );
      }
      assert.deepEqual(
        [read(await follow(saved[0]), 'c.txt'), read(await follow(saved[1]), 'c.txt')],
        ['first', 'second'],
      );
    });

    it('when one goes by itself while the team is checked for unsaved work', async () => {
      await create();
      const { worktrees } = genie;
      await worktrees.ensure(team, 'check', { from: team.branch, branch: false });
      const unsavedIn = worktrees.unsavedIn.bind(worktrees);
      worktrees.unsavedIn = async (_team, row) => {
        if (row.label !== 'check') return unsavedIn(team, row);
        await worktrees.remove(team, 'check');
        throw new GenieError('git_failed', 'Unable to read current working directory');
      };
      assert.deepEqual(await genie.disbander.disband(team, { force: false }), { rescued: [] });
      assert.equal(fs.existsSync(team.worktree), false);
    });

    it('the whole folder, when its repository is gone', async () => {
      await create();
      write(team.worktree, { 'c.txt': 'all that is left' });
      fs.rmSync(repository, { recursive: true });
      repository = fixture.repos.create();
      await assert.rejects(disband(), { message: /git cannot read this folder/ });
      assert.equal(read(await follow((await disband(true))[0]), 'c.txt'), 'all that is left');
    });

    it('when saving fails, and when the controller is killed in the removal', async () => {
      await create();
      write(team.worktree, { 'c.txt': 'work' });
      write(fixture.paths.home, { trash: 'a file in the way' });
      await assert.rejects(disband(true), { message: /nothing in it is lost/ });
      await assert.rejects(create(), { message: /not yet fully disbanded/ });
      assert.deepEqual([read(team.worktree, 'c.txt'), genie.events.at(-1).team.phase], ['work', 'disbanded']);

      fs.rmSync(`${fixture.paths.home}/trash`);
      const { worktree } = team;
      const reached = new Promise<void>((resolve) => {
        genie.teams.repositories.run = () => new Promise(() => resolve());
      });
      void disband();
      await reached;
      write(worktree, { 'c.txt': 'later work' });
      await restart();
      genie.disbander.start();
      await genie.disbander.close();
      assert.equal(fs.existsSync(worktree), false);
      assert.equal(read(await follow((await disband())[0]), 'c.txt'), 'later work');

      git(repository, 'branch', '-m', 'team/a', 'old');
      await create();
      const listed = await genie['teams/list']({ all: true }, from(repository));
      assert.deepEqual(
        listed.map(({ phase }) => phase),
        ['active', 'disbanded'],
      );
    });
  });
});
