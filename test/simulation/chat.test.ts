import assert from 'node:assert/strict';
import { atEveryStep, useSimulation, type FakeAgent, type Simulation } from '../rig/simulation';

describe('passive chat, simulated', () => {
  const simulate = useSimulation();

  async function atWork(sim: Simulation): Promise<FakeAgent> {
    return sim.spawn('ada', 'codex', { prompt: 'Work' });
  }
  /** What the agent is handed when one of its calls ends. */
  async function afterCall(sim: Simulation, agent: FakeAgent): Promise<string | undefined> {
    const count = agent.heard.length;
    agent.run('ls');
    await sim.pass(1100);
    return agent.heard[count];
  }

  it('starts no turn, and comes with the next one', () =>
    simulate(async (sim) => {
      const ada = await sim.spawn('ada', 'codex');
      await sim.postChat(ada, 'Psst');
      await sim.pass(60_000);
      assert.deepEqual(ada.heard, []);
      await sim.call('messages/send', { to: 'ada', text: 'Work' });
      await sim.pass(200);
      assert.match(ada.heard.join('|'), /\] Work\|.* to team\] Psst$/);
    }));

  it('is handed over again only when the transcript has gone without it for 30 seconds', () =>
    simulate(async (sim) => {
      const ada = await atWork(sim);
      await sim.postChat(ada, 'Psst');
      ada.quirks.lostContexts = 1;
      assert.equal(await afterCall(sim, ada), undefined);
      assert.equal(await afterCall(sim, ada), undefined);
      await sim.pass(30_000);
      assert.match(await afterCall(sim, ada), /Psst$/);
      await sim.pass(60_000);
      assert.equal(await afterCall(sim, ada), undefined);
      assert.deepEqual(await sim.call('messages/inbox', { agent: 'ada', peek: true }), []);
    }));

  it('is spread over several answers, and points to a line too long for one', () =>
    simulate(async (sim) => {
      const ada = await atWork(sim);
      for (const body of ['x'.repeat(5000), 'y'.repeat(5000), 'z'.repeat(9000)])
        await sim.postChat(ada, body);
      assert.match(await afterCall(sim, ada), /\] x{5000}$/);
      assert.match(await afterCall(sim, ada), /\] y{5000}\n\n.*z…\n.*9000 characters.*genie chat/);
    }));

  it('arrives once, wherever the controller is killed', async () => {
    const steps = await atEveryStep((step) =>
      simulate(async (sim) => {
        const ada = await atWork(sim);
        await sim.postChat(ada, 'Psst');
        sim.killController(step);
        for (let call = 0; call < 2; call++) await afterCall(sim, ada);
        const wasKilled = !sim.isControllerUp;
        await sim.restart();
        for (let call = 0; call < 3; call++) await afterCall(sim, ada).then(() => sim.pass(30_000));
        assert.equal(ada.heard.filter((text) => text.includes('Psst')).length, 1);
        return { wasKilled };
      }),
    );
    assert.ok(steps >= 4, `only ${steps} steps`);
  });
});
