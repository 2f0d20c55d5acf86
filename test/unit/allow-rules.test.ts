import assert from 'node:assert/strict';
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { placeOf, ruleOn } from '../../controller/agents/approvals/policy';
import { parseProfile } from '../../controller/config/roles/profile';
import { SettingsReader } from '../../controller/config/settings/reader';
import { addAllowRules, removeAllowRules } from '../../controller/config/settings/user-file';
import { gitStaysInside } from '../../controller/domain/rules/git-grant';
import { suggestRules, suggestSimilar } from '../../controller/domain/rules/suggest';
import { toolUseOf } from '../../controller/providers/codex/tool-use';
import { SETTINGS_NAMES } from '../../controller/providers/providers';
import { geniePaths } from '../../protocol/paths';

const call = (command: string, tool = 'Bash') =>
  toolUseOf({
    hook_event_name: 'PermissionRequest',
    tool_name: tool,
    tool_input: { command },
    cwd: '/app',
  } as any);
const allows = (allow: string[], command: string, tool?: string) =>
  ruleOn(call(command, tool), { allow, deny: [] }, { workspace: '/app', cwd: '/app' }).outcome === 'allow';

describe('allow rules', () => {
  const FED = [
    "node <<'E'\nrun()\nE",
    "node <<< 'run()'",
    'echo run | node',
    'echo run | (true && node)',
    "python3 - <<'E'\nrun()\nE",
    "psql app <<'E'\ndrop table users\nE",
    'echo run | sed -f - a',
    'node',
    'bash -i',
  ];

  it('for an exact command allow no script on its input, and none is offered', () => {
    const allow = ['node', 'python3 -', 'psql app', 'echo run', 'true', 'sed -f - a', 'bash -i'].map(
      (text) => `Bash(${text})`,
    );
    assert.deepEqual(
      FED.filter((command) => allows(allow, command)),
      [],
    );
    assert.deepEqual(
      FED.flatMap((command) => [...suggestRules(call(command), '/app'), ...suggestSimilar(call(command))]),
      [],
    );
    assert.ok(allows(allow, 'psql app'));
    assert.ok(allows(['Bash(node:*)'], FED[0]));
    assert.ok(allows(['Bash(npm test)', 'Bash(tail -5)'], 'npm test 2>&1 | tail -5'));
  });

  it('are offered with a prefix only where the first words say what is done', () => {
    const offers = {
      'npm test -- a.js': ['Bash(npm test:*)'],
      'npm test src/*.js': ['Bash(npm test:*)'],
      'cd web && npm run build 2>&1 | tail -5': ['Bash(cd web)', 'Bash(npm run build:*)', 'Bash(tail:*)'],
      'npx eslint src': ['Bash(npx eslint:*)'],
      'python3 -m pytest -q': ['Bash(python3 -m pytest:*)'],
      'pytest tests/a.py': ['Bash(pytest:*)'],
      './gradlew build': ['Bash(./gradlew build:*)'],
      'gh pr view 3': ['Bash(gh pr view:*)'],
      'node a.js': [],
      'rm -r build': [],
      'sudo npm test': [],
      'bash -c ls': [],
      'npm run': [],
      make: [],
      'npx -y x': [],
      'uv run python a.py': [],
      'docker run app': [],
      'git -C app status': [],
      'git config a b': [],
      'npm test > out': [],
    };
    const found = Object.keys(offers).map((command) => [command, suggestSimilar(call(command))]);
    assert.deepEqual(Object.fromEntries(found), offers);
  });

  it('for a whole tool or host are offered only as the wider choice', () => {
    const offers = (tool: string, input: Record<string, unknown>) => [
      suggestRules({ tool, input }, '/app'),
      suggestSimilar({ tool, input }),
    ];
    assert.deepEqual(offers('mcp__db__query', { sql: 'select 1' }), [[], ['mcp__db__query']]);
    assert.deepEqual(offers('mcp__db__tables', {}), [['mcp__db__tables'], []]);
    assert.deepEqual(offers('WebFetch', { url: 'https://example.com/a' }), [
      [],
      ['WebFetch(domain:example.com)'],
    ]);
    assert.deepEqual(offers('WebFetch', { url: 'nonsense' }), [[], []]);
    assert.deepEqual(offers('Skill', { skill: 'pdf' }), [[], ['Skill(pdf)']]);
  });

  it('for edits allow a patch, and no command that comes with one', () => {
    const patch = '*** Begin Patch\n*** Add File: a\n+x\n*** End Patch';
    assert.ok(allows(['Edit'], patch, 'apply_patch'));
    for (const command of [
      `apply_patch <<'P' && touch x\n${patch}\nP`,
      `apply_patch <<'P'\n${patch}\nP\ntouch x`,
      `touch x apply_patch '\n${patch}'`,
    ])
      assert.equal(allows(['Edit', 'Edit(**)', 'Write'], command), false, command);
  });
});

