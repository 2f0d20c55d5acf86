import fc from 'fast-check';
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import {
  atEveryStep,
  FAKE_PROVIDERS,
  play,
  RANDOM_RUNS,
  stories,
  useSimulation,
  type FakeAgent,
  type Simulation,
} from '../rig/simulation';

const send = (sim: Simulation, text: string, from?: FakeAgent) =>
  sim.call('messages/send', { to: 'ada', text }, from);
const receipt = (sim: Simulation, { id }) => sim.call('messages/wait', { id, timeoutMs: 1 });
const bodies = ({ heard }: FakeAgent) =>
  heard.filter((text) => !text.includes(' from genie]')).map((text) => text.replace(/^.*?\] /, ''));
const notices = async (sim: Simulation, agent?: string) =>
  (await sim.call('messages/inbox', { agent, all: true, peek: true })).map(({ body }) => body);

/** Lets the agent work off its mail. */
async function drain(sim: Simulation, agent: FakeAgent, turns: number) {
  for (let turn = 0; turn < turns; turn++) {
    await sim.pass(2000);
    agent.endTurn();
  }
  await sim.pass(2000);
}

describe('mail, simulated', () => {
  const simulate = useSimulation();

  for (const provider of FAKE_PROVIDERS) {
    describe(`to ${provider}`, () => {
      it('presses an Enter again that was lost, after two seconds', () =>
        simulate(async (sim) => {
          const ada = await sim.spawn('ada', provider);
          ada.quirks.lostEnters = 1;
          const message = await send(sim, 'Hello');
          await sim.pass(1900);
          assert.deepEqual([bodies(ada), (await receipt(sim, message)).state], [[], 'sent']);
          await sim.pass(300);
          assert.deepEqual([bodies(ada), (await receipt(sim, message)).state], [['Hello'], 'delivered']);
        }));

      it('fails after 30 seconds without a receipt, and tells its sender once', () =>
        simulate(async (sim) => {
          const ada = await sim.spawn('ada', provider);
          ada.quirks.lostEnters = Infinity;
          const message = await send(sim, 'Hello');
          await sim.pass(29_000);
          assert.equal((await receipt(sim, message)).state, 'sent');
          await sim.pass(2000);
          assert.match((await receipt(sim, message)).detail, /did not confirm it/);
          await sim.restart();
          assert.equal((await notices(sim)).length, 1);
        }));

      it('takes the transcript for a receipt that was lost, long before the deadline', () =>
        simulate(async (sim) => {
          const ada = await sim.spawn('ada', provider);
          ada.quirks.lostReceipts = 1;
          const first = await send(sim, 'One');
          await send(sim, 'Two');
          await sim.pass(200);
          ada.fallSilent();
          await sim.pass(3000);
          assert.deepEqual([bodies(ada), (await receipt(sim, first)).state], [['One', 'Two'], 'delivered']);
        }));

      it('sends what a dead process had confirmed but not saved, before anything later', () =>
        simulate(async (sim) => {
          const ada = await sim.spawn('ada', provider);
          const first = await send(sim, 'One');
          assert.equal((await receipt(sim, first)).state, 'delivered');
          ada.crash();
          await send(sim, 'Two');
          await drain(sim, ada, 3);
          assert.deepEqual(bodies(ada), ['One', 'Two']);
        }));

      it("fails when the user's own hook blocks it after its receipt", () =>
        simulate(async (sim) => {
          const ada = await sim.spawn('ada', provider);
          ada.quirks.blocksPrompts = true;
          const message = await send(sim, 'Hello');
          await sim.pass(2000);
          assert.match((await receipt(sim, message)).detail, /took it and then dropped it/);
          assert.equal((await notices(sim)).length, 1);
        }));

      it('withholds the Enter when a person starts to type between it and the paste', () =>
        simulate(async (sim) => {
          const ada = await sim.spawn('ada', provider);
          const sending = sim.request('messages/send', { to: 'ada', text: 'Hello' });
          await sim.pass(10);
          ada.type('my own words');
          const message = await sim.time.until(sending);
          await sim.pass(60_000);
          assert.deepEqual([ada.heard, ada.harms, (await receipt(sim, message)).state], [[], [], 'queued']);
          ada.box.draft = '';
          await sim.pass(1500);
          assert.deepEqual(bodies(ada), ['Hello']);
        }));

      it('arrives once, wherever the controller is killed', async () => {
        const steps = await atEveryStep((step) =>
          simulate(async (sim) => {
            const ada = await sim.spawn('ada', provider);
            const letter = { requestId: randomUUID(), to: 'ada', text: 'Hello' };
            sim.killController(step);
            await sim.call('messages/send', letter).catch(() => undefined);
            await drain(sim, ada, 1);
            const wasKilled = !sim.isControllerUp;
            await sim.restart();
            const message = await sim.call('messages/send', letter);
            await drain(sim, ada, 2);
            assert.deepEqual([bodies(ada), (await receipt(sim, message)).state], [['Hello'], 'delivered']);
            return { wasKilled };
          }),
        );
        assert.ok(steps >= 12, `only ${steps} steps`);
      });

      it('runs a command once, even if the database is away when that is to be stored', () =>
        simulate(async (sim) => {
          const ada = await sim.spawn('ada', provider);
          const pressEnter = ada.pressEnter.bind(ada);
          ada.pressEnter = () => {
            sim.database.writeError = new Error('No space left on device');
            pressEnter();
          };
          const id = randomUUID();
          await sim.call('sessions/send', { requestId: id, link: 'ada', text: '!make', wait: false });
          await sim.pass(5000);
          sim.database.writeError = null;
          await sim.pass(2000);
          assert.deepEqual([ada.heard, (await receipt(sim, { id })).state], [['!make'], 'delivered']);
        }));

      it('fails a command whose Enter is in doubt, rather than give it to the next process', () =>
        simulate(async (sim) => {
          const ada = await sim.spawn('ada', provider);
          const pressEnter = ada.pressEnter.bind(ada);
          ada.pressEnter = () => (sim.killController(), pressEnter());
          const id = randomUUID();
          await assert.rejects(
            sim.call('sessions/send', { requestId: id, link: 'ada', text: '!make', wait: false }),
          );
          ada.pressEnter = pressEnter;
          await sim.pass(1000);
          ada.crash();
          await sim.restart();
          await drain(sim, ada, 2);
          assert.deepEqual([bodies(ada), (await receipt(sim, { id })).state], [['!make'], 'failed']);
        }));

      it('wakes an agent that was suspended after half an hour at rest', () =>
        simulate(async (sim) => {
          const ada = await sim.spawn('ada', provider);
          await sim.pass(1795_000);
          assert.equal((await sim.view(ada)).status, 'running');
          await sim.pass(10_000);
          assert.equal((await sim.view(ada)).status, 'suspended');
          await send(sim, 'Hello');
          await sim.pass(1000);
          assert.deepEqual([bodies(ada), (await sim.view(ada)).activity], [['Hello'], 'working']);
        }));

      it('is never lost, doubled or reordered, whatever happens', async () => {
        const action = fc.oneof(
          { weight: 5, arbitrary: fc.constantFrom('send', 'send as peer') },
          { weight: 4, arbitrary: fc.constant('end turn') },
          {
            weight: 4,
            arbitrary: fc.constantFrom(
              'ask',
              'allow in pane',
              'deny in pane',
              'type',
              'clear draft',
              'fall silent',
            ),
          },
          { weight: 2, arbitrary: fc.constantFrom('lose enter', 'lose receipt') },
          { weight: 3, arbitrary: fc.constantFrom('crash', 'stop', 'resume') },
          { weight: 2, arbitrary: fc.constant('restart') },
          { weight: 2, arbitrary: fc.integer({ min: 1, max: 14 }) },
        );
        const story = stories(action, [0, 10, 50, 300, 1100, 2500], 30);
        const property = fc.asyncProperty(story, (steps) =>
          simulate(async (sim) => {
            const [ada, bob] = [await sim.spawn('ada', provider), await sim.spawn('bob', 'codex')];
            const ids: string[] = [];
            const attempt = (method: string, params: object, as?: FakeAgent) =>
              void sim.request(method, params, as).catch(() => undefined);
            const post = (from?: FakeAgent) => {
              ids.push(randomUUID());
              attempt(
                'messages/send',
                { requestId: ids.at(-1), to: 'ada', text: `Letter ${ids.length - 1}.` },
                from,
              );
            };
            const actions = {
              send: () => post(),
              'send as peer': () => post(bob),
              'end turn': () => ada.endTurn(),
              ask: () => ada.ask(`make ${randomUUID()}`),
              'allow in pane': () => ada.answerInPane('allow'),
              'deny in pane': () => ada.answerInPane('deny'),
              type: () => ada.type('a draft'),
              'clear draft': () => (ada.box.draft = ''),
              'fall silent': () => ada.fallSilent(),
              'lose enter': () => (ada.quirks.lostEnters = 1),
              'lose receipt': () => (ada.quirks.lostReceipts = 1),
              crash: () => ada.crash(),
              stop: () => attempt('agents/stop', { agent: 'ada' }),
              resume: () => attempt('agents/resume', { agent: 'ada' }),
              restart: () => sim.restart(),
            };
            await play(sim, steps, actions);

            await sim.restart();
            await sim.pass(5000);
            await sim.call('agents/resume', { agent: 'ada' });
            ada.box.draft = '';
            const stored = async () =>
              (await sim.call('messages/inbox', { agent: 'ada', all: true, peek: true })).filter(({ id }) =>
                ids.includes(id),
              );
            const isOpen = ({ state }) => state === 'queued' || state === 'sent';
            for (let round = 0; round < 2 || (await stored()).some(isOpen); round++) {
              assert.ok(round < 100, `still on its way: ${JSON.stringify((await stored()).filter(isOpen))}`);
              ada.answerInPane('allow');
              await drain(sim, ada, 1);
            }
            const messages = await stored();
            assert.deepEqual(ada.harms, []);
            assert.deepEqual(
              bodies(ada),
              messages.filter(({ state }) => state === 'delivered').map(({ body }) => body),
            );
            // Only a controller that dies just before it hands a message over leaves that in doubt.
            const failed = messages.filter(({ state }) => state === 'failed');
            assert.ok(failed.length <= steps.filter(([what]) => typeof what === 'number').length);
            const told = [...(await notices(sim)), ...(await notices(sim, 'bob'))];
            assert.deepEqual(
              told.map((notice) => /It began: "(.*)"/.exec(notice)?.[1]).sort(),
              failed.map(({ body }) => body).sort(),
            );
          }),
        );
        await fc.assert(property, RANDOM_RUNS);
      });
    });
  }
});
