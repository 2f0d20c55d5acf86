import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { strictScript } from '../../controller/work/wishes/checks/strict';

/** `ok` and `bad` print "x"; `late` prints "x", and much more a moment later, and ends with its argument. */
const PROGRAMS = {
  ok: 'echo x',
  bad: 'echo x; exit 3',
  late: 'echo x; sleep 0.05; seq 50000 || exit 1; exit $1',
  'tap-spec': 'cat',
  verdict: 'cat',
  'no-sigpipe': 'trap "" PIPE; exec yes',
};

/** `@` stands for a command: each of these passes with `ok` there, and fails with `bad`. */
const COUNTED = [
  '@\nok',
  '@; ok',
  '@ && ok\nok',
  'ok && @ && ok\nok',
  'ok &&\n  # why\n  @ &&\n  ok\nok',
  '@ \\\n  && ok # a && b\nok',
  'bad || @ && ok\nok',
  'ok && bad || @\nok',
  '(@; ok) && ok',
  '{ @; ok; } && ok',
  '{ @ && ok; ok; } >/dev/null && ok',
  'f() { @; ok; }\nf && ok',
  'function f { @ && ok; ok; }\nf | tail',
  'f() ( @; ok )\nf && ok',
  'for i in 1 2; do @ && ok; ok; done && ok',
  'seq 2 | while read -r i; do @ && ok; ok; done\nok',
  'if ok; then @ && ok; ok; fi',
  'if bad; then :; elif bad; then :; else @ | cat; fi',
  'case a in a) @ && ok;; esac\nok',
  '! ! @\nok',
  '@ 2>&1 | tail -20',
  '@ |& tee log',
  '@ |\n  # why\n  sort | uniq -c | head -1',
  '@ | /usr/bin/env LC_ALL=C sort',
  "@ | sed s/x/y/ | awk '{ print }' | cut -c1 | tr y z | wc -l",
  "@ | awk 'NR == 1 { exit }'",
  '@ | tap-spec',
  '@ | grep -v noise',
  '@ | grep -v noise | tail || exit 1',
  '@ | (head -1; tail -1)',
  '@ | while read -r line; do echo "> $line"; done',
  'show() { tail -3; }\n@ | show',
  '@ | tail && ok\nok',
  '@ | tail || exit 1',
  'if @ | tail; then ok; else exit 1; fi',
  'time @ | tail',
  'time { @; ok; } && ok',
  '{ @; ok; } | tail',
  '(@ | cat) | cat',
  'ok | @ | tail',
  'x=$(@)\nok',
  'x="$(@ | tail)"',
  'x=`@ | tail`',
  'x=$(@; ok)',
  'export x=$(@)\ntest "$x" = x',
  'export x=$(@) || exit 1',
  'f() { local a=1 x="<$(@)>" y=$(ok); test "$a$x$y" = "1<x>x"; }\nf',
  "bash -c '@ | tail'",
  "sh -c '@ && ok; ok'",
  "sh -c '@; ok'",
  'env A=1 bash -euo pipefail -c "@ && ok; ok"',
  'x=ok; bash -c "@; $x"',
  "eval '@ | tail'",
  'f() { @ | tail; }; export -f f; bash -c f',
  '@; echo "exit $?"',
  '@; [ $? -eq 0 ] || echo failed',
  '@; test $? -eq 0',
  '@ | tee log\necho "${PIPESTATUS[0]}"',
  '@ | tee log\nexit ${PIPESTATUS[0]}',
  'set +e; bad; set -e; @ && ok; ok',
  'set -o pipefail; @ | grep -q x',
  'set -u; @ | tail && ok',
  '@ <<E && ok\na && b | c\nE\nok',
  '@ <<E | tail\n$(bad | cat)\nE\nok',
  'x=$(@ <<E | tail\ntext\nE\n)\nok',
  'if ok; then\n@ <<-E && ok\n\ttext\n\tE\nfi\nok',
  '#!/bin/bash\necho "é😀" && @ && ok\nexit 0',
  '@ & wait',
  '@ &\nok &\nsleep 0.1; wait\nok',
  'for i in 1 2; do @ & done; (ok & wait); wait',
  'bash <<E\n@\nok\nE',
  "sh -eu <<'E' | tail\nx='a b'; @ | tail && ok\ntest \"$x\" = 'a b'\nE\nok",
  'bash -s <<-E\n\t@ && ok\n\tok\n\tE',
  'x=ok; bash <<E\n@\n$x\nE',
  '@; rc=$?; echo $rc',
  '@; rc=$?; test $rc -eq 0',
  '@; rc=$?; ok; rc=$?; test $rc -eq 0',
  '@; rc=$?; if [ $rc -ne 0 ]; then echo no; fi',
  "trap 'echo bye' EXIT\n@ && ok\nok",
];

