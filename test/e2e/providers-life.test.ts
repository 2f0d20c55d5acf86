// The part of what every provider must do that takes several starts. A provider's cases run in order.
import assert from 'node:assert/strict';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  converse,
  crash,
  draft,
  isAlive,
  press,
  shell,
  spawnIdle,
  tell,
  usageLimit,
  useSandbox,
  waitFor,
} from '../rig';
import { ALL_PROVIDERS, heard } from '../rig/providers';

/** Leaves a process behind that has neither its parent nor its group. */
const ORPHAN = `const child = require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
require('fs').writeFileSync('orphan.pid', String(child.pid));
child.unref();`;

for (const provider of ALL_PROVIDERS) {
  describe(`two agents on ${provider} in one folder @full`, () => {
    const spawning = `genie spawn twin --provider ${provider} --new-window`;
    const permissions = { allow: ['Bash(node orphan.js)', 'Bash(genie spawn:*)'] };
    const box = useSandbox({ settings: { permissions } });

    async function leaveOrphan(name: string): Promise<number> {
      box.model.on('Start a server', shell('node orphan.js', { escalate: true }));
      await converse(box, name, 'Start a server');
      const pid = Number(readFileSync(path.join(box.repo, 'orphan.pid'), 'utf8'));
      assert.ok(isAlive(pid));
      return pid;
    }

    before(async () => {
      writeFileSync(path.join(box.repo, 'orphan.js'), ORPHAN);
      await spawnIdle(box, 'elder', provider, '--permission-mode', 'manual');
      box.model.on('I am apple', shell(spawning, { escalate: true }));
      await converse(box, 'elder', 'I am apple');
      await box.waitForAgent('twin', { activity: 'idle' });
    });

    it('resumes one that never had a turn, never twice, and gives it mail that came during its start', async () => {
      await box.json(['stop', 'twin']);
      const [one, other] = await Promise.all([box.json(['resume', 'twin']), box.json(['resume', 'twin'])]);
      assert.equal(one.pid, other.pid);
      await converse(box, 'twin', 'I am pear');
      assert.equal((await box.json(['resume', 'twin'])).pid, one.pid);
      assert.equal(box.model.requestsFor('I am pear').length, 1);
    });

    it("gives a child nothing of its parent's identity or conversation", async () => {
      const told = heard(await box.model.waitForRequest('I am pear'));
      assert.match(told, /You are the agent "twin"/);
      assert.doesNotMatch(told, /You are the agent "elder"|I am apple/);
      assert.match((await box.genie(['read', 'twin'])).stdout, /I am pear/);
    });

    it('leaves no process behind at a stop, and comes back with its own conversation, not the latest', async () => {
      const orphan = await leaveOrphan('elder');
      const { session } = await box.agent('elder');
      await box.json(['stop', 'elder']);
      assert.equal(isAlive(orphan), false);
      await converse(box, 'twin', 'I am still pear');
      await box.json(['resume', 'elder']);
      const told = heard(await converse(box, 'elder', 'Who am I?'));
      assert.match(told, /I am apple/);
      assert.doesNotMatch(told, /I am (still )?pear/);
      assert.equal((await box.agent('elder')).session, session);
    });

    it('needs you at a usage limit, and leaves no process behind at a kill', async () => {
      const orphan = await leaveOrphan('twin');
      box.model.on('Use it up', usageLimit());
      await tell(box, 'twin', 'Use it up');
      await box.waitForAgent('twin', { activity: 'needs-you', reason: 'limit' });
      await box.json(['kill', 'twin']);
      assert.equal(isAlive(orphan), false);
    });

    if (provider === 'opencode')
      it('takes a command of its own that it does not list', async () => {
        const agent = await box.agent('elder');
        await draft(box, agent, '/compact');
        await press(box, agent, 'Enter');
        await waitFor('a summary to be asked for', () =>
          box.model.sideRequests.some((request) => heard(request).includes('Who am I?')),
        );
        await box.waitForAgent('elder', { activity: 'done' });
      });

    it('has failed if it cannot start again after a crash, and says so when its folder is gone', async () => {
      const command = box.putScript('broken', 'exit 7');
      box.writeSettings({ providers: { [provider]: { command } } });
      await crash((await box.agent('elder')).pid!);
      const { id, statusDetail } = await box.waitForAgent('elder', { status: 'failed' });
      assert.match(statusDetail!, /exited with code 7/);

      renameSync(box.repo, `${box.repo}-moved`);
      const refused = await box.genie(['resume', id], { cwd: box.root });
      assert.match(refused.stderr, /sample does not exist/);
    });
  });
}
