import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { useSimulation, type FakeAgent, type Simulation } from '../rig/simulation';

const OPUS = 'claude-opus-5-6';

describe('costs, simulated', () => {
  const simulate = useSimulation();
  let responses = 0;

  /** An agent's log is known only from its first turn on. */
  async function afterATurn(sim: Simulation, name: string, provider: 'claude' | 'codex'): Promise<FakeAgent> {
    const agent = await sim.spawn(name, provider, { prompt: 'Work' });
    await sim.time.until(Promise.resolve(agent.endTurn()));
    await sim.pass(1000);
    return agent;
  }
  async function log(sim: Simulation, agent: FakeAgent, ...lines: object[]): Promise<void> {
    appendFileSync(agent.transcript, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
    await sim.restart();
    await sim.pass(2000);
  }
  const response = (usage: object, timestamp = '2020-01-01T00:00:00Z') => ({
    type: 'assistant',
    timestamp,
    message: { id: `msg_${++responses}`, model: OPUS, content: [], usage },
  });
  const exit = (outputTokens: number, costUSD: number, more = {}) => ({
    type: 'cost-state',
    startTime: 1,
    modelUsage: { [OPUS]: { outputTokens, costUSD } },
    ...more,
  });
  const million = (timestamp?: string) => response({ output_tokens: 1e6 }, timestamp);
  async function costOf(sim: Simulation, agent: FakeAgent): Promise<unknown[]> {
    const { costUsd, costIsEstimate } = await sim.view(agent);
    return [costUsd, costIsEstimate];
  }
  /** The file's watch is real, so its event comes in real time. No request is sent meanwhile. */
  async function untilRow(sim: Simulation, { id }: FakeAgent, matches: (row: any) => boolean): Promise<void> {
    const latest = () =>
      sim.events
        .flatMap((event) => (event.type === 'agent' && event.agent.id === id ? [event.agent] : []))
        .at(-1);
    for (let tries = 0; !matches(latest()); tries++) {
      assert.ok(tries < 500, JSON.stringify(latest()));
      await setImmediate();
      await sim.pass(20);
    }
  }

  it("binds a dollar budget for a model whose name tells nothing, by its provider's maker", () =>
    simulate(async (sim) => {
      const ada = await afterATurn(sim, 'ada', 'codex');
      await sim.call('budgets/set', { agent: 'ada', usd: 1 });
      const payload = { response_id: 'r', model: 'mystery', usage: { output_tokens: 1e6 } };
      await log(sim, ada, { type: 'token_usage_record', payload });
      const { reason, prompt, costIsEstimate } = await sim.view(ada);
      assert.deepEqual([reason, costIsEstimate], ['budget', true]);
      assert.match(prompt.text, /used up its \$1\.00, by an estimate/);
      assert.match((await sim.call('usage/report')).rows[0].estimatedFrom, /^gpt-/);
    }));

  it("takes Claude Code's figure for what it covers, and estimates the rest", () =>
    simulate(async (sim) => {
      const ada = await afterATurn(sim, 'ada', 'claude');
      await log(sim, ada, million(), exit(1e6, 1, { hasUnknownModelCost: true }));
      assert.deepEqual(await costOf(sim, ada), [25, true]);
      await log(sim, ada, exit(1e6, 20));
      assert.deepEqual(await costOf(sim, ada), [20, false]);
      await log(sim, ada, million(), exit(2e6, 40), exit(1e6, 20));
      assert.deepEqual(await costOf(sim, ada), [40, false]);

      // The process that made the first of these was killed, so the next figure leaves it out.
      await log(sim, ada, million(), million('2021-01-01T00:00:00Z'), exit(3e6, 60));
      assert.deepEqual(await costOf(sim, ada), [85, true]);
      assert.equal((await sim.call('usage/report', { since: '2020-06-01' })).rows[0].costUsd, 85 / 4);
    }));

  it('counts writes to the one-hour cache, at the rate that the user gives them', () =>
    simulate(async (sim) => {
      sim.writeSettings({ prices: { [OPUS]: { input: 0, output: 0, cacheWrite: 1, cacheWrite1h: 10 } } });
      const ada = await afterATurn(sim, 'ada', 'claude');
      const cache_creation = { ephemeral_1h_input_tokens: 1e6 };
      await log(sim, ada, response({ cache_creation_input_tokens: 3e6, cache_creation }), exit(1e6, 20));
      assert.deepEqual(await costOf(sim, ada), [12, false]);
    }));

  it('shows a changed price on resting, stopped and killed agents, and in their budgets', () =>
    simulate(async (sim) => {
      const agents: FakeAgent[] = [];
      for (const name of ['resting', 'stopped', 'killed']) {
        agents.push(await afterATurn(sim, name, 'claude'));
        await log(sim, agents.at(-1)!, million());
      }
      await sim.call('budgets/set', { agent: 'resting', usd: 50 });
      await sim.call('agents/stop', { agent: 'stopped' });
      await sim.call('agents/kill', { agent: 'killed' });
      await sim.pass(60_000);

      sim.writeSettings({ prices: { [OPUS]: { input: 0, output: 70 } } });
      for (const agent of agents)
        await untilRow(sim, agent, (row) => row?.costUsd === 70 && !row.costIsEstimate);
      await untilRow(sim, agents[0], (row) => row.reason === 'budget');
      sim.writeSettings({});
      for (const agent of agents)
        await untilRow(sim, agent, (row) => row.costUsd === 25 && row.costIsEstimate);
      await untilRow(sim, agents[0], (row) => row.reason === null);
      assert.deepEqual(sim.errors, []);
    }));
});
