import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import path from 'node:path';
import { inertGit } from '../../controller/system/git/inert';
import { changesBetween, notableGaps } from '../../controller/system/git/snapshots/compare';
import { repositoryAt } from '../../controller/system/git/snapshots/repository';
import { previewRestore, restoreSnapshot } from '../../controller/system/git/snapshots/restore';
import { SnapshotStore } from '../../controller/system/git/snapshots/store';
import { sweepStore } from '../../controller/system/git/snapshots/sweep';
import { wholeDiff } from '../../controller/work/checkpoints/whole-diff';
import { aroundOthers } from '../../controller/work/rewind/around-others';
import { ODD_BYTE, Scene } from './snapshots-fixture';

const COMMIT = 'git add -A; git commit -qm';
const START = `echo one > a; mkdir src; echo two > src/b; ${COMMIT} start`;
const SUBMODULE = `git init -q -b main ../lib; (cd ../lib; echo lib > l; echo out > .gitignore; ${COMMIT} lib)
  git submodule -q add ../lib lib; ${COMMIT} sub`;

describe('snapshots', () => {
  let scene: Scene;
  beforeEach(() => (scene = new Scene()));
  afterEach(() => scene.dispose());

  /** Rewinds what `turn` does, and undoes that. Git prunes all it can before each. */
  async function roundTrip(setUp: string, turn: string, tops = ['']): Promise<void> {
    const states = () => tops.map((top) => scene.state(path.join(scene.repo, top)));
    const prune = () => tops.forEach((top) => scene.prune(path.join(scene.repo, top)));
    scene.sh(setUp);
    const [before, snapshot] = [states(), await scene.take()];
    scene.sh(turn);
    const after = states();
    assert.notDeepEqual(after, before);
    prune();
    const { from, kept } = await scene.rewind(snapshot);
    assert.deepEqual([states(), kept], [before, []]);
    prune();
    await scene.rewind(from);
    assert.deepEqual(states(), after);
  }

  it('has the undo on the disk before it replaces a file', async () => {
    scene.sh(START);
    const snapshot = await scene.take();
    scene.sh('echo only copy > new');
    const blob = scene.sh('git hash-object new');
    const handle = await open(__filename);
    await handle.close();
    const handles = Object.getPrototypeOf(handle);
    const { sync } = handles;
    const inTime = new Set<number>();
    handles.sync = async function () {
      await sync.call(this);
      if (existsSync(path.join(scene.repo, 'new'))) inTime.add((await this.stat()).ino);
    };
    const { from } = await scene.rewind(snapshot).finally(() => (handles.sync = sync));
    for (const names of [['objects', blob.slice(0, 2), blob.slice(2)], ['snapshots', from.id], ['snapshots']])
      assert.ok(inTime.has(statSync(scene.store.fileOf(...names)).ino), names.join('/'));
  });

  const trips: Record<string, [setUp: string, turn: string, tops?: string[]]> = {
    'line endings, idents and filtered files': [
      `git config core.autocrlf true; git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge cat
       printf '*.t text eol=crlf\\n*.i ident\\n*.f filter=up\\n*.u working-tree-encoding=UTF-16\\n' > .gitattributes
       printf 'a\\r\\nb\\n' | tee x.t > plain; echo '$Id: mine $' > x.i; echo low > x.f; ${COMMIT} start; echo odd > x.u`,
      'for f in x.t plain x.i x.f x.u; do printf "z\\n\\r\\n" >> $f; done',
    ],
    'permissions, links and swaps of files and folders': [
      `${START}; echo key > key; chmod 600 key; ln -s a link; echo x > tool; chmod 755 tool; echo p > private`,
      'rm -r key link src a; ln -s /tmp src; mkdir a; echo in > a/in; echo f > link; chmod 644 tool; chmod 640 private',
    ],
    'odd names': [
      `${START}; for n in '-x' ':(top)y' '*' 'a b' 'é🙂' 'git~1' "$(printf 'l\\nb')" "$(printf 'n${ODD_BYTE}')"; do echo 1 > "./$n"; done`,
      `rm -- -x '*' n?; echo 2 > 'git~1'; mkdir "$(printf 'd${ODD_BYTE}')"; echo 3 > "$(printf 'd${ODD_BYTE}/f')"`,
    ],
    'an edit that keeps size and time': [
      `${START}; touch -t 200001010000 a`,
      'echo uno > a; touch -t 200001010000 a',
    ],
    'files that git is told not to look at': [
      `${START}; git update-index --assume-unchanged a; git update-index --skip-worktree src/b; echo mine >> a`,
      'echo x >> a; echo y >> src/b; git update-index --no-assume-unchanged a',
    ],
    'a sparse checkout': [
      `${START}; git sparse-checkout set --cone --sparse-index other`,
      'git sparse-checkout add src; echo n >> src/b',
    ],
    'a split index': [
      `${START}; git update-index --split-index`,
      'echo n > n; git add n; git update-index --no-split-index; rm .git/sharedindex.*',
    ],
    'a tracked file that is ignored': [`${START}; echo a > .gitignore`, 'echo more >> a'],
    'what is staged and what is not': [
      `${START}; echo staged > a; git add a; echo unstaged > a; echo n > n; git add -N n`,
      `${COMMIT} all; echo later > src/b; git add src; echo last > src/b`,
    ],
    'a repository without commits': ['echo one > a', `${COMMIT} first`],
    'a detached HEAD': [
      `${START}; git checkout -q --detach`,
      `git checkout -qb new; echo x > a; ${COMMIT} x`,
    ],
    'a commit that was amended away': [START, 'echo x > a; git commit -qa --amend -m other'],
    'work in a submodule': [
      `${START}; ${SUBMODULE}`,
      `cd lib; echo x >> l; ${COMMIT} in; echo n > n; cd ..; git add lib`,
      ['', 'lib'],
    ],
    'work in a nested repository': [
      `${START}; git init -q inner; echo i > inner/i`,
      `cd inner; echo j >> i; ${COMMIT} in`,
      ['', 'inner'],
    ],
    'a new file beside ignored ones': [
      `${START}; echo '*.log' > .gitignore; mkdir logs; echo l > logs/a.log`,
      'echo n > logs/notes',
    ],
  };
  for (const [name, trip] of Object.entries(trips)) it(`gives back ${name}`, () => roundTrip(...trip));

  it('leaves the repository as it is, and runs none of its programs', async () => {
    scene.sh(`${START}; ${SUBMODULE}; echo s >> a; git stash -q; echo '* filter=x' | tee .gitattributes > lib/.gitattributes
      printf '#!/bin/sh\\ntouch ${scene.root}/ran\\n' > ../run; chmod +x ../run; touch a lib/l
      for d in .git .git/modules/lib; do
        for h in post-index-change reference-transaction post-checkout; do cp ../run $d/hooks/$h; done
      done
      for d in . lib; do for k in core.fsmonitor filter.x.clean filter.x.smudge; do git -C $d config $k ${scene.root}/run; done; done`);
    const index = path.join(scene.repo, '.git/index');
    const [before, { ctimeMs }] = [scene.files(scene.repo, true), statSync(index)];
    const snapshot = await scene.take();
    assert.deepEqual([scene.files(scene.repo, true), statSync(index).ctimeMs], [before, ctimeMs]);
    assert.equal(statSync(scene.store.folder).mode & 0o777, 0o700);
    scene.sh(`echo x >> lib/l; for d in . lib; do
      git -C $d -c core.hooksPath=/dev/null update-ref HEAD $(git -C $d commit-tree -p HEAD -m x HEAD^{tree}); done; rm -f ../ran`);
    assert.equal((await scene.rewind(snapshot)).commits.length, 2);
    assert.equal(existsSync(path.join(scene.root, 'ran')), false);
  });

  it("runs no filter to make the index that keeps others' commits", async () => {
    // Git reads a file again if it is younger than the index.
    scene.sh(`${START}; echo 'a filter=x' > .gitattributes; touch -t 209901010000 a; git add a`);
    const then = await scene.take();
    const theirs = scene.sh(`echo n > n; git add n; git commit -qm theirs; git rev-parse HEAD
      git config filter.x.clean 'touch ${scene.root}/ran; cat'`);
    await aroundOthers(scene.store, repositoryAt(scene.repo).git, { now: await scene.take(), then }, [
      theirs,
    ]);
    assert.equal(existsSync(path.join(scene.root, 'ran')), false);
  });

  it('keeps what it has not saved, and says so', async () => {
    scene.limits.fileBytes = 100;
    scene.sh(`${START}; printf '.env\\n*.o\\n' > .gitignore; echo secret > .env; echo n > notes; echo g > grows
      seq 100 > shrinks; echo f > place`);
    const snapshot = await scene.take();
    scene.sh(`printf 'notes\\n*.o\\n' > .gitignore; echo edited >> notes; seq 100 > grows; echo s > shrinks; seq 200 > big
      rm place; mkdir place; echo o > place/x.o; git clone -q . clone`);
    const before = scene.files();
    const { kept, files, from } = await scene.rewind(snapshot);
    assert.deepEqual(
      files.map((file) => file.path),
      ['.gitignore'],
    );
    assert.deepEqual(scene.files(), { ...before, '.gitignore': scene.files()['.gitignore'] });
    assert.deepEqual(Object.fromEntries(kept.map((gap) => [gap.path, gap.why])), {
      '.env': 'ignored',
      notes: 'ignored',
      grows: 'large',
      shrinks: 'large',
      big: 'large',
      place: 'blocked',
      'place/x.o': 'ignored',
      'clone/': 'repository',
    });
    const changed = (await changesBetween(scene.store, snapshot, from)).map(
      (file) => `${file.change} ${file.path}`,
    );
    assert.deepEqual(
      changed.filter((line) => !line.includes('clone/')),
      ['modified .gitignore', 'modified grows', 'deleted place', 'modified shrinks'],
    );
  });

  it('keeps ignored what only later rules ignore, and undoes that exactly', async () => {
    scene.sh(
      `${START}; ${SUBMODULE}; echo sample > keys; printf '*.log\\nbuild/' > .gitignore; mkdir build; echo b > build/b; ${COMMIT} more`,
    );
    const snapshot = await scene.take();
    scene.sh(`printf '*.log\\n.env\\nkeys\\n' > .gitignore; echo '*.pem' >> lib/.gitignore; echo cache/ > src/.gitignore
      mkdir src/cache; git rm -q --cached keys; echo secret | tee .env keys a.log src/cache/c 'lib/[k].pem'`);
    const after = scene.state();
    const { from } = await scene.rewind(snapshot);
    assert.match(scene.sh('cat .gitignore'), /^\*\.log\nbuild\/\n#.*\n\/\.env\n\/keys$/);
    const { tree } = await scene.take();
    assert.throws(() => scene.sh(`git --git-dir=../store grep secret ${tree}`), { status: 1 });
    await scene.rewind(from);
    assert.deepEqual(scene.state(), after);
    await scene.rewind(snapshot);
    for (const top of ['lib', '.'])
      assert.equal(scene.sh(`cd ${top}; git add -A; git grep --cached -l secret || true`), '');
  });

  it('keeps a folder that was empty, and removes one that the turn made', async () => {
    scene.sh(`${START}; mkdir -p uploads/small`);
    const [takenAt, snapshot] = [new Date(Date.now() + 1), await scene.take()];
    scene.sh('mkdir -p uploads/small/new made; touch uploads/small/new/a made/b');
    await scene.rewind(snapshot, scene.repo, takenAt);
    assert.equal(scene.sh('find * -type d | sort'), 'src\nuploads\nuploads/small');
  });

  it("shows a submodule's converted files as changed only if they are", async () => {
    const pointer = 'printf "version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize 4\\n"';
    const digest = createHash('sha256').update('big\n').digest('hex');
    scene.sh(`${START}; ${SUBMODULE}; cd lib; printf '*.bat text eol=crlf\\n*.bin filter=lfs\\n' > .gitattributes
      printf 'a\\r\\n' | tee same.bat > other.bat; ${pointer} ${digest} | tee same.bin > other.bin; ${COMMIT} files; cd ..; ${COMMIT} lib
      cd lib; echo big > same.bin; echo new > other.bin; printf 'b\\r\\n' > other.bat; printf 'lib\\r\\n' > l
      git config filter.lfs.clean 'touch ${scene.root}/ran; cat'`);
    const { files } = await wholeDiff(inertGit(scene.repo), 'HEAD', scene.store, () => true);
    assert.deepEqual(
      files.map((file) => file.path).filter((file) => file !== 'lib'),
      ['lib/l', 'lib/other.bat', 'lib/other.bin'],
    );
    assert.equal(existsSync(path.join(scene.root, 'ran')), false);
  });

  it('leaves out a crowded folder, and the largest files past its budget', async () => {
    Object.assign(scene.limits, { untrackedFiles: 20, newBytes: 3000 });
    scene.sh(`${START}; echo n > src/new; seq 1000 > data
      for n in $(seq 30); do mkdir -p src/node_modules/p$n; echo $n > src/node_modules/p$n/i.js; done`);
    const gaps = [
      { path: 'src/node_modules/', why: 'crowded' },
      { path: 'data', why: 'large' },
    ];
    const snapshot = await scene.take();
    assert.deepEqual(notableGaps(snapshot), gaps);
    scene.sh('rm src/new; echo x > src/node_modules/p1/more');
    const { files, kept } = await scene.rewind(snapshot);
    assert.deepEqual([files.map((file) => file.path), kept], [['src/new'], gaps]);
  });

  it('refuses to fill the disk', async () => {
    scene.sh(START);
    scene.limits.freeBytes = Number.MAX_SAFE_INTEGER;
    await assert.rejects(scene.take(), { code: 'disk_full' });
  });

  it('leaves out its own store and other worktrees', async () => {
    scene.sh(`${START}; git worktree add -q trees/other`);
    scene.store = new SnapshotStore(path.join(scene.repo, 'home/store'), path.join(scene.repo, 'home'));
    const snapshot = await scene.take();
    scene.sh('echo theirs > trees/other/a');
    assert.deepEqual(await changesBetween(scene.store, snapshot, await scene.take()), []);
  });

  it('brings back a submodule that was deleted', async () => {
    scene.sh(`${START}; ${SUBMODULE}; echo work >> lib/l`);
    const [before, snapshot] = [scene.state(path.join(scene.repo, 'lib')), await scene.take()];
    scene.sh('rm -rf lib');
    assert.deepEqual((await scene.rewind(snapshot)).kept, []);
    assert.deepEqual(scene.state(path.join(scene.repo, 'lib')), before);
  });

  it("puts the first branch back too when a turn's switch is undone", async () => {
    scene.sh(START);
    const snapshot = await scene.take();
    const branches = scene.sh(`echo x > a; ${COMMIT} x; git checkout -qb other HEAD~; git show-ref`);
    const { from, commits } = await scene.rewind(snapshot);
    assert.deepEqual(
      commits.map(({ subject }) => subject),
      ['x'],
    );
    scene.prune();
    await scene.rewind(from);
    assert.equal(scene.sh('git show-ref'), branches);
  });

  it('finishes a restore that was cut short, and spares what changed meanwhile', async () => {
    scene.sh(`${START}; echo c > c`);
    const [before, { id: to }] = [scene.state(), await scene.take()];
    scene.sh(`echo x | tee a src/b c > n; ${COMMIT} x`);
    const restore = { folder: scene.repo, from: (await scene.take()).id, to };
    scene.sh(
      'echo one > a; rm n; echo half > src/.genie-restoring; git update-ref HEAD HEAD~; echo mine > c; touch -t 200001010000 .git/index.lock',
    );
    scene.reopen();
    for (let times = 0; times < 2; times++)
      assert.deepEqual((await restoreSnapshot(scene.store, restore)).kept, [{ path: 'c', why: 'changed' }]);
    assert.equal(scene.sh('cat c; echo c > c'), 'mine');
    assert.deepEqual(scene.state(), before);
  });

  it('restores into another worktree, which keeps its branch', async () => {
    scene.sh(
      `${START}; echo x > a; ${COMMIT} x; echo staged > a; git add a; echo n > n; git worktree add -q -b fork ../fork HEAD~`,
    );
    const folder = path.join(scene.root, 'fork');
    const [{ id: to }, { id: from }] = [await scene.take(), await scene.take(folder)];
    await restoreSnapshot(scene.store, { folder, from, to, keepsBranch: true });
    const { files, git } = scene.state();
    assert.deepEqual(scene.state(folder), { files, git: git.replace('heads/main', 'heads/fork') });
  });

  it('saves the whole checkout from a subfolder, and keeps that folder', async () => {
    scene.sh(`${START}; mkdir app`);
    const folder = path.join(scene.repo, 'app');
    const [before, snapshot] = [scene.state(), await scene.take(folder)];
    scene.sh('echo x | tee a > app/n');
    await scene.rewind(snapshot, folder);
    assert.deepEqual([scene.state(), existsSync(folder)], [before, true]);
  });

  it('refuses once the folder has become a repository of its own', async () => {
    scene.sh(START);
    const folder = path.join(scene.repo, 'src');
    const snapshot = await scene.take(folder);
    scene.sh('git init -q src');
    await assert.rejects(scene.rewind(snapshot, folder), /a .git has been made or removed/);
  });

  it('starts anew when its own index is damaged', async () => {
    scene.sh(START);
    const { tree } = await scene.take();
    scene.sh('for file in ../store/mirrors/*/*-*; do echo torn > $file; done');
    scene.reopen();
    assert.equal((await scene.take()).tree, tree);
  });

  it('refuses in a rebase, outside git, and where a .git leads to another checkout', async () => {
    scene.sh(START);
    const { id: to } = await scene.take();
    scene.sh(
      `echo x > a; ${COMMIT} x; git rebase -q --exec false HEAD~ || true; mkdir ../fake; echo "gitdir: $PWD/.git" > ../fake/.git`,
    );
    const [before, { id: from }] = [scene.state(), await scene.take()];
    for (const act of [previewRestore, restoreSnapshot])
      await assert.rejects(act(scene.store, { folder: scene.repo, from, to }), /in the middle of a rebase/);
    assert.deepEqual(scene.state(), before);
    await assert.rejects(scene.take(scene.root), { code: 'not_a_repository' });
    await assert.rejects(scene.take(path.join(scene.root, 'fake')), /no longer leads to its repository/);
  });

  it('frees the space of what is no longer needed', async () => {
    const kilobytes = () => Number.parseInt(scene.sh(`du -sk ${scene.store.folder}`));
    scene.sh(`${START}; head -c 2000000 /dev/urandom > noise; git add noise`);
    await scene.take();
    scene.sh('git rm -qf noise');
    const [before, snapshot] = [scene.state(), await scene.take()];
    assert.ok(kilobytes() > 3500);
    scene.reopen();
    await sweepStore(scene.store, async () => ({ snapshots: [snapshot.id], checkouts: [scene.repo] }));
    assert.ok(kilobytes() < 500);
    scene.sh('rm -r a src');
    await scene.rewind(snapshot);
    assert.deepEqual(scene.state(), before);
    scene.reopen();
    await sweepStore(scene.store, async () => ({ snapshots: [], checkouts: [] }));
    assert.equal(existsSync(scene.store.folder), false);
  });
});
