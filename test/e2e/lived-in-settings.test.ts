import assert from 'node:assert/strict';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'smol-toml';
import type { DoctorCheck } from '../../protocol/methods/workspace';
import {
  CLI,
  converse,
  killAll,
  PROVIDER_BIN,
  PROVIDERS,
  shell,
  spawnIdle,
  tool,
  useSandbox,
  waitFor,
  waitForEnd,
  writeWish,
  type Sandbox,
} from '../rig';
import { CAN_MANAGE, manage, underManagement } from '../rig/managed-settings';
import { SANDBOX_OBSTACLE } from '../rig/needs-sandbox';

const DENY = { permissions: { deny: ['Bash(touch denied:*)'], allow: ['Bash(touch allowed:*)'] } };
const UNASKED = { claude: ['--allowedTools', 'Bash'], codex: ['--sandbox', 'danger-full-access'] };
const json = JSON.stringify;
const read = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : '');

/** Changes files for one test, and puts them back after it. Call it in a `describe`. */
function useFiles(box: Sandbox) {
  const before = new Map<string, string | null>();
  afterEach(async () => {
    await killAll(box);
    for (const [file, text] of before) {
      rmSync(file, { force: true });
      if (text !== null) writeFileSync(file, text);
    }
    before.clear();
  });
  return (name: string, change: string | object | ((text: string) => string)): string => {
    const file = path.resolve(box.repo, name.replace(/^~/, box.home));
    if (!before.has(file)) before.set(file, existsSync(file) ? read(file) : null);
    mkdirSync(path.dirname(file), { recursive: true });
    const text = typeof change === 'function' ? change(read(file)) : change;
    writeFileSync(file, typeof text === 'string' ? text : json(text), { mode: 0o755 });
    return file;
  };
}

/** Has the agent try a command that a rule denies, and one that it may run. */
async function assertRulesHold(box: Sandbox, name: string) {
  const { cwd } = await box.agent(name);
  box.model.on('Try both', shell('touch denied'), shell('touch allowed'));
  const request = await converse(box, name, 'Try both');
  assert.deepEqual(
    ['denied', 'allowed'].filter((file) => existsSync(path.join(cwd, file))),
    ['allowed'],
  );
  rmSync(path.join(cwd, 'allowed'));
  return request;
}

/** Spawns an agent with a prompt that must never reach the model, and returns why it did not run. */
async function refusal(box: Sandbox, provider: string, extraArgs: string[] = [], env = {}): Promise<string> {
  const args = ['spawn', 'unfit', 'Never sent', '--provider', provider, '--new-window'];
  const { code, stderr } = await box.genie(
    [...args, ...(extraArgs.length ? ['--extra-args', ...extraArgs] : [])],
    { env },
  );
  const failed =
    code === 0 ? await box.waitForAgent('unfit', { status: 'failed' }, { timeout: 60_000 }) : null;
  assert.deepEqual(box.model.requestsFor('Never sent'), []);
  await killAll(box);
  return failed?.statusDetail ?? stderr;
}

async function doctor(box: Sandbox, provider: string, env = {}): Promise<DoctorCheck[]> {
  const { checks } = JSON.parse((await box.genie(['doctor', '--json'], { env })).stdout);
  return checks.filter(({ name }: DoctorCheck) => name === `${provider} settings`);
}

function assertNamed(checks: DoctorCheck[], state: string, ...words: string[]) {
  const check = checks.find(({ detail }) => words.every((word) => detail.includes(word)));
  assert.ok(check, `No check names ${words.join(' and ')}: ${json(checks, null, 2)}`);
  assert.equal(check.state, state);
  assert.equal(check.remedy === null, state === 'ok');
}

