import assert from 'node:assert/strict';
import {
  done,
  needsSandbox,
  say,
  shell,
  spawnIdle,
  tell,
  useSandbox,
  verdict,
  waitFor,
  waitForEnd,
  waitForStatus,
  writeFile,
  writeWish,
  type ModelRequest,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';

describe('a wish of several providers @full', function () {
  this.timeout(400_000);
  needsSandbox();
  const box = useSandbox();
  let github: GitHub;
  before(async () => {
    github = await startGitHub(box);
    box.model.on(/text for the pull request/, done());
  });
  after(() => github.stop());

  const on = (provider: string, text: RegExp) => (request: ModelRequest) =>
    request.provider === provider && text.test(request.latest);
  const create = (name: string, ...flags: string[]) =>
    box.genie(['team', 'create', name, '--wish', name, '--trust', ...flags]);

  it('is refused before anything is made, with the remedy', async () => {
    const refusal = async (provider: string, settings: object, ...flags: string[]) => {
      box.writeSettings(settings);
      writeWish(box.repo, 'refused', [{ validation: 'true', provider }]);
      const { code, stderr } = await create('refused', ...flags);
      assert.notEqual(code, 0);
      return stderr;
    };
    const missing = { providers: { gemini: { command: 'no-gemini' } } };
    const own = { providers: { goose: { acp: ['node'] } } };
    assert.match(await refusal('Gemni', {}), /WISH\.md:\d+: .*Did you mean "gemini"/);
    assert.match(
      await refusal('Gemini CLI', missing),
      /start group 1\. Gemini CLI was not found.*npm install/,
    );
    assert.match(
      await refusal('claude', { ...missing, wishes: { reviewer: { provider: 'gemini' } } }),
      /start its reviewer\. Gemini CLI was not found.*wishes\.reviewer\.provider/,
    );
    assert.match(await refusal('claude', own, '--reviewer-provider', 'goose'), /can't make goose ask/);
    assert.match(await refusal('claude', {}, '--reviewer-provider', 'nobody'), /no provider "nobody"/);
    assert.deepEqual(
      [await box.json(['team', 'ls', '--all']), box.git(['branch', '-l', 'team/*'])],
      [[], ''],
    );
  });

  it('names its providers to the person who lets an agent start it', async () => {
    box.writeSettings({ permissions: { allow: ['Bash(genie team create:*)'] } });
    writeWish(box.repo, 'asked', [{ validation: 'true', provider: 'copilot' }]);
    await spawnIdle(box, 'starter', 'claude');
    box.model.on('start it', shell('genie team create asked --wish asked --reviewer-provider codex'));
    await tell(box, 'starter', 'start it');
    const approval = await waitFor('the request', async () => (await box.json(['approval', 'list']))[0]);
    assert.match(JSON.stringify(approval), /Copilot CLI: group 1\\nCodex: reviewer/);
    await box.json(['kill', 'starter']);
  });

  it('is built by Claude Code and OpenCode, reviewed by Gemini CLI, and reaches its pull request', async () => {
    box.writeSettings({ wishes: { reviewer: { provider: 'gemini', model: 'gemini-2.5-pro' } } });
    writeWish(box.repo, 'mixed', [
      { validation: 'test -f tea.txt', provider: 'Claude Code' },
      { validation: 'test -f cake.txt', provider: '`OpenCode`' },
    ]);
    box.model.on(on('claude', /is group 1 of/), writeFile('tea.txt', 'Green tea\n'), done('Brewed it'));
    // It rests without a signal at first.
    box.model.on(on('opencode', /is group 2 of/), writeFile('cake.txt', 'Salt cake\n'), say('Baked.'));
    box.model.on(
      on('opencode', /ended your turn without a signal/),
      shell('genie done --summary "Baked it"'),
    );
    box.model.on(
      on('opencode', /Fix these findings[^]*too salty/),
      writeFile('sugar.txt', 'Sugar\n'),
      done(),
    );
    box.model.on(
      on('gemini', /Review commit/),
      ({ latest }) => shell(/`(git diff \w+ HEAD)`/.exec(latest)![1]),
      ({ toolResults }) => {
        const diff = toolResults.at(-1)!.text;
        if (!/\+Salt cake[^]*\+Green tea/.test(diff)) return verdict('BLOCKED', `No diff: ${diff}`);
        return diff.includes('+Sugar')
          ? shell('genie verdict SHIP')
          : verdict('FIX-FIRST', 'Group 2: too salty');
      },
    );
    const { stdout, stderr } = await create('mixed', '--model', 'haiku');
    const agents = /Claude Code: group 1; OpenCode: group 2; Gemini CLI \(gemini-2\.5-pro\): reviewer/;
    assert.match(stdout, agents, stderr);

    await waitForStatus(box, 'mixed', ({ reviews }) => reviews.length > 0);
    const { phase, reason, sandboxed, groups, fixes, reviews } = await waitForEnd(box, 'mixed');
    assert.deepEqual([phase, reason, sandboxed], ['done', null, true]);
    assert.deepEqual(
      [...groups, ...fixes, ...reviews].map(({ provider }) => provider),
      ['claude', 'opencode', 'opencode', 'gemini', 'gemini'],
    );
    const modelsOf = (provider: string) => [
      ...new Set(box.model.requestsFor(on(provider, /group \d of|Review commit/)).map(({ model }) => model)),
    ];
    assert.deepEqual([modelsOf('opencode'), modelsOf('gemini')], [['first'], ['gemini-2.5-pro']]);
    assert.match(modelsOf('claude').join(), /haiku/);
    assert.equal(box.git(['show', `${github.headOf(1)}:sugar.txt`]), 'Sugar');

    const [{ body }] = github.pullRequests;
    assert.match(body, /Built by Claude Code on \S*haiku\S* \(1\), OpenCode \(2, fix-1\)\./);
    assert.match(body, /Reviewed by Gemini CLI on gemini-2\.5-pro \(reviewer-1, reviewer-2\)\./);
    assert.match(body, /## Cost\n\nAt least [\d,]+ tokens/);
    assert.match((await box.genie(['status', 'mixed'])).stdout, /engineer-2 on opencode[^]*on gemini/);
    assert.match(
      (await box.genie(['report', '--full'])).stdout,
      /Built by Claude Code and OpenCode, reviewed by Gemini CLI/,
    );
    const members: any[] = await box.json(['ls', '--all', '--team', 'mixed']);
    const { spent, usageIsLowerBound } = await box.json(['budget', '--team', 'mixed']);
    assert.ok(members.every(({ tokens }) => tokens > 0));
    assert.deepEqual(
      [spent.tokens, usageIsLowerBound],
      [members.reduce((sum, { tokens }) => sum + tokens, 0), true],
    );
  });

  it('is led by OpenCode, built by Gemini CLI and Copilot CLI, and reviewed by Copilot CLI', async () => {
    box.writeSettings({});
    writeWish(box.repo, 'others', [
      { validation: 'test -f gemini.txt', provider: 'gemini' },
      { validation: 'test -f copilot.txt', provider: 'GitHub Copilot' },
    ]);
    for (const provider of ['gemini', 'copilot']) {
      const file = `${provider}.txt`;
      const commit = shell(`git add ${file} && git commit -m "Add ${file}"`);
      // The brief spells the signal as a command, so a model may well run it.
      const signal = shell('genie done --summary "Added it"');
      box.model.on(on(provider, /Your assignment is/), writeFile(file, 'Here\n'), commit, signal);
    }
    box.model.on(on('copilot', /Review commit/), shell('git log --oneline'), shell('genie verdict SHIP'));
    const { code, stderr } = await create(
      'others',
      '--provider',
      'opencode',
      '--reviewer-provider',
      'copilot',
    );
    assert.equal(code, 0, stderr);
    const { phase, reason, credits } = await waitForEnd(box, 'others');
    assert.deepEqual([phase, reason], ['done', null]);
    assert.deepEqual(credits, { builtBy: ['Gemini CLI', 'Copilot CLI'], reviewedBy: ['Copilot CLI'] });
    assert.match(box.git(['log', '--format=%s', 'team/others']), /Add gemini\.txt/);
    assert.equal(box.git(['diff', '--name-only', 'main', 'team/others']), 'copilot.txt\ngemini.txt');
  });
});
