import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { keysUnder } from '../../controller/config/settings/parse';
import { readUserSettings, SettingsReader } from '../../controller/config/settings/reader';
import { DEFAULT_SETTINGS } from '../../controller/config/settings/schema';
import { geniePaths, type GeniePaths } from '../../protocol/paths';

describe('settings', () => {
  let paths: GeniePaths;
  const user = (text: string | Buffer) => {
    writeFileSync(paths.settings, text);
    return readUserSettings(paths);
  };
  const layered = (own: object, workspace: object, state: 'trusted' | 'untrusted' = 'trusted') => {
    user(JSON.stringify(own));
    mkdirSync(path.join(paths.home, '.genie'), { recursive: true });
    writeFileSync(path.join(paths.home, '.genie/workspace.json'), JSON.stringify(workspace));
    return new SettingsReader(paths, { stateOf: () => state }).forWorkspace(paths.home);
  };
  beforeEach(() => (paths = geniePaths({ GENIE_HOME: mkdtempSync(path.join(tmpdir(), 'genie-settings-')) })));
  afterEach(() => rmSync(paths.home, { recursive: true }));

  it('keeps your model from the provider that a repository puts in place of yours', () => {
    const own = {
      agents: { defaults: { model: 'opus' } },
      wishes: { reviewer: { provider: 'gemini', model: 'gemini-2.5-pro' } },
    };
    const read = (workspace: object) => {
      const { agents, wishes } = layered(own, workspace).settings;
      return [agents.defaults.model, wishes.reviewer];
    };
    assert.deepEqual(read({ 'wishes.reviewer.provider': 'Codex' }), ['opus', { provider: 'codex' }]);
    assert.deepEqual(read({ 'agents.defaults.provider': 'codex' }), [undefined, own.wishes.reviewer]);
    assert.deepEqual(read({ 'agents.defaults.provider': 'claude', 'wishes.reviewer.provider': 'gemini' }), [
      'opus',
      own.wishes.reviewer,
    ]);
  });

  it('has defaults for a missing, empty or commented-out file', () => {
    assert.deepEqual(readUserSettings(paths).settings, {
      agents: { defaults: { provider: 'claude' }, idleTimeout: 1800, stallAfter: 1200, maxRunning: 64 },
      permissions: { timeout: 300, defaultAction: 'deny', allow: [], ask: [], deny: [], approvers: [] },
      teams: {},
      wishes: { maxParallel: 4, maxFixLoops: 2, validationTimeout: 1800, reviewer: {} },
      pullRequests: { follow: true, maxRounds: 3, bots: [] },
      sandbox: { enabled: true, domains: [], read: [], write: [], sockets: [] },
      budgets: { agent: {}, team: {} },
      database: {},
      host: { acceptRemote: false },
      providers: {},
      repositories: {},
      prices: {},
      notify: {},
    });
    for (const text of ['', '\ufeff\r\n', '// nothing', '{"$schema": "x", "agents": null}']) {
      assert.deepEqual(user(text), { settings: DEFAULT_SETTINGS, warnings: [] });
    }
  });

  const clean =
    '{\n"agents": {"idleTimeout": 0.5, "defaults": {"provider": "codex"}},\n"prices": {"gpt-5.1": {"input": 1, "output": 2}}\n}';
  for (const [form, text] of Object.entries({
    'the clean file': clean,
    'a BOM and CRLF': `\ufeff${clean.replaceAll('\n', '\r\n')}`,
    'comments and trailing commas': `/* mine */ ${clean.replaceAll('}', ', // end\n}')}`,
    'other letter case': clean
      .replace(/agents|provider|codex|input/g, (word) => word.toUpperCase())
      .replace('idleTimeout', 'idle_timeout'),
    'dotted keys':
      '{"agents.idleTimeout": 0.5, "agents": {"defaults.provider": "codex"}, "prices.gpt-5.1.input": 1, "prices.gpt-5.1": {"output": 2}}',
  })) {
    it(`reads ${form}`, () => {
      const agents = { ...DEFAULT_SETTINGS.agents, idleTimeout: 0.5, defaults: { provider: 'codex' } };
      const prices = { 'gpt-5.1': { input: 1, output: 2 } };
      assert.deepEqual(user(text), { settings: { ...DEFAULT_SETTINGS, agents, prices }, warnings: [] });
    });
  }

  it('warns about an unknown or repeated key, and applies the rest', () => {
    const { settings, warnings } = user(
      '{"agents": {"idleTimout": 1, "maxRunning": 2}, "stallAfter": 1, "__proto__": {"x": 1}, "agents.maxRunning": 3}',
    );
    assert.deepEqual(settings.agents, { ...DEFAULT_SETTINGS.agents, maxRunning: 3 });
    assert.deepEqual(
      warnings.map((warning) => warning.replace(`${paths.settings}: `, '')),
      [
        'the unknown key "agents.idleTimout" is ignored. Did you mean "agents.idleTimeout"?',
        'the unknown key "stallAfter" is ignored. Did you mean "agents.stallAfter"?',
        'the unknown key "__proto__" is ignored.',
        '"agents.maxRunning" is set twice; the last one counts.',
      ],
    );
  });

  for (const [text, problem] of [
    ['{"agents": {"idleTimeout": "30m"}}', '"agents.idleTimeout" must be a number of seconds, 0 or more.'],
    ['{"agents.idleTimeout": -1}', '"agents.idleTimeout" must be a number of seconds, 0 or more.'],
    ['{"agents.maxRunning": 1.5}', '"agents.maxRunning" must be a whole number, 1 or more.'],
    ['{"permissions.defaultAction": "ask"}', '"permissions.defaultAction" must be one of "allow", "deny".'],
    [
      '{"permissions.deny": ["Bash", 1]}',
      '"permissions.deny" must be a list of rules, such as ["Bash(npm test:*)", "Edit(src/**)", "WebFetch(domain:example.com)", "WebSearch"]. Correct entry 2.',
    ],
    [
      '{"agents.defaults.provider": "shell"}',
      '"agents.defaults.provider" must be one of "claude", "codex", "gemini", "opencode", "copilot", or a name from the setting "providers".',
    ],
    ['{"permissions.approvers": "pm"}', '"permissions.approvers" must be a list of roles, or "*".'],
    ['{"providers.claude.command": ""}', '"providers.claude.command" must be a program\'s name or path.'],
    [
      '{"database.url": "mysql://me:secret@db"}',
      '"database.url" must be a URL such as "postgres://user@host/database".',
    ],
    ['{"prices": {"m": {"input": 1}}}', '"prices.m.output" must be a number of dollars, 0 or more.'],
    ['{"agents": 5}', '"agents" must be an object, in { }.'],
    ['[]', 'the settings must be an object, in { }.'],
    ['{\r\n"host": {}\r\n"teams": {}}', 'line 3 is not valid JSON (comma expected). Correct it.'],
    [Buffer.from('\ufeff{}', 'utf16le'), 'it is not UTF-8 text. Save it as UTF-8.'],
    [' '.repeat(1024 * 1024 + 1), 'it is larger than the limit of 1 MiB. Shorten it.'],
  ] as const) {
    it(`says that ${problem}`, () => {
      assert.throws(() => user(text), { code: 'invalid_settings', message: `${paths.settings}: ${problem}` });
    });
  }

  it("expands ~ in a provider's command", () => {
    const { providers } = user('{"providers.claude.command": "~/bin/claude"}').settings;
    assert.equal(providers.claude?.command, path.join(homedir(), 'bin/claude'));
  });

  it("puts the workspace's values over the user's, but joins their rules", () => {
    const { settings } = layered(
      { agents: { idleTimeout: 1, maxRunning: 2 }, permissions: { deny: ['A'] } },
      { agents: { idleTimeout: 3 }, permissions: { deny: ['B'] } },
    );
    assert.deepEqual(
      [settings.agents.idleTimeout, settings.agents.maxRunning, settings.permissions.deny],
      [3, 2, ['A', 'B']],
    );
  });

  it("ignores the user's own keys in a workspace, even a trusted one", () => {
    const { settings, warnings } = layered(
      {},
      { 'Providers.claude.command': 'x', notify: { command: 'x' }, database: 1, host: {}, prices: {} },
    );
    assert.deepEqual(settings, DEFAULT_SETTINGS);
    assert.equal(warnings.filter((warning) => warning.includes('Only your own')).length, 5);
  });

  it('ignores what runs a command or widens permissions until it is trusted', () => {
    const wide = {
      'TEAMS.setup': 'make',
      'agents.defaults.permissionMode': 'bypassPermissions',
      permissions: { allow: ['Bash'], approvers: '*', defaultAction: 'Allow', timeout: 1 },
    };
    const { settings, warnings } = layered({}, wide, 'untrusted');
    assert.deepEqual(settings, DEFAULT_SETTINGS);
    assert.equal(warnings.filter((warning) => warning.includes("'genie trust'")).length, 6);
    assert.deepEqual(layered({}, wide).settings.permissions, {
      allow: ['Bash'],
      ask: [],
      deny: [],
      approvers: '*',
      defaultAction: 'allow',
      timeout: 1,
    });
    const hasty = layered(
      { 'permissions.defaultAction': 'allow' },
      { 'permissions.timeout': 1 },
      'untrusted',
    );
    assert.equal(hasty.settings.permissions.timeout, 300);
  });

  it('lets an untrusted workspace narrow permissions', () => {
    const narrow = { 'agents.defaults.permissionMode': 'plan', permissions: { deny: ['Bash'], timeout: 5 } };
    const { settings, warnings } = layered({}, narrow, 'untrusted');
    assert.deepEqual(
      [
        settings.agents.defaults.permissionMode,
        settings.permissions.deny,
        settings.permissions.timeout,
        warnings,
      ],
      ['plan', ['Bash'], 5, []],
    );
  });

  it("lets an untrusted workspace lower the user's budgets, but not raise them", () => {
    const budgets = (agent, team) => ({ budgets: { agent: { usd: agent }, team: { tokens: team } } });
    assert.deepEqual(
      layered(budgets(5, 100), budgets(50, 10), 'untrusted').settings.budgets,
      budgets(5, 10).budgets,
    );
    assert.equal(layered(budgets(5, 100), budgets(50, 10), 'trusted').settings.budgets.agent.usd, 50);
  });

  it("takes a repository's bots only with trust, and lets it follow less but not more", () => {
    const own = { pullRequests: { follow: false, maxRounds: 1, bots: ['mine[bot]'] } };
    const theirs = { pullRequests: { follow: true, maxRounds: 9, bots: ['theirs[bot]'] } };
    assert.deepEqual(layered(own, theirs, 'untrusted').settings.pullRequests, own.pullRequests);
    assert.deepEqual(layered(own, theirs, 'trusted').settings.pullRequests.bots, [
      'mine[bot]',
      'theirs[bot]',
    ]);
    assert.deepEqual(layered({}, own, 'untrusted').settings.pullRequests, { ...own.pullRequests, bots: [] });
    assert.equal(layered({}, theirs, 'untrusted').settings.pullRequests.maxRounds, 3);
  });

  it('sees each change at once, also one of the same size', () => {
    const reader = new SettingsReader(paths, { stateOf: () => 'untrusted' });
    const current = () => reader.forWorkspace(paths.home).settings.agents.maxRunning;
    for (let limit = 1; limit <= 9; limit++) {
      user(`{"agents.maxRunning": ${limit}}`);
      assert.equal(current(), limit);
    }
    rmSync(paths.settings);
    assert.equal(current(), 64);
  });

  it('documents every key', () => {
    const manual = readFileSync(path.join(__dirname, '../../docs/settings.md'), 'utf8');
    const leaves = keysUnder([]).filter((key) => keysUnder(key.split('.')).length === 0);
    assert.deepEqual(
      leaves.filter((key) => !manual.includes(`\`${key}\``)),
      [],
    );
  });
});