describe("a wish's git grants", () => {
  let repo: string;
  before(() => {
    repo = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-grants-')));
    mkdirSync(path.join(repo, 'src'));
    symlinkSync(tmpdir(), path.join(repo, 'out'));
    symlinkSync('.claude', path.join(repo, 'settings'));
  });
  after(() => rmSync(repo, { recursive: true }));
  const stays = (command: string, cwd = repo) =>
    gitStaysInside(command, cwd, placeOf({ workspace: repo, cwd: repo }), SETTINGS_NAMES);

  it('cover ordinary work', () => {
    const commands = [
      'git status -sb --porcelain=v1 -uall',
      'git diff --cached --stat -U5 -M main...HEAD -- src',
      'git diff HEAD~2..HEAD -- . ":!*.lock"',
      'git log --oneline -n 5 -10 --format="%h /%s" --grep /api -S /etc/x',
      'git show HEAD:src/a.js',
      'git add -A && git commit -am "/api: leave .git and ../x alone"',
      'git commit -qm"--force is gone" --amend --no-edit --message ~/x',
      "git commit -F - <<'E'\nFix it\nE",
      'git commit -F message.txt',
      `git add ${repo}/src/a.js src/*.js *.md .gitignore`,
      'git rm -rf --cached src/old && git mv -f a src/b',
      'cd src && git add .',
    ];
    assert.deepEqual(
      commands.filter((command) => !stays(command)),
      [],
    );
  });

  it('cover nothing that leaves the worktree, starts a program or forces an ignored file', () => {
    const commands = [
      'git diff /dev/null /etc/hosts',
      'git diff -- a ../b',
      'git diff a ~/b',
      'git diff a ../*',
      'git diff a .?/b',
      'git diff --no-index a b',
      'git diff -O/etc/hosts',
      'git diff --ext-diff',
      'git show --textconv',
      'git log --show-signature',
      'git log --output=x',
      'git commit -F /etc/hosts',
      'git commit -aF../x',
      'git commit --file=/etc/hosts',
      'git commit --fil /etc/hosts',
      'git commit -F out/x',
      'git commit -F out/../x',
      'git commit -F ou*/x',
      'git commit -t /etc/hosts',
      'git commit -e -m x',
      'git commit --pathspec-from-file=/etc/hosts',
      'git add -f .env',
      'git add -Af',
      'git add .env --force',
      'git add --forc .env',
      'git add -e',
      'git add *',
      'git mv a ../b',
      'git mv a settings/settings.json',
      'git rm :/.claude/settings.json',
      'cd .. && git add -A',
      'cd && git status',
      'cd out; git commit -m x',
    ];
    assert.deepEqual(
      commands.filter((command) => stays(command)),
      [],
    );
    assert.equal(stays('git commit -am x', tmpdir()), false);
  });
});

describe("the user's rules in files", () => {
  let home: string;
  const paths = () => geniePaths({ GENIE_HOME: home });
  const reader = () => new SettingsReader(paths(), { stateOf: () => 'untrusted' });
  const allowedIn = (workspace: string) => reader().forWorkspace(workspace).settings.permissions.allow;
  beforeEach(() => (home = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-allow-')))));
  afterEach(() => rmSync(home, { recursive: true }));

  it('hold in their own repository, whatever its name', () => {
    writeFileSync(
      paths().settings,
      '{ "Repositories": { "/my.App": { "allow": null } }, "permissions.allow": ["Read"] }',
    );
    addAllowRules(paths(), ['Bash(a)', 'Bash(b)'], '/my.App');
    addAllowRules(paths(), ['Bash(c)'], '/my.app');
    assert.deepEqual(['/my.App', '/my.app', '/other'].map(allowedIn), [
      ['Read', 'Bash(a)', 'Bash(b)'],
      ['Read', 'Bash(c)'],
      ['Read'],
    ]);
  });

  it('are removed without the comments beside them', () => {
    const list = (lines: string) => `{"permissions": {"allow": [\r\n${lines}]}}`;
    writeFileSync(paths().settings, list('  "Edit",\r\n  "Read", // mine\r\n  // old\r\n  "Glob"\r\n'));
    removeAllowRules(paths(), ['Edit', 'Glob'], undefined);
    assert.equal(readFileSync(paths().settings, 'utf8'), list('  "Read" // mine\r\n  // old\r\n'));
  });

  it('take ask rules from a repository without trust, but none of its allow rules', () => {
    mkdirSync(path.join(home, '.genie'));
    const settings = {
      permissions: { ask: ['Bash(git push:*)'] },
      repositories: { [home]: { allow: ['Bash'] } },
    };
    writeFileSync(path.join(home, '.genie/workspace.json'), JSON.stringify(settings));
    assert.deepEqual([allowedIn(home), reader().denyRules(home).repository], [[], ['Ask(Bash(git push:*))']]);
    const { profile } = parseProfile({ permissions: { ask: 'Edit', deny: ['WebSearch'] } }, 'AGENTS.md');
    assert.deepEqual(profile, { 'permissions.deny': ['WebSearch', 'Ask(Edit)'] });
  });
});
