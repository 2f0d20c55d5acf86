import assert from 'node:assert/strict';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import {
  done,
  gate,
  PROVIDERS,
  say,
  shell,
  told,
  tool,
  useSandbox,
  verdict,
  waitFor,
  waitForEnd,
  waitForStatus,
  writeFile,
  writeWish,
  type Sandbox,
} from '../rig';
import { startGitHub } from '../rig/github';
import { asAgent, draft, pendingApproval, press, spawnIdle, unasked, waitForScreen } from '../rig/agents';

const DEPLOY_KEY = 'k3v9Xq72LmZp04Rt88Wy';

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
  describe(`a ${provider} wish with nobody home`, function () {
    this.timeout(400_000);
    const box = useSandbox({
      env: { DEPLOY_API_KEY: DEPLOY_KEY },
      settings: { permissions: { timeout: 3 } },
    });
    const outside = (name: string, more = '') => {
      const command = `touch ${path.join(box.home, name)}${more}`;
      return provider === 'claude'
        ? tool('Bash', { command, dangerouslyDisableSandbox: true })
        : shell(command, { escalate: true });
    };

    it('waits once, refuses the rest until a person types, and names each refusal in the pull request', async () => {
      const github = await startGitHub(box, box.repo);
      try {
        writeWish(box.repo, 'night', [{ validation: 'test -f part' }]);
        const refused = gate(say('I wait.'));
        const second = outside('second', ` ${DEPLOY_KEY} --password hunter2`);
        box.model.on('is group 1 of the wish', outside('first'), second, refused);
        // Codex ends its turn on a denial in its dialog, and gets the reason as mail.
        box.model.on('Nobody answered in time', second, refused);
        box.model.on('Back again', outside('third'), writeFile('part', '1\n'), done());
        box.model.on(/Review commit/, verdict('SHIP'));
        box.model.on(/text for the pull request/, done());
        await box.json(['team', 'create', 'night', '--wish', 'night', '--trust', '--provider', provider]);

        const { toolResults } = await refused.reached();
        assert.match(toolResults.at(-1)!.text, /Nobody is there.*You may still use.*signal `blocked`/);
        const away = await waitForStatus(box, 'night', ({ concerns }) => concerns.length === 2);
        assert.deepEqual(
          away.concerns.map(({ kind, group }) => `${kind} ${group}`),
          ['denied 1', 'denied 1'],
        );
        const trail = await box.json(['approval', 'list', '--all']);
        assert.deepEqual(
          trail.filter(({ decision }) => decision === 'deny').map(({ decided_by }) => decided_by),
          ['timeout', 'nobody-home'],
        );
        box.writeSettings({ permissions: { timeout: 300 } });
        await box.json(['controller', 'restart']);
        assert.match(
          (await box.genie(['status', 'night'])).stdout,
          /Nobody home[^]*genie team continue night/,
        );

        const engineer = await box.agent('engineer-1');
        await draft(box, engineer, 'Back again');
        await press(box, engineer, 'Enter');
        await waitFor('the prompt to be taken', async () => {
          refused.release();
          return box.model.requestsFor('Back again').length > 0;
        });
        const asked = await pendingApproval(box, 'engineer-1');
        await box.json(['approval', 'resolve', asked.id, '--decision', 'allow']);

        assert.equal((await waitForEnd(box, 'night')).phase, 'done');
        assert.deepEqual(
          ['first', 'second', 'third'].map((name) => existsSync(path.join(box.home, name))),
          [false, false, true],
        );
        const { body } = github.pullRequests[0]!;
        assert.match(
          body,
          /\*\*denied\*\*: engineer-1 was denied `Bash: touch \S+first`, as nobody answered in time/,
        );
        assert.match(body, /second \[secret removed] --password \[secret removed]`, as nobody was there/);
        assert.match(
          box.model.requestsFor(told('night', 'reviewer', /Review commit/))[0]!.latest,
          /engineer-1 was denied/,
        );
      } finally {
        await github.stop();
      }
    });
  });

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

describe('a claude agent whose user has turned hooks off', function () {
  this.timeout(100_000);
  const box = useSandbox({ claudeSettings: { disableAllHooks: true } });

  it('runs no call once its folder is gone', async () => {
    const agent = await spawnIdle(box, 'bare', 'claude', ...unasked('claude'));
    assert.equal((await tryMkdir(box, agent)).ran, true);
    await box.json(['controller', 'stop']);
    rmSync(path.join(box.paths.agents, agent.id), { recursive: true });
    const { ran, told } = await tryMkdir(box, agent);
    assert.deepEqual([ran, /cannot check its deny rules/.test(told)], [false, true], told);
  });
});
