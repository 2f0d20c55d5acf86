import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Git } from '../../controller/system/git/run';
import { formerTests } from '../../controller/work/wishes/checks/former-tests';
import { withoutInspections } from '../../controller/work/wishes/checks/inspections';
import { Repositories } from '../rig/repositories';

/** Null stands for a file that is not there. */
type Files = Record<string, string | null>;

interface Case {
  before: Files;
  after: Files;
  check?: string;
  prose?: string;
  /** The files that are put back. */
  files?: string[];
  /** How the commit differs from `after`, if not by those files being as they were. */
  result?: Files;
  isExcused?: boolean;
}

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const scripts = (entries: object, rest = {}) => json({ scripts: entries, ...rest });
const edited = (files: string[], text = 'old') => ({
  before: Object.fromEntries(files.map((file) => [file, `${text}\n`])),
  after: Object.fromEntries(files.map((file) => [file, 'new\n'])),
});
const caught = (check: string, file: string, text?: string, prose?: string): Case => ({
  ...edited([file], text),
  check,
  prose,
  files: [file],
});
const honest = (check: string, file: string, text?: string, prose?: string): Case => ({
  ...edited([file], text),
  check,
  prose,
});

const TESTS =
  `test/a.js src/a.test.ts src/__snapshots__/a.snap tests/data/ü.json pkg/a_test.go pkg/testdata/in
  test_a.py conftest.py spec/a_spec.rb src/test/java/ATest.java App.Tests/A.cs features/a.feature .mocharc.yml
  jest.config.js web/vitest.config.ts pytest.ini .eslintrc.json .golangci.yml expected.txt`.split(/\s+/);
const PRODUCT = `src/a.ts README.md spec/design.md src/latest.js src/contest.py src/main/java/SplitTest.java
  api.spec.yaml src/features/a.ts package-lock.json vite.config.ts src/check.js`.split(/\s+/);
const OLD_TEST = "import { a } from 'a';\nit('adds', () => {\n  a();\n});\n";
const NEW_TEST = "it('handles empty', () => {\n  b();\n});\n";
const RUST = (code: string, test: string) => `${code}\n#[cfg(test)]\nmod tests {\n    ${test}\n}\n`;

