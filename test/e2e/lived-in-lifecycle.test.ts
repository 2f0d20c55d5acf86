import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  converse,
  gate,
  killAll,
  press,
  PROVIDERS,
  say,
  spawnIdle,
  tell,
  useSandbox,
  waitFor,
  waitForScreen,
  watchActivities,
  type Sandbox,
} from '../rig';
import { startSubagent } from '../rig/logs';

/** Gives both providers a Stop hook of the user's own, trusted as Codex's dialog would. */
function addStopHook(box: Sandbox, script: string): void {
  const command = path.join(box.root, 'stop-hook');
  writeFileSync(command, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const settings = path.join(box.home, '.claude/settings.json');
  const hooks = { Stop: [{ hooks: [{ type: 'command', command }] }] };
  writeFileSync(settings, JSON.stringify({ ...JSON.parse(readFileSync(settings, 'utf8')), hooks }));
  const config = path.join(box.home, '.codex/config.toml');
  const hashed = { event_name: 'stop', hooks: [{ async: false, command, timeout: 60, type: 'command' }] };
  appendFileSync(
    config,
    `
[[hooks.Stop]]
hooks = [{ type = "command", command = "${command}", timeout = 60 }]
[hooks.state."${config}:stop:0:0"]
trusted_hash = "sha256:${createHash('sha256').update(JSON.stringify(hashed)).digest('hex')}"
`,
  );
}

for (const provider of PROVIDERS) {
  describe(`a ${provider} agent whose user has a Stop hook`, () => {
    const box = useSandbox();
    before(() =>
      addStopHook(
        box,
        `if grep -q Early; then sleep 2; echo '{"decision":"block","reason":"Polish it"}'; fi`,
      ),
    );

    it('works on while that sends it back, and gives its last reply', async () => {
      await spawnIdle(box, 'a', provider);
      const watcher = await watchActivities(box);
      const replies = ['Early one', 'Early two', 'Final'];
      box.model.on(/Write it|Polish it/, ...replies.map(() => () => say(replies.shift()!)));
      const { status, reply } = await box.json(['sessions', 'send', 'a', 'Write it', '--wait']);
      assert.deepEqual([status, reply], ['done', 'Final']);
      assert.deepEqual(await watcher.upTo('a', 'done'), ['working', 'done']);
      watcher.close();
    });
  });

  describe(`the status of a ${provider} agent`, () => {
    const box = useSandbox();
    afterEach(() => killAll(box));

    async function delegating(task: string) {
      await spawnIdle(box, 'a', provider);
      const watcher = await watchActivities(box);
      const digging = gate(say('Dug.'));
      box.model.on(`Dig ${task}`, digging);
      box.model.on(`Hand over ${task}`, startSubagent(provider, `Dig ${task}`), say('Handed over.'));
      await tell(box, 'a', `Hand over ${task}`);
      await digging.reached();
      await waitForScreen(box, await box.agent('a'), 'Handed over.');
      return { digging, watcher };
    }

    it('is working for as long as its subagent is, also after a restart', async () => {
      const { digging, watcher } = await delegating('one');
      const { code } = await box.genie(['sessions', 'send', 'a', 'Well?', '--wait', '--timeout', '3000']);
      assert.deepEqual([code, watcher.of('a')], [3, ['working']]);
      watcher.close();
      await box.json(['controller', 'restart']);
      assert.equal((await box.agent('a')).activity, 'working');
      digging.release();
      await box.waitForAgent('a', { activity: 'done' });
    });

    it('is not working for a subagent that died with an earlier process', async () => {
      (await delegating('two')).watcher.close();
      process.kill(-(await box.agent('a')).pid!, 'SIGKILL');
      await waitFor('a new process', () => box.controllerLog().includes('Resumed a'));
      await converse(box, 'a', 'Still there?');
    });

    it('goes on after Ctrl-Z', async () => {
      const agent = await spawnIdle(box, 'a', provider);
      const thinking = gate(say('Thought.'));
      box.model.on('Think', thinking);
      await tell(box, 'a', 'Think');
      await thinking.reached();
      await press(box, agent, 'C-z');
      thinking.release();
      await waitForScreen(box, agent, 'Thought.');
      await box.waitForAgent('a', { activity: 'done' });
      await press(box, agent, 'C-z');
      await converse(box, 'a', 'After the pause');
      await waitForScreen(box, agent, 'After the pause');
    });

    it('goes on after a SIGSTOP to the program behind a wrapper', async () => {
      const wrapper = path.join(box.root, 'wrapper');
      writeFileSync(wrapper, `#!/bin/sh\n${provider} "$@"\n`, { mode: 0o755 });
      box.writeSettings({ providers: { [provider]: { command: wrapper } } });
      const agent = await spawnIdle(box, 'a', provider);
      const { stdout } = await box.run('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']);
      const child = new RegExp(`^ *(\\d+) +${agent.pid}$`, 'm').exec(stdout)![1];
      process.kill(Number(child), 'SIGSTOP');
      await waitFor('it to go on', async () =>
        /^[RS]/.test((await box.run('ps', ['-o', 'stat=', '-p', child])).stdout),
      );
      await converse(box, 'a', 'After the signal');
    });
  });
}
