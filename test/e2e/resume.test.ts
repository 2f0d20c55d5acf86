import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  converse,
  crash,
  draft,
  gate,
  isAlive,
  killAll,
  killController,
  press,
  pressUntil,
  PROVIDER_BIN,
  PROVIDERS,
  say,
  screenOf,
  spawnIdle,
  tell,
  useSandbox,
  waitFor,
  waitForScreen,
  watchActivities,
} from '../rig';

for (const provider of PROVIDERS) {
  describe(`the life of a ${provider} agent`, () => {
    const box = useSandbox();
    const remembers = async (name: string, question: string) =>
      (await converse(box, name, question)).userTexts.join('\n');
    /** A provider may call the model before it has written the prompt down. */
    const keptInTranscript = (name: string, text: string) =>
      waitFor(`"${text}" in the transcript`, async () => {
        const { transcript } = await box.agent(name);
        return readFileSync(transcript!, 'utf8').includes(text) && transcript!;
      });
    afterEach(async () => {
      box.writeSettings({});
      await killAll(box);
    });

    it('is spawned, prompted, stopped and resumed, with its own conversation among two in one folder', async () => {
      const watcher = await watchActivities(box);
      box.model.on('I am apple', say('Noted: apple'));
      const spawned = await box.genie(['spawn', 'engineer', 'I am apple', '--provider', provider]);
      assert.match(spawned.stdout + spawned.stderr, /Spawning engineer\.\.\./);
      assert.match(spawned.stdout, /Pane: +%\d+/);
      assert.equal(
        (await box.json(['spawn', 'engineer', 'I am pear', '--provider', provider])).name,
        'engineer-2',
      );
      const before = await box.waitForAgent('engineer', { activity: 'done', role: 'engineer' });
      await box.waitForAgent('engineer-2', { activity: 'done' });
      assert.match(
        (await box.model.waitForRequest('I am apple')).system,
        /You are the agent "engineer", in the role engineer/,
      );
      await keptInTranscript('engineer', 'I am apple');
      await waitForScreen(box, before, 'Noted: apple');

      const stopped = await box.genie(['stop', 'engineer']);
      assert.equal(stopped.stdout, `Stopped agent "engineer". Use 'genie resume engineer' to continue.\n`);
      assert.equal(isAlive(before.pid!), false);
      assert.match((await box.genie(['read', 'engineer', '--screen'])).stdout, /Noted: apple/);
      await box.json(['stop', 'engineer-2']);
      // A prompt that is an argument of the launch can be taken up before the agent was ever seen at rest.
      assert.match(
        (await watcher.upTo('engineer', 'stopped')).join(),
        /^starting,(idle,)?working,done,stopped$/,
      );
      watcher.close();

      assert.match((await box.genie(['resume', '--all'])).stdout, /Resumed 2 agents: engineer, engineer-2/);
      const [apple, pear] = await Promise.all([
        remembers('engineer', 'Who first?'),
        remembers('engineer-2', 'Who second?'),
      ]);
      assert.ok(apple.includes('I am apple') && !apple.includes('I am pear'), apple);
      assert.ok(pear.includes('I am pear') && !pear.includes('I am apple'), pear);
      assert.equal((await box.agent('engineer')).session, before.session);
    });

    it('is resumed without ever having had a turn, and never twice', async () => {
      await spawnIdle(box, 'quiet', provider);
      await box.json(['stop', 'quiet']);
      const [one, other] = await Promise.all([box.json(['resume', 'quiet']), box.json(['resume', 'quiet'])]);
      assert.equal(one.pid, other.pid);
      await box.waitForAgent('quiet', { activity: 'idle', pid: one.pid });
      await converse(box, 'quiet', 'A first word');
    });

    it('goes on working while the controller is dead, which then catches up', async () => {
      const held = gate(say('Finished alone'));
      box.model.on('Work alone', held);
      const agent = await spawnIdle(box, 'loner', provider);
      await tell(box, 'loner', 'Work alone');
      await held.reached();
      await killController(box);
      held.release();
      await waitFor('the reply', async () => (await screenOf(box, agent)).includes('Finished alone'));
      await box.waitForAgent('loner', { activity: 'done', pid: agent.pid, pane: agent.pane });
      assert.match(await remembers('loner', 'Still there?'), /Work alone/);
    });

    it('is resumed after SIGKILL, and told once to go on with its turn', async () => {
      const held = gate();
      box.model.on('Long task', held);
      const agent = await spawnIdle(box, 'victim', provider);
      await converse(box, 'victim', 'Remember plum');
      await tell(box, 'victim', 'Long task');
      await held.reached();
      await keptInTranscript('victim', 'Long task');
      const watcher = await watchActivities(box);
      await crash(agent.pid!);

      const request = await box.model.waitForRequest('go on with your task');
      assert.match(request.userTexts.join('\n'), /Remember plum/);
      await box.waitForAgent('victim', { activity: 'done' });
      assert.deepEqual(await watcher.upTo('victim', 'done'), ['starting', 'idle', 'working', 'done']);
      assert.equal(box.model.requestsFor('go on with your task').length, 1);
      watcher.close();
    });

    if (provider === 'claude') {
      it('gets mail again that its killed process had not yet written down, also when the controller dies too', async () => {
        const held = gate();
        box.model.on('Unkept task', held);
        const agent = await spawnIdle(box, 'forgetful', provider);
        await converse(box, 'forgetful', 'Remember pear');
        await tell(box, 'forgetful', 'Unkept task');
        await held.reached();
        const transcript = await keptInTranscript('forgetful', 'Unkept task');
        const log = readFileSync(transcript, 'utf8');
        writeFileSync(transcript, log.slice(0, log.lastIndexOf('\n', log.indexOf('Unkept task')) + 1));
        await killController(box);
        await crash(agent.pid!);
        held.release();
        await box.json(['controller', 'start']);

        const request = await waitFor('the notice', () =>
          box.model.requestsFor('go on with your task').find(({ system }) => system.includes('"forgetful"')),
        );
        assert.equal(request.userTexts.join('\n').match(/Unkept task/g)?.length, 1);
        await box.waitForAgent('forgetful', { activity: 'done' });
      });
    }

    const CUTS: Record<string, (log: string) => string> = {
      'is empty': () => '',
      'ends within its first line': (log) => log.slice(0, 30),
      'ends before the prompt': (log) => log.slice(0, log.lastIndexOf('\n', log.indexOf('Cut short')) + 1),
    };
    for (const [index, [state, cut]] of Object.entries(CUTS).entries()) {
      it(`gets its first mail again, once, after a kill that leaves a transcript that ${state}`, async () => {
        const [name, text] = [`early-${index}`, `Cut short ${index}`];
        const held = gate();
        box.model.on(text, held);
        const agent = await spawnIdle(box, name, provider);
        await tell(box, name, text);
        await held.reached();
        const transcript = await keptInTranscript(name, text);
        await killController(box);
        await crash(agent.pid!);
        writeFileSync(transcript, cut(readFileSync(transcript, 'utf8')));
        held.release();
        await box.json(['controller', 'start']);

        await box.waitForAgent(name, ({ pid, activity }) => pid !== agent.pid && activity === 'done');
        const memory = await remembers(name, `What came before ${index}?`);
        assert.equal(memory.split(text).length - 1, 1, memory);
      });
    }

    if (provider === 'claude' && existsSync('/dev/full')) {
      it('is resumed once a full disk has room again, and a command names the full disk', async () => {
        const agent = await spawnIdle(box, 'cramped', provider);
        const { pid: controller } = await box.json(['controller', 'status']);
        const nextWrite = path.join(box.paths.agents, agent.id, `launch.sh.${controller}.tmp`);
        symlinkSync('/dev/full', nextWrite);
        await crash(agent.pid!);
        await box.waitForAgent('cramped', ({ pid }) => pid && pid !== agent.pid);
        assert.equal(existsSync(nextWrite), false);

        await box.json(['stop', 'cramped']);
        symlinkSync('/dev/full', nextWrite);
        const refused = JSON.parse((await box.genie(['resume', 'cramped', '--json'])).stdout);
        assert.equal(refused.error, 'disk_full');
        assert.match(refused.message, /Free some space/);
      });
    }

    it('is resumed after tmux is gone, also with the controller, and no stale pane id hits a neighbour', async () => {
      await spawnIdle(box, 'early', provider);
      await box.json(['stop', 'early']);
      const first = await spawnIdle(box, 'survivor', provider);
      await converse(box, 'survivor', 'Remember fig');
      await keptInTranscript('survivor', 'Remember fig');
      const killTmux = async () => crash(Number(await box.tmux(['display-message', '-p', '#{pid}'])));

      await killTmux();
      const second = await box.waitForAgent(
        'survivor',
        ({ pid, activity }) => pid !== first.pid && activity === 'done',
      );
      assert.equal(isAlive(first.pid!), false);

      await killController(box);
      await killTmux();
      const third = await box.waitForAgent(
        'survivor',
        ({ pid, activity }) => pid !== second.pid && activity === 'done',
      );
      await box.json(['kill', 'early']);
      assert.match(await remembers('survivor', 'After the reboot'), /Remember fig/);
      assert.equal((await box.agent('survivor')).pid, third.pid);
    });

    it('follows its conversation through a fresh start', async () => {
      const agent = await spawnIdle(box, 'fresh', provider);
      await converse(box, 'fresh', 'Old topic');
      const { session } = await box.agent('fresh');
      await draft(box, agent, '/clear');
      await pressUntil(box, agent, 'Enter', async () => (await box.agent('fresh')).session !== session);
      await box.waitForAgent('fresh', { activity: 'idle' });
      await converse(box, 'fresh', 'New topic');
      await box.json(['stop', 'fresh']);
      await box.json(['resume', 'fresh']);
      const texts = await remembers('fresh', 'Which topic?');
      assert.ok(texts.includes('New topic') && !texts.includes('Old topic'), texts);
    });

    it('has failed after a crash loop, with its last screen', async () => {
      const wrapper = path.join(box.root, 'flaky');
      writeFileSync(wrapper, `#!/bin/sh\nexec ${PROVIDER_BIN}/${provider} "$@"\n`);
      chmodSync(wrapper, 0o755);
      box.writeSettings({ providers: { [provider]: { command: wrapper } } });
      const agent = await spawnIdle(box, 'looper', provider);
      const starts = path.join(box.root, 'starts');
      // tmux can drop what a pane prints in its last instant, so this waits for its answer to a query.
      const awaitTmux = "stty raw -echo; printf '\\033[5n'; head -c 4 >/dev/null";
      writeFileSync(
        wrapper,
        `#!/bin/sh\n[ -t 0 ] && echo >> ${starts}\necho "Broken install, start $(wc -l < ${starts})"\n${awaitTmux}\nexit 7\n`,
      );
      await crash(agent.pid!);

      const failed = await box.waitForAgent('looper', { status: 'failed', activity: null, pane: null });
      assert.match(failed.statusDetail!, /exited with code 7 after 3 resumes/);
      assert.match((await box.genie(['read', 'looper', '--screen'])).stdout, /Broken install, start +3/);
    });

    it('stays down after a clean exit, or with --no-auto-resume', async () => {
      const [quitter, manual] = await Promise.all([
        spawnIdle(box, 'quitter', provider),
        spawnIdle(box, 'manual', provider, '--no-auto-resume'),
      ]);
      await crash(manual.pid!);
      await draft(box, quitter, '/exit');
      await press(box, quitter, 'Enter');
      await box.waitForAgent('quitter', { status: 'stopped' });
      await box.waitForAgent('manual', { status: 'failed' });
    });

    it('says so when its folder is gone, and resumes once it is back', async () => {
      const folder = path.join(box.repo, 'short-lived');
      mkdirSync(folder);
      const agent = await spawnIdle(box, 'homeless', provider, '--cwd', folder);
      rmSync(folder, { recursive: true });
      await crash(agent.pid!);
      assert.match(
        (await box.waitForAgent('homeless', { status: 'failed' })).statusDetail!,
        /short-lived does not exist/,
      );
      const refused = await box.genie(['resume', 'homeless']);
      assert.equal(refused.code, 1);
      assert.match(refused.stderr, /short-lived does not exist.*Create it/);

      mkdirSync(folder);
      await box.json(['resume', 'homeless']);
      await box.waitForAgent('homeless', { activity: 'idle' });
    });

    it('is suspended when idle, unless it holds a draft, and mail wakes it', async () => {
      const [, drafter] = await Promise.all([
        spawnIdle(box, 'sleeper', provider),
        spawnIdle(box, 'drafter', provider),
      ]);
      await draft(box, drafter, 'half a thought');
      await converse(box, 'sleeper', 'Remember kiwi');
      box.writeSettings({ agents: { idleTimeout: 0.5 } });
      await box.waitForAgent('sleeper', { status: 'suspended', pane: null });
      box.writeSettings({});
      assert.equal((await box.agent('drafter')).status, 'running');
      assert.match(await remembers('sleeper', 'Wake up'), /Remember kiwi/);
    });
  });
}
