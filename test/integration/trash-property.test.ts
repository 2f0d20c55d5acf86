import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { DAY_MS } from '../../controller/support/times';
import { TrashFixture } from './trash-fixture';

const SEED = Number(process.env.GENIE_TEST_SEED ?? 1);
const RUNS = Number(process.env.GENIE_TEST_RUNS ?? 12);
const STEPS = 14;

const FOLDERS = ['.', '.', 'src', 'build', 'notes/coverage', 'node_modules/x', 'lib', 'lib/inner'];
const NAMES = [
  'a.txt',
  'b.txt',
  '.env',
  'x.nb',
  "'-new\nline é'",
  ...(process.platform === 'linux' ? [`"$(printf 'caf\\351')"`] : []),
];
const REPOSITORIES = ['.', '.', '.', 'lib', 'lib/inner'];

/** Any of these may fail, as it may for a person. */
const ON_FILES = [
  'echo $n >> $f',
  'echo $n >> $f',
  'echo output $n >> $f; git add -f -- $f',
  'rm -- $f',
  'chmod 700 ./$f',
  'ln -s ../$n link$n',
  'mkdir empty$n',
  'git update-index --assume-unchanged -- $f; echo $n >> $f',
  'git init -q inner$n; cd inner$n; echo $n > $f; save',
];
const ON_GIT = [
  'echo $n >> a.txt; save $n',
  'echo $n >> a.txt; git commit -qa --amend -m $n',
  'echo $n > c$n; git add c$n; rm c$n',
  'echo $n > c$n; git add c$n; git commit -qm $n; git reset -q --hard HEAD~',
  'git checkout -q --detach; echo $n > c$n; save $n',
  'git update-ref refs/worktree/w$n $(git commit-tree -m $n HEAD^{tree})',
  'git tag t$n $(git commit-tree -m $n HEAD^{tree})',
  'echo $n > a.txt; git commit -qm $n a.txt; echo $n >> .gitignore; git rebase --autostash rival',
  'echo $n > a.txt; git commit -qm $n a.txt; echo $n >> .gitignore; git merge --autostash rival',
  'git submodule -q deinit -f --all',
];

/** The commits that the checkout's git names, then those of each submodule's git folder. */
const COMMITS = `own=$(git rev-parse --absolute-git-dir)
  { git reflog --format=%H; git for-each-ref --format='%(objectname)' refs/worktree; git rev-parse HEAD
    for file in MERGE_HEAD MERGE_AUTOSTASH ORIG_HEAD rebase-merge/autostash; do cat "$own/$file" 2>/dev/null || true; done
  } | git rev-list --objects --stdin | cut -d' ' -f1 | sort | git cat-file --batch | cksum
  git ls-files --stage | grep -v ^160000 | cut -d' ' -f2 | git cat-file --batch | cksum
  for module in lib lib/modules/inner; do
    [ ! -d "$own/modules/$module" ] || git --git-dir="$own/modules/$module" --work-tree=. rev-list --all --reflog --objects | sort
  done`;
const STATUS = 'git status --porcelain --ignored -uall --ignore-submodules=none';

function generator(seed: number): <T>(choices: T[]) => T {
  let state = Math.imul(seed, 0x9e3779b1);
  return (choices) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return choices[Math.floor((state / 2 ** 32) * choices.length)]!;
  };
}

describe('a worktree with random work', () => {
  const box = new TrashFixture();
  const ways: Record<string, { label: string; isDeleted?: true; remove: () => Promise<unknown> }> = {
    'a disband, forced if it refuses': {
      label: '',
      remove: () => box.disband().catch(() => box.disband(true)),
    },
    'a forced disband': { label: 'one', remove: () => box.disband(true) },
    'the end of its group': { label: 'one', remove: () => box.genie.worktrees.remove(box.team, 'one') },
    'the end of the checks': { label: 'check', remove: () => box.genie.worktrees.remove(box.team, 'check') },
    'an undone creation': { label: '', remove: () => box.genie.teams.discard(box.team) },
    'deleting its folder and using it again': {
      label: 'one',
      isDeleted: true,
      remove: () => box.worktree('one'),
    },
  };

  for (let run = 0; run < RUNS; run++) {
    const [way, { label, isDeleted, remove }] = Object.entries(ways)[run % 6]!;
    it(`comes back whole after ${way} (seed ${SEED}, run ${run})`, async () => {
      const pick = generator(SEED * 100_003 + run);
      const own =
        await box.start(`${box.submodule('lib')}; echo '*.nb filter=strip' > .gitattributes; echo code > x.nb
        git config filter.strip.clean 'sed /output/d'; git config gc.auto 0; save
        git checkout -qb rival; echo rival > a.txt; save; git checkout -q main; echo more > src/c.txt`);
      const tree = label === '' ? own : await box.worktree(label, label !== 'check');
      const steps = Array.from({ length: STEPS }, (_, n) => {
        const step = pick([true, false])
          ? `d=${pick(FOLDERS)}; mkdir -p $d; cd $d; f=${pick(NAMES)}; ${pick(ON_FILES).replaceAll('$f', '"$f"')}`
          : `cd ${pick(REPOSITORIES)} && [ -e .git ] && { ${pick(ON_GIT)}; }`;
        return `(n=${n}; ${step}) || true`;
      });
      const script = ['git submodule -q update --init --recursive', 'echo work > plan.local', ...steps].join(
        '\n',
      );
      box.sh(tree, script);
      const look = (folder: string): string[] => [
        box.sh(folder, COMMITS),
        ...(isDeleted ? [] : [box.contents(folder), box.sh(folder, STATUS)]),
      ];
      const expected = look(tree);
      if (isDeleted) rmSync(tree, { recursive: true });

      await remove();
      assert.equal(existsSync(tree), isDeleted ?? false);
      if (!isDeleted) await box.genie.trash.tidy(Date.now() + 31 * DAY_MS);
      const [entry, ...others] = box.genie.trash.list({ all: true }).filter((one) => one.label === label);
      assert.deepEqual(others, []);
      if (label === '') box.sh(box.repository, 'git branch -D team/a || true');
      assert.deepEqual(look(await box.restore(entry!.name)), expected, script);
    });
  }
});
