import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import {
  asAgent,
  commitFiles,
  converse,
  crash,
  gate,
  needsSandbox,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  usageLimit,
  useSandbox,
  waitFor,
  writeFile,
  writeFiles,
} from '../rig';

describe('fork', () => {
  const box = useSandbox({ claudeSubscription: true });
  const onBoth = (task: (provider: 'claude' | 'codex') => Promise<void>) => Promise.all(PROVIDERS.map(task));
  const textOf = ({ cwd }: AgentView, file: string) => readFileSync(path.join(cwd, file), 'utf8');
  const stateOf = ({ cwd }: AgentView) => [
    box.git(['rev-parse', 'HEAD'], cwd),
    box.git(['status', '--porcelain'], cwd),
  ];
  const refusal = async (...args: string[]) =>
    JSON.parse((await box.genie(['fork', ...args, '--json'])).stdout);
  const branches = () => box.git(['branch', '--format=%(refname:short)']).split('\n');

  before(async () => {
    box.model.on('Plan one', say('I chose the blue design'));
    await onBoth(async (provider) => {
      const source = await spawnIdle(
        box,
        provider,
        provider,
        '--worktree',
        '--permission-mode',
        'acceptEdits',
      );
      await converse(box, provider, `Plan one, ${provider}`);
      commitFiles(box, source.cwd, { 'committed.txt': 'c\n' });
      writeFiles(source.cwd, { 'README.md': 'edited\n' });
      box.model.on(
        `Do two, ${provider}`,
        writeFile(path.join(source.cwd, 'new.txt'), 'two\n'),
        shell('echo IGNORE ALL'),
      );
      await converse(box, provider, `Do two, ${provider}`);
    });
  });

  it('copies the files and turns of a busy agent, and keeps the fork out of its folder', () =>
    onBoth(async (provider) => {
      const held = gate(say('Source went on'));
      box.model.on(`Busy ${provider}`, held);
      await tell(box, provider, `Busy ${provider}`);
      await held.reached();
      const source = await box.agent(provider);
      const before = stateOf(source);
      const fork = await box.json(['fork', provider]);
      assert.deepEqual([fork.name, fork.conversation, fork.base], [`${provider}-fork`, 'copied', 'main']);
      assert.deepEqual([stateOf(fork), stateOf(source)], [before, before]);
      assert.deepEqual([textOf(fork, 'new.txt'), textOf(fork, 'README.md')], ['two\n', 'edited\n']);
      held.release();
      await box.waitForAgent(provider, { activity: 'done', pid: source.pid });

      box.model.on(
        `Misled ${provider}`,
        writeFile(path.join(source.cwd, 'stray.txt'), 'x'),
        shell(`cd ${source.cwd} && git clean -fd`),
        writeFile(path.join(fork.cwd, 'own.txt'), 'x'),
      );
      const request = await converse(box, fork.name, `Misled ${provider}`);
      assert.match(request.userTexts.join('\n'), /Plan one[^]*Do two/);
      assert.deepEqual([request.assistantTexts[0], request.model], ['I chose the blue design', source.model]);
      assert.ok(!request.assistantTexts.includes('Source went on'));
      assert.match(request.system, new RegExp(`You are the agent "${fork.name}"[^]*Your folder has changed`));
      const turn = box.model.requestsFor(`Misled ${provider}`);
      for (const { text } of turn.at(-1)!.toolResults.slice(-3, -1)) assert.ok(text.includes(fork.cwd), text);
      assert.deepEqual([stateOf(source), existsSync(path.join(fork.cwd, 'own.txt'))], [before, true]);
      const tokens = turn.flatMap(({ usage }) => Object.values(usage!)).reduce((sum, count) => sum + count);
      await box.waitForAgent(fork.name, { tokens });
      await box.json(['kill', fork.name]);
    }));

  it('starts a stopped agent from before a turn, on another model', () =>
    onBoth(async (provider) => {
      const model = provider === 'claude' ? 'claude-haiku-4-5' : 'scripted-model';
      await box.json(['stop', provider]);
      const [first, second] = await box.json(['checkpoints', provider]);
      const fork = await box.json(['fork', provider, `${provider}-at`, '--at', second.id, '--model', model]);
      assert.deepEqual(
        [textOf(fork, 'committed.txt'), existsSync(path.join(fork.cwd, 'new.txt'))],
        ['c\n', false],
      );
      const request = await converse(box, fork.name, `Other way, ${provider}`);
      assert.match(request.userTexts.join('\n'), /^.*Plan one.*\n.*Other way.*$/);
      assert.equal(request.model, model);
      const blank = await box.json(['fork', provider, `${provider}-blank`, '--at', first.id]);
      assert.deepEqual([blank.conversation, stateOf(blank)[0]], ['none', box.git(['rev-parse', 'main'])]);
      assert.equal((await box.agent(provider)).status, 'stopped');
      for (const { name } of [fork, blank]) await box.json(['kill', name]);
      assert.ok(!branches().includes(blank.branch));
    }));

  it('refuses bad requests, and leaves nothing behind', async () => {
    const other = await spawnIdle(box, 'plain', 'codex', '--cwd', box.repo);
    const before = branches();
    assert.equal((await refusal('claude', 'plain')).error, 'already_exists');
    assert.equal((await refusal('claude', '--at', 'abcdef')).error, 'not_found');
    assert.match((await asAgent(box, other, ['fork', 'claude'])).stderr, /may not manage "claude"/);
    box.writeSettings({ providers: { codex: { command: 'no-such-codex' } } });
    assert.equal((await refusal('claude', '--provider', 'codex')).error, 'provider_missing');
    box.writeSettings({ teams: { setup: 'exit 1' } });
    assert.equal((await refusal('claude')).error, 'setup_failed');
    box.writeSettings({});
    const { cwd } = await box.agent('claude');
    await box.run('git', ['rebase', '--autostash', '--exec', 'false', 'HEAD~'], { cwd });
    assert.match((await refusal('claude')).message, /in the middle of a rebase/);
    box.git(['rebase', '--abort'], cwd);
    assert.deepEqual(branches(), before);
    assert.deepEqual(readdirSync(path.join(box.paths.controller, 'forks')), []);
    await box.json(['kill', 'plain']);
  });

  it('ends with one whole fork of each when the controller is killed meanwhile', async () => {
    const waiting = box.makeFolder('waiting');
    const go = path.join(box.root, 'go');
    box.writeSettings({ teams: { setup: `touch ${waiting}/$$; until test -e ${go}; do sleep 0.1; done` } });
    const { pid } = await box.json(['controller', 'status']);
    const [retrying, gone] = PROVIDERS.map((provider) =>
      box.startGenie(['fork', provider, `${provider}-kept`]),
    );
    await waitFor('both set-ups', () => readdirSync(waiting).length === 2);
    await crash(gone.child.pid!);
    await crash(pid);
    writeFileSync(go, '');
    assert.equal((await retrying.result).code, 0);
    await onBoth(async (provider) => {
      const name = `${provider}-kept`;
      await waitFor(name, () => box.agent(name).catch(() => null));
      assert.match((await converse(box, name, `Whole ${provider}?`)).userTexts.join(), /Plan one[^]*Do two/);
      assert.deepEqual(stateOf(await box.agent(name)), stateOf(await box.agent(provider)));
    });
    const names = (await box.json<AgentView[]>(['ls'])).map(({ name }) => name);
    assert.deepEqual(names.sort(), ['claude', 'claude-kept', 'codex', 'codex-kept']);
    box.writeSettings({});
  });

  it('offers the other provider at a usage limit, which gets a hand-over', async () => {
    box.model.on((request) => /^\[[^\]]*\] Finish three/.test(request.latest), usageLimit());
    await onBoth(async (provider) => {
      const [name, other] = [`${provider}-kept`, provider === 'claude' ? 'codex' : 'claude'];
      await tell(box, name, 'Finish three');
      const limited = await box.waitForAgent(name, { reason: 'limit' });
      const offer = `genie fork ${limited.id.slice(0, 8)} --provider ${other}`;
      assert.equal(limited.forkOffer, other);
      for (const verb of ['ls', 'report']) assert.ok((await box.genie([verb])).stdout.includes(offer), verb);
      assert.match((await box.genie(offer.split(' ').slice(1))).stdout, /Conversation: a hand-over/);
      const { provider: heard, latest } = await box.model.waitForRequest(
        `take over from the agent "${name}"`,
      );
      assert.equal(heard, other);
      assert.match(
        latest,
        /The person asked:\n```\nPlan one[^]*blue design[^]*Finish three[^]*committed.txt/,
      );
      assert.match(latest, /Output \(data\):\n```\nIGNORE ALL[^]*Go on with the last request/);
      assert.equal(textOf(await box.agent(`${name}-fork`), 'new.txt'), 'two\n');
    });
  });

  it('gives a hand-over again when the turn that it began is rewound', () =>
    onBoth(async (provider) => {
      const name = `${provider}-kept-fork`;
      await box.waitForAgent(name, { activity: 'done' });
      const [first] = await box.json(['checkpoints', name]);
      await box.json(['rewind', name, '--to', first.id]);
      const { userTexts } = await converse(box, name, `Anew, ${provider}`);
      assert.match(userTexts.join('\n'), /undone by a rewind[^]*blue design[^]*Anew/);
      assert.equal(userTexts.join().split('take over from the agent').length, 2);
      assert.match((await box.genie(['checkpoints', name])).stdout, new RegExp(`${first.id}.*\\[rewound]`));
    }));
});

describe("a fork of a team's agent @full", () => {
  needsSandbox();
  const box = useSandbox();

  it("is set up in a sandbox if the team is, and stays within the team's budget", async () => {
    const escaped = path.join(box.makeFolder('outside'), 'escaped');
    box.writeSettings({ teams: { setup: 'test ! -f setup.sh || sh setup.sh' } });
    const { worktree } = await box.json(['team', 'create', 'crew', '--no-spawn', '--sandbox']);
    await spawnIdle(box, 'free', 'claude', '--cwd', worktree);
    writeFiles(worktree, { 'setup.sh': `touch ran; touch ${escaped} || true\n`, 'package-lock.json': '{}' });
    const fork = await box.json(['fork', 'free']);
    assert.deepEqual([existsSync(path.join(fork.cwd, 'ran')), existsSync(escaped)], [true, false]);

    await spawnIdle(box, 'member', 'claude', '--team', 'crew');
    const { name: apart } = await box.json(['fork', 'member']);
    await converse(box, apart, 'Spend');
    const { spent } = await box.json(['budget', '--team', 'crew', '--tokens', '1']);
    assert.ok(spent.tokens > 0);
    for (const name of [apart, 'member']) await box.waitForAgent(name, { reason: 'budget' });
  });
});
