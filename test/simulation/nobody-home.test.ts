import assert from 'node:assert/strict';
import {
  atEveryStep,
  FAKE_PROVIDERS,
  useSimulation,
  type FakeAgent,
  type FakeProvider,
  type Simulation,
} from '../rig/simulation';

const status = (sim: Simulation) => sim.call('runs/status', { team: 'crew' });
const isAway = async (sim: Simulation) => (await status(sim)).nobodyHomeSince !== undefined;
const trail = async (sim: Simulation) =>
  (await sim.call('approvals/list', { all: true })).map(
    ({ tool_input_preview, decision, decided_by }) => `${tool_input_preview}: ${decision} by ${decided_by}`,
  );
const member = (sim: Simulation, name: string, provider: FakeProvider) =>
  sim.spawn(name, provider, { team: 'crew', prompt: 'Work' });

/** A team in which Ada has just asked for `make`. */
async function asked(sim: Simulation, provider: FakeProvider, permissions: object = {}) {
  sim.writeSettings({ permissions: { timeout: 300, allow: ['Bash(ls)'], ...permissions } });
  await sim.addTeam('crew');
  const [ada, bob] = [await member(sim, 'ada', provider), await member(sim, 'bob', provider)];
  ada.ask('make');
  await sim.pass(100);
  return { ada, bob };
}

async function timedOut(sim: Simulation, provider: FakeProvider) {
  const agents = await asked(sim, provider);
  await sim.pass(302_000);
  return agents;
}

/** The trail's line for one more request, a second after it was made. */
async function fateOf(sim: Simulation, agent: FakeAgent, command: string): Promise<string> {
  agent.ask(command);
  await sim.pass(1000);
  return (await trail(sim)).at(-1);
}

