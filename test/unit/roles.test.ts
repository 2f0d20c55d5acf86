import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Rights } from '../../controller/agents/approvals/rights';
import { AgentRules } from '../../controller/agents/approvals/agent-rules';
import { spellVerbs } from '../../controller/providers/codex/verbs';
import { splitFrontMatter } from '../../controller/config/roles/front-matter';
import { Roles, roleText } from '../../controller/config/roles/roles';
import { scaffold } from '../../controller/config/roles/scaffold';
import { Skills } from '../../controller/config/roles/skills';
import { digestOf } from '../../controller/config/settings/guarded';
import { SettingsReader } from '../../controller/config/settings/reader';
import { geniePaths } from '../../protocol/paths';

describe('roles', () => {
  let root, repo, settings, roles, granted, paths;

  beforeEach(() => {
    root = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-roles-')));
    repo = path.join(root, 'repo');
    granted = undefined;
    paths = geniePaths({ GENIE_HOME: path.join(root, 'home') });
    settings = new SettingsReader(paths, {
      stateOf: (_workspace, values) =>
        !granted ? 'untrusted' : digestOf(values ?? []) === granted ? 'trusted' : 'changed',
    });
    roles = new Roles(settings);
  });
  afterEach(() => rmSync(root, { recursive: true }));

  function write(file, text) {
    mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    writeFileSync(path.join(root, file), text);
  }
  const profile = (yaml, body = '') => `---\n${yaml}\n---\n${body}`;

  it('has eleven built in, found by alias and in any letter case', () => {
    const listed = roles.list(repo);
    assert.equal(
      listed.map(({ name }) => name).join(' '),
      'team-lead pm engineer fix refactor docs reviewer qa trace learn council',
    );
    for (const role of listed)
      assert.ok(role.description && !role.problem && !role.warnings.length, role.name);
    assert.match(roles.find(repo, 'Team-Lead').instructions, /^# Team lead\n/);
    assert.deepEqual(
      [roles.find(repo, 'Fixer').name, roles.find(repo, 'x', 'tracer').name],
      ['fix', 'trace'],
    );
    assert.equal(roles.find(repo, 'constructor'), undefined);
    assert.throws(() => roles.find(repo, 'x', 'enginer'), /no role "enginer". Did you mean "engineer"/);
  });

  it('takes each key and file from the strongest place, and rules from all', () => {
    write(
      'home/agents/qa/AGENTS.md',
      profile('model: a\ncolor: red\nskill: a\nteam: a\npermissions.deny: WebSearch'),
    );
    write('home/agents/qa/SOUL.md', 'Of the user.');
    write('home/agents/qa/HEARTBEAT.md', 'Look around.');
    write('repo/AGENTS.md', profile('agents: {qa: {model: b, color: blue, skill: b}}', 'For everyone.'));
    write('repo/agents/qa/AGENTS.md', profile('model: c\ncolor: green'));
    write('repo/.genie/agents/QA/AGENTS.md', profile('model: d\npermissions: {deny: []}'));
    write('repo/.genie/agents/QA/soul.md', 'Of the project.');
    const qa = roles.find(repo, 'qa');
    const { model, color, skill, team } = qa.profile;
    assert.deepEqual([qa.name, model, color, skill, team], ['qa', 'd', 'green', 'b', 'a']);
    assert.deepEqual(qa.profile['permissions.deny'], ['Edit(**)', 'WebSearch']);
    assert.deepEqual(
      [roleText(qa, 'SOUL.md'), roleText(qa, 'HEARTBEAT.md')],
      ['Of the project.', 'Look around.'],
    );
    assert.match(qa.instructions, /^# QA/);

    write('repo/agents/qa/AGENTS.md', 'Our own way.');
    assert.equal(roles.find(repo, 'qa').instructions, 'Our own way.');
  });

  it("lays a name's own files over the role that it is given, unless the name is built in", () => {
    write('repo/agents/ada/SOUL.md', 'Ada.');
    write('repo/agents/engineer/SOUL.md', 'Engineer.');
    write('repo/agents/utils/index.ts', '');
    const ada = roles.find(repo, 'ada', 'reviewer');
    assert.deepEqual([ada.name, ada.personas, roleText(ada, 'SOUL.md')], ['reviewer', ['ada'], 'Ada.']);
    assert.equal(roleText(roles.find(repo, 'engineer', 'reviewer'), 'SOUL.md'), undefined);
    assert.equal(roles.find(repo, 'utils'), undefined);
  });

  it('reads a profile the same however it was saved', () => {
    const clean = profile(
      'permissionMode: plan\nheartbeat: 60\npermissions:\n  deny:\n    - WebSearch',
      'One\n---\nTwo\n',
    );
    const read = (text) => {
      write('repo/agents/ada/AGENTS.md', text);
      return roles.find(repo, 'ada');
    };
    const expected = read(clean);
    assert.deepEqual(expected.profile['permissions.deny'], ['WebSearch']);
    assert.equal(expected.instructions, 'One\n---\nTwo');
    for (const text of [
      `\ufeff${clean.replaceAll('\n', '\r\n')}`,
      clean.replaceAll('\n', '\r'),
      `\n\n${clean}\n\n`,
      clean.replaceAll('  ', '\t'),
      clean.replaceAll(' ', '\u00a0'),
      clean.replace('permissionMode: plan', 'Permission-Mode: "Plan"').replace('60', '"60"'),
    ]) {
      assert.deepEqual(read(text), expected, JSON.stringify(text));
    }
    assert.deepEqual(splitFrontMatter('Text\n---\nkey: value\n---').data, {});
  });

  it('refuses a broken profile by file and cause, and keeps the other roles usable', () => {
    for (const [text, problem] of [
      [profile('color: red\nmodel: a: b'), /line 3 is not valid YAML/],
      [profile('model: a\nmodel: b'), /line 3 is not valid YAML/],
      [profile('model: *nowhere'), /not valid YAML/],
      ['---\nmodel: a\n\nText', /never closed/],
      [profile('- a'), /lines of "key: value"/],
      [profile('provider: shell'), /"provider" must be one of "claude", "codex", "gemini", /],
      [profile('model: --yolo'), /"model" must be a model's name/],
      [profile('heartbeat: 5m'), /"heartbeat" must be a number of seconds/],
      [profile('color: plaid'), /"color" must be a colour/],
      [profile('permissions: [Edit]'), /"permissions" must hold "allow", "ask" or "deny"/],
      [profile('permissions:\n  deny: ["Bash(rm"]'), /"permissions.deny" must be a list of rules.* entry 1/],
      [Buffer.from(`\ufeff${profile('model: a')}`, 'utf16le'), /Save it as UTF-8/],
      ['x'.repeat(2 ** 20 + 1), /limit of 1 MiB/],
    ] as const) {
      write('repo/agents/ada/AGENTS.md', text);
      assert.throws(() => roles.find(repo, 'ada'), { code: 'invalid_settings', message: problem });
      assert.match(roles.list(repo).at(-1).problem, /agents\/ada\/AGENTS\.md: /);
      assert.equal(roles.find(repo, 'engineer').name, 'engineer');
    }
    write('repo/agents/ada/AGENTS.md', profile('name: ada\nmodle: a\ndeny: [Edit]'));
    assert.match(
      roles.find(repo, 'ada').warnings.join('\n'),
      /^.*"modle".*"model"\?\n.*"permissions.deny"\?$/,
    );
  });

  it('leaves an ordinary root AGENTS.md alone, and refuses one whose profiles are broken', () => {
    for (const text of [
      '# Notes',
      '---\nA ruled: line: of prose',
      '\ufeffCafé\r\n',
      Buffer.from('Caf\xe9', 'latin1'),
    ]) {
      write('repo/AGENTS.md', text);
      assert.match(roles.find(repo, 'engineer').instructions, /^# Engineer/);
    }
    for (const [text, problem] of [
      [profile('agents: [{ permissions: { deny: [Edit] } }]'), /must hold a profile/],
      [profile('agents:\n  engineer:\n    provider: shell'), /"agents.engineer.provider" must be/],
      [Buffer.from(`\ufeff${profile('agents: { qa: { model: a } }')}`, 'utf16le'), /Save it as UTF-8/],
    ] as const) {
      write('repo/AGENTS.md', text);
      assert.throws(() => roles.find(repo, 'engineer'), problem);
    }
  });

  it("lets a repository's profile widen permissions only with trust for those very values", () => {
    const wide = (rule) =>
      profile(`permissionMode: acceptEdits\npermissions: {allow: [${rule}], deny: [WebSearch]}`);
    write('home/agents/ada/AGENTS.md', profile('permissions: {allow: [Read]}'));
    write('repo/agents/ada/AGENTS.md', wide('Edit'));
    const ada = {
      id: 'a',
      provider: 'claude',
      workspace: repo,
      cwd: repo,
      role: 'ada',
      options: {},
    } as const;
    const rules = new AgentRules(paths, settings, roles);
    const inForce = () => [
      roles.find(repo, 'ada').profile.permissionMode,
      rules.of(ada).allow,
      rules.of(ada).deny,
    ];
    assert.deepEqual(inForce(), [undefined, ['Read'], ['WebSearch']]);
    assert.match(
      roles.find(repo, 'ada').warnings[0],
      /"permissionMode" is ignored.*not trusted.*genie trust/,
    );

    assert.deepEqual(settings.trust(repo).values, [
      { file: 'agents/ada/AGENTS.md', key: 'permissionMode', value: 'acceptEdits' },
      { file: 'agents/ada/AGENTS.md', key: 'permissions.allow', value: '["Edit"]' },
    ]);
    granted = settings.trust(repo).fingerprint;
    assert.deepEqual(inForce(), ['acceptEdits', ['Read', 'Edit'], ['WebSearch']]);

    write('repo/agents/ada/AGENTS.md', wide('Bash'));
    assert.deepEqual(inForce(), [undefined, ['Read'], ['WebSearch']]);
    write('repo/agents/ada/AGENTS.md', '---\nbroken');
    assert.deepEqual([rules.of(ada).allow, rules.of(ada).deny], [[], ['WebSearch']]);
  });

  it('asks before a child gains an allow rule or sheds a deny rule that matters to it', async () => {
    write('home/agents/free/AGENTS.md', profile('permissions.allow: Bash'));
    write('home/agents/blind/AGENTS.md', profile('permissions.deny: Read(.env)'));
    async function consentFor(parentRole, role, options = {}) {
      const asked: string[] = [];
      const decisions = { requireConsent: async (_asking, { input }) => void asked.push(input.action) };
      const base = { name: 'kid', provider: 'claude', workspace: repo, cwd: repo, team: null, progress: {} };
      const parent = { ...base, role: parentRole, options: {} };
      const child = { ...base, role, options: { extraArgs: [], ...options } };
      await new Rights({ settings, roles, decisions } as any).checkChild(
        { agent: parent } as any,
        child as any,
      );
      return asked.join();
    }
    assert.equal(await consentFor('engineer', 'free'), 'Start "kid" with the allow rules Bash');
    assert.equal(await consentFor('reviewer', null), 'Start "kid" without the deny rules Edit(**)');
    assert.match(await consentFor('blind', 'council', { readOnly: true }), /deny rules Read\(\.env\)/);
    assert.equal(await consentFor('reviewer', 'council', { readOnly: true }), '');
    assert.equal(await consentFor('free', 'free'), '');
    assert.equal(await consentFor('team-lead', 'qa'), '');
  });

  it('scaffolds files that change nothing until they are filled in', () => {
    const before = roles.find(repo, 'engineer');
    scaffold(path.join(repo, 'agents/engineer'));
    const after = roles.find(repo, 'engineer');
    assert.deepEqual({ ...after, folders: [] }, before);
    assert.deepEqual([roleText(after, 'SOUL.md'), roleText(after, 'HEARTBEAT.md')], [undefined, undefined]);
  });

  it('finds a skill in the first folder that has it, and leaves a broken one out', () => {
    write(
      'first/Review/skill.md',
      `\ufeff${profile('description: Use when: asked', 'Ours.')}`.replaceAll('\n', '\r\n'),
    );
    write('second/review/SKILL.md', 'Theirs.');
    write('second/bad/SKILL.md', '---\nname: bad');
    const skills = new Skills([path.join(root, 'first'), path.join(root, 'second')]);
    assert.equal(skills.get('/review').description, 'Use when: asked');
    assert.match(skills.get('review').text, /^Ours\.\n\n.*first\/Review/);
    assert.throws(() => skills.get('bad'), /bad\/SKILL\.md: its front matter is never closed/);
    assert.throws(() => skills.get('../wish'), /There is no skill/);
    const { skills: readable, warnings } = skills.readable();
    assert.equal(readable.map(({ name }) => name).join(' '), 'Review work wish sessions council');
    assert.match(warnings.join(), /"bad" is left out/);
  });

  it("words genie's verbs as tools for Codex, and leaves what no tool does", () => {
    for (const [command, call] of [
      ['genie done', 'done()'],
      ['genie send --to <its name> "<a b>"', 'send(text: "<a b>", to: "<its name>")'],
      ['genie answer <name> 2', 'answer(agent: "<name>", choice: "2")'],
      ['genie sessions send <link> "hi" --wait', 'sessions_send(link: "<link>", text: "hi", wait: true)'],
      ['genie search "<words>"', 'search(query: "<words>")'],
      ['genie usage --since 2h', 'usage(since: "2h")'],
      ['genie sessions close <link>', 'sessions_close(links: ["<link>"])'],
      ["genie council 'Is it wise?'", 'council(question: "Is it wise?")'],
      ['genie doctor', 'genie doctor'],
      ['genie read x --screen', 'genie read x --screen'],
    ]) {
      assert.equal(
        spellVerbs(`Use \`${command}\`.`),
        `Use \`${call.replace(/^(\w+)\((.*)\)$/, 'text(await tools.mcp__genie__$1({$2}))')}\`.`,
      );
    }
  });
});
