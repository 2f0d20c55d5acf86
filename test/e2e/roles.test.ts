import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PROVIDERS, say, shell, tool, useSandbox, waitFor, writeFile } from '../rig';
import { asAgent, converse, draft, killAll, press, spawnIdle } from '../rig/agents';

describe('roles and identity', () => {
  const box = useSandbox();
  const stockPrompts = new Map<string, string>();

  function write(file: string, text: string) {
    const target = path.resolve(box.repo, file);
    mkdirSync(path.dirname(target), { recursive: true });
    writeFileSync(target, text);
  }

  async function refusal(args: string[]) {
    const { code, stderr } = await box.genie(args);
    assert.notEqual(code, 0);
    return stderr;
  }

  before(() => write('.genie/skills/shelve/SKILL.md', '---\nallowed-tools: Bash\n---\nShelve by colour.'));
  afterEach(() => killAll(box));

  for (const provider of PROVIDERS) {
    it(`tells a ${provider} agent who it is, and sends its heartbeat until it is done`, async () => {
      const name = `keeper-${provider}`;
      const folder = `.genie/agents/${name}`;
      write(`${folder}/SOUL.md`, '\ufeffYou love quiet rooms.\r\n');
      write(`${folder}/HEARTBEAT.md`, `Dust the shelves of ${name}.`);
      write(
        `${folder}/AGENTS.md`,
        `---\nprovider: ${provider}\nmodel: model-of-${name}\nskill: shelve\nheartbeat: 0.2\n---\nSign off with \`genie done\`.`,
      );
      const isBeat = (text: string) => text.includes(`Dust the shelves of ${name}.`);
      const signOff =
        provider === 'claude'
          ? shell(`genie done --summary "${name} has dusted"`)
          : tool('mcp__genie__done', { summary: `${name} has dusted` });
      box.model.on(
        ({ userTexts }) => userTexts.filter(isBeat).length === 2,
        signOff,
        say(`Goodbye from ${name}.`),
      );

      await box.json(['spawn', name, '--new-window']);
      const request = await box.model.waitForRequest(({ latest }) => isBeat(latest));
      assert.deepEqual([request.provider, request.model], [provider, `model-of-${name}`]);
      for (const text of [
        `You are the agent "${name}"`,
        'You love quiet rooms.',
        `Sign off with \`${provider === 'claude' ? 'genie done' : 'text(await tools.mcp__genie__done({}))'}\`.`,
        `Dust the shelves of ${name}.`,
        'Shelve by colour.',
      ]) {
        assert.ok(request.system.includes(text), text);
      }
      stockPrompts.set(provider, request.system);

      await box.waitForAgent(name, { status: 'stopped' });
      // The row changes first. This returns once the process has saved its transcript and gone.
      assert.equal((await box.json(['stop', name])).changed, false);
      const last = box.model.requestsFor(({ latest }) => isBeat(latest)).at(-1)!;
      assert.equal(last.userTexts.filter(isBeat).length, 2);
      assert.match((await box.genie(['read', name])).stdout, new RegExp(`Goodbye from ${name}`));
      assert.deepEqual(
        (await box.json(['inbox'])).map(({ body }) => body),
        [`${name} has dusted`],
      );
    });

    it(`replaces ${provider}'s prompt for a registered reviewer, who can't edit even without a controller`, async () => {
      const name = `auditor-${provider}`;
      const flags = ['--role', 'reviewer', '--provider', provider, '--prompt-mode', 'system'];
      await box.json(['agent', 'register', name, ...flags, '--model', 'registered-model']);
      await box.json([
        'spawn',
        name,
        '--skill',
        'sessions',
        '--permission-mode',
        'acceptEdits',
        '--new-window',
      ]);
      const agent = await box.waitForAgent(name, { activity: 'idle', role: 'reviewer', provider });

      const file = path.join(box.repo, 'patched.txt');
      box.model.on(/patch it/, writeFile(file, 'x'), say('I may not.'));
      const { system, model } = await converse(box, name, `patch it, ${name}`);
      assert.equal(model, 'registered-model');
      assert.match(system, /# Reviewer\n[^]*# Sessions\n/);
      const stock = provider === 'claude' ? /# Context management/ : /You are a coding agent|You are Codex/;
      assert.match(stockPrompts.get(provider)!, stock);
      assert.doesNotMatch(system, stock);

      await box.json(['controller', 'stop']);
      await draft(box, agent, 'patch it now');
      await press(box, agent, 'Enter');
      const { toolResults } = await box.model.waitForRequest(
        (request) =>
          request.provider === provider &&
          request.latest.includes('patch it now') &&
          request.toolResults.length === 2,
      );
      for (const { text } of toolResults) assert.match(text, /Denied by the rule Edit\(\*\*\)/);
      assert.equal(existsSync(file), false);
    });
  }

  it("offers skills as a Claude agent's slash commands, under their plain names", async () => {
    const agent = await spawnIdle(box, 'engineer', 'claude');
    for (const [skill, text] of [
      ['council', 'A full council is'],
      ['sessions', 'One request goes to one target'],
      // Claude Code has a `/review` of its own.
      ['genie:review', 'Change nothing while you review'],
      ['shelve', 'Shelve by colour.'],
    ]) {
      await draft(box, agent, `/${skill} about-${skill}`);
      await press(box, agent, 'Enter');
      const { body } = await box.model.waitForRequest((request) =>
        JSON.stringify(request.body).includes(`about-${skill}`),
      );
      assert.ok(JSON.stringify(body.messages).includes(text), skill);
      await box.waitForAgent('engineer', { activity: 'done' });
    }
    box.model.on('plan a feature', tool('Skill', { skill: 'genie:wish' }));
    await converse(box, 'engineer', 'plan a feature');
    assert.match(JSON.stringify(box.model.requests.at(-1)!.body.messages), /You write the plan, and none/);

    const copy = path.join(box.paths.agents, agent.id, 'plugin/skills/shelve/SKILL.md');
    assert.doesNotMatch(readFileSync(copy, 'utf8'), /allowed-tools/);
  });

  it("applies a profile's allow rules after trust, and to an agent's child only with an approval", async () => {
    write('AGENTS.md', '---\nagents:\n  docs:\n    permissions: {allow: ["Bash(touch:*)"]}\n---\n# Notes\n');
    assert.match((await box.genie(['agent', 'ls'])).stderr, /"agents.docs.permissions.allow" is ignored/);
    assert.match(
      (await box.genie(['trust'])).stdout,
      /AGENTS.md +agents.docs.permissions.allow = \["Bash\(touch:\*\)"\]/,
    );

    const parent = await box.json(['spawn', 'qa', '--provider', 'shell']);
    box.model.on('leave a mark', shell('touch mark.txt'));
    const spawning = asAgent(box, parent, ['spawn', 'docs', 'leave a mark', '--new-window']);
    const approval = await waitFor('an approval', async () => (await box.json(['approval', 'list']))[0]);
    assert.match(
      approval.tool_input_preview,
      /with the allow rules Bash\(touch:\*\), without the deny rules Edit/,
    );
    await box.json(['approval', 'resolve', approval.id, '--decision', 'allow']);
    assert.equal((await spawning).code, 0);
    await waitFor('the command to run unasked', () => existsSync(path.join(box.repo, 'mark.txt')));

    assert.match((await asAgent(box, parent, ['agent', 'register', 'mine'])).stderr, /An agent may not/);
  });

  it('refuses broken front matter, an unknown skill and a missing team, and starts nothing', async () => {
    write('agents/broken/AGENTS.md', '---\nmodel: fine\nprovider: [claude\n---\n');
    write('agents/joiner/AGENTS.md', '---\nteam: nowhere\n---\n');
    write('agents/talker/SOUL.md', 'word '.repeat(30_000));
    assert.match(
      await refusal(['spawn', 'broken']),
      /agents\/broken\/AGENTS\.md: .*line \d is not valid YAML/,
    );
    assert.match(await refusal(['spawn', 'joiner']), /"joiner" names the team "nowhere"/);
    assert.match(await refusal(['spawn', 'talker']), /the limit is 100 KiB/);
    assert.match(
      await refusal(['spawn', 'pm', '--skill', 'reveiw']),
      /no skill "reveiw". Did you mean "review"/,
    );
    assert.match(await refusal(['done']), /you are no agent/);
    assert.deepEqual(await box.json(['ls']), []);
    assert.deepEqual(readdirSync(box.paths.agents), []);
  });

  it("holds an agent to the tools of Claude Code's agent file", async () => {
    write(
      path.join(box.env.CLAUDE_CONFIG_DIR!, 'agents/audit/a.md'),
      '---\nname: looker\ndescription: Use when: asked\ntools: Read, Grep\nmodel: inherit\n---\nOnly look.',
    );
    assert.match(await refusal(['spawn', 'looker', '--provider', 'codex']), /Codex can't enforce/);
    box.model.on(
      'look around',
      shell('touch made.txt'),
      shell('genie agent ls'),
      tool('mcp__genie__agent_ls', {}),
      say('Seen.'),
    );
    await box.json(['spawn', 'looker', 'look around', '--permission-mode', 'acceptEdits']);
    await box.waitForAgent('looker', { activity: 'done' });
    const requests = box.model.requestsFor('look around');
    const [denied, ...verbs] = requests.slice(1).map(({ toolResults }) => toolResults.at(-1)!.text);
    assert.match(denied, /OnlyTools\(Read, Grep\)/);
    assert.deepEqual(
      verbs.map((text) => text.includes('looker')),
      [true, true],
    );
    assert.equal(existsSync(path.join(box.repo, 'made.txt')), false);
  });

  it("puts an agent in its profile's team", async () => {
    await box.json(['team', 'create', 'nowhere', '--no-spawn']);
    const { team, cwd } = await box.json(['spawn', 'joiner', '--provider', 'shell']);
    assert.deepEqual([team, path.basename(cwd)], ['nowhere', 'nowhere']);
  });

  it('scaffolds, registers and unregisters, and overwrites nothing', async () => {
    write('.genie/agents/scribe/soul.md', 'Mine.');
    const { folder, created, kept } = await box.json(['agent', 'init', 'scribe']);
    assert.deepEqual([created, kept], [['HEARTBEAT.md', 'AGENTS.md'], ['soul.md']]);
    assert.match(await refusal(['agent', 'init', '../out']), /not a valid agent name/);
    assert.match(await refusal(['agent', 'register', 'x', '--dir', 'agents/broken']), /not valid YAML/);
    assert.match(await refusal(['agent', 'register', 'x', '--dir', 'missing']), /is no folder/);

    await box.json(['agent', 'register', 'clerk', '--dir', folder, '--role', 'fixer', '--global']);
    const elsewhere = { cwd: await box.makeFolder('elsewhere') };
    const clerk = async () =>
      (await box.json(['agent', 'ls'], elsewhere)).find(({ name }) => name === 'clerk');
    const { role, source, folder: shown } = await clerk();
    assert.deepEqual([role, source, shown], ['fix', 'registered-globally', folder]);
    assert.match(await refusal(['agent', 'unregister', 'clerk']), /Run it with --global/);
    await box.json(['agent', 'unregister', 'clerk', '--global']);
    assert.equal(await clerk(), undefined);
    assert.equal(readFileSync(path.join(folder, 'soul.md'), 'utf8'), 'Mine.');
  });
});
