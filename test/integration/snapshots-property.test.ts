import assert from 'node:assert/strict';
import { Random } from '../soak/random';
import { ODD_BYTE, Scene } from './snapshots-fixture';

const SEED = Number(process.env.GENIE_TEST_SEED ?? 1);
const RUNS = Number(process.env.GENIE_TEST_RUNS ?? 4);
const TURNS = 4;

/** Some are each other's folders, so that files and folders swap places. */
const NAMES = [
  'a',
  'a/b',
  'a/b/c',
  'x.txt',
  'src/y.txt',
  'src/z.id',
  'sp ace',
  '-é*',
  `n${ODD_BYTE}`,
  'l\\nb',
];
const CONTENTS = ['one\\n', 'two\\n', 'a\\r\\nb\\n', '\\000\\377', '$Id: x $\\n', ''];
/** `put` clears the way for the file "$f". */
const PRELUDE = `put() { d=$f; while d=$(dirname "$d"); [ "$d" != . ]; do [ -d "$d" ] && [ ! -L "$d" ] || rm -f "$d"; done
  rm -rf "$f"; mkdir -p "$(dirname "$f")"; }
  plain() { [ -f "$f" ] && [ ! -L "$f" ]; }`;

function randomTurn(pick: <T>(choices: T[]) => T): string {
  const steps = Array.from({ length: pick([3, 6, 10]) }, () => {
    const content = pick(CONTENTS);
    const step = pick([
      `put; printf '${content}' > "$f"`,
      `put; printf '${content}' > "$f"`,
      `plain && printf '${content}' > "$f"`,
      `plain && printf '${content}' >> "$f"`,
      `plain && chmod ${pick(['755', '644', '600', '700'])} "$f"`,
      `put; ln -s ${pick(['nowhere', 'missing/deep'])} "$f"`,
      'rm -rf "$f"',
      'git add -A',
      'git add "$f"',
      'git add -N "$f"',
      'git rm -rq --cached "$f"',
      `git update-index ${pick(['--assume-unchanged', '--skip-worktree'])} "$f"`,
      'git add -A; git commit -qm work',
      'git commit -qm staged',
      'git commit -qa --amend -m amended',
      `git reset -q ${pick(['--soft', '--hard'])} HEAD~`,
      `git checkout -q ${pick(['--detach', '-b side', 'main'])}`,
      'git stash -q',
    ]);
    // A step that does not apply fails, as an agent's command may.
    return `f=$(printf './${pick(NAMES)}'); { ${step}; } 2>/dev/null || true`;
  });
  return steps.join('\n');
}

describe('a rewind and its undo', () => {
  for (let seed = SEED; seed < SEED + RUNS; seed++) {
    it(`give back every byte and mode, HEAD and the index, with the seed ${seed}`, async () => {
      const random = new Random(String(seed));
      const pick = <T>(choices: T[]) => random.pick(choices);
      const scene = new Scene();
      try {
        scene.sh(
          `git config core.autocrlf ${pick(['true', 'input', 'false'])}; printf '*.txt text\\n*.id ident\\n' > .gitattributes`,
        );
        const history = [{ snapshot: await scene.take(), state: scene.state() }];
        const scripts: string[] = [];
        for (let turn = 0; turn < TURNS; turn++) {
          scripts.push(randomTurn(pick));
          scene.sh(`${PRELUDE}\n${scripts.at(-1)}`);
          if (pick([true, false, false])) scene.reopen();
          history.push({ snapshot: await scene.take(), state: scene.state() });
          if (turn % 2 === 0) continue;
          const [now, then] = [scene.state(), pick(history.slice(0, -1))];
          const { from, kept } = await scene.rewind(then.snapshot);
          assert.deepEqual([scene.state(), kept], [then.state, []], scripts.join('\n\n'));
          scene.prune();
          await scene.rewind(from);
          assert.deepEqual(scene.state(), now, scripts.join('\n\n'));
        }
        scene.sh('git fsck --no-dangling');
      } finally {
        scene.dispose();
      }
    });
  }
});
