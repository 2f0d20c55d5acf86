import assert from 'node:assert/strict';
import fc from 'fast-check';
import { headerFor, messageFor, signedOff, type Change } from '../../controller/domain/commits/compose';
import { conventionOf, imitating } from '../../controller/domain/commits/convention';
import { describeConvention } from '../../controller/domain/commits/describe';
import { rulesIn } from '../../controller/domain/commits/rules';
import { subjectIn } from '../../controller/domain/commits/subject';

const ADA = 'Ada <ada@example.invalid>';
const rulesOf = (files: Record<string, string>) => rulesIn(new Map(Object.entries(files)));
const work = (subject: string, more: Partial<Change> = {}): Change => ({
  kind: 'work',
  subjects: [subject],
  ...more,
});

describe("a repository's convention for commits", () => {
  it('is learnt from its history', () => {
    const change = work('Close the socket', { files: ['net/tcp.c'], mentions: ['fix-abc-12-leak'] });
    const histories: [string[], string][] = [
      [[], 'Close the socket'],
      [['Add a', 'WIP: b', 'fix: c', 'Drop d'], 'Close the socket'],
      [['add a', 'fix b', 'drop c'], 'close the socket'],
      [['Add a.', 'Fix b.', 'Drop c.'], 'Close the socket.'],
      [['feat: add a', 'Initial commit'], 'feat: close the socket'],
      [['feat(ui): Add a', 'fix(net): Mend b', 'chore: Bump c'], 'feat(net): Close the socket'],
      [['feat(ui): add a', 'fix(ui): mend b', 'fix(db): mend c'], 'feat(net): close the socket'],
      [['feat(ABC-1): add a', 'fix(ABC-2): mend b'], 'feat(ABC-12): close the socket'],
      [['feature: add a', 'bugfix: mend b'], 'feature: close the socket'],
      [['ABC-1 Add a', 'ABC-2 Fix b', 'ABC-3 Drop c'], 'ABC-12 Close the socket'],
      [['[ABC-1] add a', '[ABC-2] fix b', '[XY-3] drop c'], '[ABC-12] close the socket'],
      [['XY-1: Add a', 'XY-2: Fix b', 'XY-3: Drop c'], 'Close the socket'],
      [['fs: add a', 'net: fix b', 'mm: drop c'], 'net: close the socket'],
      [['[fs] Add a', '[mm] Fix b', '[mm] Drop c'], '[net] Close the socket'],
    ];
    for (const [history, header] of histories)
      assert.equal(headerFor(conventionOf({}, history), change), header, history.join());
  });

  it('signs off once, and beside other trailers', () => {
    const convention = conventionOf(
      {},
      ['A', 'B', 'C'].map((subject) => `${subject}\n\nSigned-off-by: Bo <bo@example.invalid>`),
    );
    const signed = messageFor(convention, work('Add a'), ADA);
    assert.equal(signed, `Add a\n\nSigned-off-by: ${ADA}`);
    assert.equal(signedOff(convention, signed, 'Bo'), signed);
    assert.equal(signedOff(convention, 'A\n\nAcked-by: Bo', ADA), `A\n\nAcked-by: Bo\nSigned-off-by: ${ADA}`);
  });

  it('can be taken from one accepted message', () => {
    const convention = imitating(conventionOf({}, []), 'OPS-7: Add a');
    assert.equal(
      headerFor(convention, work('Merge main', { mentions: ['OPS-7: Add a'] })),
      'OPS-7: Merge main',
    );
  });

  it("is read from each form of commitlint's configuration, without running it", () => {
    const rules = { 'scope-enum': [2, 'always', ['api', 'web']], 'header-max-length': [2, 'always', 60] };
    const config = { extends: ['@commitlint/config-conventional'], rules };
    const forms = {
      'package.json': JSON.stringify({ commitlint: config }),
      '.commitlintrc': `\ufeff${JSON.stringify(config)}`,
      '.commitlintrc.yml':
        "extends: '@commitlint/config-conventional'\nrules:\n  scope-enum: [2, always, [api, web]]\n  header-max-length:\n    - 2\n    - always\n    - 60\n",
      'commitlint.config.cjs': `throw new Error('ran');\nmodule.exports = ${JSON.stringify(config)}`,
      'commitlint.config.ts': `import { RuleConfigSeverity, type UserConfig } from '@commitlint/types'
        const apps: string[] = ['web'] as const
        const LIMIT = 60
        const config: UserConfig = {
          extends: ['@commitlint/config-conventional'],
          ignores: [(text: string) => /^wip: \\(/.test(text)],
          rules: {
            // 'header-max-length': [2, 'always', 20],
            'header-max-length': [RuleConfigSeverity.Error, 'always', LIMIT],
            "scope-enum": [2, 'always', ['api', ...apps]],
          },
        } satisfies UserConfig
        export default config`,
    };
    for (const [file, text] of Object.entries(forms)) {
      const { isConventional, scopes, maxHeader, maxLine } = rulesOf({ [file]: text });
      assert.deepEqual([isConventional, scopes, maxHeader, maxLine], [true, ['api', 'web'], 60, 100], file);
    }
  });

  it('takes nothing from what is broken, computed or turned off', () => {
    for (const [file, text] of [
      ['package.json', '{"name": "a"}'],
      ['package.json', '{'],
      [
        '.commitlintrc.json',
        '{"rules": {"type-enum": [0], "header-max-length": [2, "always", -1], "scope-enum": 2}}',
      ],
      [
        'commitlint.config.js',
        "const a = [...a, ...a]; export default { rules: { 'scope-enum': [2, 'always', a] } }",
      ],
      [
        'commitlint.config.js',
        "export default { rules: { 'scope-enum': async () => [2, 'always', await list()] } }",
      ],
      ['commitlint.config.js', 'export default `'],
      ['commitlint.config.js', `export default { 'scope-enum': ${'['.repeat(50_000)}`],
      ['commitlint.config.js', `/${'('.repeat(50_000)}/`],
      ['.commitlintrc', '['.repeat(50_000)],
    ])
      assert.deepEqual(rulesOf({ [file]: text }), {}, text);
  });

  it("is read from other tools' files", () => {
    const gitlint = '[general]\ncontrib=CT1,CC1\n[title-max-length]\nline-length=50\n';
    const { isConventional, maxHeader, signsOff, needsBody } = rulesOf({ '.gitlint': gitlint });
    assert.deepEqual([isConventional, maxHeader, signsOff, needsBody], [true, 50, true, true]);
    for (const [file, text] of [
      ['pyproject.toml', '[tool.commitizen]\nname = "cz_conventional_commits"\n'],
      ['.pre-commit-config.yaml', 'repos:\n  - hooks:\n      - id: conventional-pre-commit\n'],
      ['committed.toml', 'style = "conventional"\n'],
      ['cog.toml', ''],
    ])
      assert.equal(rulesOf({ [file]: text }).isConventional, true, file);
  });

  it('is described with what a writer must know', () => {
    const rules = {
      isConventional: true,
      types: ['feat', 'fix'],
      scopes: ['api'],
      scope: 'required' as const,
    };
    assert.match(
      describeConvention(conventionOf({ ...rules, maxHeader: 50 }, [])),
      /"<type>\(<scope>\): <subject>"\. Types: feat, fix\. The scope is required: api\..*at most 50/,
    );
  });
});

