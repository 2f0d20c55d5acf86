import assert from 'node:assert/strict';
import path from 'node:path';
import { useSimulation } from '../rig/simulation';

describe('a planner, simulated', () => {
  const simulate = useSimulation();

  it('is suspended after a minute although other agents never are, and wakes for a change', () =>
    simulate(async (sim) => {
      sim.writeSettings({ agents: { idleTimeout: 0 } });
      const [planner, other] = [await sim.spawn('a-planner', 'claude'), await sim.spawn('ada', 'claude')];
      const { registry } = (sim as any).controller.running.services;
      const row = registry.get(planner.id);
      const file = path.join(sim.workspace, 'WISH.md');
      const planning = { slug: 'a', file, issue: null, state: 'ready', outbox: null, notice: null };
      await registry.update(row, { options: { ...row.options, planning } });

      await sim.pass(65_000);
      assert.deepEqual(
        [(await sim.view(planner)).status, (await sim.view(other)).status],
        ['suspended', 'running'],
      );
      await sim.call('messages/send', { to: 'a-planner', text: 'Shorter, please' });
      await sim.pass(5000);
      const { activity, plan } = await sim.view(planner);
      assert.deepEqual([activity, plan.state], ['working', 'drafting']);
    }));
});
