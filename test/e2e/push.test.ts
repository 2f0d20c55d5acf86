import assert from 'node:assert/strict';
import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { which } from '../../scripts/setup/programs.mjs';
import { commitFiles, needsSandbox, PROJECT_ROOT, useSandbox, writeFiles } from '../rig';

for (const mode of ['--no-sandbox', '--sandbox']) {
  describe(`the push of a team with ${mode}`, function () {
    this.timeout(240_000);
    if (mode === '--sandbox') needsSandbox();
    const box = useSandbox();
    let [name, repo, remote, seen] = ['', '', '', ''];
    let count = 0;
    const git = (...args: string[]) => box.git(args, repo);
    const refs = (bare = remote) => box.git(['for-each-ref', '--format=%(refname)'], bare).split('\n');
    const pr = async (...flags: string[]) =>
      (await box.genie(['team', 'pr', name, ...flags], { cwd: repo })).stderr;
    const read = (...names: string[]) => readFileSync(path.join(...names), 'utf8');

    function script(file: string, text: string) {
      writeFiles(repo, { [file]: `#!/bin/sh\n${text}\n` });
      chmodSync(path.join(repo, file), 0o755);
    }
    async function create(): Promise<string> {
      git('push', '-q', '--no-verify', 'origin', 'main');
      return (await box.json(['team', 'create', name, '--no-spawn', mode], { cwd: repo })).worktree;
    }

    before(() => {
      for (const program of ['gh', 'git-lfs']) symlinkSync(which(program)!, path.join(box.bin, program));
      const setup = 'mkdir -p node_modules && echo installed >node_modules/tool';
      box.writeSettings({ teams: { setup }, sandbox: { write: [box.makeFolder('seen')] } });
    });
    beforeEach(() => {
      name = `push-${++count}`;
      repo = box.makeRepo(name);
      seen = path.join(box.root, 'seen', name);
      remote = box.makeFolder(`${name}.git`);
      box.git(['init', '-q', '--bare'], remote);
      commitFiles(box, repo, { '.gitignore': 'node_modules\n', notes: 'base\n' });
      git('remote', 'add', 'origin', `../${name}.git`);
    });

    it("shows the hook exactly what is pushed, and lets it touch neither the user's files nor the team's", async () => {
      script(
        '.hooks/pre-push',
        `cd "$(dirname "$0")/.."
        { echo "$1 $2 $(git symbolic-ref HEAD | cut -d+ -f1) $CI"; cat - notes node_modules/tool; git rev-parse HEAD; git status --short; } >${seen}
        echo formatted >notes; touch litter
        ! grep -H bad verdict`,
      );
      git('add', '.hooks');
      git('commit', '-qm', 'Add a hook');
      const worktree = await create();
      git('config', 'core.hooksPath', path.join(repo, '.hooks'));
      writeFiles(repo, { notes: 'unsaved\n', verdict: 'good\n' });
      commitFiles(box, worktree, { notes: 'team\n', verdict: 'bad\n' });
      assert.match(await pr(), /Nothing was pushed, because the pre-push hook ended with 1[^]*verdict:bad/);
      assert.deepEqual(refs(), ['refs/heads/main']);

      writeFiles(repo, { verdict: 'bad\n' });
      let before = '0'.repeat(40);
      for (const verdict of ['good\n', 'better\n']) {
        const tip = commitFiles(box, worktree, { verdict });
        assert.match(await pr(), /It is pushed to origin/);
        const branch = `refs/heads/team/${name}`;
        assert.equal(
          read(seen),
          `origin ../${name}.git ${branch} \n${tip} ${tip} ${branch} ${before}\nteam\ninstalled\n${tip}\n`,
        );
        assert.equal((before = box.git(['rev-parse', branch], remote)), tip);
      }
      assert.deepEqual([read(repo, 'notes'), existsSync(path.join(repo, 'litter'))], ['unsaved\n', false]);
      assert.equal(box.git(['status', '--short'], worktree), '');
      await box.json(['team', 'disband', name], { cwd: repo });
      assert.equal(git('branch', '--list', 'team/*+*'), '');
    });

    for (const kind of ['link', 'script']) {
      it(`keeps a ${kind} in .git/hooks that leads to the top folder away from the user's files`, async () => {
        script('tools/check', `cd "$(dirname "$0")/.."; cat notes >${seen}; echo formatted >notes`);
        script(
          'tools/dispatch',
          'test "${0##*/}" = pre-push && exec "$(dirname "$(readlink -f "$0")")/check"',
        );
        git('add', 'tools');
        git('commit', '-qm', 'Add tools');
        if (kind === 'link') symlinkSync('../../tools/dispatch', path.join(repo, '.git/hooks/pre-push'));
        else
          script('.git/hooks/pre-push', '"$(dirname "$0")/../../tools/check"; git commit -qam Format; true');
        const worktree = await create();
        const tip = commitFiles(box, worktree, { notes: 'team\n' });
        assert.match(await pr(), /It is pushed to origin/);
        assert.deepEqual([read(seen), read(repo, 'notes')], ['team\n', 'base\n']);
        assert.equal(box.git(['rev-parse', `team/${name}`], remote), tip);
        assert.equal(box.git(['rev-parse', 'HEAD'], `${worktree}--push`), tip);
        assert.equal(box.git(['status', '--short', '--ignored'], `${worktree}--push`), '!! node_modules/');
      });
    }

    it("runs husky's hook as the team has it", async () => {
      await box.run('node', [path.join(PROJECT_ROOT, 'node_modules/husky/bin.js')], { cwd: repo });
      commitFiles(box, repo, { '.worktreeinclude': '.husky/_/\n' });
      commitFiles(box, repo, { '.husky/pre-push': 'exit 1\n' });
      commitFiles(box, await create(), { '.husky/pre-push': `cat notes >${seen}\n`, notes: 'team\n' });
      assert.match(await pr(), /It is pushed to origin/);
      assert.equal(read(seen), 'team\n');
    });

    it("publishes the team's branch and nothing else, whatever the settings say", async () => {
      const library = box.makeFolder(`${name}-library.git`);
      box.git(['clone', '-q', '--bare', box.repo, library]);
      git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library, 'library');
      git('commit', '-qm', 'Add a library');
      const worktree = await create();
      const unpushed = commitFiles(box, path.join(repo, 'library'), { private: 'mine\n' });
      box.git(['update-index', '--cacheinfo', `160000,${unpushed},library`], worktree);
      box.git(['commit', '-qm', 'Move the library'], worktree);
      git('tag', '-am', 'Private', 'private');
      git('branch', 'private');
      const other = box.makeFolder(`${name}-other.git`);
      box.git(['clone', '-q', '--bare', remote, other]);
      box.git(['branch', 'theirs'], other);
      for (const [key, value] of Object.entries({
        'push.followTags': 'true',
        'push.recurseSubmodules': 'on-demand',
        'push.default': 'matching',
        'remote.origin.push': 'refs/heads/*:refs/heads/copy/*',
        'remote.origin.mirror': 'true',
        'remote.origin.pushurl': `../${name}-other.git`,
      }))
        git('config', key, value);
      assert.match(await pr('--allow-file', 'library'), /It is pushed to origin/);
      assert.deepEqual(refs(other), ['refs/heads/main', `refs/heads/team/${name}`, 'refs/heads/theirs']);
      assert.deepEqual(refs(), ['refs/heads/main']);
      assert.ok(!box.git(['rev-list', '--all'], library).includes(unpushed));
    });

    it('leaves a branch that has moved on alone, in a clone that mirrors its branches', async () => {
      const worktree = await create();
      git('config', 'remote.origin.fetch', '+refs/heads/*:refs/heads/*');
      const tip = commitFiles(box, worktree, { notes: 'team\n' });
      const later = git('commit-tree', '-p', tip, '-m', 'Later', `${tip}^{tree}`);
      const move = `env -i PATH="$PATH" git -C ${repo} update-ref refs/heads/team/${name} ${later}`;
      script(`../${name}.git/hooks/post-receive`, move);
      git('config', 'remote.origin.receivepack', 'env -u GIT_CONFIG_PARAMETERS git receive-pack');
      assert.match(await pr(), /It is pushed to origin/);
      assert.deepEqual(
        [git('rev-parse', `team/${name}`), git('rev-parse', `origin/team/${name}`)],
        [later, tip],
      );
    });

    for (const hook of ["LFS's own", 'one that checks too']) {
      it(`uploads LFS files, where the hook is ${hook}`, async () => {
        git('lfs', 'install', '--local');
        git('remote', 'set-url', 'origin', `file://${remote}`);
        commitFiles(box, repo, { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' });
        const worktree = await create();
        const tip = commitFiles(box, worktree, { 'big.bin': 'large\n' });
        const [, oid] = /sha256:(\w+)/.exec(git('show', `${tip}:big.bin`))!;
        const uploaded = path.join(remote, 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid);
        if (hook === 'one that checks too') {
          script('.git/hooks/pre-push', 'git lfs pre-push "$@" && grep -q large big.bin && test -e ready');
          assert.match(await pr(), /Nothing was pushed/);
          assert.ok(!existsSync(uploaded));
          commitFiles(box, worktree, { ready: '' });
        }
        assert.match(await pr(), /It is pushed to origin/);
        assert.equal(read(uploaded), 'large\n');
        assert.equal(existsSync(`${worktree}--push`), hook === 'one that checks too');
      });
    }
  });
}