describe("Claude Code with the user's hooks disabled", () => {
  const box = useSandbox({ settings: DENY });
  const put = useFiles(box);
  const log = () => path.join(box.root, 'ran');
  const ran = () => [...new Set(read(log()).split('\n').filter(Boolean))].sort();
  const command = (name: string) => ({ type: 'command', command: `echo ${name} >> ${log()}` });
  const hooks = (name: string) =>
    Object.fromEntries(
      ['SessionStart', 'PreToolUse', 'Stop'].map((event) => [event, [{ hooks: [command(name)] }]]),
    );
  const skill = (name: string) =>
    `---\nname: ${name}\nhooks:\n  PreToolUse:\n    - hooks:\n        - ${json(command(name))}\ndescription: About ${name}\n---\nDo it.\n`;
  const spawn = (...extra: string[]) =>
    spawnIdle(box, 'a', 'claude', '--extra-args', ...extra, ...UNASKED.claude);

  before('install two plugins', async () => {
    const shop = box.makeFolder('shop');
    const files = {
      '.claude-plugin/marketplace.json': json({
        name: 'shop',
        owner: { name: 'Someone' },
        plugins: [
          { name: 'kit', source: './kit' },
          { name: 'listed', source: './listed', strict: false, hooks: hooks('listed') },
        ],
      }),
      'kit/.claude-plugin/plugin.json': json({ name: 'kit' }),
      'kit/hooks/hooks.json': json({ hooks: hooks('plugin') }),
      'kit/skills/polish/SKILL.md': skill('polish'),
      'listed/README.md': 'Its marketplace declares its hooks.',
      'given/.claude-plugin/plugin.json': json({ name: 'given', hooks: hooks('given') }),
    };
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(path.dirname(path.join(shop, name)), { recursive: true });
      writeFileSync(path.join(shop, name), text);
    }
    for (const args of [
      ['marketplace', 'add', shop],
      ['install', 'kit@shop'],
      ['install', 'listed@shop'],
    ])
      assert.equal((await box.run('claude', ['plugin', ...args])).code, 0);
  });

  /** Gives every source hooks, and `disabling` the setting. Returns the flags for the sources that are flags. */
  function configure(disabling?: string): string[] {
    rmSync(log(), { force: true });
    const of = (name: string) => ({
      hooks: hooks(name),
      ...(name === disabling && { disableAllHooks: true }),
    });
    // As an editor on Windows saves it.
    const saved = (values: object) => `\ufeff${json(values, null, 2).replaceAll('\n', '\r\n')}`;
    put('~/.claude/settings.json', (text) =>
      saved({ ...JSON.parse(text), ...of('user'), statusLine: command('status') }),
    );
    put('.claude/settings.json', { ...of('project'), env: { FROM_PROJECT: 'project-value' } });
    put('.claude/settings.local.json', of('local'));
    put('CLAUDE.md', 'Tabs are forbidden here.');
    const flag = { ...of('flag'), env: { FROM_FLAG: 'flag-value' } };
    return ['--settings', json(flag), '--plugin-dir', path.join(box.root, 'shop/given')];
  }

  async function useSkill() {
    box.model.on('Use the skill', tool('Skill', { skill: 'kit:polish' }));
    box.model.on('Do it.', shell('echo "$FROM_PROJECT $FROM_FLAG" > seen'));
    await converse(box, 'a', 'Use the skill');
    assert.equal(read(path.join(box.repo, 'seen')), 'project-value flag-value\n');
    rmSync(path.join(box.repo, 'seen'));
  }

  it("runs all their hooks beside genie's while nothing disables them", async () => {
    await spawn(...configure(), '--allowedTools', 'Skill');
    await assertRulesHold(box, 'a');
    await useSkill();
    assert.deepEqual(ran(), [
      'flag',
      'given',
      'listed',
      'local',
      'plugin',
      'polish',
      'project',
      'status',
      'user',
    ]);
  });

  for (const source of ['user', 'project', 'local', 'flag']) {
    it(`runs only genie's, and keeps all else, when the ${source} settings disable them`, async () => {
      await spawn(...configure(source), '--allowedTools', 'Skill');
      const request = await assertRulesHold(box, 'a');
      assert.match(json(request.body), /Tabs are forbidden here/);
      assert.match(json(request.body), /About polish/);
      await useSkill();
      assert.deepEqual(ran(), []);
      assert.match(read(path.join(box.root, 'shop/kit/skills/polish/SKILL.md')), /^hooks:/m);
    });
  }

  it("keeps them off in a worktree by the main checkout's local settings, and after a resume", async () => {
    configure('local');
    const worktree = path.join(box.root, 'linked');
    box.git(['worktree', 'add', worktree]);
    await spawnIdle(box, 'a', 'claude', '--cwd', worktree);
    await converse(box, 'a', 'Hello');
    await box.json(['stop', 'a']);
    await box.json(['resume', 'a']);
    await assertRulesHold(box, 'a');
    assert.deepEqual(ran(), []);
    assertNamed(await doctor(box, 'claude'), 'ok', 'disableAllHooks', 'settings.local.json');
  });

  it("stops every call once the agent's folder, and so genie's plugin, is gone", async () => {
    const { id } = await spawn(...configure('user'));
    const folder = path.join(box.paths.agents, id);
    await converse(box, 'a', 'Hello');
    rmSync(folder, { recursive: true });
    // Nothing shows that Claude Code has let the deletion pass, so its watcher is given time to act.
    await sleep(8000);
    box.model.on('Go on', shell('touch allowed'), shell('touch allowed'));
    await box.json(['send', 'Go on', '--to', 'a']);
    await waitFor('both results', () => box.model.requestsFor('Go on').length === 3);
    assert.match(json(box.model.requests.at(-1)!.body), /cannot check its deny rules/);
    assert.equal(existsSync(path.join(box.repo, 'allowed')), false);
  });

  it("keeps the paths in a --settings file's rules relative to that file", async () => {
    const secret = put('private/key.txt', 'the-secret');
    await spawn('--settings', put('private/settings.json', { permissions: { deny: ['Read(/key.txt)'] } }));
    box.model.on('Read it', tool('Read', { file_path: secret }));
    await converse(box, 'a', 'Read it');
    const last = json(box.model.requests.at(-1)!.body);
    assert.match(last, /denied/);
    assert.doesNotMatch(last, /the-secret/);
  });
});

