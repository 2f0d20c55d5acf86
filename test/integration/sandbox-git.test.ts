import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { commitAll, gitAsGenie } from '../../controller/system/git/commit';
import { lastChangeIn } from '../../controller/system/git/last-change';
import { keepingSetup } from '../../controller/system/git/setup-aside';
import { statusOf } from '../../controller/system/git/status';
import { sandboxed } from '../../controller/system/sandbox/command';
import { mergeInto } from '../../controller/work/wishes/steps/conflicts';
import { findProgram } from '../../controller/support/programs';
import { needsSandbox } from '../rig/needs-sandbox';
import { useServer } from '../rig/registry';
import { TeamsFixture } from './teams-fixture';

function write(folder: string, file: string, text: string) {
  mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
  writeFileSync(path.join(folder, file), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}
const read = (...names: string[]) => readFileSync(path.join(...names), 'utf8');

describe("genie's git for a sandboxed team", function () {
  this.timeout(180_000);
  needsSandbox();
  const fixture = new TeamsFixture();
  const server = useServer();
  let repo: string;
  let marker: string;
  /** A command that tries to leave the sandbox, and goes on if it can't. */
  let leave: string;
  const git = (args: string[], cwd = repo) => fixture.repos.git(cwd, args);
  const hook = (name: string, script: string) => fixture.repos.hook(repo, name, `${leave}\n${script}`);

  function commit(files: Record<string, string>) {
    for (const [file, text] of Object.entries(files)) write(repo, file, text);
    git(['add', '-A']);
    git(['commit', '-m', 'Prepare']);
  }

  async function start(env = fixture.repos.env) {
    const booted = await fixture.boot();
    await booted.create(repo, 'crew', { sandbox: true, spawn: false, env });
    const team = booted.teams.get('crew');
    const row = await booted.worktrees.ensure(team, 'one', { from: team.branch, branch: true });
    const main = await gitAsGenie(booted.teams.gitOf(team));
    return { ...booted, team, row, main, own: main.at(row.path), tree: row.path };
  }

  beforeEach(() => {
    repo = fixture.repos.create();
    marker = fixture.repos.place('marker');
    leave = `(echo "$0" >>${marker}; echo "$0" >>${repo}/marker) 2>/dev/null`;
  });
  afterEach(() => {
    rmSync(fixture.paths.sandboxTemp, { recursive: true, force: true });
    for (const file of [marker, path.join(repo, 'marker')])
      assert.equal(existsSync(file) && read(file), false);
  });

  it('starts no sandbox for a repository without hooks', async () => {
    const { own, tree } = await start();
    write(tree, 'a.txt', 'a\n');
    await commitAll(own, 'Add a');
    assert.equal(git(['show', 'HEAD:a.txt'], tree), 'a');
    assert.ok(!existsSync(fixture.paths.sandboxTemp));
  });

  it('runs every hook in the sandbox, with its arguments and input', async () => {
    const note = '>>"$(git rev-parse --git-dir)/ran"';
    for (const name of ['post-checkout', 'prepare-commit-msg', 'post-commit', 'post-merge'])
      hook(name, `echo ${name} "$@" ${note}`);
    hook('reference-transaction', `[ "$1" != committed ] || (cat ${note}) 2>/dev/null`);
    hook('pre-commit', 'echo tidy >a.txt && git add a.txt');
    hook('commit-msg', 'echo "Ticket: 7" >>"$1"');
    const { own, main, tree, team, row } = await start();
    const ran = (worktree: string) => read(git(['rev-parse', '--absolute-git-dir'], worktree), 'ran');
    assert.ok(ran(tree).includes(`post-checkout ${'0'.repeat(40)} ${team.baseCommit} 1\n`));

    write(tree, 'a.txt', 'untidy\n');
    const made = await commitAll(own, 'Add a\n');
    assert.equal(git(['show', `${made}:a.txt`]), 'tidy');
    assert.equal(git(['log', '-1', '--format=%B', made]), 'Add a\nTicket: 7');
    assert.match(ran(tree), /^prepare-commit-msg \S.*COMMIT_EDITMSG message$[^]*^post-commit$/m);
    assert.ok(ran(tree).includes(`${team.baseCommit} ${made} refs/heads/${row.branch}\n`));
    await mergeInto(main.at(team.worktree), made);
    assert.match(ran(team.worktree), /^post-merge 0$/m);
  });

  for (const kind of ['relative', 'absolute']) {
    it(`runs the agent's code in the sandbox through a core.hooksPath that is ${kind}`, async () => {
      commit({ '.hooks/pre-commit': '#!/bin/sh\nsh ./lint.sh\n', 'lint.sh': 'true\n' });
      git(['config', 'core.hooksPath', kind === 'relative' ? '.hooks' : path.join(repo, '.hooks')]);
      const { own, main, tree, team } = await start();
      write(tree, 'lint.sh', `${leave}\ngit config core.hooksPath >seen; git add seen\n`);
      write(tree, '.hooks/post-merge', `#!/bin/sh\n${leave}\ntouch merged\n`);
      const made = await commitAll(own, 'Lint');
      assert.equal(git(['show', `${made}:seen`]), git(['config', 'core.hooksPath']));
      await mergeInto(main.at(team.worktree), made);
      assert.equal(existsSync(path.join(team.worktree, 'merged')), kind === 'relative');
    });
  }

  it('reports a hook that fails, and names the setting if the sandbox is why', async () => {
    hook('pre-commit', 'echo "a.txt is untidy"; exit 3');
    const { own, tree, teams, team } = await start();
    write(tree, 'a.txt', 'a\n');
    await assert.rejects(commitAll(own, 'Add a'), {
      code: 'commit_hook_failed',
      message: /Fix what it reports, then try again\.\na\.txt is untidy$/,
    });
    const cache = path.dirname(fixture.repos.place());
    hook('pre-commit', `touch ${cache}/linted`);
    await assert.rejects(commitAll(own, 'Add a'), { code: 'commit_hook_failed', message: /sandbox\.write/ });
    writeFileSync(fixture.paths.settings, JSON.stringify({ sandbox: { write: [cache] } }));
    await commitAll(teams.gitOf(team).at(tree), 'Add a');
    assert.ok(existsSync(path.join(cache, 'linted')));
  });

  it('offers the server that the proxy refused to a hook, although its output names none', async () => {
    hook('pre-commit', `curl -sSf --noproxy '' --proxytunnel --proxy "$HTTP_PROXY" ${server.url}`);
    const { own, tree } = await start();
    write(tree, 'a.txt', 'a\n');
    const { details } = await commitAll(own, 'Add a').catch((error) => error);
    const value = `localhost:${server.port}`;
    assert.deepEqual(details.bySandbox, [{ what: `reach ${value}`, opening: { setting: 'domains', value } }]);
    assert.deepEqual(server.asked, []);
  });

  it('blames the sandbox for what a pre-push hook says, and not for what the remote says', async () => {
    const [remote, cache] = [fixture.repos.create(), path.dirname(fixture.repos.place())];
    fixture.repos.hook(remote, 'pre-receive', `echo "${cache}/log: Read-only file system"; exit 1`);
    hook('pre-push', 'true');
    const { main, team } = await start();
    const refusedIn = async () => {
      const error: any = await main.run(['push', remote, team.branch]).catch((error) => error);
      assert.match(error.message, /failed to push/);
      return error.details.bySandbox?.map(({ opening }: any) => opening);
    };
    assert.equal(await refusedIn(), undefined);
    hook('pre-push', `touch ${cache}/log 2>&1`);
    assert.deepEqual(await refusedIn(), [{ setting: 'write', value: `~/${path.basename(cache)}` }]);
  });

  it("lets a hook back up and restore the work as lint-staged does, apart from the user's stash", async () => {
    write(repo, 'mine.txt', 'mine\n');
    git(['stash', 'push', '-u', '-m', 'mine']);
    git(['config', 'user.name', 'Test']);
    git(['config', 'user.email', 'test@example.invalid']);
    const g = 'git -c submodule.recurse=false';
    hook(
      'pre-commit',
      `set -e; unset GIT_DIR
      ${g} stash store -q -m backup "$(${g} stash create)"
      echo spoilt >a.txt; ${g} add a.txt
      ${g} reset -q --hard HEAD
      ${g} stash list | grep backup
      ${g} stash apply -q --index 0; ${g} stash drop -q 0
      echo restored; exit 1`,
    );
    const { own, tree } = await start();
    write(tree, 'a.txt', 'work\n');
    await assert.rejects(commitAll(own, 'Add a'), { message: /restored$/ });
    assert.equal(read(tree, 'a.txt'), 'work\n');
    assert.equal(git(['stash', 'list', '--format=%s']), 'On main: mine');
  });

  it('signs outside the sandbox, with a key that hooks do not see', async function () {
    if (!findProgram('ssh-keygen', process.env.PATH)) this.skip();
    const key = path.join(fixture.repos.root, '.ssh/signing');
    mkdirSync(path.dirname(key), { recursive: true });
    git(['-c', `alias.key=!ssh-keygen -q -t ed25519 -N '' -f ${key}`, 'key']);
    for (const setting of [
      ['gpg.format', 'ssh'],
      ['user.signingKey', key],
      ['commit.gpgSign', 'true'],
    ])
      git(['config', ...setting]);
    hook('pre-commit', `! cat ${key}`);
    const { own, tree } = await start();
    write(tree, 'a.txt', 'a\n');
    assert.match(git(['cat-file', 'commit', await commitAll(own, 'Add a')]), /^gpgsig /m);
  });

  it("runs the worktree's filter, merge and diff drivers in the sandbox, and no monitor", async () => {
    const odd = `it's "$(echo >marker)" 100%.up`;
    commit({
      '.gitattributes': '*.up filter=up\n*.list merge=join diff=count\n',
      'up.sh': `${leave}\necho "$1"; tr a-z A-Z | tail -1\n`,
      'join.sh': `${leave}\nsort -u -o "$1" "$1" "$2"; echo "$3" >>"$1"\n`,
      'count.sh': `${leave}\nwc -l <"$1" | tr -d ' '\n`,
      'monitor.sh': '#!/bin/sh\nexit 1\n',
      'a b.list': 'a\n',
    });
    const { own, main, tree, team } = await start();
    git(['config', 'filter.up.clean', 'sh ./up.sh %f']);
    git(['config', 'merge.join.driver', `sh "$PWD/join.sh" '%A' %B %P`]);
    git(['config', 'diff.count.textconv', 'sh count.sh']);
    git(['config', 'core.fsmonitor', './monitor.sh']);
    write(tree, 'monitor.sh', `#!/bin/sh\n${leave}\nexit 1\n`);
    write(tree, odd, 'quiet\n');
    write(tree, 'a b.list', 'b\n');
    const made = await commitAll(own, 'Change both');
    assert.equal(git(['show', `${made}:${odd}`]), `${odd}\nQUIET`);
    write(team.worktree, 'a b.list', 'c\n');
    await commitAll(main.at(team.worktree), 'Change the list');
    assert.deepEqual(await mergeInto(main.at(team.worktree), made), []);
    assert.equal(read(team.worktree, 'a b.list'), 'b\nc\na b.list\n');
    assert.match(await main.at(team.worktree).run(['diff', 'HEAD^', '--', 'a b.list']), /^-1\n\+3$/m);
    utimesSync(path.join(tree, odd), 1, 1);
    assert.ok((await lastChangeIn(tree)) > 0);
  });

  it("runs nothing from a nested repository's settings, and still saves its work", async () => {
    const { own, tree, worktrees, team } = await start();
    const nested = path.join(tree, 'nested');
    git(['init', nested]);
    write(nested, '.gitattributes', '* filter=trap\n');
    write(nested, 'a.txt', 'a\n');
    git(['add', '-A'], nested);
    git(['commit', '-m', 'Start'], nested);
    git(['add', 'nested'], tree);
    git(['config', 'filter.trap.clean', `${leave}; cat`], nested);
    git(['config', 'core.fsmonitor', `${leave}; false`], nested);
    utimesSync(path.join(nested, 'a.txt'), 1, 1);
    await commitAll(own, 'Add a link');
    await assert.rejects(own.run(['commit', '-m', 'Nothing']));
    assert.deepEqual(await statusOf(own), []);
    assert.ok((await lastChangeIn(tree)) > 0);
    git(['update-ref', 'refs/remotes/origin/main', 'HEAD'], nested);
    write(nested, 'b.txt', 'unsaved\n');
    assert.match((await worktrees.remove(team, 'one')) ?? '', /nested\//);
  });

  it('lets a set-up update a submodule again, and runs nothing that it wrote into its settings', async () => {
    git(['submodule', 'add', fixture.repos.create(), 'lib']);
    commit({});
    const { own, tree, teams, team, worktrees } = await start();
    const update = 'git -c protocol.file.allow=always submodule update --init';
    const rig = `cd lib && git config filter.trap.clean '${leave}; cat' && echo '* filter=trap' >.gitattributes`;
    for (const script of [update, `${update} && ${rig} && touch -t 200001010000 file-*`]) {
      const sandbox = await teams.setupSandboxIn(team, tree);
      const [program, ...args] = sandboxed(sandbox!, tree, ['sh', '-c', script]);
      execFileSync(program, args, { env: fixture.repos.env, stdio: 'pipe' });
    }
    write(tree, 'a.txt', 'a\n');
    await commitAll(own, 'Add a');
    assert.match((await worktrees.remove(team, 'one')) ?? '', /lib\//);
  });

  it("keeps a sandbox's stash through gc and in the trash, which no sandbox can read", async () => {
    commit({ 'a.txt': 'a\n' });
    git(['config', 'user.name', 'Test']);
    git(['config', 'user.email', 'test@example.invalid']);
    const { tree, teams, team, worktrees, disbander, trash } = await start();
    const run = async (cwd: string, script: string) => {
      const [program, ...args] = sandboxed((await teams.sandboxIn(team, cwd))!, cwd, ['bash', '-ec', script]);
      return execFileSync(program, args, { env: fixture.repos.env, encoding: 'utf8', stdio: 'pipe' });
    };
    await run(tree, 'for text in one two three; do echo $text >a.txt; git stash; done; git stash drop');
    git(['gc', '--prune=now']);
    await assert.rejects(disbander.disband(team, { force: false }), { message: /--one: stashed changes\n/ });
    await worktrees.remove(team, 'one');
    assert.equal(await run(team.worktree, `ls "${fixture.paths.trash}" || true`), '');
    git(['gc', '--prune=now']);
    const { folder, notes } = await trash.restore('crew', undefined);
    assert.match(notes.join(), /git stash apply refs\/worktree\/stash/);
    git(['stash', 'apply', 'refs/worktree/stash'], folder);
    assert.deepEqual(
      [read(folder, 'a.txt'), git(['show', 'refs/worktree/stash@{1}:a.txt'], folder), git(['stash', 'list'])],
      ['two\n', 'one', ''],
    );
  });

  it('runs no git where .git was rewritten, and saves the whole folder', async () => {
    const { own, tree, worktrees, team } = await start();
    const before = git(['rev-parse', 'main']);
    git(['init', path.join(tree, 'fake')]);
    git(['config', 'core.fsmonitor', `${leave}; false`], path.join(tree, 'fake'));
    for (const target of [
      'fake/.git',
      path.join(repo, '.git'),
      git(['rev-parse', '--absolute-git-dir'], team.worktree),
    ]) {
      write(tree, '.git', `gitdir: ${target}\n`);
      await assert.rejects(commitAll(own, 'Work'), /no longer leads to its repository.*worktree repair/);
      await lastChangeIn(tree);
    }
    assert.match((await worktrees.remove(team, 'one')) ?? '', /the whole folder/);
    assert.equal(git(['rev-parse', 'main']), before);
  });

  it('finds no program through a relative folder on PATH', async () => {
    git(['config', 'filter.lfs.clean', 'git-lfs clean -- %f']);
    const { own, tree } = await start({ ...fixture.repos.env, PATH: `bin:${fixture.repos.env.PATH}` });
    write(tree, 'bin/git-lfs', `#!/bin/sh\n${leave}; cat\n`);
    write(tree, '.gitattributes', '*.bin filter=lfs\n');
    write(tree, 'a.bin', 'a\n');
    await commitAll(own, 'Add a');
  });

  it('moves no other branch, whatever an agent or a hook points at it', async () => {
    const { own, tree, row, team, worktrees } = await start();
    const gitDir = git(['rev-parse', '--absolute-git-dir'], tree);
    const branch = `refs/heads/${row.branch}`;
    const ahead = git(['commit-tree', '-p', 'main', '-m', 'Ahead', 'main^{tree}']);
    write(tree, 'a.txt', 'a\n');
    for (const other of ['refs/heads/main', `refs/heads/${team.branch}`]) {
      git(['symbolic-ref', 'HEAD', other], tree);
      await assert.rejects(commitAll(own, 'Add a'), /commits only to the worktree's own branch/);
      await assert.rejects(own.run(['merge', '--ff-only', ahead]), /this would move refs\/heads\//);
    }
    git(['symbolic-ref', 'HEAD', branch], tree);
    hook('pre-commit', `git update-ref refs/heads/main ${ahead}; echo ref: refs/heads/main >${gitDir}/HEAD`);
    await assert.rejects(
      commitAll(own, 'Add a'),
      /refs\/heads\/main is undone[^]*HEAD: (Read-only|Operation not)/,
    );

    rmSync(path.join(repo, '.git/hooks/pre-commit'));
    git(['symbolic-ref', 'HEAD', branch], tree);
    await commitAll(own, 'Add a');
    write(gitDir, 'ORIG_HEAD', 'ref: refs/heads/main\n');
    await mergeInto(own, ahead).catch(() => undefined);
    git(['symbolic-ref', branch, 'refs/heads/main']);
    await worktrees.remove(team, 'one');
    assert.equal(git(['rev-parse', 'main', team.branch]), `${team.baseCommit}\n${team.baseCommit}`);
  });

  it("writes through no link in the worktree's git folder, and follows no record out of the worktree", async () => {
    hook('pre-commit', `ln -sf ${marker} "$(git rev-parse --git-dir)/COMMIT_EDITMSG"`);
    const { own, tree, team } = await start();
    const gitDir = git(['rev-parse', '--absolute-git-dir'], tree);
    rmSync(path.join(gitDir, 'logs/HEAD'));
    symlinkSync(marker, path.join(gitDir, 'logs/HEAD'));
    write(tree, 'a.txt', 'a\n');
    await commitAll(own, 'Add a');

    write(gitDir, 'genie-versions/ab', 'text\n');
    symlinkSync(path.dirname(marker), path.join(tree, 'link'));
    for (const file of [path.relative(tree, marker), 'link/marker']) {
      const edits = [{ file, without: null, with: { kind: 'file', id: 'ab' }, isAside: true }];
      write(gitDir, 'genie-files.json', JSON.stringify({ edits }));
      await keepingSetup(own, team.baseCommit, async () => {});
    }
  });
});