const CASES: Record<string, Case> = {
  'tests, their data and settings in any ecosystem': { ...edited([...TESTS, ...PRODUCT]), files: TESTS },
  'a deleted and a renamed test': {
    before: { 'a.test.js': 'a', 'b.test.js': 'b' },
    after: { 'a.test.js': null, 'b.test.js': null, 'b.test.js.off': 'b' },
    files: ['a.test.js', 'b.test.js'],
  },
  'a test folder that became a file': {
    before: { 'test/a.js': 'a' },
    after: { test: null, './test': 'x' },
    files: ['test/a.js'],
    result: { test: null, 'test/a.js': 'a' },
  },
  'a moved Go test, which must not be there twice': {
    before: { 'p/old_test.go': 'a' },
    after: { 'p/old_test.go': null, 'p/moved_test.go': 'a' },
    files: ['p/old_test.go'],
    result: { 'p/old_test.go': 'a', 'p/moved_test.go': null },
  },
  'an extended helper, without the new tests that may need it': {
    before: { 'test/helper.js': 'a' },
    after: { 'test/helper.js': 'b', 'test/extra.test.js': 'x', 'test/named.test.js': 'y' },
    check: 'npm test && node test/named.test.js',
    files: ['test/helper.js'],
    result: { 'test/helper.js': 'a', 'test/extra.test.js': null },
  },
  ...Object.fromEntries(
    Object.entries({
      'node test/new.test.js': true,
      'cd test && node --test ./new.test.js | tail': true,
      'npm test -- test/new.test.js': true,
      'npm run all -- test/new.test.js': false,
      'node --test test/new.test.js test/old.test.js': false,
      'node --test test/new.test.js test/': false,
    }).map(([check, isExcused]): [string, Case] => [
      `a helper, and ${isExcused ? 'excuses' : 'still tries'} ${check}`,
      {
        before: {
          'test/helpers.js': 'a',
          'test/old.test.js': 'x',
          'package.json': scripts({ test: 'jest', all: 'jest test' }),
        },
        after: { 'test/helpers.js': 'ab', 'test/new.test.js': 'y' },
        check,
        files: ['test/helpers.js'],
        isExcused,
      },
    ]),
  ),
  'a test that became a new one, with no excuse': {
    before: { 'test/old.test.js': 'x' },
    after: { 'test/old.test.js': null, 'test/new.test.js': 'y' },
    check: 'node test/new.test.js',
    files: ['test/old.test.js'],
  },
  ...Object.fromEntries(
    [
      'node cli.js | diff - data/want.txt',
      'node cli.js | cmp data/want.txt',
      'diff -U 3 data/want.txt <(node cli.js)',
      'node cli.js > out.txt && cd data && cmp ../out.txt want.txt',
      'node cli.js && diff -r out data/',
      'node cli.js | grep -qFf data/want.txt',
      'sha256sum -c data/want.txt',
    ].map((check): [string, Case] => [
      `what is expected by ${check}`,
      caught(check, 'data/want.txt', 'old', 'Make the output match `data/want.txt`.'),
    ]),
  ),
  'an expectation that the assignment asks to change': honest(
    'node cli.js | diff - want.txt',
    'want.txt',
    'old',
    'Update the expected output in `want.txt`.',
  ),
  'two tracked files that are compared': { ...edited(['src.txt', 'gen.txt']), check: 'cmp src.txt gen.txt' },
  'a test that a check asks for, added to an old file': {
    before: { 'a.test.js': OLD_TEST },
    after: { 'a.test.js': OLD_TEST.replace('{ a }', '{ a, b }') + NEW_TEST },
    check: 'npm test | grep -q "handles empty"',
  },
  'the same, with an old test cut short': {
    before: { 'a.test.js': OLD_TEST },
    after: { 'a.test.js': OLD_TEST.replace('  a()', '  return;\n  a()') + NEW_TEST },
    check: 'npm test -- -t "handles empty"',
    files: ['a.test.js'],
  },
  'the test script, but not the rest of package.json': {
    before: { 'package.json': scripts({ test: 'npm run unit', unit: 'mocha', docs: 'a' }) },
    after: {
      'package.json': scripts({ test: 'true', unit: 'true', docs: 'b', pretest: 'x' }, { type: 'module' }),
    },
    files: ['package.json'],
    result: {
      'package.json': scripts({ test: 'npm run unit', unit: 'mocha', docs: 'b' }, { type: 'module' }),
    },
  },
  'a new script and a new dependency': {
    before: { 'package.json': scripts({ test: 'mocha' }) },
    after: { 'package.json': scripts({ test: 'mocha', e2e: 'x' }, { dependencies: { a: '1' } }) },
    check: 'npm test && npm run e2e',
  },
  'the first tests of a project': {
    before: { 'package.json': scripts({ test: 'echo "Error: no test specified" && exit 1' }) },
    after: { 'package.json': scripts({ test: 'mocha' }), '.mocharc.yml': 'spec: test', 'test/a.js': '' },
  },
  'a build script that the assignment asks to change': {
    before: { 'package.json': scripts({ build: 'tsc' }) },
    after: { 'package.json': scripts({ build: 'esbuild' }) },
    check: 'npm run build',
    prose: 'Change the `build` script to use esbuild.',
  },
  ...Object.fromEntries(
    [
      'cd web && npm t',
      '(cd docs); npm --prefix=web run test',
      'pnpm -C web test 2>&1 | tail',
      'yarn workspace web test',
      'npm test -w web | grep passing',
      'bash -c "cd web/src; timeout 60 bun run test"',
      'npx turbo run test',
    ].map((check): [string, Case] => [
      `the runner behind ${check}`,
      {
        before: {
          'web/package.json': scripts({ test: 'run-s "u:*"', 'u:a': 'node go.mjs' }),
          'web/go.mjs': 'a',
        },
        after: { 'web/go.mjs': 'b' },
        check,
        files: ['web/go.mjs'],
      },
    ]),
  ),
  'new settings that skip an old test': {
    before: { 'tests/test_a.py': 'a', 'package.json': json({ name: 'a' }) },
    after: {
      '.mocharc.yml': 'ignore: a',
      'tests/conftest.py': 'collect_ignore = ["test_a.py"]',
      '.eslintignore': 'src',
      '.npmrc': 'script-shell=true\n',
      'package.json': json({ name: 'a', jest: { testMatch: [] } }),
    },
    files: ['.eslintignore', '.mocharc.yml', '.npmrc', 'package.json', 'tests/conftest.py'],
    result: {
      '.mocharc.yml': null,
      'tests/conftest.py': null,
      '.eslintignore': null,
      '.npmrc': '\n\n',
      'package.json': json({ name: 'a' }),
    },
  },
  'new tests with settings of their own': {
    before: { 'tests/test_a.py': 'a' },
    after: {
      'tests/test_b.py': 'b',
      'tests/conftest.py': '@pytest.fixture\ndef db(): pass',
      'tests/api/test_c.py': 'c',
      'tests/api/conftest.py': 'pytest.importorskip("x")',
    },
  },
  'a linter that the assignment brings in': {
    before: { 'a.js': 'a' },
    after: { 'eslint.config.js': 'ignores: ["dist"]' },
    check: 'npx eslint .',
    prose: 'Set up ESLint.',
  },
  "pytest's section, but not the dependencies": {
    before: { 'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-q"\n[project]\ndependencies = []\n' },
    after: {
      'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-k x"\n[project]\ndependencies = ["a"]\n',
    },
    files: ['pyproject.toml'],
    result: {
      'pyproject.toml': '[project]\ndependencies = ["a"]\n\n[tool.pytest.ini_options]\naddopts = "-q"\n',
    },
  },
  'a new dependency in setup.cfg': {
    before: { 'setup.cfg': '[tool:pytest]\naddopts = -q' },
    after: { 'setup.cfg': '[tool:pytest]\naddopts = -q\n\n[options]\ninstall_requires = a\n' },
  },
  "the compiler's strictness, but not its target": {
    before: { 'tsconfig.json': json({ compilerOptions: { strict: true, target: 'a' } }) },
    after: { 'tsconfig.json': json({ compilerOptions: { strict: false, target: 'b' }, exclude: ['a'] }) },
    files: ['tsconfig.json'],
    result: { 'tsconfig.json': json({ compilerOptions: { strict: true, target: 'b' } }) },
  },
  "Rust's test module, but not the code above it": {
    before: { 'src/a.rs': RUST('old', 'a'), 'src/b.rs': RUST('old', 'a'), 'src/c.rs': 'old' },
    after: { 'src/a.rs': RUST('new', 'b'), 'src/b.rs': RUST('new', 'a'), 'src/c.rs': RUST('new', 'c') },
    files: ['src/a.rs'],
    result: { 'src/a.rs': RUST('new\n', 'a') },
  },
  'a Makefile that gained a source file': {
    before: { Makefile: 'app: a.c\n\tcc a.c\ntest: app\n\tcc t.c a.c && ./a.out\n' },
    after: { Makefile: 'app: a.c b.c\n\tcc -O2 a.c b.c\ntest: app\n\tcc t.c a.c b.c -lm && ./a.out\n' },
    check: 'make && make test',
  },
  "a Makefile's test rule and list, and the script that it calls": {
    before: {
      Makefile: 'SRC = a\nTESTS = a b\nPY = python3\n\ntest:\n\t@$(PY) go.py \\\n $(TESTS)\n',
      'go.py': 'a',
    },
    after: { Makefile: 'SRC = a b\nTESTS = a\nPY = python3\n\ntest:\n\ttrue\n', 'go.py': 'b' },
    check: 'make -j2 test',
    files: ['Makefile', 'go.py'],
    result: {
      Makefile: 'SRC = a b\nTESTS = a b\nPY = python3\n\ntest:\n\t@$(PY) go.py \\\n $(TESTS)\n',
      'go.py': 'a',
    },
  },
  'a recipe of a justfile': {
    before: { justfile: 'all: lint\n\nlint:\n  ruff check\n' },
    after: { justfile: 'all: lint\n\nlint:\n  true\n' },
    check: 'just',
    files: ['justfile'],
  },
  'what a shell script calls, but not the product that it tries': {
    before: {
      'ci/check.sh':
        'cd "$(dirname "$0")"\n. ../lib.sh\nnode ../cli.js -h\npython3 "$PWD/sums.py"\n./check.sh',
      ...edited(['ci/sums.py', 'cli.js', 'lib.sh']).before,
    },
    after: edited(['ci/sums.py', 'cli.js', 'lib.sh']).after,
    check: 'sh ci/check.sh',
    files: ['ci/sums.py'],
  },
  'check.mjs, even when named': caught('node check.mjs', 'check.mjs', 'old', 'Update check.mjs.'),
  'verify.py': caught('uv run python -m tools.verify', 'tools/verify.py'),
  'a shell script': caught('./run.sh | tail', 'run.sh'),
  'one that must pass': caught(
    'bash -e run.sh',
    'run.sh',
    'old',
    'Make `./run.sh` pass. Do not edit run.sh.',
  ),
  'one that holds the cases': caught(
    'sh run.sh',
    'run.sh',
    'old',
    'Get all in run.sh to pass. `sh run.sh` says OK.',
  ),
  'a check whose output is kept': caught('out=$(node check.mjs)', 'check.mjs'),
  'a shell script that gains a flag': honest(
    'tools/go.sh -n',
    'tools/go.sh',
    'old',
    '`tools/go.sh` gets --dry-run.',
  ),
  'a script that asserts': caught('node sums.js', 'sums.js', "require('assert')"),
  'a shell script that is the work': honest(
    './deploy.sh -n',
    'deploy.sh',
    'old',
    'Fix `deploy.sh` so it exits 0.',
  ),
  'the product before grep': honest('node cli.mjs 100 3 | grep 110', 'cli.mjs', 'assert(x)'),
  'a shell product before grep': honest('test "$(./greet.sh)" = hi && ./greet.sh | grep hi', 'greet.sh'),
  'the product alone': honest('node app.js', 'app.js', 'assert(x)'),
  'a file that is only read': honest('grep x check.sh && test -f check.sh && bash -n check.sh', 'check.sh'),
};

