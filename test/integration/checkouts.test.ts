import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { commitAll } from '../../controller/system/git/commit';
import { hookVariables } from '../../controller/system/git/hook-redirect';
import type { Git } from '../../controller/system/git/run';
import { Setup } from '../../controller/work/teams/setup';
import { PublishGuard } from '../../controller/work/wishes/publish-guard';
import { CheckTree } from '../../controller/work/wishes/steps/check-tree';
import { mergeInto } from '../../controller/work/wishes/steps/conflicts';
import { needsSandbox } from '../rig/needs-sandbox';
import { CheckoutFixture, read, write } from './checkout-fixture';

const HUSKY_9 = path.resolve('node_modules/husky/bin.js');
const HUSKY_8 = path.resolve('node_modules/husky8/lib/bin.js');

describe("a team's checkouts", function () {
  this.timeout(300_000);
  const fixture = new CheckoutFixture();
  const { git, commit } = fixture;
  let repo: string;
  const node = (cwd: string, ...args: string[]) =>
    execFileSync(process.execPath, args, { cwd, env: fixture.repos.env });

  beforeEach(() => {
    repo = fixture.repos.create();
  });

  /** As a wish does: commits in a group, merges in the check's checkout, and brings that to the team's own. */
  async function deliver(
    { add, own }: { add: (label: string, options?: { branch: boolean }) => Promise<Git>; own: Git },
    files: Record<string, string>,
  ) {
    const [group, check]: Git[] = [await add('one'), await add('check', { branch: false })];
    write(group.cwd, files);
    const made = await commitAll(group, 'Work');
    await (await CheckTree.open(check)).moveTo(made);
    assert.deepEqual(await mergeInto(own, made), []);
    return { made, group, tops: [group.cwd, check.cwd, own.cwd] };
  }

  describe('of a sparse main checkout', () => {
    const ways: Record<string, () => void> = {
      'in cone mode': () => git(repo, 'sparse-checkout', 'set', '--cone', 'in'),
      'with patterns': () => git(repo, 'sparse-checkout', 'set', '--no-cone', '/in/'),
      'with a sparse index': () => git(repo, 'sparse-checkout', 'set', '--cone', '--sparse-index', 'in'),
      'by a shared setting': () => {
        git(repo, 'config', 'core.sparseCheckout', 'true');
        write(repo, { '.git/info/sparse-checkout': '/in/\n' });
        git(repo, 'read-tree', '-mu', 'HEAD');
      },
      'that is a partial clone': () => {
        git(repo, 'config', 'uploadpack.allowFilter', 'true');
        repo = fixture.repos.clone(`file://${repo}`, '--filter=blob:none', '--sparse');
      },
    };
    for (const [way, narrow] of Object.entries(ways)) {
      for (const sandbox of [false, true]) {
        it(`${way} are complete${sandbox ? ', in a sandboxed team' : ''}`, async () => {
          commit(repo, { 'in/a.txt': 'a', 'out/b.txt': 'b' });
          narrow();
          const state = () => [git(repo, 'config', '--list'), git(repo, 'ls-files', '-t', '--sparse')];
          const before = state();
          const { tops } = await deliver(await fixture.start(repo, sandbox), { 'out/new/c.txt': 'c' });
          for (const top of tops) {
            assert.deepEqual([read(top, 'out/b.txt'), read(top, 'out/new/c.txt')], ['b', 'c']);
            assert.doesNotMatch(git(top, 'ls-files', '-t'), /^S/m);
          }
          assert.deepEqual([state(), existsSync(`${repo}/out`)], [before, false]);
        });
      }
    }
  });

  it("don't mind the user's own settings for git", async () => {
    const settings = {
      'status.showUntrackedFiles': 'no',
      'diff.ignoreSubmodules': 'all',
      'merge.ff': 'only',
      'merge.autoStash': 'true',
      'merge.verifySignatures': 'true',
      'core.autocrlf': 'true',
      'color.ui': 'always',
      'worktree.useRelativePaths': 'true',
    };
    for (const entry of Object.entries(settings)) git(repo, 'config', '--global', ...entry);
    const before = read(repo, '.git/config');
    const started = await fixture.start(repo, false);
    commit(started.own.cwd, { 'other.txt': 'other\n' });
    const group = await started.add('two', { from: started.team.baseCommit });
    write(group.cwd, { 'new.txt': 'new\n' });
    assert.deepEqual(await mergeInto(started.own, await commitAll(group, 'Work')), []);
    assert.equal(read(started.own.cwd, 'new.txt'), 'new\r\n');
    write(group.cwd, { 'unsaved.txt': 'draft' });
    assert.notEqual(await started.worktrees.remove(started.team, 'two'), null);
    assert.equal(read(repo, '.git/config'), before);
  });

  for (const sandbox of [false, true]) {
    describe(sandbox ? 'in a sandboxed team' : 'in a team without a sandbox', () => {
      if (sandbox) needsSandbox();

      describe('with git-crypt', () => {
        const PASSWORD = 'k8Zq2mVx71LpWd40';
        const scan = async ({ teams, team }: any, tip: string) =>
          (await (await PublishGuard.of(teams, team, null, [])).scan(tip)).map(
            ({ file, what }) => `${file}: ${what}`,
          );

        beforeEach(() => {
          git(repo, 'crypt', 'init');
          git(repo, 'crypt', 'init', '--key-name', 'ops');
          commit(repo, {
            '.gitattributes': 'secret/** filter=git-crypt diff=git-crypt\nops.txt filter=git-crypt-ops\n',
            'secret/.env': `DB_PASSWORD=${PASSWORD}\n`,
            'ops.txt': 'ops',
          });
        });

        it('hold clear files and make encrypted commits, while it is unlocked', async () => {
          const started = await fixture.start(repo, sandbox);
          const { made, group, tops } = await deliver(started, { 'secret/id_rsa': 'a key' });
          for (const top of tops)
            assert.deepEqual([read(top, 'secret/id_rsa'), read(top, 'ops.txt')], ['a key', 'ops']);
          assert.match(git(repo, 'cat-file', 'blob', `${made}:secret/id_rsa`), /^\0GITCRYPT\0/);
          assert.deepEqual(await scan(started, made), []);
          write(group.cwd, { 'db.js': `connect('${PASSWORD}')` });
          assert.deepEqual(await scan(started, await commitAll(group, 'Connect')), [
            'db.js: the value of DB_PASSWORD in .env',
          ]);
          await started.worktrees.remove(started.team, 'one');
          assert.ok(existsSync(`${repo}/.git/git-crypt/keys/default`));
        });

        it('work while it is locked, and let no clear text through', async () => {
          git(repo, 'crypt', 'lock', '--all');
          const started = await fixture.start(repo, sandbox);
          const { made, group } = await deliver(started, { 'plain.txt': 'plain' });
          assert.match(read(group.cwd, 'secret/.env'), /^\0GITCRYPT\0/);
          assert.deepEqual(await scan(started, made), []);
          write(group.cwd, { 'secret/plan.txt': 'plan', '.gitattributes': '' });
          assert.deepEqual(await scan(started, await commitAll(group, 'Plan')), [
            'secret/plan.txt: clear text that git-crypt should have encrypted',
          ]);
        });
      });

      for (const flags of [[], ['--skip-smudge']]) {
        it(`hold the content of large files, after ${['git lfs install', ...flags].join(' ')}`, async () => {
          const lib = fixture.repos.create();
          git(repo, 'lfs', 'install', ...flags);
          const files = { '.gitattributes': '*.bin filter=lfs -text\n', 'old.bin': 'old' };
          commit(lib, { ...files, 'old.bin': 'of the library' });
          git(repo, 'submodule', 'add', lib, 'lib');
          git(`${repo}/lib`, 'lfs', 'pull');
          rmSync(lib, { recursive: true });
          commit(repo, files);
          const { made, tops } = await deliver(await fixture.start(repo, sandbox), { 'new.bin': 'new' });
          assert.match(git(repo, 'cat-file', 'blob', `${made}:new.bin`), /^oid sha256:/m);
          for (const top of tops) {
            const found = ['old.bin', 'new.bin', 'lib/old.bin'].map((file) => read(top, file));
            assert.deepEqual(found, ['old', 'new', 'of the library']);
          }
        });
      }

      describe('run the hooks', () => {
        const REFUSING = '! grep -q untidy a.txt || { echo "a.txt is untidy"; exit 1; }';
        const custom = (folder: string) => () => {
          git(repo, 'config', 'core.hooksPath', folder);
          write(repo, { [`${folder}/pre-commit`]: `#!/bin/sh\n${REFUSING}\n` });
        };
        const kinds: Record<string, () => void> = {
          'of husky 9': () => {
            node(repo, HUSKY_9);
            commit(repo, { '.husky/pre-commit': REFUSING });
          },
          'of husky 8': () => {
            node(repo, HUSKY_8, 'install');
            node(repo, HUSKY_8, 'add', '.husky/pre-commit', REFUSING);
            commit(repo);
          },
          'in a folder that is neither tracked nor ignored': custom('tools/hooks'),
          'in .git/hooks, named by a relative path': custom('.git/hooks'),
          'beside the repository': custom('../hooks'),
        };
        for (const [kind, install] of Object.entries(kinds)) {
          it(kind, async () => {
            install();
            const { add, warnings } = await fixture.start(repo, sandbox);
            const group = await add('one');
            write(group.cwd, { 'a.txt': 'untidy' });
            git(group.cwd, 'add', 'a.txt');
            const asAgent = () =>
              fixture.repos.git(group.cwd, ['commit', '-m', 'Add a'], hookVariables(repo));
            assert.throws(asAgent, /a\.txt is untidy/);
            git(group.cwd, 'clean', '-fdx');
            await assert.rejects(commitAll(group, 'Add a'), /a\.txt is untidy/);
            write(group.cwd, { 'a.txt': 'neat' });
            const made = await commitAll(group, 'Add a');
            assert.deepEqual([warnings, git(repo, 'diff', '--name-only', 'main', made)], [[], 'a.txt']);
          });
        }
      });
    });
  }

  it("run husky's hooks when only the set-up installs them, and otherwise say that none run", async () => {
    commit(repo, { '.husky/pre-commit': 'echo "Not today"; exit 1' });
    git(repo, 'config', 'core.hooksPath', '.husky/_');
    assert.match(
      (await fixture.start(repo, false)).warnings.join(),
      /^No git hooks run .* lacks \.husky\/_,/,
    );

    write(path.dirname(fixture.paths.settings), {
      [path.basename(fixture.paths.settings)]: JSON.stringify({ teams: { setup: 'husky' } }),
    });
    const run = async (_team: unknown, row: { path: string }) => node(row.path, HUSKY_9);
    const { create, teams } = await fixture.boot({ setup: { run } });
    const { team, warnings } = await create(repo, 'installed', { spawn: false });
    assert.deepEqual(warnings, []);
    write(team.worktree, { 'a.txt': 'a' });
    await assert.rejects(
      commitAll(teams.gitOf(teams.get('installed')).at(team.worktree), 'Add a'),
      /Not today/,
    );
  });

  for (const sandbox of [false, true]) {
    it(`say once that the set-up has turned off the user's own hooks${sandbox ? ', in a sandboxed team' : ''}`, async () => {
      write(path.dirname(fixture.paths.settings), {
        [path.basename(fixture.paths.settings)]: JSON.stringify({ teams: { setup: 'husky' } }),
      });
      const run = async (_team: unknown, row: { path: string }) => node(row.path, HUSKY_9);
      const { create } = await fixture.boot({ setup: { run } });
      const first = await create(repo, 'first', { spawn: false, sandbox });
      assert.match(
        first.warnings.join(),
        /^The set-up has set core\.hooksPath to \.husky\/_\. .*"git config --unset core\.hooksPath"/,
      );
      assert.deepEqual((await create(repo, 'second', { spawn: false, sandbox })).warnings, []);
    });
  }

  for (const [version, args] of Object.entries({ 9: [HUSKY_9], 8: [HUSKY_8, 'install'] })) {
    it(`keep a detected set-up from installing husky ${version} in the user's settings`, async () => {
      commit(repo, { 'package.json': '{}', 'package-lock.json': '{}', '.husky/pre-commit': 'exit 1' });
      const bin = fixture.repos.place('bin');
      write(bin, { npm: '#!/bin/sh\n' });
      let pane: object | undefined;
      const deps: any = {
        crew: { kill: async () => {} },
        registry: { lookUp: async () => pane },
        spawner: {
          async spawn({ cwd, env }: any) {
            execFileSync(process.execPath, args, { cwd, env });
            pane = { progress: { exitCode: 0 } };
          },
        },
      };
      const { create, teams, worktreeRows } = await fixture.boot({ setup: new Setup(deps) });
      Object.assign(deps, { teams, worktreeRows });
      const before = read(repo, '.git/config');
      const env = { ...fixture.repos.env, PATH: `${bin}:${fixture.repos.env.PATH}` };
      const sandbox = version === '9';
      const { warnings } = await create(repo, 'crew', { spawn: false, trust: true, env, sandbox });
      assert.ok(pane);
      assert.equal(read(repo, '.git/config'), before);
      assert.match(warnings.join(), /^The hooks in \.husky run neither/);
    });
  }
});