const PASSES = [
  '',
  '# nothing',
  '! bad\nok',
  '! bad | tail\nok',
  'bad | grep -q x',
  'bad | tee log | grep -q x',
  'bad | grep x | head',
  'bad | grep -qv y',
  'bad | verdict',
  "bad | awk '/y/ { exit 1 }'",
  'bad || ok',
  'bad | tail || ok',
  'bad && ok || ok',
  'bad && echo OK || echo FAIL',
  '(bad; ok) || exit 1',
  'if bad; then bad; fi',
  'if bad | tail; then bad; fi',
  'f() { bad && ok; ! ok; ok; }\nif f; then ok; else bad; fi',
  "if bash -c 'bad; ok'; then ok; else bad; fi",
  'until ok | tail; do bad; done',
  'yes | head -1',
  'set -o pipefail; yes | head -1',
  'set -o pipefail; late 0 | grep -q x',
  'while :; do echo y; sleep 0.01; done | head -1',
  'tr -dc a-z </dev/urandom | head -c 8',
  'no-sigpipe | head -1',
  '{ ok; yes; } | head -1',
  'late 0 | head -1',
  'set +e; bad; test $? -eq 3',
  'set +e\nbad && ok\n! ok\nbad | tail\nx=$(bad; ok)\ntest "$x" != x',
  'set +e; bad; echo $? | grep -q 3',
  'bad\ntest $? -eq 3',
  'bad; [[ $? == 3 ]] || { echo no; exit 1; }',
  'bad | cat; test "${PIPESTATUS[0]} ${PIPESTATUS[1]}" = "3 0"',
  'ok | cat && test "${PIPESTATUS[1]}" = 0',
  'x=$(bad; echo $?)',
  'out=$(bad 2>&1); rc=$?; test $rc -eq 3',
  'bad\nrc=$?\necho $rc\nok && [[ ${rc} == 3 ]]',
  'bad; rc=$?; if ((rc != 3)); then exit 1; fi',
  'n=$(grep -c NOPE ok)\ntest $n -eq 0',
  'n="$(ok | grep -c NOPE)"; [ "$n" = 0 ]',
  'sleep 30 & kill $!; wait',
  'test "$(bad)" = x',
  'n=$(grep TODO ok | wc -l)\ntest $n -eq 0',
  'x=$(<ok); test -n "$x"',
  'n=0; ((n++)); ((n == 1))',
  'bad && ok &\nok',
  'for f in a b; do [ -f $f ] && continue; ok; done',
  'for i in 1 2; do [ $i = 2 ] && break; ok; done',
  'f() { bad && return 1; ok; }; f',
  'bad && exit 1\nok',
  'bad && { echo no; exit 1; }\nok',
  'bad && echo no && exit 1',
  'mkdir -p sub && cd $_\nx=1 && y=2\ntest "${PWD##*/}$x$y" = sub12',
  'test "$(cat <<E\na && b\nE\n)" = "a && b"',
  "cat <<'E' | grep -qx '! a && b | tail'\n! a && b | tail\nE",
];

const FAILS = [
  '! ok\nok',
  '! ok | tail\nok',
  '! ok && ok\nok',
  '! bad | grep -v noise\nok',
  'ok | grep -q y',
  'ok | grep y | head',
  'ok | tee no/such/folder | cat',
  'cat missing | sort | head',
  'late 1 | head -1',
  'yes | late 1 | head -1',
  '(yes | late 1) | head -1',
  'late 1 | sed 1q | cat',
  'set -o pipefail; late 1 | grep -q x',
  '[[ a == b ]] && ok\nok',
  '((1 > 2))\nok',
  'ok && exit 1\nok',
  'ok && { echo no; exit 1; }\nok',
  'bad && exit 0',
  'ok; test $? -eq 3',
  'ok; rc=$?; test $rc -eq 3',
  'n=$(grep -c NOPE ok)\necho $n',
  'n=$(grep -c NOPE missing)\n[[ $n -eq 0 ]]',
  'set +e; bad | tail',
  'missing-program && ok\nok',
];