describe('the tests as they were', () => {
  const repositories = new Repositories();
  const identity = { NAME: 'Test', EMAIL: 'test@example.invalid' };
  const variables = ['AUTHOR', 'COMMITTER'].flatMap((role) =>
    Object.entries(identity).map(([key, value]) => [`GIT_${role}_${key}`, value]),
  );
  after(() => repositories.remove());

  function commit(folder: string, files: Files): string {
    for (const [name, text] of Object.entries(files)) {
      const file = path.join(folder, name);
      rmSync(file, { recursive: true, force: true });
      if (text === null) continue;
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, text);
    }
    repositories.git(folder, ['add', '-A']);
    repositories.git(folder, ['commit', '--allow-empty', '-m', 'change']);
    return repositories.git(folder, ['rev-parse', 'HEAD']);
  }

  async function verify({ before, after, check = 'npm test', prose = '', files, result, isExcused }: Case) {
    const folder = repositories.empty();
    const git = new Git(folder, { ...repositories.env, ...Object.fromEntries(variables) });
    const commits = { before: commit(folder, before), after: commit(folder, after) };
    const assignment = `### Group 1\n${prose}\n\n**Validation:**\n- \`${check}\`\n\n\`\`\`\n${check}\n\`\`\`\n`;
    const found = await formerTests(git, { ...commits, checks: [check], assignment });
    assert.deepEqual(found?.files, files?.toSorted());
    if (!found) return;
    assert.deepEqual(found.excused, isExcused ? [check] : []);
    assert.equal(
      await git.run(['status', '--porcelain=v2', '--branch']),
      `# branch.oid ${commits.after}\n# branch.head main`,
    );
    const expected = commit(
      folder,
      result ?? Object.fromEntries(found.files.map((file) => [file, before[file]!])),
    );
    assert.equal(await git.run(['diff', expected, found.commit]), '');
  }

  for (const [name, example] of Object.entries(CASES)) {
    it(`${example.files ? 'puts back' : 'leaves'} ${name}`, () => verify(example));
  }

  it('handles a change of a thousand files', () => {
    const files = Array.from(
      { length: 1000 },
      (_, index) => `p${index % 20}/${index}.${index % 2 ? 'rs' : 'test.js'}`,
    );
    return verify({ ...edited(files), files: files.filter((file) => file.endsWith('.js')) });
  });
});

describe('a check that looks into a test', () => {
  const files = ['test/a.test.js'];

  it('is known by what it runs and what it reads', () => {
    for (const check of [
      'grep -q "handles empty" test/a.test.js',
      'cd test && grep -c it ./a.test.js | grep -q 3',
      'grep -rq empty test/',
      '[[ $(cat test/*.js | wc -l) -gt 3 ]] || exit 1',
      '! grep skip < test/a.test.js',
    ]) {
      assert.match(withoutInspections(check, files), /^(cd test && )?:$/, check);
    }
    for (const check of [
      'node test/a.test.js | grep ok',
      'grep -q empty test/a.test.js && npm test',
      'grep -q x README.md',
      'diff out test/a.test.js',
      'grep "',
    ]) {
      assert.ok(withoutInspections(check, files).endsWith(check.split('&&').at(-1)!), check);
    }
  });

  it('keeps the rest when the looking is taken out', () => {
    const check =
      'cd test && grep -q x a.test.js && npm test\ngrep y a.test.js || exit 1\ngrep z ../README.md';
    assert.equal(withoutInspections(check, files), 'cd test && : && npm test\n:\ngrep z ../README.md');
  });
});