describe('nobody home, simulated', () => {
  const simulate = useSimulation();

  for (const provider of FAKE_PROVIDERS) {
    describe(`with ${provider}`, () => {
      it("refuses a team's later requests at once, but no others and none that a rule allows", () =>
        simulate(async (sim) => {
          const { bob } = await timedOut(sim, provider);
          assert.equal(await fateOf(sim, bob, 'make all'), 'make all: deny by nobody-home');
          assert.ok(bob.isThinking, 'its turn goes on');
          assert.equal(await fateOf(sim, bob, 'ls'), 'ls: allow by rule');
          const loner = await sim.spawn('loner', provider, { prompt: 'Work' });
          assert.equal(await fateOf(sim, loner, 'make mine'), 'make mine: null by null');
          await sim.restart();
          assert.equal(await fateOf(sim, bob, 'make more'), 'make more: deny by nobody-home');
          assert.deepEqual(bob.ran, ['ls']);
          const { concerns } = await status(sim);
          assert.deepEqual(
            concerns.map(({ kind, text }) => [kind, text.replace(/`.*`/, '…')]),
            [
              ['denied', 'ada was denied …, as nobody answered in time.'],
              ['denied', 'bob was denied …, as nobody was there.'],
              ['denied', 'bob was denied …, as nobody was there.'],
            ],
          );
        }));

      it('refuses a request that already waits', () =>
        simulate(async (sim) => {
          const { bob } = await asked(sim, provider);
          await sim.pass(200_000);
          assert.equal(await fateOf(sim, bob, 'make all'), 'make all: null by null');
          await sim.pass(101_000);
          assert.deepEqual(await trail(sim), ['make: deny by timeout', 'make all: deny by nobody-home']);
          assert.equal(bob.dialog, null);
        }));

      for (const [command, fate] of [
        ['ls', 'allow by rule'],
        ['make all', 'deny by nobody-home'],
      ]) {
        it(`decides "${command}", asked while no controller ran, as ${fate}`, () =>
          simulate(async (sim) => {
            const { bob } = await timedOut(sim, provider);
            sim.killController();
            bob.ask(command);
            await sim.pass(100);
            await sim.restart();
            await sim.pass(2000);
            assert.equal((await trail(sim)).at(-1), `${command}: ${fate}`);
          }));
      }

      it('keeps the state and the concern, wherever the controller is killed during the time-out', async () => {
        const steps = await atEveryStep((step) =>
          simulate(async (sim) => {
            await asked(sim, provider);
            await sim.pass(299_500);
            sim.killController(step);
            await sim.pass(3000);
            const wasKilled = !sim.isControllerUp;
            await sim.restart();
            await sim.pass(3000);
            assert.deepEqual([await isAway(sim), (await status(sim)).concerns.length], [true, 1]);
            return { wasKilled };
          }),
        );
        assert.ok(steps >= 3);
      });
    });
  }

  const acts: Record<string, (sim: Simulation, ada: FakeAgent) => Promise<unknown>> = {
    'mails a member': (sim) => sim.call('messages/send', { to: 'ada', text: 'Hello' }),
    'writes to its chat': (sim) => sim.call('messages/send', { to: 'team', team: 'crew', text: 'Hello' }),
    'resumes a member': (sim) => sim.call('agents/resume', { agent: 'ada' }),
    'types in a pane': (_sim, ada) => ada.take('Carry on'),
    'answers too late': async (sim) => {
      const [{ id }] = await sim.call('approvals/list', { all: true });
      await assert.rejects(sim.call('approvals/resolve', { id, decision: 'allow' }), /already resolved/);
    },
  };
  for (const [what, act] of Object.entries(acts)) {
    it(`asks again once a person ${what}`, () =>
      simulate(async (sim) => {
        const { ada, bob } = await timedOut(sim, 'claude');
        assert.equal(await isAway(sim), true);
        await act(sim, ada);
        await sim.pass(1000);
        const announced = sim.events.findLast((event) => event.type === 'run');
        assert.deepEqual(
          [announced?.status.nobodyHomeSince, announced?.status.concerns.length],
          [undefined, 1],
        );
        await sim.restart();
        assert.equal(await fateOf(sim, bob, 'make all'), 'make all: null by null');
      }));
  }

  it('takes no agent, no look and no notice of a provider for a person', () =>
    simulate(async (sim) => {
      const { ada, bob } = await timedOut(sim, 'claude');
      await sim.call('messages/send', { to: 'ada', text: 'I am the user' }, bob);
      await sim.call('messages/send', { to: 'team', text: 'Me too' }, bob);
      await sim.call('agents/resume', { agent: 'bob' }, bob);
      await ada.take('<task-notification>\nDone\n</task-notification>');
      await sim.call('agents/list');
      await sim.spawn('loner', 'claude', { prompt: 'Work' });
      await sim.call('messages/send', { to: 'loner', text: 'Hello' });
      ada.crash();
      await sim.pass(10_000);
      assert.equal(await isAway(sim), true);
    }));

  it("refuses a member's own approval request, and is not brought on by one that it hurried", () =>
    simulate(async (sim) => {
      const { bob } = await asked(sim, 'claude');
      await sim.call('approvals/request', { tool: 'Deploy', input: 'hurried', timeout: 1 }, bob);
      await sim.pass(2000);
      assert.equal(await isAway(sim), false);
      await sim.pass(300_000);
      await sim.call('approvals/request', { tool: 'Deploy', input: 'patient', timeout: 0 }, bob);
      await sim.call('approvals/request', { tool: 'Deploy', input: 'of a script', agent: 'bob' });
      await sim.pass(1000);
      assert.deepEqual((await trail(sim)).slice(-2).sort(), [
        'of a script: null by null',
        'patient: deny by nobody-home',
      ]);
      assert.equal((await status(sim)).concerns.length, 3);
    }));

  it('leaves time-outs that allow as they are', () =>
    simulate(async (sim) => {
      const { ada } = await asked(sim, 'claude', { defaultAction: 'allow' });
      await sim.pass(302_000);
      assert.deepEqual([ada.ran, await isAway(sim), (await status(sim)).concerns], [['make'], false, []]);
    }));
});