describe('a strict check', () => {
  let folder: string;
  before(() => {
    folder = mkdtempSync(path.join(tmpdir(), 'genie-strict-'));
    for (const [name, body] of Object.entries(PROGRAMS)) {
      writeFileSync(path.join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    }
  });
  after(() => rmSync(folder, { recursive: true, force: true }));

  function run(script: string) {
    const result = spawnSync('bash', ['-c', strictScript(script)], {
      cwd: folder,
      env: { PATH: `${folder}:${process.env.PATH}`, HOME: folder },
      stdio: ['ignore', 'pipe', 'pipe'],
      encoding: 'utf8',
      timeout: 60_000,
    });
    assert.ifError(result.error);
    return result;
  }
  function passes(script: string) {
    const { status, stderr } = run(script);
    assert.equal(status, 0, stderr);
    assert.doesNotMatch(stderr, /The check|__genie/);
  }
  function fails(script: string) {
    const { status, stderr } = run(script);
    assert.notEqual(status, 0);
    assert.doesNotMatch(stderr, /syntax error|not valid bash|__genie/);
  }

  for (const script of COUNTED) {
    it(`counts @ in ${JSON.stringify(script)}`, () => {
      passes(script.replace('@', 'ok'));
      fails(script.replace('@', 'bad'));
    });
  }
  for (const script of PASSES) it(`passes ${JSON.stringify(script)}`, () => passes(script));
  for (const script of FAILS) it(`fails ${JSON.stringify(script)}`, () => fails(script));

  it('stops at the failure, with its status and what was printed', () => {
    const { status, stdout } = run('bad | tail && echo no\necho no');
    assert.deepEqual({ status, stdout }, { status: 3, stdout: 'x\n' });
  });

  it('names what failed', () => {
    assert.equal(run('ok\nok && test -f a && ok').stderr, 'The check failed at line 2: test -f a\n');
    assert.equal(run('ok\n\n! grep -q x ok\nok').stderr, 'The check failed at line 3: ! grep -q x ok\n');
    assert.equal(run('ok\nbad | tail\nok').stderr, 'The check failed at line 2: bad | tail\n');
    assert.match(run('ok | cat &&\nok\nmissing').stderr, /line 3: missing: command not found/);
  });

  it('runs nothing of a script with a syntax error', () => {
    for (const rest of ['if ok; then', 'ok &&', 'echo "open', 'x=$(ok |)', 'ok; }', 'cat <<E\n  E\nbad']) {
      const { status, stdout, stderr } = run(`ok\n${rest}`);
      assert.deepEqual({ status, stdout }, { status: 2, stdout: '' }, rest);
      assert.match(stderr, /not valid bash/);
    }
  });

  it('never passes a generated script with one failing command, and passes it without', () => {
    // Each keeps the failure of what is put in for `@`, which is always one command.
    const frames = fc.constantFrom(
      ...['{ @; ok; }', '{ ok\n@\nok\n}', '( @; ok )', '{ @ && ok; ok; }', '{ ok &&\n@ && ok\nok; }'],
      ...[
        '{ bad || @; ok; }',
        '{ @ 2>&1 | tail -3; }',
        '{ @ | head -1 && ok; }',
        '{ @ | tee log | cat; ok; }',
      ],
      ...['if ok; then @; ok; fi', 'if bad; then ok; else @; fi', 'for i in 1; do @; ok; done'],
      ...['case a in a) @; ok;; esac', '{ f#() { @; ok; }; f# && ok; }', '{ x=$( @ ); ok; }'],
      ...['{ export x=$( @ ); ok; }', '{ bad | grep -q x; @; ! bad; }', '{ bad && exit 1; @; bad || ok; }'],
    );
    const leaves = fc.constantFrom(
      ['ok', 'bad'],
      ['{ ! bad; }', '{ ! ok; }'],
      ['[[ a == a ]]', '[[ a == b ]]'],
      ['{ ok | grep -q x; }', '{ ok | grep -q y; }'],
      ["sh -c 'ok | cat'", "sh -c 'bad | cat'"],
    );
    const property = fc.property(fc.array(frames, { maxLength: 5 }), leaves, (around, [good, failing]) => {
      const build = (leaf: string) =>
        around.reduce(
          (inner, frame, depth) => frame.replaceAll('#', `${depth}`).replace('@', () => inner),
          leaf,
        );
      passes(`${build(good)}\nok`);
      fails(`${build(failing)}\nok`);
    });
    fc.assert(property, { seed: 16, numRuns: 50 });
  });
});
