import assert from 'node:assert/strict';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import { PROVIDERS, say, shell, useSandbox, type Sandbox } from '../rig';
import { asAgent, draft, press, spawnIdle, unasked, waitForScreen } from '../rig/agents';

let tries = 0;

/** Has the agent make a folder, by typing in its pane, which needs no controller. Returns what the model was told. */
async function tryMkdir(box: Sandbox, agent: AgentView): Promise<{ ran: boolean; told: string }> {
  const name = `try-${++tries}-x`;
  const folder = path.join(box.root, name);
  box.model.on(name, shell(`mkdir ${folder}`), say(`Ended ${name}`));
  await draft(box, agent, name);
  await press(box, agent, 'Enter');
  await waitForScreen(box, agent, `Ended ${name}`);
  return { ran: existsSync(folder), told: box.model.requestsFor(name).at(-1)!.toolResults.at(-1)!.text };
}

for (const provider of PROVIDERS) {
  describe(`the deny rules of a ${provider} agent`, function () {
    this.timeout(300_000);
    const box = useSandbox();
    const RULE = 'Bash(mkdir:*)';

    it('outlast their file, also for its team, until a person lifts them', async () => {
      box.git(['branch', 'older']);
      mkdirSync(path.join(box.repo, '.genie'), { recursive: true });
      writeFileSync(
        path.join(box.repo, '.genie/workspace.json'),
        JSON.stringify({ permissions: { deny: [RULE] } }),
      );
      box.git(['add', '-A']);
      box.git(['commit', '-qm', 'Add a rule']);
      await box.json(['team', 'create', 'crew', '--no-spawn']);
      const first = await spawnIdle(box, 'first', provider, ...unasked(provider));
      const early = await box.genie(['rules', 'lift', RULE]);
      assert.deepEqual([early.code, /take it out there first/.test(early.stderr)], [1, true]);

      box.git(['checkout', '-q', 'older']);
      const refused = await tryMkdir(box, first);
      assert.equal(refused.ran, false);
      assert.match(refused.told, /Bash\(mkdir:\*\).*genie rules lift/);
      await box.json(['controller', 'stop']);
      assert.equal((await tryMkdir(box, first)).ran, false);
      const later = await spawnIdle(box, 'later', provider, '--team', 'crew', ...unasked(provider));
      assert.equal((await tryMkdir(box, later)).ran, false);

      const byAgent = await asAgent(box, first, ['rules', 'lift', '--all']);
      assert.deepEqual([byAgent.code, /An agent may not lift/.test(byAgent.stderr)], [1, true]);
      assert.equal((await box.genie(['rules', 'lift'])).code, 2);
      assert.deepEqual(await box.json(['rules', 'list']), [
        { rule: RULE, agents: ['first', 'later'], teams: ['crew'] },
      ]);
      assert.equal((await box.genie(['rules', 'lift', RULE])).stdout, `Lifted ${RULE}\n`);
      assert.equal((await tryMkdir(box, later)).ran, true);
      await box.json(['controller', 'stop']);
      assert.equal((await tryMkdir(box, first)).ran, true);
    });

    it("stop every call while the hook's script or the rules are gone", async () => {
      box.writeSettings({ permissions: { deny: [RULE] } });
      const agent = await spawnIdle(box, 'bare', provider, ...unasked(provider));
      await box.json(['controller', 'stop']);
      const { hookShim, agents } = box.paths;
      for (const [file, words] of [
        [hookShim, /cannot check its deny rules/],
        [path.join(agents, agent.id), /cannot check its deny rules/],
        [`${hookShim}.pl`, /Denied by the rule/],
        [box.paths.settings, /Denied by the rule/],
      ] as const) {
        renameSync(file, `${file}.away`);
        const { ran, told } = await tryMkdir(box, agent);
        rmSync(file, { recursive: true, force: true });
        renameSync(`${file}.away`, file);
        assert.equal(ran, false, file);
        assert.match(told, words, file);
      }
    });
  });
}
