import fc from 'fast-check';
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { decide } from '../../controller/domain/rules/decide';
import { parseRule } from '../../controller/domain/rules/rule';
import { suggestRules } from '../../controller/domain/rules/suggest';
import type { ToolUse } from '../../controller/domain/tool-use';

const bash = (command: string): ToolUse => ({ tool: 'Bash', input: { command }, command });
const edit = (...paths: string[]): ToolUse => ({
  tool: 'Write',
  input: {},
  files: { access: 'Edit', paths },
});

function outcome(call: ToolUse, allow: string[], deny: string[] = []) {
  const parsed = (texts: string[]) => texts.map((text) => parseRule(text) ?? assert.fail(`no rule: ${text}`));
  return decide(call, {
    allow: parsed(allow),
    deny: parsed(deny),
    roots: ['/app', '/main'],
    home: '/home/me',
    disk: { list: () => null, follow: (file) => file },
  }).outcome;
}

function expectAll(expected: string, commands: string[], allow: string[], deny: string[] = []) {
  for (const command of commands) assert.equal(outcome(bash(command), allow, deny), expected, command);
}

describe('permission rules', () => {
  const allow = ['Bash(npm test:*)', 'Bash(git status)', 'bash(make build-*)', 'Bash(grep *)'];

  it('allow a command whose every part is allowed', () => {
    expectAll(
      'allow',
      [
        'npm test',
        `"npm" 'test' -- 'a; rm -rf /'`,
        'npm test 2>&1 | grep ok && git status',
        '(npm test src/*.ts) ; make build-web >/dev/null',
        "grep x <<'EOF'\n$(rm -rf /)\nEOF",
      ],
      allow,
    );
  });

  it('send everything else to a person', () => {
    expectAll(
      'ask',
      [
        '',
        'npm testx',
        'npm te?t',
        'git status -s',
        './npm test',
        'npm test && rm x',
        'npm test\nrm x',
        'npm test & rm x',
        'npm test $(rm x)',
        'npm test "`rm x`"',
        'npm test <(rm x)',
        'npm test $FLAGS',
        'npm test > out',
        'npm test >& out',
        'npm test < secret',
        '> out',
        'NODE_OPTIONS=x npm test',
        'PATH=.; npm test',
        'npm() { git status; }; npm test',
        'grep x <<EOF\n$(rm x)\nEOF',
        'npm test "unclosed',
        'npm test \r rm x',
      ],
      allow,
    );
    expectAll('ask', ['echo $(id)', 'echo a > b'], ['Bash']);
  });

  it('read a pasted no-break space as a space, unless it is quoted', () => {
    expectAll('deny', ['git push origin'], ['Bash'], ['Bash(git\u00a0push\u00a0*)']);
    expectAll('allow', ["echo 'a\u00a0b'"], ["Bash(echo 'a\u00a0b')"]);
  });

  it('deny a command wherever it hides, also against an allow rule', () => {
    expectAll(
      'deny',
      [
        'rm x',
        'ls && r"m" x',
        '\\rm x',
        "$'\\x72m' x",
        '/bin/rm x',
        'A=1 rm x',
        'echo "$(rm x)"',
        'if true; then rm x; fi',
        'sudo -u me env A=1 rm x',
        'find . -exec rm {} +',
        `bash -lc "sh -c 'rm x'"`,
        'eval rm x',
        '{rm,x}',
        'git -C app --no-pager push',
      ],
      ['Bash'],
      ['Bash(rm:*)', 'Bash(git push:*)'],
    );
    expectAll(
      'allow',
      ['rmdir x', 'echo rm', 'git commit -m push', 'git log -- push'],
      ['Bash'],
      ['Bash(rm:*)', 'Bash(git push:*)'],
    );
  });

  it('doubt a command that may turn out to be a denied one', () => {
    expectAll(
      'doubt',
      ['$X x', 'git $VERB', '/bin/r? x', '{r..s}m x', 'cat x | sh', 'eval "$X"', 'ls "'],
      ['Bash'],
      ['Bash(rm:*)', 'Bash(git push:*)'],
    );
    expectAll('ask', ['git log $REV', 'ls $HOME'], [], ['Bash(rm:*)', 'Bash(git push:*)']);
  });

  it('match files as .gitignore would, never outside their folder', () => {
    assert.equal(outcome(edit('/app/src/a/.b.ts'), ['Edit(src/**)']), 'allow');
    assert.equal(outcome(edit('/app/src/a.ts', '/app/b.ts'), ['Edit(src/**)']), 'ask');
    assert.equal(outcome(edit('/app/src/../../etc/passwd'), ['Edit(src/**)', 'Edit(**)']), 'ask');
    assert.equal(outcome(edit('/app/src/a.ts'), ['Read(src/**)']), 'ask');
    assert.equal(outcome(edit('/app/src/a.ts', '/app/src/.env'), ['Edit'], ['Edit(.env)']), 'deny');
    assert.equal(outcome(edit('/home/me/.ssh/id'), ['Edit'], ['Edit(~/.ssh)']), 'deny');
    assert.equal(outcome(edit('/tmp/x'), ['Edit(//tmp/**)']), 'allow');
  });

  it('deny a file also to commands that name it, and in the main checkout', () => {
    const deny = ['Read(secrets/**)', 'Read(~/.ssh)', 'Edit(.env)'];
    const named = [
      'cat secrets/key',
      'cat /main/secrets/key',
      'wc < secrets/key',
      'tool --in=~/.ssh/id',
      'echo x >> .env',
      'sed -i s/a/b/ .env',
    ];
    expectAll('deny', named, ['Bash'], deny);
    expectAll('allow', ['cat .env', 'ls src', 'sed s/a/b/ .env'], ['Bash'], deny);
    assert.equal(outcome({ ...bash('cat key'), cwd: '/app/secrets' }, ['Bash'], deny), 'deny');
    assert.equal(outcome(edit('/app/a'), ['Edit'], ['Edit(./)']), 'deny');
    assert.equal(outcome(edit('/main/src/a'), ['Edit(src/**)']), 'ask');
  });

  it('match tools, MCP servers and domains', () => {
    const call = (tool: string, input = {}) => ({ tool, input });
    assert.equal(outcome(call('mcp__docs__find'), ['mcp__docs']), 'allow');
    assert.equal(outcome(call('mcp__docs2__find'), ['mcp__docs', 'mcp__docs__*']), 'ask');
    assert.equal(
      outcome(call('WebFetch', { url: 'https://Example.com/a' }), ['WebFetch(domain:example.com)']),
      'allow',
    );
    assert.equal(
      outcome(call('WebFetch', { url: 'https://example.com@example.org/' }), [
        'WebFetch(domain:example.com)',
      ]),
      'ask',
    );
  });

  it('refuse what is no rule', () => {
    for (const text of [
      '',
      'Bash(',
      'Bash()',
      'Bash(a && b)',
      'npm test',
      'WebSearch(x)',
      'constructor(x)',
    ]) {
      assert.equal(parseRule(text), null, text);
    }
  });

  it('are suggested no wider than the call', () => {
    for (const [call, other] of [
      [bash(`echo '*' "a b" && ls`), bash('echo x "a b"')],
      [bash(`echo 'a:*'`), bash('echo a b')],
      [edit('/app/[id]*.ts'), edit('/app/i1.ts')],
      [edit('/etc/hosts'), edit('/app/etc/hosts')],
    ]) {
      const rules = suggestRules(call, '/app');
      assert.deepEqual([outcome(call, rules), outcome(other, rules)], ['allow', 'ask'], rules.join());
    }
    assert.deepEqual(suggestRules(bash('echo $(id)'), '/app'), []);
  });

  it('agree with bash: what they allow runs nothing else, and a denied program never runs unasked', () => {
    const folder = mkdtempSync(path.join(tmpdir(), 'genie-rules-'));
    for (const name of ['good', 'bad'])
      writeFileSync(path.join(folder, name), `#!/bin/sh\necho ran-${name} >&3\n`, { mode: 0o755 });
    const tokens = [
      'good',
      'good',
      'good',
      'bad',
      'bad',
      'b"a"d',
      'ba?',
      ' ',
      ' ',
      ' ',
      ';',
      '&&',
      '||',
      '|',
      '&',
      '\n',
      '$(',
      '(',
      ')',
      '`',
      '"',
      "'",
      '\\',
      '#',
      '{ ',
      ';}',
      '<(',
      '${x:-',
      '}',
      'x=',
      'eval ',
      '<<E\n',
      '\nE\n',
    ];
    const scripts = fc
      .array(fc.constantFrom(...tokens), { minLength: 1, maxLength: 8 })
      .map((parts) => `good ${parts.join('')}`);
    const counts = { allowed: 0, unasked: 0 };
    const property = fc.property(scripts, (script) => {
      const isAllowed = outcome(bash(script), ['Bash(good:*)']) === 'allow';
      const isUnasked = outcome(bash(script), [], ['Bash(bad:*)']) === 'ask';
      if (!script.includes('b') || (!isAllowed && !isUnasked)) return;
      counts.allowed += Number(isAllowed);
      counts.unasked += Number(isUnasked);
      const { output } = spawnSync('/bin/bash', ['-c', script], {
        cwd: folder,
        env: { PATH: folder },
        stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
      });
      assert.doesNotMatch(String(output[3]), /ran-bad/, script);
    });
    try {
      fc.assert(property, { seed: 1, numRuns: 2000 });
    } finally {
      rmSync(folder, { recursive: true });
    }
    assert.ok(counts.allowed > 50 && counts.unasked > 50, JSON.stringify(counts));
  });
});
