import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { AgentRules } from '../../controller/agents/approvals/agent-rules';
import { ruleOn } from '../../controller/agents/approvals/policy';
import { Roles } from '../../controller/config/roles/roles';
import { SettingsReader } from '../../controller/config/settings/reader';
import { addAllowRules } from '../../controller/config/settings/user-file';
import { toolLimitsIn } from '../../controller/domain/rules/tool-limits';
import { toolUseOf } from '../../controller/providers/claude/tool-use';
import { subagentFolders } from '../../controller/providers/providers';
import { geniePaths } from '../../protocol/paths';

describe('files written for other tools', () => {
  let root, repo, settings, roles, paths;

  beforeEach(() => {
    root = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-files-')));
    repo = path.join(root, 'repo');
    mkdirSync(repo);
    paths = geniePaths({ GENIE_HOME: path.join(root, 'home') });
    settings = new SettingsReader(paths, { stateOf: () => 'untrusted' }, subagentFolders({ HOME: root }));
    roles = new Roles(settings);
  });
  afterEach(() => rmSync(root, { recursive: true }));

  function write(file, text) {
    mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    writeFileSync(path.join(root, file), text);
  }
  const page = (yaml, body = '') => `---\n${yaml}\n---\n${body}`;
  const agentFile = (yaml) => write('repo/.claude/agents/sub/file.md', page(`name: ada\n${yaml}`, 'Look.'));
  const denyOf = (name) => roles.find(repo, name).profile['permissions.deny'];
  function outcome(tool, input, allow: string[], deny: string[] = []) {
    const call = toolUseOf({ tool_name: tool, tool_input: input, cwd: repo } as any);
    return ruleOn(call, { allow, deny }, { workspace: repo, cwd: repo }).outcome;
  }

  it('reads an agent file as Claude Code does', () => {
    for (const tools of [
      'Read, Grep',
      'Read Grep',
      '[Read, "Grep"]',
      '\r\n  - Read\r\n  - Grep',
      '\n- Read\n- Grep',
    ]) {
      agentFile(
        `description: Use when: asked\nuser: "Hi" there\ntools: ${tools}\nmodel: inherit\nmaxTurns: 3`,
      );
      const { profile, instructions, warnings } = roles.find(repo, 'ada');
      assert.deepEqual(
        [profile.description, profile.model, denyOf('ada'), instructions, warnings],
        ['Use when: asked', undefined, ['OnlyTools(Read, Grep)'], 'Look.', []],
      );
    }
    agentFile('tools: *\ncolor: plaid\npermissionMode: acceptEdits');
    assert.deepEqual([denyOf('ada'), roles.find(repo, 'ada').profile.permissionMode], [[], undefined]);
    assert.match(roles.find(repo, 'ada').warnings.join(), /"color".*not trusted/);
    assert.equal(settings.trust(repo).values[0].file, '.claude/agents/sub/file.md');
  });

  it("ranks the user's file below the repository's, and both below genie's", () => {
    const model = () => roles.find(repo, 'ada').profile.model;
    write('.claude/agents/a.md', page('name: ada\nmodel: haiku'));
    assert.equal(model(), 'haiku');
    agentFile('model: opus');
    assert.equal(model(), 'opus');
    write('home/agents/ada/AGENTS.md', page('model: sonnet'));
    assert.equal(model(), 'sonnet');
  });

  it('lets a broken agent file stop only its own role', () => {
    agentFile('tools: [Read');
    write('repo/.claude/agents/open.md', '---\nname: open\nText');
    write('repo/.claude/agents/w.md', Buffer.from(`\ufeff${page('name: wide')}`, 'utf16le'));
    write('repo/.claude/agents/README.md', '# Our agents');
    symlinkSync('.', path.join(repo, '.claude/agents/loop'));
    const broken = roles.list(repo).filter(({ problem }) => problem);
    assert.deepEqual(
      broken.map(({ name }) => name),
      ['open', 'ada', 'wide'],
    );
    assert.equal(roles.find(repo, 'README'), undefined);
  });

  it("enforces the lists of tools, but not against genie's verbs", () => {
    agentFile('tools: Read, Edit, Bash(git diff:*), Task(a, b), mcp__docs\ndisallowedTools: mcp__docs__drop');
    for (const [expected, tool, input] of [
      ['ask', 'Read', {}],
      ['ask', 'mcp__docs__find', {}],
      ['ask', 'mcp__genie__done', {}],
      ['ask', 'Bash', { command: 'genie done' }],
      ['ask', 'Bash', { command: 'git diff main' }],
      ['ask', 'Agent', { subagent_type: 'b' }],
      ['deny', 'Agent', {}],
      ['deny', 'Write', {}],
      ['deny', 'mcp__docs__drop', {}],
      ['deny', 'Bash', { command: 'genie done; touch x' }],
      ['deny', 'Bash', { command: 'genie done > x' }],
      ['deny', 'Bash', { command: 'genie send "$(touch x)"' }],
    ] as const)
      assert.equal(outcome(tool, input, [], denyOf('ada')), expected, JSON.stringify([tool, input]));

    agentFile('tools: []');
    const options = { toolLimits: toolLimitsIn(denyOf('ada')) };
    rmSync(path.join(repo, '.claude'), { recursive: true });
    const rules = new AgentRules(paths, settings, roles);
    rules.of({ id: 'a', provider: 'claude', workspace: repo, cwd: repo, role: 'ada', options });
    assert.equal(outcome('Read', {}, ['Read'], rules.of(rules.recordOf('a')!).deny), 'deny');
  });

  it('skips an allow entry that is no rule, and refuses such a deny entry', () => {
    const bad = ['// Git', 'WebFetch(domain:)', '*****', 'mcp__*', '', 7];
    const good = ['Glob(**/*)', 'Grep(**/*)', 'Skill(pdf)', 'mcp__docs__*'];
    write('home/settings.json', JSON.stringify({ permissions: { allow: [...bad, ...good] } }));
    write('home/agents/ada/AGENTS.md', page(`permissions.allow: ${JSON.stringify([...bad, ...good])}`));
    addAllowRules(paths, ['WebSearch']);
    const [read, role] = [settings.forWorkspace(repo), roles.find(repo, 'ada')];
    assert.deepEqual(read.settings.permissions.allow, [...good, 'WebSearch']);
    assert.deepEqual(role.profile['permissions.allow'], good);
    for (const { warnings } of [read, role])
      bad.forEach((entry, at) => assert.ok(warnings[at].includes(`${JSON.stringify(entry)} in`)));
    write('home/settings.json', '{"permissions.deny": ["WebFetch(domain:)"]}');
    assert.throws(() => settings.forWorkspace(repo), /Correct entry 1/);
  });

  it('applies a rule for a search to that tool and place alone', () => {
    const allow = ['Glob(**/*)', 'Grep(src/**)'];
    for (const [expected, tool, input] of [
      ['allow', 'Glob', { pattern: '**/*.ts' }],
      ['allow', 'Grep', { path: 'src' }],
      ['ask', 'Grep', {}],
      ['ask', 'Glob', { pattern: '/etc/*' }],
      ['ask', 'Glob', { pattern: '*/../../*' }],
      ['ask', 'Read', { file_path: 'src/a' }],
    ] as const)
      assert.equal(outcome(tool, input, allow), expected, JSON.stringify([tool, input]));
    assert.equal(outcome('Grep', {}, [], ['Grep(**/*)']), 'deny');
    assert.equal(outcome('Skill', { skill: 'pdf' }, [], ['Skill(pdf:*)']), 'deny');
  });

  it('passes over other uses of "agents:" in a root AGENTS.md, but never over a deny rule', () => {
    const before = roles.list(repo);
    for (const yaml of [
      'agents: [claude, codex]',
      'agents: all of them',
      'agents: Use when: asked',
      'title: a: b\nagents:\n- name: one',
      'agents: { engineer: Ada, Code Review: { by: Bo }, qa: [a], n: 3 }',
      'agents: { web: { description: Site, path: web }, qa: { provider: acme, owner: Bo } }',
    ]) {
      write('repo/AGENTS.md', page(yaml));
      assert.deepEqual(roles.list(repo), before, yaml);
    }
    write('repo/AGENTS.md', page('agents: { a b: c, pm: { owner: Bo, permissions: { deny: [Bash] } } }'));
    assert.deepEqual(denyOf('pm'), ['Bash']);
    for (const yaml of [
      'agents: { p m: { permissions: { deny: [Bash] } } }',
      'agents: { permissions: { deny: [Bash] } }',
      'agents: { permissions.deny: [Bash] }',
      'agents: { pm: [{ deny: Bash }] }',
      'title: a: b\nagents: { pm: { permissions.deny: Bash } }',
    ]) {
      write('repo/AGENTS.md', page(yaml));
      assert.throws(() => roles.find(repo, 'pm'), /AGENTS\.md/, yaml);
    }
  });
});
