import assert from 'node:assert/strict';
import { useSimulation } from '../rig/simulation';

describe('a pull request that an earlier release opened', () => {
  const simulate = useSimulation();
  const row = { phase: 'done', pr: 'https://github.com/me/app/pull/7' } as const;

  it('keeps the controller up until following is turned off', () =>
    simulate(async (sim) => {
      assert.equal(sim.isBusy, false);
      await sim.addTeam('old', row);
      await sim.pass(3_600_000);
      assert.equal(sim.isBusy, true);
      sim.writeSettings({ pullRequests: { follow: false } });
      await sim.pass(120_000);
      const [{ pullRequest }] = await sim.call('teams/list', {});
      assert.deepEqual([sim.isBusy, pullRequest.unread.kind], [false, 'off']);
    }));

  it('says that gh is missing, and ends a wait for green only once that has lasted', () =>
    simulate(async (sim) => {
      await sim.addTeam('old', row);
      const first = await sim.call('runs/green', { team: 'old' });
      assert.deepEqual([first.outcome, first.status.pullRequest.checks], [null, 'pending']);
      const { outcome } = await sim.call('runs/green', { team: 'old', digest: first.digest });
      assert.equal(outcome.kind, 'needs_you');
      assert.match(outcome.message, /gh is not on the team's PATH/);
    }));
});