describe('a composed commit message', () => {
  const conventional = conventionOf({ isConventional: true }, []);

  it('takes its subject from a summary only if that says what changed', () => {
    const summaries: [string, string | null][] = [
      ['Added the token table. It has two columns.', 'add the token table'],
      ["I've dropped v1.2 and updated the docs", 'drop v1.2 and update the docs'],
      ['## Summary\n\n- Simplifies the parser\n- More', 'simplify the parser'],
      ['Rewrote `parse`:', 'rewrite `parse`'],
      ['fix(api)!: refuse old tokens', 'fix(api)!: refuse old tokens'],
      ...['Did it', 'Fixed it', 'Implemented group 2', 'Tests pass now', 'All done', '--help', ''].map(
        (filler): [string, null] => [filler, null],
      ),
    ];
    for (const [summary, subject] of summaries) assert.equal(subjectIn(summary), subject, summary);
  });

  it('has a type that suits the change', () => {
    const headers = [
      work('Repair the sum'),
      work('Explain it', { files: ['docs/a.md', 'README.md'] }),
      work('Cover it', { files: ['src/a.test.ts'] }),
      work('API tokens', { files: ['src/a.ts', 'README.md'] }),
      work('perf!: cache it'),
      work('Login With OAuth and Keys'),
      work('Log it', { kind: 'fix' }),
      work('Merge main', { kind: 'merge', files: ['README.md'] }),
    ].map((change) => headerFor(conventional, change));
    assert.deepEqual(headers, [
      'fix: repair the sum',
      'docs: explain it',
      'test: cover it',
      'feat: api tokens',
      'perf!: cache it',
      'feat: login with OAuth and keys',
      'fix: log it',
      'chore: merge main',
    ]);
  });

  it('prefers a subject that fits, and keeps in its body what it cuts', () => {
    const narrow = conventionOf({ maxHeader: 24 }, []);
    const long = 'Add a table for the tokens of users';
    assert.equal(headerFor(narrow, { kind: 'work', subjects: [long, 'Token table'] }), 'Token table');
    assert.equal(messageFor(narrow, work(long), ADA), `Add a table\n\n${long}`);
    assert.equal(messageFor(narrow, work('add a table', { body: 'Added a table.' }), ADA), 'Add a table');
  });

  it('passes the real commitlint, whatever was said', async () => {
    const { default: lint } = await import('@commitlint/lint');
    const { default: preset } = await import('@commitlint/config-conventional');
    const variants: Record<string, unknown[]>[] = [
      {},
      { 'scope-enum': [2, 'always', ['api', 'web']], 'scope-empty': [2, 'never'] },
      { 'scope-empty': [2, 'never'], 'header-max-length': [2, 'always', 40] },
      { 'type-enum': [2, 'always', ['change', 'bug']], 'subject-case': [2, 'always', 'sentence-case'] },
      { 'subject-case': [2, 'always', 'lower-case'], 'subject-max-length': [2, 'always', 30] },
      { 'signed-off-by': [2, 'always', 'Signed-off-by:'], 'body-max-line-length': [2, 'always', 60] },
      { 'scope-empty': [2, 'always'], 'body-empty': [2, 'never'] },
    ];
    const word = fc.constantFrom(
      ...'Added fix: API the `Code` README.md Überall 日本語 --force # - e.g. ... (x) A OAuth2 \n \n\n'.split(
        ' ',
      ),
      'x'.repeat(120),
    );
    const text = fc.array(word, { maxLength: 25 }).map((words) => words.join(' '));
    const change = fc.record({
      kind: fc.constantFrom<Change['kind']>('work', 'fix', 'merge'),
      subjects: text.map((said) => [said, 'The Title']),
      body: text,
      files: fc.subarray(['src/api/a.ts', 'README.md', '.github/workflows/ci.yml', 'Ünï/x']),
    });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...variants), change, async (rules, each) => {
        const config = JSON.stringify({ extends: '@commitlint/config-conventional', rules });
        const message = messageFor(conventionOf(rulesOf({ '.commitlintrc': config }), []), each, ADA);
        const { errors } = await lint(message, { ...preset.rules, ...rules } as any, {
          defaultIgnores: false,
        });
        assert.deepEqual(errors, [], message);
      }),
      { numRuns: 2000, seed: 1 },
    );
  });
});
