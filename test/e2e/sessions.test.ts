import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  ask,
  CLI,
  crash,
  gate,
  killAll,
  killController,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  tool,
  unasked,
  useSandbox,
  waitFor,
  type ModelRequest,
} from '../rig';

describe('genie sessions', () => {
  const box = useSandbox();
  const sessions = (...args: string[]) => box.json(['sessions', ...args]);
  const failure = async (...args: string[]) => {
    const { code, stdout } = await box.genie(['sessions', ...args, '--json']);
    const { error, schema_version } = JSON.parse(stdout);
    assert.equal(schema_version, 1);
    return [code, error];
  };
  function watch(...flags: string[]) {
    const watcher = box.startGenie(['sessions', 'watch', '--json', ...flags]);
    const events = () =>
      watcher.output.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    return {
      ...watcher,
      events,
      count: (count: number) =>
        waitFor(`${count} events`, () => events().length >= count, {
          explain: async () => watcher.output.stdout,
        }),
    };
  }
  afterEach(async () => {
    box.writeSettings({});
    await killAll(box);
  });

  for (const provider of PROVIDERS) {
    const other = provider === 'claude' ? 'codex' : 'claude';

    it(`lets ${provider} spawn a ${other} sibling, send with --wait and read the reply, unasked`, async () => {
      const linkIn = ({ toolResults }: ModelRequest) =>
        /genie:\/\/session\/[\w-]+/.exec(toolResults[0].text)![0];
      const steps =
        provider === 'claude'
          ? [
              shell('genie sessions spawn "Hello sibling" --agent codex --json'),
              (request: ModelRequest) =>
                shell(`genie sessions send ${linkIn(request)} "What is 6 x 7?" --wait --json`),
            ]
          : [
              tool('mcp__genie__sessions_spawn', { prompt: 'Hello sibling', agent: 'claude' }),
              (request: ModelRequest) =>
                tool('mcp__genie__sessions_send', {
                  link: linkIn(request),
                  text: 'What is 6 x 7?',
                  wait: true,
                }),
              tool('mcp__genie__send', { to: 'user', text: 'It is 42' }),
            ];
      box.model.on('Delegate', ...steps, say('Delegated'));
      box.model.on('6 x 7', ({ provider: answering }) => say(`${answering} says 42`));
      const { reply } = await sessions('spawn', 'Delegate', '--agent', provider, '--wait');
      assert.equal(reply, 'Delegated', await box.explain(provider));
      const { toolResults } = box.model.requestsFor('Delegate').at(-1)!;
      assert.match(toolResults[1].text, new RegExp(`reply\\\\?":\\\\?"${other} says 42`));
      assert.equal((await box.agent(other)).parent, (await box.agent(provider)).id);
      if (provider === 'codex') assert.equal((await box.json(['inbox'])).at(-1).body, 'It is 42');
    });

    it(`waits for the very turn that it started in ${provider}, with cursors, and is watched`, async () => {
      const first = await sessions('spawn', 'First', '--agent', provider, '--wait');
      assert.deepEqual(
        [first.ok, first.schema_version, first.status, first.cursor, first.reply],
        [true, 1, 'done', 0, 'ok'],
      );
      const { target: link, transcript } = first;
      assert.deepEqual((await sessions('list')).sessions, [
        { link, id: link.split('/').at(-1), title: provider, agent: provider, status: 'done', transcript },
      ]);
      const watcher = watch();
      await watcher.count(1);

      const held = gate(say('The slow reply'));
      box.model.on(`Slow ${provider}`, held);
      box.model.on('Quick', say('The quick reply'));
      assert.deepEqual(await failure('send', link, `Slow ${provider}`, '--wait', '--timeout', '300'), [
        3,
        'timeout',
      ]);
      await held.reached();
      const waiting = sessions('send', link, 'Quick', '--wait');
      await waitFor('the second text', async () => (await box.json(['inbox', link, '--all'])).length === 3);
      held.release();
      const { reply, cursor, cursor_end: end } = await waiting;
      assert.equal(reply, 'The quick reply');
      assert.match(
        readFileSync(transcript, 'utf8').split('\n').slice(cursor, end).join('\n'),
        /The quick reply/,
      );
      assert.match((await sessions('read', link)).screen, /The quick reply/);

      await watcher.count(2);
      const [snapshot, done] = watcher.events();
      assert.deepEqual(
        [snapshot.snapshot, snapshot.status, done.snapshot, done.status, done.link],
        [true, 'done', undefined, 'done', link],
      );
      assert.ok(done.cursor_end > snapshot.cursor_end);
      watcher.child.kill('SIGINT');
      assert.equal((await watcher.result).code, 0);

      const never = gate();
      box.model.on('Never', never);
      const closed = failure('send', link, 'Never', '--wait');
      await never.reached();
      await sessions('close', link);
      assert.deepEqual(await closed, [1, 'session_closed']);
      assert.deepEqual((await sessions('list')).sessions, []);
    });

    it(`tells once that ${provider} has stalled, and not while a command prints`, async () => {
      const script = `i=0; until [ -e ../quiet-${provider} ]; do i=$((i+1)); echo $i | tee ../count-${provider}; sleep 0.2; done; until [ -e ../loud-${provider} ]; do sleep 0.2; done`;
      writeFileSync(path.join(box.root, 'work.sh'), script);
      box.model.on('Work', shell('sh ../work.sh'), gate());
      await spawnIdle(box, 'a', provider, ...unasked(provider));
      const watcher = watch('--state', 'stalled,working');
      await watcher.count(1);
      await tell(box, 'a', 'Work');
      const printed = () => Number(readFileSync(path.join(box.root, `count-${provider}`), 'utf8'));
      await waitFor('output', printed, { explain: () => box.explain('a') });
      box.writeSettings({ agents: { stallAfter: 2 } });
      await waitFor('output for over two stall periods', () => printed() > 25);
      assert.equal(watcher.events().length, 2);

      writeFileSync(path.join(box.root, `quiet-${provider}`), '');
      await watcher.count(3);
      assert.match(watcher.events()[2].evidence, /no change in the repository or the transcript/);
      writeFileSync(path.join(box.root, `loud-${provider}`), '');
      await watcher.count(5);
      assert.deepEqual(
        watcher.events().map(({ status }) => status),
        ['idle', 'working', 'stalled', 'working', 'stalled'],
      );
      await killController(box);
      assert.equal((await watcher.result).code, 2);
      assert.deepEqual(
        [watcher.events().at(-1).error, watcher.events().at(-1).schema_version],
        ['controller_lost', 1],
      );
    });
  }

  it('ends a wait at a question, answers it, and tells when the agent is gone or takes no text', async () => {
    box.model.on('Decide', ask('Which store?', ['Postgres', 'SQLite']), say('SQLite it is'));
    const agent = await spawnIdle(box, 'a', 'claude', '--no-auto-resume');
    const asked = await sessions('send', 'a', 'Decide', '--wait');
    assert.deepEqual([asked.status, asked.prompt.options[1]], ['needs-you', 'SQLite']);
    assert.equal((await sessions('send', 'a', '2', '--wait')).reply, 'SQLite it is');

    const { session } = await box.agent('a');
    assert.equal((await sessions('send', 'a', '/clear', '--wait')).reply, '');
    await box.waitForAgent('a', (now) => now.session !== session);

    const held = gate();
    box.model.on('Doomed', held);
    const doomed = failure('send', 'a', 'Doomed', '--wait');
    await held.reached();
    await crash(agent.pid!);
    assert.deepEqual(await doomed, [1, 'agent_gone']);
  });

  it('waits through a crash for the turn that goes on, and runs a raw line in Codex', async () => {
    const held = gate();
    box.model.on('Fragile', held);
    box.model.on('go on with your task', say('Recovered'));
    const agent = await spawnIdle(box, 'a', 'codex');
    const waiting = sessions('send', 'a', 'Fragile', '--wait');
    await held.reached();
    // Unless the prompt is written down, it is delivered again and the reply is to that.
    const { transcript } = await box.agent('a');
    await waitFor('the prompt in the transcript', () =>
      readFileSync(transcript!, 'utf8').includes('Fragile'),
    );
    await crash(agent.pid!);
    assert.equal((await waiting).reply, 'Recovered');
    await sessions('send', 'a', ' !touch from-raw-line');
    await waitFor('the command to run', () => existsSync(path.join(box.repo, 'from-raw-line')));
  });

  it('versions every failure', async () => {
    for (const args of [
      [],
      ['frob'],
      ['send'],
      ['list', '--frob'],
      ['watch', '--state', 'x'],
      ['run', 'x', '--timeout', '1'],
    ])
      assert.deepEqual(await failure(...args), [2, 'usage']);
    const { stdout } = await box.genie(['--json', 'sessions', 'run', '-'], {
      input: 'x'.repeat(2 ** 20 + 9),
    });
    assert.deepEqual([JSON.parse(stdout).error, JSON.parse(stdout).schema_version], ['limit_exceeded', 1]);
  });

  it('lets a sandboxed Codex agent watch, and keeps what happens between its calls', async () => {
    const watching = (input: object) => tool('mcp__genie__sessions_watch', input);
    const [between, last] = [gate(watching({})), gate(watching({}))];
    box.model.on('Keep watch', watching({ timeoutMs: 200 }), between, last, say('Watched'));
    const turn = sessions('spawn', 'Keep watch', '--agent', 'codex', '--wait');
    const replyIn = ({ toolResults }: ModelRequest) => toolResults.at(-1)!.text.replaceAll('\\', '');
    assert.match(
      replyIn(await between.reached()),
      /"ok":true,"schema_version":1,"events":\[\],"timed_out":true/,
    );

    const first = await sessions('run', 'true', '--wait');
    await sessions('close', first.target);
    between.release();
    assert.ok(
      replyIn(await last.reached()).includes(
        `"events":[{"link":"${first.target}","status":"done","title":"shell"}]`,
      ),
    );

    await killController(box);
    last.release();
    const second = await sessions('run', 'true', '--wait');
    assert.equal((await turn).reply, 'Watched');
    const reply = replyIn(box.model.requestsFor('Keep watch').at(-1)!);
    assert.deepEqual([reply.includes(first.target), reply.includes(second.target)], [false, true]);
  });

  it('reports text that has no effect', async () => {
    const agent = await spawnIdle(box, 'a', 'claude');
    // tmux would continue a stopped process; a pane that takes no input is as deaf.
    await box.tmux(['select-pane', '-d', '-t', agent.pane!]);
    assert.deepEqual(await failure('send', 'a', 'Anyone there?', '--wait'), [1, 'prompt_stalled']);
  });

  it('sends a watcher heartbeats through a silence, in JSON alone', async () => {
    const fast = ['--require', require.resolve('../rig/fast-clock.cjs'), CLI, 'sessions', 'watch'];
    const [plain, json] = [fast, [...fast, '--json']].map((args) => box.start(process.execPath, args));
    await waitFor('many heartbeats', () => json.output.stdout.split('\n').length > 20);
    json.child.kill('SIGINT');
    plain.child.kill('SIGINT');
    const { code, stdout } = await json.result;
    assert.deepEqual([code, [...new Set(stdout.trim().split('\n'))]], [0, ['{"heartbeat":true}']]);
    assert.equal((await plain.result).stdout, '');
  });

  it('runs a command in a terminal that stays for a person, and focuses it', async () => {
    const ran = await sessions('run', 'echo "six $((2 * 3))"; exit 3', '--wait');
    assert.deepEqual([ran.status, ran.exit_code], ['done', 3]);
    assert.match(ran.screen, /^six 6$/m);
    assert.match((await sessions('send', ran.target, 'echo $((6 * 7))', '--wait')).screen, /^42$/m);

    const { pane } = await box.agent('shell');
    await sessions('run', 'true');
    await box.tmux(['select-pane', '-t', (await box.agent('shell-2')).pane!]);
    await sessions('focus', ran.target);
    assert.equal(
      await box.tmux(['display-message', '-p', '-t', pane!, '#{pane_active}#{window_active}']),
      '11',
    );
    assert.deepEqual(await failure('close', ran.target, 'nobody'), [1, 'not_found']);
    assert.equal((await sessions('list')).sessions.length, 2);
  });
});
