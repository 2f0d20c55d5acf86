import fc from 'fast-check';
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import path from 'node:path';
import {
  atEveryStep,
  RANDOM_RUNS,
  stories,
  useSimulation,
  type FakeAgent,
  type Simulation,
} from '../rig/simulation';

const OVERLOADED = { reason: 'error', text: 'Overloaded', isPassing: true } as const;

const turns = (sim: Simulation) =>
  sim.events.flatMap((event) =>
    event.type === 'turn' ? [event.turn.state === 'ended' ? event.turn.outcome : 'started'] : [],
  );
const goOns = ({ heard }: FakeAgent) => heard.filter((text) => text.includes(' from genie]')).length;

describe('activity and supervision, simulated', () => {
  const simulate = useSimulation();
  const atWork = (sim: Simulation) => sim.spawn('ada', 'claude', { prompt: 'Work' });

  it("puts each turn's start and end on the event stream, with how it ended", () =>
    simulate(async (sim) => {
      const ada = await sim.spawn('ada', 'claude', { autoResume: false });
      const ends = [
        () => ada.endTurn(),
        () => ada.interrupt(),
        () => ada.failTurn({ ...OVERLOADED, isPassing: false }),
        () => ada.fallSilent(),
        () => ada.crash(),
      ];
      for (const end of ends) {
        await sim.call('messages/send', { to: 'ada', text: 'Work' });
        await sim.pass(2000);
        end();
        await sim.pass(2000);
      }
      assert.deepEqual(
        turns(sim),
        ['completed', 'interrupted', 'failed', 'unannounced', 'cut'].flatMap((outcome) => [
          'started',
          outcome,
        ]),
      );
    }));

  it("keeps a turn running while the user's Stop hook holds it, and ends it as soon as that lets go", () =>
    simulate(async (sim) => {
      const ada = await atWork(sim);
      await sim.pass(2000);
      for (const reply of ['Early.', 'Still early.', 'Final.']) {
        ada.tryToEnd(reply);
        await sim.pass(20_000);
      }
      assert.deepEqual(turns(sim), ['started']);
      ada.fallSilent();
      await sim.pass(10);
      assert.equal((await sim.view(ada)).activity, 'done');
      assert.deepEqual(turns(sim), ['started', 'completed']);
    }));

  it('shows the end of a turn that the next follows without a rest', () =>
    simulate(async (sim) => {
      const ada = await atWork(sim);
      await sim.pass(2000);
      ada.tryToEnd();
      await sim.pass(5);
      void ada.take('Next');
      await sim.pass(2000);
      assert.deepEqual(turns(sim), ['started', 'completed', 'started']);
      assert.ok(sim.events.some((event) => event.type === 'agent' && event.agent.activity === 'done'));
    }));

  it('does not believe a spooled end of a turn that a Stop hook has kept going', () =>
    simulate(async (sim) => {
      const ada = await atWork(sim);
      await sim.pass(2000);
      sim.killController();
      ada.tryToEnd();
      await sim.pass(3000);
      await sim.restart();
      assert.equal((await sim.view(ada)).activity, 'working');
      ada.endTurn();
      await sim.pass(10);
      assert.equal((await sim.view(ada)).activity, 'done');
    }));

  it('cleans away an agent that was stopped a week ago only by force, while it can be resumed', () =>
    simulate(async (sim) => {
      const [ada, bob] = [await atWork(sim), await sim.spawn('bob', 'codex', { prompt: 'Work' })];
      await sim.pass(2000);
      for (const agent of [ada, bob]) agent.endTurn();
      await sim.pass(2000);
      rmSync(bob.transcript);
      rmSync(path.join(sim.paths.agents, bob.id, 'conversation'), { recursive: true, force: true });
      for (const agent of ['ada', 'bob']) await sim.call('agents/stop', { agent });
      sim.killController();
      await sim.pass(8 * 86_400_000);
      await sim.restart();
      const { agents, resumable } = await sim.call('runs/clean', {});
      assert.deepEqual([agents, resumable, (await sim.view(ada)).status], [['bob'], ['ada'], 'stopped']);
      assert.deepEqual((await sim.call('runs/clean', { force: true })).agents, ['ada']);
    }));

  it('lets a screen overrule the reports only once it has lasted', () =>
    simulate(async (sim) => {
      const ada = await atWork(sim);
      await sim.pass(2000);
      ada.fallSilent();
      await sim.pass(390);
      assert.equal((await sim.view(ada)).activity, 'working');
      await sim.pass(20);
      assert.equal((await sim.view(ada)).activity, 'done');
    }));

  it('shows a start-up that is stuck on an unknown screen after 30 seconds', () =>
    simulate(async (sim) => {
      const ada = await sim.spawn('ada', 'claude', {}, 0);
      ada.quirks.stuckOn = 'Please log in';
      await sim.pass(29_000);
      assert.equal((await sim.view(ada)).activity, 'starting');
      await sim.pass(4000);
      const { activity, prompt } = await sim.view(ada);
      assert.deepEqual([activity, prompt.text], ['needs-you', 'Please log in']);
    }));

  it('resumes a dying agent at once, then after one and four seconds, and then gives up', () =>
    simulate(async (sim) => {
      const ada = await sim.spawn('ada', 'claude');
      const waits: number[] = [];
      for (let death = 0; death < 4; death++) {
        const diedAt = Date.now();
        ada.crash();
        await sim.pass(10_000);
        if (ada.isAlive) waits.push(ada.startedAt.at(-1) - diedAt);
      }
      assert.deepEqual([waits, (await sim.view(ada)).status], [[0, 1000, 4000], 'failed']);
    }));

  it('forgets the crashes of an agent that has rested for a minute', () =>
    simulate(async (sim) => {
      const ada = await sim.spawn('ada', 'claude');
      for (let death = 0; death < 5; death++) {
        ada.crash();
        await sim.pass(65_000);
      }
      assert.equal((await sim.view(ada)).activity, 'idle');
    }));

  it('backs off from a passing API error, also across restarts, and leaves the sixth to a person', () =>
    simulate(async (sim) => {
      const ada = await atWork(sim);
      for (const [told, seconds] of [5, 15, 60, 180, 600].entries()) {
        ada.failTurn(OVERLOADED);
        await sim.pass(1000);
        await sim.restart();
        await sim.pass(seconds * 1000 - 1100);
        assert.equal(goOns(ada), told);
        await sim.pass(1000);
        assert.equal(goOns(ada), told + 1);
      }
      ada.failTurn(OVERLOADED);
      await sim.pass(1200_000);
      assert.deepEqual([goOns(ada), (await sim.view(ada)).reason], [5, 'error']);
    }));

  it('marks a stall after twenty quiet minutes, until the turn moves on', () =>
    simulate(async (sim) => {
      const ada = await atWork(sim);
      await sim.pass(1190_000);
      assert.equal((await sim.view(ada)).stalled, null);
      await sim.pass(140_000);
      await sim.restart();
      assert.match((await sim.view(ada)).stalled, /^Working for 2\d min/);
      ada.endTurn();
      await sim.call('messages/send', { to: 'ada', text: 'More' });
      await sim.pass(200);
      const { activity, stalled } = await sim.view(ada);
      assert.deepEqual([activity, stalled], ['working', null]);
    }));

  it('resumes an agent that died in a turn and tells it once, wherever the controller is killed', async () => {
    const steps = await atEveryStep((step) =>
      simulate(async (sim) => {
        const ada = await atWork(sim);
        sim.killController(step);
        ada.crash();
        await sim.pass(1000);
        const wasKilled = !sim.isControllerUp;
        await sim.restart();
        await sim.pass(10_000);
        assert.deepEqual([goOns(ada), ada.harms, (await sim.view(ada)).activity], [1, [], 'working']);
        return { wasKilled };
      }),
    );
    assert.ok(steps >= 12, `only ${steps} steps`);
  });

  it('finishes a stop that a killed controller began, or leaves the agent running', async () => {
    await atEveryStep((step) =>
      simulate(async (sim) => {
        const ada = await atWork(sim);
        sim.killController(step);
        await sim.call('agents/stop', { agent: 'ada' }).catch(() => undefined);
        const wasKilled = !sim.isControllerUp;
        await sim.restart();
        assert.deepEqual(
          [(await sim.view(ada)).status, ada.isAlive],
          step === 1 ? ['running', true] : ['stopped', false],
        );
        return { wasKilled };
      }),
    );
  });

  it('is true within two seconds, whatever came before', async () => {
    const action = fc.oneof(
      {
        weight: 5,
        arbitrary: fc.constantFrom('prompt', 'silent prompt', 'end turn', 'fall silent', 'interrupt'),
      },
      { weight: 3, arbitrary: fc.constantFrom('ask', 'allow in pane', 'deny in pane') },
      { weight: 2, arbitrary: fc.constantFrom('restart', 'kill controller') },
    );
    const story = stories(action, [0, 30, 200, 500, 1300, 2000], 30);
    const property = fc.asyncProperty(fc.constantFrom('claude', 'codex'), story, (provider, steps) =>
      simulate(async (sim) => {
        const ada = await sim.spawn('ada', provider);
        const prompt = (lostReceipts: number) => {
          if (ada.state !== 'resting') return;
          ada.quirks.lostReceipts = lostReceipts;
          void ada.take('Work');
        };
        const actions = {
          prompt: () => prompt(0),
          'silent prompt': () => prompt(1),
          'end turn': () => ada.endTurn(),
          'fall silent': () => ada.fallSilent(),
          interrupt: () => ada.isThinking && ada.interrupt(),
          ask: () => ada.ask('make'),
          'allow in pane': () => ada.answerInPane('allow'),
          'deny in pane': () => ada.answerInPane('deny'),
          restart: () => sim.restart(),
          'kill controller': () => sim.killController(),
        };
        for (const [what, waitMs] of steps) {
          await actions[what]();
          await sim.pass(waitMs);
          if (waitMs < 2000 || !sim.isControllerUp) continue;
          const truth = ada.dialog ? /needs-you/ : ada.state === 'busy' ? /working/ : /idle|done/;
          assert.match((await sim.view(ada)).activity, truth);
        }
        assert.match(
          turns(sim)
            .join(' ')
            .replace(/\b(?!started)\w+/g, 'ended'),
          /^(started( ended |$| ended$))*$/,
        );
      }),
    );
    await fc.assert(property, { ...RANDOM_RUNS, numRuns: 2 * RANDOM_RUNS.numRuns });
  });
});
