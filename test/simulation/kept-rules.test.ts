import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { useSimulation, type FakeAgent, type Simulation } from '../rig/simulation';

const RULE = 'Bash(deploy:*)';
const FILES = {
  '.genie/workspace.json': JSON.stringify({ permissions: { deny: [RULE] } }),
  '.genie/agents/careful/AGENTS.md': `---\npermissions.deny: ["${RULE}"]\n---\nBe careful.\n`,
};

function write(sim: Simulation, name: keyof typeof FILES): () => void {
  const file = path.join(sim.workspace, name);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, FILES[name]);
  return () => writeFileSync(file, name.endsWith('.md') ? 'Be careful.\n' : '{}');
}

/** Whether the rule denies that agent's request. */
async function isDenied(sim: Simulation, agent: FakeAgent): Promise<boolean> {
  await agent.take('Work');
  await sim.pass(500);
  agent.ask('deploy now');
  await sim.pass(500);
  const { id, rule } = (await sim.call('approvals/list', { all: true })).at(-1);
  if (rule === null) await sim.call('approvals/resolve', { id, decision: 'deny' });
  return rule === RULE;
}

describe('deny rules that their file has lost, simulated', () => {
  const simulate = useSimulation();

  for (const [name, role] of [
    ['.genie/workspace.json', 'engineer'],
    ['.genie/agents/careful/AGENTS.md', 'careful'],
  ] as const) {
    it(`of ${name} hold through a restart and a resume, for children and later members, until lifted`, () =>
      simulate(async (sim) => {
        const lose = write(sim, name);
        await sim.addTeam('crew');
        const ada = await sim.spawn('ada', 'claude', { role });
        await sim.spawn('early', 'claude', { role, team: 'crew' });
        await sim.call('agents/kill', { agent: 'early' });
        await sim.call('agents/stop', { agent: 'ada' });
        lose();
        await sim.restart();
        await sim.call('agents/resume', { agent: 'ada' });
        const { agent } = await sim.call('agents/spawn', { name: 'child', provider: 'claude', env: {} }, ada);
        const late = await sim.spawn('late', 'claude', { role, team: 'crew' });
        const stranger = await sim.spawn('stranger', 'claude', { role });
        const fates = async () => {
          const found: boolean[] = [];
          for (const one of [ada, sim.agent(agent.id), late, stranger]) found.push(await isDenied(sim, one));
          return found;
        };
        assert.deepEqual(await fates(), [true, true, true, false]);
        assert.deepEqual(await sim.call('rules/kept'), [
          { rule: RULE, agents: ['ada', 'child', 'late'], teams: ['crew'] },
        ]);

        await assert.rejects(sim.call('rules/lift', {}, ada), { code: 'forbidden' });
        await sim.call('rules/lift', { rules: [RULE] });
        await sim.restart();
        assert.deepEqual([await fates(), await sim.call('rules/kept')], [[false, false, false, false], []]);
      }));
  }

  it("of a role do not pass to the team's other roles", () =>
    simulate(async (sim) => {
      write(sim, '.genie/agents/careful/AGENTS.md');
      await sim.addTeam('crew');
      await sim.spawn('careful', 'claude', { team: 'crew' });
      rmSync(path.join(sim.workspace, '.genie/agents'), { recursive: true });
      assert.equal(await isDenied(sim, await sim.spawn('engineer', 'claude', { team: 'crew' })), false);
    }));

  it('end when the user edits them out of their own settings', () =>
    simulate(async (sim) => {
      sim.writeSettings({ permissions: { deny: [RULE] } });
      const ada = await sim.spawn('ada', 'claude');
      assert.equal(await isDenied(sim, ada), true);
      sim.writeSettings({});
      assert.equal(await isDenied(sim, ada), false);
    }));
});