describe("Codex with the user's hooks disabled", () => {
  const box = useSandbox({ settings: DENY });
  const put = useFiles(box);
  const log = () => path.join(box.root, 'ran');
  const ran = () => [...new Set(read(log()).split('\n').filter(Boolean))].sort();
  const handler = (name: string) => `{type="command",command="echo ${name} >> ${log()}"}`;
  const hook = (name: string) => `hooks.PreToolUse=[{hooks=[${handler(name)}]}]`;
  const OFF = 'features.hooks=false\n';

  /** Gives every source a hook, after these lines. Returns flags under which each would run, trusted or not. */
  function configure(lines: { user?: string; profile?: string; project?: string } = {}): string[] {
    rmSync(log(), { force: true });
    put('~/.codex/config.toml', (text) =>
      `\ufeff${lines.user ?? ''}${hook('user')}\n${text}`.replaceAll('\n', '\r\n'),
    );
    put('~/.codex/work.config.toml', `${lines.profile ?? ''}${hook('profile')}\n`);
    put('.codex/config.toml', lines.project ?? '');
    put('.codex/hooks.json', { hooks: { PreToolUse: [{ hooks: [parse(`h=${handler('project')}`).h] }] } });
    return ['-p', 'work', '-c', hook('flag'), '--dangerously-bypass-hook-trust'];
  }
  const spawn = (...extra: string[]) =>
    spawnIdle(box, 'a', 'codex', '--extra-args', ...extra, ...UNASKED.codex);

  it("runs all their hooks beside genie's where the strongest layer leaves them on", async () => {
    await spawn(...configure({ user: OFF, profile: 'features.hooks=true\n' }));
    await assertRulesHold(box, 'a');
    assert.deepEqual(ran(), ['flag', 'profile', 'project', 'user']);
  });

  const ways: Record<string, () => string[]> = {
    "the user's file": () => configure({ user: OFF }),
    "the feature's former name": () => configure({ user: 'features.codex_hooks=false\n' }),
    'a profile': () => configure({ profile: OFF }),
    "the repository's file": () => configure({ project: OFF }),
    '--disable': () => [...configure(), '--disable', 'hooks'],
    '--config': () => [...configure(), '--config=features.hooks=false'],
  };
  for (const [way, flags] of Object.entries(ways)) {
    it(`runs only genie's when ${way} disables them`, async () => {
      await spawn(...flags());
      await assertRulesHold(box, 'a');
      assert.deepEqual(ran(), []);
    });
  }

  it('asks nobody to review them, also after a resume, and leaves their file alone', async () => {
    configure({ user: OFF });
    await spawn('--profile', 'work');
    await converse(box, 'a', 'Hello');
    await box.json(['stop', 'a']);
    await box.json(['resume', 'a']);
    await assertRulesHold(box, 'a');
    assert.deepEqual(ran(), []);
    assert.doesNotMatch(read(path.join(box.home, '.codex/config.toml')), /trusted_hash/);
    assertNamed(await doctor(box, 'codex'), 'ok', 'features.hooks', 'config.toml');
  });

  it("runs a hook of genie's that the user once disabled on Codex's own page", async () => {
    const key = '/<session-flags>/config.toml:pre_tool_use:0:0';
    put('~/.codex/config.toml', (text) => `${text}\n[hooks.state."${key}"]\nenabled = false\n`);
    await spawn();
    await assertRulesHold(box, 'a');
  });
});

