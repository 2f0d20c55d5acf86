import assert from 'node:assert/strict';
import { existsSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  ask,
  askingModel,
  converse,
  fail,
  gate,
  killAll,
  killController,
  press,
  pressUntil,
  PROVIDERS,
  say,
  screenOf,
  shell,
  spawnIdle,
  tell,
  unasked,
  usageLimit,
  useSandbox,
  waitFor,
  waitForScreen,
  watchActivities,
} from '../rig';

for (const provider of PROVIDERS) {
  describe(`the status of a ${provider} agent`, () => {
    const box = useSandbox();
    const inRepo = (name: string) => path.join(box.repo, name);
    afterEach(() => killAll(box));

    it('leaves working after Esc, an API error and a usage limit', async () => {
      const agent = await spawnIdle(box, 'a', provider);
      const held = gate(say('never'), { preface: 'Thinking aloud\n' });
      box.model.on('Think long', held);
      await tell(box, 'a', 'Think long');
      await held.reached();
      assert.equal((await box.agent('a')).activity, 'working');
      await press(box, agent, 'Escape');
      await box.waitForAgent('a', { activity: 'done' });

      box.model.on('Break', fail(401, { message: 'The model fell over' }));
      await tell(box, 'a', 'Break');
      const broken = await box.waitForAgent('a', { activity: 'needs-you', reason: 'error' });
      assert.match(broken.prompt!.text, /fell over|high demand/);
      await killController(box);
      assert.deepEqual((await box.agent('a')).prompt, broken.prompt);
      await converse(box, 'a', 'Try again');

      box.model.on('Use it up', usageLimit());
      await tell(box, 'a', 'Use it up');
      await box.waitForAgent('a', { activity: 'needs-you', reason: 'limit' });
    });

    it('needs you for an approval, until it is answered in the pane', async () => {
      const agent = await spawnIdle(box, 'a', provider);
      box.model.on(
        'Make a file',
        shell('touch begun; until [ -e end ]; do sleep 0.1; done', { escalate: true }),
      );
      await tell(box, 'a', 'Make a file');
      const { prompt } = await box.waitForAgent('a', { activity: 'needs-you', reason: 'approval' });
      assert.match(prompt!.text, /touch begun/);
      assert.match(prompt!.options[0], /^Yes/);
      assert.match(prompt!.options.at(-1)!, /^No/);

      await pressUntil(box, agent, '1', () => existsSync(inRepo('begun')));
      // No hook fires before the command ends.
      await box.waitForAgent('a', { activity: 'working', reason: null, prompt: null });
      writeFileSync(inRepo('end'), '');
      await box.waitForAgent('a', { activity: 'done' });
    });

    it('needs you for a question, in plan mode', async () => {
      box.model.on('Plan it', ask('Which store?', ['Postgres', 'SQLite']));
      await box.json([
        'spawn',
        'a',
        'Plan it',
        '--provider',
        provider,
        '--plan-mode',
        ...askingModel(provider),
      ]);
      const agent = await box.waitForAgent('a', { activity: 'needs-you', reason: 'question' });
      assert.match(agent.prompt!.text, /Which store\?/);
      assert.deepEqual(agent.prompt!.options.slice(0, 2), ['Postgres', 'SQLite']);
      await pressUntil(box, agent, '2', async () => (await box.agent('a')).activity !== 'needs-you');
      await box.waitForAgent('a', { activity: 'done' });
    });

    it('is not done while background work runs', async () => {
      const agent = await spawnIdle(box, 'a', provider, ...unasked(provider));
      const watcher = await watchActivities(box);
      writeFileSync(inRepo('job.sh'), 'until [ -e finished ]; do sleep 0.1; done');
      box.model.on('Run the job', shell('sh job.sh', { background: true }), say('The job is running'));
      await tell(box, 'a', 'Run the job');
      await waitForScreen(box, agent, 'The job is running');
      await tell(box, 'a', 'Mail still arrives');
      await box.model.waitForRequest('Mail still arrives');
      assert.deepEqual(watcher.of('a'), ['working']);
      writeFileSync(inRepo('finished'), '');
      await box.waitForAgent('a', { activity: 'done' });
      watcher.close();
    });

    it('takes no words in a reply for a dialog, and a watcher misses no done', async () => {
      await spawnIdle(box, 'a', provider);
      const watcher = await watchActivities(box);
      const dialog =
        'Trust this folder?\nWould you like to run the following command?\nDo you want to proceed?\n\n❯ 1. Yes\n› 2. No\n\nenter to confirm · esc to cancel';
      box.model.on('Quote', say(dialog));
      for (const round of [1, 2, 3])
        await tell(box, 'a', `Quote ${round}`).then(() =>
          waitFor('done', () => watcher.of('a').length === 2 * round),
        );
      await converse(box, 'a', 'And now?');
      assert.deepEqual(await watcher.upTo('a', 'done'), Array(4).fill(['working', 'done']).flat());
      watcher.close();
    });
  });

  describe(`a ${provider} agent in a repository that nobody has trusted`, () => {
    const box = useSandbox({ providerTrust: false });

    it('waits at the trust dialog with its prompt held, and goes on after `genie trust`', async () => {
      const first = '--help\tHello there\n/clear \\';
      await box.json(['spawn', 'a', '--provider', provider, '--', first]);
      const agent = await box.waitForAgent('a', { activity: 'needs-you', reason: 'dialog' });
      assert.match(agent.prompt!.text, /Trust this (folder|repository)\?/);
      assert.equal(agent.prompt!.options.length, 2);
      const waiting = await box.genie(['send', 'Second', '--to', 'a', '--wait', '--timeout', '500']);
      assert.equal(waiting.code, 3);
      assert.equal(box.model.requests.length, 0);

      await box.json(['trust']);
      const { userTexts } = await box.model.waitForRequest('Second');
      assert.match(userTexts.join('\n'), /Hello there[^]*Second/);
      assert.equal(userTexts.join('\n').split(first).length, 2);
      assert.equal((await box.agent('a')).pid, agent.pid);
    });

    it("starts a team's lead in its worktree with no dialog, once trusted", async () => {
      const repo = box.makeRepo('my app.v2 #(touch hacked)');
      const watcher = await watchActivities(box);
      await box.json(['team', 'create', 'auth', '--provider', provider, '--trust'], { cwd: repo });
      const lead = await box.waitForAgent('auth/team-lead', { activity: 'idle' });
      const [team] = await box.json(['team', 'ls'], { cwd: repo });
      assert.deepEqual([lead.cwd, team.members], [team.worktree, ['team-lead']]);

      const engineer = await box.json(['spawn', 'engineer', '--team', 'auth', '--provider', provider], {
        cwd: repo,
      });
      assert.deepEqual([engineer.team, engineer.cwd], ['auth', team.worktree]);
      await box.json(['send', 'For the lead', '--team', 'auth', '--wait']);
      assert.match((await box.model.waitForRequest('For the lead')).system, /in the team "auth"/);
      assert.equal(existsSync(path.join(repo, 'hacked')), false);
      watcher.close();
    });
  });
}

