import fc from 'fast-check';
import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import {
  atEveryStep,
  FAKE_PROVIDERS,
  play,
  RANDOM_RUNS,
  stories,
  useSimulation,
  type FakeAgent,
  type FakeProvider,
  type Simulation,
} from '../rig/simulation';

const DISK_FULL = new Error('could not extend file "base/5/1": No space left on device');

const pending = (sim: Simulation) => sim.call('approvals/list');
const trail = async (sim: Simulation) =>
  (await sim.call('approvals/list', { all: true })).map(
    ({ tool_input_preview, decision, decided_by }) => `${tool_input_preview}: ${decision} by ${decided_by}`,
  );

/** An agent in a turn, which has asked for these commands. */
async function asking(sim: Simulation, provider: FakeProvider, ...commands: string[]): Promise<FakeAgent> {
  const ada = await sim.spawn('ada', provider, { prompt: 'Work' });
  for (const command of commands) {
    ada.ask(command);
    await sim.pass(100);
  }
  return ada;
}

describe('permissions, simulated', () => {
  const simulate = useSimulation();

  for (const provider of FAKE_PROVIDERS) {
    describe(`of ${provider}`, () => {
      it('denies a request when its time is up, and tells the agent why', () =>
        simulate(async (sim) => {
          sim.writeSettings({ permissions: { timeout: 300 } });
          const ada = await asking(sim, provider, 'make');
          await sim.pass(299_000);
          assert.equal((await sim.view(ada)).reason, 'approval');
          await sim.pass(3000);
          assert.deepEqual([ada.ran, ada.dialog, await trail(sim)], [[], null, ['make: deny by timeout']]);
          // Claude gets the reason in its hook's answer.
          assert.equal(/Nobody answered in time/.test(ada.heard.join()), provider === 'codex');
        }));

      it('never lets a time-out allow that passed while no controller ran', () =>
        simulate(async (sim) => {
          sim.writeSettings({ permissions: { timeout: 60, defaultAction: 'allow' } });
          const ada = await asking(sim, provider, 'make');
          sim.killController();
          await sim.pass(61_000);
          await sim.restart();
          await sim.pass(1000);
          assert.deepEqual([ada.ran, await trail(sim)], [[], ['make: deny by timeout']]);
        }));

      for (const decision of ['allow', 'deny'] as const) {
        it(`records a person's "${decision}" in the pane`, () =>
          simulate(async (sim) => {
            const ada = await asking(sim, provider, 'make');
            ada.answerInPane(decision);
            await sim.pass(800);
            assert.deepEqual(await trail(sim), [`make: ${decision} by pane`]);
          }));
      }

      it('calls an answer in the pane unknown after a restart, until its call has ended', () =>
        simulate(async (sim) => {
          const ada = await asking(sim, provider, 'make');
          await sim.restart();
          ada.answerInPane('allow');
          await sim.pass(800);
          assert.deepEqual(await trail(sim), ['make: unknown by pane']);
          await sim.pass(300);
          assert.deepEqual(await trail(sim), ['make: allow by pane']);
        }));

      it('applies the rules to a request that was made while no controller ran', () =>
        simulate(async (sim) => {
          sim.writeSettings({ permissions: { allow: ['Bash(make)'] } });
          const ada = await asking(sim, provider);
          sim.killController();
          ada.ask('make');
          await sim.pass(100);
          await sim.restart();
          await sim.pass(1000);
          assert.deepEqual([ada.ran, await trail(sim)], [['make'], ['make: allow by rule']]);
        }));

      it('leaves a request to its dialog on a full disk, and files it once there is room', () =>
        simulate(async (sim) => {
          const ada = await asking(sim, provider);
          sim.database.writeError = DISK_FULL;
          ada.ask('make');
          await sim.pass(5000);
          assert.deepEqual([ada.ran, await pending(sim)], [[], []]);
          sim.database.writeError = null;
          await sim.pass(5000);
          assert.deepEqual(await trail(sim), ['make: null by null']);
        }));

      it('forgets a request that a full disk kept out, once the agent has moved on', () =>
        simulate(async (sim) => {
          const ada = await asking(sim, provider);
          sim.database.writeError = DISK_FULL;
          ada.ask('make');
          await sim.pass(100);
          sim.database.writeError = null;
          ada.answerInPane('allow');
          await sim.pass(1100);
          ada.ask('make clean');
          await sim.pass(5000);
          assert.deepEqual(await trail(sim), ['make clean: null by null']);
        }));

      it('runs an allowed call once and credits who allowed it, wherever the controller is killed', async () => {
        const steps = await atEveryStep((step) =>
          simulate(async (sim) => {
            const ada = await asking(sim, provider, 'make');
            const verdict = { id: (await pending(sim))[0].id, decision: 'allow' };
            sim.killController(step);
            await sim.call('approvals/resolve', verdict).catch(() => undefined);
            const wasKilled = !sim.isControllerUp;
            await sim.restart();
            await sim.pass(2000);
            if ((await pending(sim)).length > 0) await sim.call('approvals/resolve', verdict);
            assert.deepEqual([ada.ran, await trail(sim)], [['make'], ['make: allow by cli']]);
            return { wasKilled };
          }),
        );
        assert.ok(steps >= 6, `only ${steps} steps`);
      });

      it('never runs, or records as allowed, what nobody allowed', async () => {
        const action = fc.oneof(
          {
            weight: 5,
            arbitrary: fc.constantFrom(
              'ask',
              'ask',
              'ask as subagent',
              'ask for what a rule allows',
              'ask for what a rule denies',
            ),
          },
          { weight: 4, arbitrary: fc.constantFrom('allow first', 'allow last', 'deny first', 'deny last') },
          { weight: 2, arbitrary: fc.constantFrom('allow in pane', 'deny in pane', 'deny with feedback') },
          { weight: 2, arbitrary: fc.constantFrom('end turn', 'crash', 'time out') },
          { weight: 1, arbitrary: fc.constant('restart') },
          { weight: 2, arbitrary: fc.integer({ min: 1, max: 8 }) },
        );
        const story = stories(action, [0, 10, 200, 800, 1100, 2500], 25);
        const property = fc.asyncProperty(story, (steps) =>
          simulate(async (sim) => {
            sim.writeSettings({ permissions: { timeout: 20, allow: ['Bash(ls:*)'], deny: ['Bash(rm:*)'] } });
            const ada = await asking(sim, provider);
            const allowedByCli: string[] = [];
            let count = 0;
            const ask = async (program: string, subagent?: string) => {
              if (ada.state === 'resting') await ada.take('Go on').then(() => undefined);
              ada.ask(`${program} file${++count}.txt`, subagent);
            };
            const resolve = async (decision: string, at: number) => {
              const approval = sim.isControllerUp && (await pending(sim).catch(() => [])).at(at);
              if (!approval) return;
              if (decision === 'allow') allowedByCli.push(approval.tool_input_preview);
              void sim.request('approvals/resolve', { id: approval.id, decision }).catch(() => undefined);
            };
            const actions = {
              ask: () => sim.time.until(ask('touch')),
              'ask as subagent': () => sim.time.until(ask('touch', 'explorer')),
              'ask for what a rule allows': () => sim.time.until(ask('ls')),
              'ask for what a rule denies': () => sim.time.until(ask('rm')),
              'allow first': () => resolve('allow', 0),
              'allow last': () => resolve('allow', -1),
              'deny first': () => resolve('deny', 0),
              'deny last': () => resolve('deny', -1),
              'allow in pane': () => ada.answerInPane('allow'),
              'deny in pane': () => ada.answerInPane('deny'),
              'deny with feedback': () => ada.refuseWithFeedback(),
              'end turn': () => ada.endTurn(),
              crash: () => ada.crash(),
              'time out': () => sim.pass(21_000),
              restart: () => sim.restart(),
            };
            await play(sim, steps, actions);
            await sim.restart();
            await sim.pass(60_000);

            const wasAllowed = (command: string) =>
              command.startsWith('ls') || [...allowedByCli, ...ada.allowedInPane].includes(command);
            const rows = await sim.call('approvals/list', { all: true });
            const recorded = rows
              .filter(({ decision }) => decision === 'allow')
              .map((row) => row.tool_input_preview);
            const but = (commands: string[]) => commands.filter((command) => !wasAllowed(command));
            assert.deepEqual({ ran: but(ada.ran), recorded: but(recorded) }, { ran: [], recorded: [] });
            assert.deepEqual([await pending(sim), ada.dialog, ada.harms], [[], null, []]);
          }),
        );
        await fc.assert(property, RANDOM_RUNS);
      });
    });
  }

  it('records a "No" with feedback as a denial, also one that came while no controller ran', () =>
    simulate(async (sim) => {
      const ada = await asking(sim, 'claude', 'make one');
      ada.refuseWithFeedback();
      await sim.pass(100);
      ada.ask('make two');
      await sim.pass(100);
      sim.killController();
      await sim.pass(100);
      ada.refuseWithFeedback();
      await sim.pass(100);
      ada.ask('make three');
      await sim.pass(100);
      await sim.restart();
      assert.deepEqual(await trail(sim), [
        'make one: deny by pane',
        'make two: deny by pane',
        'make three: null by null',
      ]);
    }));

  it('takes back a presumed allow when the process dies before the call has ended', () =>
    simulate(async (sim) => {
      const ada = await asking(sim, 'claude', 'make');
      ada.answerInPane('allow');
      await sim.pass(800);
      ada.crash();
      await sim.pass(100);
      assert.deepEqual(await trail(sim), ['make: unknown by pane']);
    }));

  it('answers a request that waits behind another through its own hook', () =>
    simulate(async (sim) => {
      const ada = await asking(sim, 'claude', 'make one', 'make two');
      await sim.call('approvals/resolve', { id: (await pending(sim))[1].id, decision: 'allow' });
      assert.deepEqual([ada.ran, ada.dialog?.text], [['make two'], 'Run make one ?']);
    }));

  it('does not take the end of an allowed call for that of an equal one which still waits', () =>
    simulate(async (sim) => {
      const ada = await asking(sim, 'claude', 'make', 'make');
      await sim.call('approvals/resolve', { id: (await pending(sim))[0].id, decision: 'allow' });
      await sim.pass(5000);
      assert.deepEqual(await trail(sim), ['make: allow by cli', 'make: null by null']);
      assert.equal((await sim.view(ada)).activity, 'needs-you');
    }));

  it("shows one of its subagents' requests at a time, and takes answers to all in any order", () =>
    simulate(async (sim) => {
      const ada = await asking(sim, 'claude');
      for (const command of ['make one', 'make two', 'make three']) ada.ask(command, 'explorer');
      await sim.pass(200);
      const [one, , three] = await pending(sim);
      assert.deepEqual(
        [(await sim.view(ada)).prompt.text, one.subagent],
        ['make one\n(from the explorer agent)', 'explorer'],
      );
      await sim.call('approvals/resolve', { id: three.id, decision: 'allow' });
      ada.answerInPane('deny');
      await sim.pass(1500);
      assert.equal((await sim.view(ada)).prompt.text, 'make two\n(from the explorer agent)');
      await sim.call('agents/answer', { agent: 'ada', choice: 'yes' });
      assert.deepEqual(ada.ran, ['make three', 'make two']);
      assert.deepEqual((await trail(sim)).sort(), [
        'make one: unknown by pane',
        'make three: allow by cli',
        'make two: allow by cli',
      ]);
    }));

  it('keeps requests that wait behind another open through a restart', () =>
    simulate(async (sim) => {
      const ada = await asking(sim, 'claude', 'make one', 'make two', 'make three');
      await sim.restart();
      await sim.pass(10_000);
      const [front, , last] = await pending(sim);
      await assert.rejects(sim.call('approvals/resolve', { id: last.id, decision: 'allow' }), {
        message: new RegExp(`waits behind another.*Answer ${front.id.slice(0, 8)} first`),
      });
      for (const { id } of await pending(sim)) await sim.call('approvals/resolve', { id, decision: 'allow' });
      assert.deepEqual(ada.ran, ['make one', 'make two', 'make three']);
    }));

  it('records a verdict as given if both the controller and the agent die under it, since the call may have run', () =>
    simulate(async (sim) => {
      const ada = await asking(sim, 'codex', 'make');
      void sim
        .request('approvals/resolve', { id: (await pending(sim))[0].id, decision: 'allow' })
        .catch(() => undefined);
      await sim.pass(100);
      sim.killController();
      ada.crash();
      await sim.restart();
      assert.deepEqual(await trail(sim), ['make: allow by cli']);
    }));

  it('keeps a verdict out of the trail that came too late for its dialog', () =>
    simulate(async (sim) => {
      const ada = await asking(sim, 'codex', 'make');
      const resolving = sim.request('approvals/resolve', {
        id: (await pending(sim))[0].id,
        decision: 'allow',
      });
      await sim.pass(100);
      ada.answerInPane('deny');
      await assert.rejects(sim.time.until(resolving), { code: 'already_resolved', message: /deny by pane/ });
      await sim.pass(1000);
      assert.deepEqual([ada.ran, await trail(sim)], [[], ['make: deny by pane']]);
    }));
});

describe("a request that Codex's own reviewer leaves to a person, simulated", () => {
  const simulate = useSimulation();

  it('becomes pending, and is credited to whoever answers it', () =>
    simulate(async (sim) => {
      const ada = await asking(sim, 'codex');
      const context = { type: 'turn_context', payload: { approvals_reviewer: 'auto_review' } };
      appendFileSync(ada.transcript, `${JSON.stringify(context)}\n`);
      ada.ask('make');
      await sim.pass(500);
      const [{ id }] = await pending(sim);
      await sim.call('approvals/resolve', { id, decision: 'allow', by: 'grace' });
      await sim.pass(2000);
      assert.deepEqual((await trail(sim)).sort(), ['make: allow by grace', 'make: unknown by auto_review']);
    }));
});