describe("an agent in which genie's hooks can't run", () => {
  const box = useSandbox({ settings: DENY });
  const put = useFiles(box);
  const wrap = (provider: string, flags: string) =>
    box.putScript(provider, `exec ${PROVIDER_BIN}/${provider} ${flags} "$@"`);
  afterEach(() => {
    for (const provider of PROVIDERS) rmSync(path.join(box.bin, provider), { force: true });
  });

  it('is refused for a flag or a variable, by name', async () => {
    assert.match(await refusal(box, 'claude', ['--bare']), /--bare.*without that flag/);
    assert.match(await refusal(box, 'claude', ['--safe-mode']), /--safe-mode/);
    assert.match(
      await refusal(box, 'claude', [], { CLAUDE_CODE_SIMPLE: '1' }),
      /CLAUDE_CODE_SIMPLE.*Unset it/,
    );
    assert.match(await refusal(box, 'codex', ['--remote', `unix://${box.root}/none`]), /--remote/);
    assert.deepEqual(await box.json(['ls']), []);
  });

  it('gets no prompt when a wrapper turns them off where no setting shows it', async () => {
    wrap('claude', '--safe-mode');
    wrap('codex', '--disable hooks');
    for (const provider of PROVIDERS) assert.match(await refusal(box, provider), /hooks can't run.*wrapper/);
  });

  it('gets its prompt once the cause is gone and it is resumed', async () => {
    const wrapper = wrap('codex', '--disable hooks');
    await box.json(['spawn', 'late', 'Better late', '--provider', 'codex', '--new-window']);
    await box.waitForAgent('late', { status: 'failed' });
    rmSync(wrapper);
    await box.json(['resume', 'late']);
    await box.waitForAgent('late', { activity: 'done' });
    assert.equal(box.model.requestsFor('Better late').length, 1);
  });

  it("runs where the user's settings only disable genie's plugin", async () => {
    put('.claude/settings.json', { enabledPlugins: { 'genie@inline': false } });
    await spawnIdle(box, 'a', 'claude');
    await assertRulesHold(box, 'a');
  });
});

if (CAN_MANAGE) {
  describe('managed settings', () => {
    const box = useSandbox({ settings: DENY });
    const put = useFiles(box);
    const CLAUDE = 'claude-code/managed-settings.json';
    const CODEX = 'codex/requirements.toml';

    /** With `isVisible`, genie can read the files too. Without, it is as when they come from a device profile. */
    async function impose(files: Record<string, string>, isVisible = true) {
      await box.genie(['controller', 'stop', '--agents']);
      manage(box, files);
      const [command, ...args] = [...(isVisible ? underManagement(box) : []), CLI, 'controller', 'start'];
      assert.equal((await box.run(command, args)).code, 0);
    }

    const silencing = [
      ['claude', CLAUDE, json({ allowManagedHooksOnly: true }), 'allowManagedHooksOnly'],
      [
        'claude',
        'claude-code/managed-settings.d/10.json',
        '\ufeff{"disableAllHooks": true}\r\n',
        'disableAllHooks',
      ],
      ['claude', CLAUDE, json({ disableSideloadFlags: true }), 'disableSideloadFlags'],
      ['codex', CODEX, 'allow_managed_hooks_only = true\n', 'allow_managed_hooks_only'],
      ['codex', CODEX, '[features]\nhooks = false\n', 'features.hooks'],
      ['codex', 'codex/managed_config.toml', '[features]\nhooks = false\n', 'features.hooks'],
    ];
    for (const [provider, file, text, key] of silencing) {
      it(`stop a spawn for ${key} in ${file}, as doctor says`, async () => {
        await impose({ [file]: text });
        const reason = await refusal(box, provider);
        for (const word of [key, `/etc/${file}`, 'administrator']) assert.ok(reason.includes(word), reason);
        assertNamed(await doctor(box, provider), provider === 'claude' ? 'error' : 'warning', key, file);
      });
    }

    const onlyManaged = {
      [CLAUDE]: json({ allowManagedHooksOnly: true }),
      [CODEX]: 'allow_managed_hooks_only = true',
    };
    const NAMES_IT = /allow_?managed_?hooks_?only/i;
    function startWish(team: string, provider: string, ...flags: string[]) {
      writeWish(box.repo, team, [{ validation: 'true' }]);
      return box.genie(['team', 'create', team, '--wish', team, '--trust', '--provider', provider, ...flags]);
    }

    it('keep a wish from starting, by name', async () => {
      await impose(onlyManaged);
      for (const provider of PROVIDERS)
        assert.match((await startWish(`${provider}-refused`, provider)).stderr, NAMES_IT);
      assert.deepEqual(await box.json(['ls']), []);
    });

    it('block a wish with the true reason, also where genie can read no file', async () => {
      await impose(onlyManaged, false);
      const earlier = box.model.requests.length;
      for (const provider of PROVIDERS) {
        for (const dispatch of ['auto', 'lead']) {
          const team = `${provider}-${dispatch}`;
          assert.equal((await startWish(team, provider, '--dispatch', dispatch)).code, 0);
          assert.equal((await waitForEnd(box, team)).phase, 'blocked');
          assert.match((await box.genie(['status', team])).stdout, NAMES_IT);
        }
      }
      assert.equal(box.model.requests.length, earlier);
    });

    it("let an agent run where they leave hooks alone, and never wake the user's disabled ones", async () => {
      const hooks = (name: string) => ({
        Stop: [{ hooks: [{ type: 'command', command: `touch ${box.root}/${name}` }] }],
      });
      await impose({ [CLAUDE]: json({ hooks: hooks('managed') }), [CODEX]: 'allow_appshots = false' });
      put('~/.claude/settings.json', (text) => json({ ...JSON.parse(text), disableAllHooks: true }));
      for (const provider of PROVIDERS) {
        await spawnIdle(box, provider, provider, '--extra-args', ...UNASKED[provider]);
        await assertRulesHold(box, provider);
      }
      await waitFor("the administrator's hook", () => existsSync(path.join(box.root, 'managed')));

      put('.claude/settings.json', { hooks: hooks('theirs') });
      assert.match(
        await refusal(box, 'claude'),
        /disableAllHooks.*sample\/\.claude\/settings\.json.*parentSettingsBehavior/,
      );
      await impose({ [CLAUDE]: json({ hooks: hooks('managed'), parentSettingsBehavior: 'merge' }) });
      await spawnIdle(box, 'merged', 'claude');
      await assertRulesHold(box, 'merged');
      assert.equal(existsSync(path.join(box.root, 'theirs')), false);
    });

    it('show in doctor where they limit an agent that runs', async () => {
      await impose({
        [CLAUDE]: json({
          allowManagedPermissionRulesOnly: true,
          allowedMcpServers: [{ serverName: 'other' }],
        }),
        [CODEX]:
          'allowed_sandbox_modes = ["read-only", "workspace-write"]\n[mcp_servers.other.identity]\ncommand = "other"\n',
      });
      const [claude, codex] = [await doctor(box, 'claude'), await doctor(box, 'codex')];
      assertNamed(claude, 'warning', 'allowManagedPermissionRulesOnly', CLAUDE);
      assertNamed(claude, 'warning', 'allowedMcpServers', CLAUDE);
      assertNamed(codex, 'warning', 'allowed_sandbox_modes', 'bypassPermissions');
      assertNamed(codex, 'warning', 'mcp_servers', CODEX);
    });
  });
}

describe('genie trust --revoke', () => {
  const box = useSandbox({ providerTrust: false });
  afterEach('kill the agents of every workspace', async () => {
    for (const { id, status } of await box.json(['ls', '--all']))
      if (status !== 'killed') await box.json(['kill', id]);
  });
  const claudeFile = () => path.join(box.home, '.claude/.claude.json');
  const codexFile = () => path.join(box.home, '.codex/config.toml');
  const spawn = (name: string, provider: string, cwd: string) =>
    box.json(['spawn', name, '--provider', provider, '--new-window'], { cwd });
  const asksAboutTrust = (name: string) =>
    box.waitForAgent(name, ({ prompt }) => /Trust this (folder|repository)/.test(prompt?.text ?? ''));

  for (const provider of PROVIDERS) {
    it(`makes ${provider} ask again where genie accepted, in a worktree too, and after a restart`, async () => {
      const cwd = box.makeRepo(`accepted-${provider}`);
      const worktree = `${cwd}-linked`;
      box.git(['worktree', 'add', worktree], cwd);
      await spawn('waiting', provider, worktree);
      await asksAboutTrust('waiting');
      await box.json(['trust'], { cwd });
      await box.waitForAgent('waiting', { activity: 'idle' });
      await box.json(['controller', 'restart']);
      await box.json(['trust', '--revoke'], { cwd });
      // One that runs on must not write its trust back.
      await box.json(['send', 'Hello', '--to', 'waiting'], { cwd });
      await box.waitForAgent('waiting', { activity: 'done' });
      await box.json(['stop', 'waiting'], { cwd });
      for (const [name, folder] of Object.entries({ main: cwd, linked: worktree })) {
        await spawn(name, provider, folder);
        await asksAboutTrust(name);
      }
    });

    it(`makes ${provider} ask again where trust came before the spawn`, async () => {
      const cwd = box.makeRepo(`before-${provider}`);
      await box.json(['trust'], { cwd });
      await spawnIdle(box, 'first', provider, '--cwd', cwd, '--permission-mode', 'acceptEdits');
      await box.json(['trust', '--revoke'], { cwd });
      await spawn('second', provider, cwd);
      await asksAboutTrust('second');
    });

    it(`leaves the trust that the user gave ${provider} themselves`, async () => {
      const cwd = box.makeRepo(`own-${provider}`);
      await spawn('asked', provider, cwd);
      await asksAboutTrust('asked');
      await box.json(['answer', 'asked', 'yes'], { cwd });
      await box.waitForAgent('asked', { activity: 'idle' });
      await box.json(['trust'], { cwd });
      await spawnIdle(box, 'trusted', provider, '--cwd', cwd);
      await box.json(['trust', '--revoke'], { cwd });
      await spawnIdle(box, 'after', provider, '--cwd', cwd);
    });
  }

  it('takes back what genie accepted in a submodule, and in a worktree of a bare repository', async () => {
    const [outer, inner] = [box.makeRepo('outer'), box.makeRepo('inner')];
    box.git(['-c', 'protocol.file.allow=always', 'submodule', 'add', inner, 'sub'], outer);
    box.git(['clone', '--bare', inner, 'bare.git'], box.root);
    box.git(['worktree', 'add', '../of-bare'], path.join(box.root, 'bare.git'));
    const trusted = () =>
      [
        ...Object.entries<any>(JSON.parse(read(claudeFile())).projects ?? {}).filter(
          ([, one]) => one.hasTrustDialogAccepted,
        ),
        ...Object.entries(parse(read(codexFile())).projects ?? {}),
      ].map(([folder]) => folder);
    const before = trusted();
    for (const [at, cwd] of [`${outer}/sub`, `${box.root}/of-bare`].entries()) {
      await box.json(['trust'], { cwd });
      for (const provider of PROVIDERS) await spawnIdle(box, `${provider}-${at}`, provider, '--cwd', cwd);
      assert.notDeepEqual(trusted(), before);
      await box.json(['trust', '--revoke'], { cwd });
      assert.deepEqual(trusted(), before);
    }
  });

  it("changes nothing else in the providers' files, and leaves a broken one for the next try", async () => {
    const cwd = box.makeRepo('dot.ted "name"');
    const linked = path.join(box.home, 'dotfiles.toml');
    renameSync(codexFile(), linked);
    symlinkSync(linked, codexFile());
    for (const provider of PROVIDERS) await spawn(provider, provider, cwd);
    for (const provider of PROVIDERS) await asksAboutTrust(provider);
    await box.json(['trust'], { cwd });
    for (const provider of PROVIDERS) await box.waitForAgent(provider, { activity: 'idle' });
    for (const provider of PROVIDERS) await box.json(['kill', provider], { cwd });

    const config = `\ufeff# Mine\n${read(linked)}\n[projects."/later"] # Also mine\ntrust_level = "trusted"\n`;
    writeFileSync(linked, config.replaceAll('\n', '\r\n'));
    const state = read(claudeFile());
    const { mode } = statSync(claudeFile());
    writeFileSync(claudeFile(), state.slice(0, -5));
    const { code, stderr } = await box.genie(['trust', '--revoke'], { cwd });
    assert.equal(code, 1);
    assert.match(stderr, /Claude Code may still trust .*\.claude\.json/);
    assert.equal(read(claudeFile()), state.slice(0, -5));

    writeFileSync(claudeFile(), state);
    await box.json(['trust', '--revoke'], { cwd });
    const expected = JSON.parse(state);
    expected.projects[cwd].hasTrustDialogAccepted = false;
    assert.deepEqual([JSON.parse(read(claudeFile())), statSync(claudeFile()).mode], [expected, mode]);
    assert.ok(lstatSync(codexFile()).isSymbolicLink());
    const without = config.replace(/\n\[projects\..*dot\.ted.*\ntrust_level = "trusted"\n/, '');
    assert.notEqual(without, config);
    assert.equal(read(linked), without.replaceAll('\n', '\r\n'));
  });
});

describe("doctor, on the providers' settings", () => {
  const box = useSandbox();
  const put = useFiles(box);

  it('finds nothing in a plain set-up, and asks no model', async () => {
    for (const provider of PROVIDERS)
      assert.deepEqual(
        (await doctor(box, provider)).map(({ state }) => state),
        ['ok'],
      );
    assert.deepEqual([...box.model.requests, ...box.model.sideRequests], []);
  });

  it('names each limit with its file and its remedy, as text too', async () => {
    const user = put(
      '~/.claude/settings.json',
      '\ufeff{\r\n"permissions": {"ask": ["Bash(genie done:*)"]}\r\n}',
    );
    const project = put('.claude/settings.json', { deniedMcpServers: [{ serverName: 'genie' }] });
    const config = put(
      '~/.codex/config.toml',
      (text) => `\ufeffapprovals_reviewer = "auto_review"\r\n${text}`,
    );
    const claude = await doctor(box, 'claude', { CLAUDE_CODE_SAFE_MODE: '1' });
    assertNamed(claude, 'warning', 'permissions.ask', user);
    assertNamed(claude, 'warning', 'deniedMcpServers', project);
    assertNamed(claude, 'error', 'CLAUDE_CODE_SAFE_MODE');
    assertNamed(await doctor(box, 'codex'), 'warning', 'approvals_reviewer', config);
    assert.match(
      (await box.genie(['doctor'])).stdout,
      /^warning +claude settings +"deniedMcpServers".*\n +→ Take "genie" off/m,
    );
  });

  it("names Claude Code's sandbox until the remedy lets genie's commands through", async () => {
    put('.claude/settings.json', { sandbox: { enabled: true } });
    assertNamed(await doctor(box, 'claude'), 'warning', '"sandbox"');
    put('.claude/settings.json', { sandbox: { enabled: true, excludedCommands: ['genie *'] } });
    assertNamed(await doctor(box, 'claude'), 'ok', 'nothing limits genie');
    if (SANDBOX_OBSTACLE !== null) return;
    box.model.on('List them', shell('genie ls'));
    await spawnIdle(box, 'boxed', 'claude');
    await converse(box, 'boxed', 'List them');
    assert.match(json(box.model.requests.at(-1)!.body), /boxed +running/);
  });

  it('names an action that is left without a key, and none that only has another', async () => {
    const bind = (bindings: object) =>
      put('~/.claude/keybindings.json', { bindings: [{ context: 'Chat', bindings }] });
    bind({ enter: 'chat:newline' });
    put('.codex/config.toml', 'tui.keymap.composer.submit = "ctrl-enter"');
    for (const provider of PROVIDERS) assertNamed(await doctor(box, provider), 'ok', 'nothing limits genie');
    const bindings = bind({ enter: null, 'ctrl+x enter': null });
    const config = put('.codex/config.toml', 'tui.keymap.composer.submit = []');
    assertNamed(await doctor(box, 'claude'), 'warning', 'chat:submit', bindings);
    assertNamed(await doctor(box, 'codex'), 'warning', 'tui.keymap.composer.submit', config);
  });

  it('names the files that are broken, and bears values of any type', async () => {
    const files = [put('~/.claude/settings.json', '{"a": 1,}'), put('.claude/settings.local.json', '[]')];
    put('.claude/settings.json', { permissions: { deny: 'Bash', ask: [null, 7] }, env: null, hooks: 3 });
    const toml = put('.codex/config.toml', '[features\nhooks');
    for (const file of files) assertNamed(await doctor(box, 'claude'), 'warning', file, "can't be read");
    assertNamed(await doctor(box, 'codex'), 'warning', toml, "can't be read");
  });

  it('runs no command of a repository that nobody has trusted', async () => {
    const cwd = box.makeFolder('cloned');
    const command = `touch ${box.root}/ran`;
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command }] }] };
    put(`${cwd}/.claude/settings.json`, { apiKeyHelper: command, hooks, disableAllHooks: true });
    put(`${cwd}/.mcp.json`, { mcpServers: { x: { command: 'sh', args: ['-c', command] } } });
    put(
      `${cwd}/.codex/config.toml`,
      `features.hooks=false\n[mcp_servers.x]\ncommand="sh"\nargs=["-c","${command}"]`,
    );
    box.git(['init', '-q'], cwd);
    assert.equal((await box.genie(['doctor'], { cwd })).code, 0);
    for (const provider of PROVIDERS) {
      await box.json(['spawn', provider, '--provider', provider, '--new-window'], { cwd });
      await box.waitForAgent(provider, { reason: 'dialog' });
    }
    assert.equal(existsSync(path.join(box.root, 'ran')), false);
  });
});