describe('a dialog that opens unasked at rest', () => {
  const box = useSandbox({ autoModeOffer: true });

  it('needs you, and mail does not accept its default', async () => {
    await box.json(['spawn', 'a']);
    const agent = await box.waitForAgent('a', { activity: 'needs-you', reason: 'dialog' });
    assert.match(agent.prompt!.text, /auto mode your default/);
    const receipt = await box.json(['send', 'Are you there?', '--to', 'a']);
    assert.deepEqual([receipt.state, receipt.detail], ['queued', 'Waiting for a dialog to be answered.']);

    // By the screen: the row lags, and one more Esc would end the mail's turn.
    await pressUntil(
      box,
      agent,
      'Escape',
      async () => !/auto mode your default/.test(await screenOf(box, agent)),
    );
    await box.waitForAgent('a', ({ activity }) => activity !== 'needs-you');
    await box.model.waitForRequest('Are you there?');
    await waitForScreen(box, agent, 'manual mode');
  });
});

describe('agents at rest', () => {
  const box = useSandbox();
  /** Longer than any of the controller's rounds. */
  const QUIET_MS = 2500;

  it('cost the controller no program and no tmux command', async () => {
    const started = path.join(box.root, 'started');
    for (const name of ['git', 'tmux']) {
      const real = readlinkSync(path.join(box.bin, name));
      box.putScript(name, `echo "$PPID ${name} $*" >> ${started}\nexec ${real} "$@"`);
    }
    await Promise.all(PROVIDERS.map((provider) => spawnIdle(box, provider, provider)));
    const { pid } = await box.json(['controller', 'status']);
    const client = await box.tmux(['list-clients', '-F', '#{client_name}']);
    const linesOf = (text: string, wanted: RegExp) => text.split('\n').filter((line) => wanted.test(line));
    const effort = async () => ({
      programs: linesOf(readFileSync(started, 'utf8'), new RegExp(`^${pid} `)),
      // The server's log has the newest first, and each of the controller's requests ends in a fresh id.
      command: linesOf(await box.tmux(['show-messages']), new RegExp(`${client} command: `))[0],
    });
    const quiet = await waitFor('a stretch without either', async () => {
      const before = await effort();
      await sleep(QUIET_MS);
      return isDeepStrictEqual(await effort(), before) && before;
    });
    assert.ok(quiet.programs.length > 0 && quiet.command, 'the start of the agents left no trace');
  });
});
