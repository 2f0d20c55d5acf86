import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { atEveryStep, useSimulation, type FakeAgent, type Simulation } from '../rig/simulation';

const timesHeard = ({ heard }: FakeAgent) => heard.filter((text) => text.endsWith('] Ponder')).length;

async function stateOf(sim: Simulation): Promise<string> {
  const inbox = await sim.call('messages/inbox', { agent: 'ada', all: true, peek: true });
  return inbox.find(({ body }) => body === 'Ponder').state;
}

/** An agent that has used 2,000 tokens, in a turn that has no output yet. */
async function pondering(sim: Simulation): Promise<FakeAgent> {
  const ada = await sim.spawn('ada', 'claude', { prompt: 'Work' });
  await sim.pass(1000);
  ada.endTurn();
  const message = { id: 'msg_1', model: 'claude-opus-5-6', content: [], usage: { output_tokens: 2000 } };
  appendFileSync(
    ada.transcript,
    `${JSON.stringify({ type: 'assistant', timestamp: '2020-01-01T00:00:00Z', message })}\n`,
  );
  await sim.restart();
  await sim.pass(2000);
  ada.quirks.takesBack = true;
  await sim.call('messages/send', { to: 'ada', text: 'Ponder' });
  await sim.pass(2000);
  return ada;
}

async function raise(sim: Simulation, ada: FakeAgent): Promise<void> {
  ada.quirks.takesBack = false;
  await sim.call('budgets/set', { agent: 'ada', tokens: 1e6 });
  for (let turn = 0; turn < 3; turn++) {
    await sim.pass(3000);
    ada.endTurn();
  }
  await sim.pass(1000);
}

describe('mail that an interruption takes back, simulated', () => {
  const simulate = useSimulation();

  it('arrives once after the raise, wherever the controller is killed', async () => {
    const steps = await atEveryStep((step) =>
      simulate(async (sim) => {
        const ada = await pondering(sim);
        await sim.call('budgets/set', { agent: 'ada', tokens: 1000 });
        sim.killController(step);
        await sim.pass(5000);
        const wasKilled = !sim.isControllerUp;
        await sim.restart();
        await sim.pass(5000);
        assert.deepEqual([await stateOf(sim), timesHeard(ada), ada.box.pasted], ['queued', 0, '']);
        await raise(sim, ada);
        assert.deepEqual([await stateOf(sim), timesHeard(ada), ada.harms], ['delivered', 1, []]);
        return { wasKilled };
      }),
    );
    assert.ok(steps >= 6, `only ${steps} steps`);
  });

  it('arrives once if the agent crashes before the raise', () =>
    simulate(async (sim) => {
      const ada = await pondering(sim);
      await sim.call('budgets/set', { agent: 'ada', tokens: 1000 });
      await sim.pass(5000);
      ada.crash();
      await sim.pass(5000);
      await raise(sim, ada);
      assert.deepEqual([await stateOf(sim), timesHeard(ada)], ['delivered', 1]);
    }));

  it("stays in the box after a person's Esc, across a restart, until they send it", () =>
    simulate(async (sim) => {
      const ada = await pondering(sim);
      ada.interrupt();
      await sim.pass(1000);
      assert.equal(await stateOf(sim), 'queued');
      await sim.restart();
      await sim.pass(60_000);
      assert.deepEqual([await stateOf(sim), timesHeard(ada)], ['queued', 0]);
      ada.pressEnter();
      await sim.pass(1000);
      ada.endTurn();
      await sim.pass(5000);
      assert.deepEqual([await stateOf(sim), timesHeard(ada)], ['delivered', 1]);
    }));

  it('fails if the person clears it before genie has looked', () =>
    simulate(async (sim) => {
      const ada = await pondering(sim);
      ada.interrupt();
      ada.box.pasted = '';
      await sim.pass(6000);
      assert.deepEqual([await stateOf(sim), timesHeard(ada)], ['failed', 0]);
    }));
});
