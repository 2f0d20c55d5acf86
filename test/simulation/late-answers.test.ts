import assert from 'node:assert/strict';
import { FAKE_PROVIDERS, useSimulation, type Simulation } from '../rig/simulation';

for (const provider of FAKE_PROVIDERS) {
  describe(`an answer that comes too late for ${provider}, simulated`, () => {
    const simulate = useSimulation();

    async function asking(sim: Simulation) {
      const ada = await sim.spawn('ada', provider, { prompt: 'Work' });
      ada.ask('make');
      await sim.pass(1000);
      const [{ id }] = await sim.call('approvals/list');
      return { ada, id, prompt: (await sim.view(ada)).prompt!.id };
    }

    it('is told of the verdict that it raced with', () =>
      simulate(async (sim) => {
        const { ada, id, prompt } = await asking(sim);
        const [first, second, third] = await sim.time.until(
          Promise.allSettled([
            sim.request('approvals/resolve', { id, decision: 'allow', by: 'editor' }),
            sim.request('approvals/resolve', { id, decision: 'deny' }),
            sim.request('agents/answer', { agent: 'ada', choice: 'yes', prompt }),
          ]),
        );
        const losses = [first, second, third].flatMap((one) => (one.status === 'rejected' ? one.reason : []));
        assert.equal(losses.length, 2);
        for (const { message } of losses)
          assert.match(message, /already (resolved: allow by|allowed) .*Your answer was not used/);
        assert.deepEqual(ada.ran, ['make']);
      }));

    it('is told of an answer in the pane that is not recorded yet', () =>
      simulate(async (sim) => {
        const { ada, id, prompt } = await asking(sim);
        ada.answerInPane('allow');
        await assert.rejects(sim.call('approvals/resolve', { id, decision: 'deny' }), /allow by pane/);
        await assert.rejects(sim.call('agents/answer', { agent: 'ada', choice: 'no', prompt }), {
          code: 'stale_prompt',
          message: /already allowed in the agent's terminal/,
        });
      }));

    it('is told so without naming its prompt, unless that closed long ago', () =>
      simulate(async (sim) => {
        const { id } = await asking(sim);
        await sim.call('approvals/resolve', { id, decision: 'allow', by: 'editor' });
        await sim.pass(2000);
        const outcome = async () => (await sim.call('agents/answer', { agent: 'ada', choice: 'no' })).outcome;
        const missed = 'That prompt of ada was already allowed in the editor.';
        assert.deepEqual(await outcome(), { type: 'nothing-pending', missed });
        await sim.pass(30_000);
        assert.deepEqual(await outcome(), { type: 'nothing-pending' });
      }));

    it('has missed nothing if it only repeats itself', () =>
      simulate(async (sim) => {
        await asking(sim);
        const answer = async (choice: string) =>
          (await sim.call('agents/answer', { agent: 'ada', choice })).outcome;
        await answer('yes');
        await sim.pass(2000);
        assert.deepEqual(await answer('yes'), { type: 'nothing-pending' });
        assert.match((await answer('no')).missed, /already allowed with the CLI/);
      }));
  });
}

describe('Always Allow with settings that cannot be changed, simulated', () => {
  const simulate = useSimulation();

  it('says that it allowed only once, and keeps the rule out of the trail', () =>
    simulate(async (sim) => {
      const ada = await sim.spawn('ada', 'codex', { prompt: 'Work' });
      ada.ask('make');
      await sim.pass(1000);
      const [{ id }] = await sim.call('approvals/list');
      const resolving = sim.request('approvals/resolve', { id, decision: 'allow', always: true });
      await sim.pass(100);
      sim.writeSettings({ permissions: { allow: 5 } });
      await assert.rejects(sim.time.until(resolving), /allowed once, but no rule was added/);
      sim.writeSettings({});
      const [{ decision, rule }] = await sim.call('approvals/list', { all: true });
      assert.deepEqual([decision, rule, ada.ran], ['allow', null, ['make']]);
    }));
});
