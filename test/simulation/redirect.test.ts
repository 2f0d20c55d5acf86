import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { MAX_ATTACHED_BYTES } from '../../protocol/limits';
import { atEveryStep, useSimulation, type FakeAgent, type Simulation } from '../rig/simulation';

const bodies = ({ heard }: FakeAgent) => heard.map((text) => text.replace(/^\[.*?\] /, ''));

async function working(sim: Simulation, provider: 'claude' | 'codex', params = {}): Promise<FakeAgent> {
  const ada = await sim.spawn('ada', provider, params);
  ada.quirks.takesBack = provider === 'claude';
  await sim.call('messages/send', { to: 'ada', text: 'First' });
  await sim.pass(2000);
  return ada;
}

describe('redirecting an agent, simulated', () => {
  const simulate = useSimulation();

  for (const provider of ['claude', 'codex'] as const) {
    it(`gives ${provider} the interrupted prompt and the urgent one once each, wherever the controller is killed`, async () => {
      const steps = await atEveryStep((step) =>
        simulate(async (sim) => {
          const ada = await working(sim, provider);
          const request = { requestId: randomUUID(), to: 'ada', text: 'Urgent', now: true };
          sim.killController(step);
          sim.request('messages/send', request).catch(() => undefined);
          await sim.pass(3000);
          const wasKilled = !sim.isControllerUp;
          await sim.restart();
          await sim.call('messages/send', request);
          await sim.pass(5000);
          assert.deepEqual([bodies(ada), ada.state, ada.harms], [['First', 'Urgent'], 'busy', []]);
          return { wasKilled };
        }),
      );
      assert.ok(steps >= 6, `only ${steps} steps`);
    });

    it(`denies what ${provider} asks for, and says who did`, () =>
      simulate(async (sim) => {
        const ada = await working(sim, provider);
        ada.quirks.takesBack = false;
        ada.ask('npm publish');
        await sim.pass(1000);
        await sim.call('messages/send', { to: 'ada', text: 'Urgent', now: true });
        const [approval] = await sim.call('approvals/list', { all: true });
        assert.deepEqual([approval.decision, approval.decided_by, ada.ran], ['deny', 'interruption', []]);
        await sim.pass(500);
        assert.deepEqual(bodies(ada), ['First', 'Urgent']);
      }));
  }

  it('lets urgent mail pass what waits, but not the first prompt', () =>
    simulate(async (sim) => {
      const ada = await sim.spawn('ada', 'codex', { prompt: 'Task' }, 0);
      await sim.call('messages/send', { to: 'ada', text: 'Plain' });
      await sim.call('messages/send', { to: 'ada', text: 'Urgent', now: true });
      await sim.pass(1000);
      ada.endTurn();
      await sim.pass(1000);
      assert.deepEqual(bodies(ada).slice(-2), ['Urgent', 'Plain']);
      assert.ok(bodies(ada).includes('Task'));
    }));

  it('stops pressing the key for urgent mail when the turn does not take it, and delivers at its end', () =>
    simulate(async (sim) => {
      const ada = await working(sim, 'codex');
      let presses = 0;
      ada.interrupt = () => void presses++;
      await sim.call('messages/send', { to: 'ada', text: 'Urgent', now: true });
      await sim.pass(15_000);
      const tried = presses;
      await sim.pass(60_000);
      assert.deepEqual([tried > 0, presses], [true, tried]);
      ada.endTurn();
      await sim.pass(2000);
      assert.deepEqual([bodies(ada), ada.harms], [['First', 'Urgent'], []]);
    }));

  it('leaves alone the turn that waiting mail starts', () =>
    simulate(async (sim) => {
      const ada = await working(sim, 'codex');
      await sim.call('messages/send', { to: 'ada', text: 'Second' });
      assert.equal((await sim.call('agents/interrupt', { agent: 'ada' })).interrupted, true);
      await sim.pass(5000);
      assert.deepEqual([bodies(ada), ada.state], [['First', 'Second'], 'busy']);
    }));

  it('does nothing to an agent that is starting, at rest or stopped', () =>
    simulate(async (sim) => {
      const ada = await sim.spawn('ada', 'claude', {}, 0);
      const interrupt = async () => (await sim.call('agents/interrupt', { agent: 'ada' })).interrupted;
      assert.equal(await interrupt(), false);
      await sim.pass(1000);
      assert.equal(await interrupt(), false);
      assert.equal((await sim.view(ada)).activity, 'idle');
      await sim.call('agents/stop', { agent: 'ada' });
      assert.equal(await interrupt(), false);
    }));

  it('does not take an interrupted session for done', () =>
    simulate(async (sim) => {
      await sim.spawn('ada', 'codex');
      const turn = sim.request('sessions/send', { link: 'ada', text: 'Work', wait: true });
      await sim.pass(1000);
      await sim.call('agents/interrupt', { agent: 'ada' });
      const { status, interrupted } = await sim.time.until(turn);
      assert.deepEqual([status, interrupted], ['idle', true]);
    }));

  it('lets an agent redirect only those that it may stop, and widen no mode', () =>
    simulate(async (sim) => {
      const ada = await working(sim, 'claude');
      const bob = await sim.spawn('bob', 'claude');
      const forbidden = (method: string, params: object) =>
        assert.rejects(sim.call(method, params, bob), { code: 'forbidden' });
      await forbidden('agents/interrupt', { agent: 'ada' });
      await forbidden('messages/send', { to: 'ada', text: 'Stop', now: true });
      await forbidden('agents/resume', { agent: 'ada', model: 'other' });
      await forbidden('agents/resume', { agent: 'bob', permissionMode: 'acceptEdits' });
      await forbidden('teams/create', { name: 'wide', permissionMode: 'bypassPermissions', env: {} });
      assert.deepEqual([ada.state, bodies(ada)], ['busy', ['First']]);
      assert.equal(
        (await sim.call('agents/resume', { agent: 'bob', permissionMode: 'plan' }, bob)).changed,
        true,
      );
    }));

  it('changes nothing for a mode that the provider lacks, or one that the agent has', () =>
    simulate(async (sim) => {
      const ada = await working(sim, 'codex', { permissionMode: 'plan' });
      const resume = (params: object) => sim.call('agents/resume', { agent: 'ada', ...params });
      await assert.rejects(resume({ model: 'other', permissionMode: 'auto' }), { code: 'unsupported' });
      assert.equal((await resume({ permissionMode: 'plan' })).changed, false);
      assert.deepEqual([ada.state, ada.launch, (await sim.view(ada)).model], ['busy', 1, null]);
    }));

  for (const reason of ['limit', 'error'] as const) {
    it(`has an agent go on once with another model, after a turn that failed with "${reason}"`, () =>
      simulate(async (sim) => {
        const ada = await working(sim, 'codex');
        ada.failTurn({ reason, text: 'No luck', isPassing: false });
        await sim.pass(1000);
        assert.equal((await sim.view(ada)).reason, reason);
        await sim.call('agents/resume', { agent: 'ada', model: 'other' });
        await sim.pass(120_000);
        assert.deepEqual([bodies(ada).length, (await sim.view(ada)).activity], [2, 'working']);
        assert.match(bodies(ada)[1], /another model now\. Go on/);
      }));
  }

  describe('with files', () => {
    const send = (sim: Simulation, params: object, as?: FakeAgent) =>
      sim.call('messages/send', { to: 'ada', ...params }, as);

    it('sends nothing unless all of them can go', () =>
      simulate(async (sim) => {
        const ada = await sim.spawn('ada', 'claude');
        const [fine, large] = ['fine.txt', 'large.bin'].map((name) => path.join(sim.root, name));
        writeFileSync(fine, 'Fine');
        writeFileSync(large, '');
        truncateSync(large, MAX_ATTACHED_BYTES);
        await assert.rejects(send(sim, { files: [fine, `${fine}.gone`] }), { code: 'not_found' });
        await assert.rejects(send(sim, { files: [fine, sim.root] }), /is a folder/);
        await assert.rejects(send(sim, { files: [fine, large] }), /10 MiB together/);
        await assert.rejects(send(sim, { files: Array(21).fill(fine) }), /at most 20 files/);
        await assert.rejects(send(sim, { files: [fine], to: 'user' }), { code: 'usage' });
        await assert.rejects(send(sim, { files: [] }), /The text is empty/);
        await sim.pass(1000);
        assert.deepEqual([ada.heard, existsSync(sim.paths.attachments)], [[], false]);
      }));

    it('reads for an agent only what it could read itself', () =>
      simulate(async (sim) => {
        const ada = await sim.spawn('ada', 'claude');
        const cwd = path.join(sim.root, 'own');
        mkdirSync(path.join(cwd, '.claude'), { recursive: true });
        writeFileSync(sim.paths.settings, JSON.stringify({ permissions: { deny: ['Read(**/.env)'] } }));
        writeFileSync(
          path.join(cwd, '.claude/settings.json'),
          '{"permissions": {"deny": ["Read(./key.pem)"]}}',
        );
        for (const name of ['.env', 'key.pem', 'open.txt', '../beyond.txt'])
          writeFileSync(path.join(cwd, name), name);
        symlinkSync('.env', path.join(cwd, 'link.txt'));
        const bob = await sim.spawn('bob', 'claude', { cwd });
        const attach = (name: string) => ({ to: ada.id, files: [path.join(cwd, name)] });
        symlinkSync('missing/.env', path.join(cwd, 'dangling.txt'));
        for (const name of ['.env', 'link.txt', 'key.pem', 'missing/.env', '.env/below', 'dangling.txt'])
          await assert.rejects(send(sim, attach(name), bob), { code: 'forbidden' }, name);
        await send(sim, attach('open.txt'), bob);
        sim.request('messages/send', attach('../beyond.txt'), bob).catch(() => undefined);
        await sim.pass(1000);
        const [asked] = await sim.call('approvals/list', {}, bob);
        assert.match(asked.tool_input.file_path, /beyond\.txt$/);
        assert.equal(ada.heard.length, 1);
        assert.match(ada.heard[0], /<attached_file>\nopen\.txt\n/);
      }));

    it('keeps a copy for 30 days, and for as long as its message waits', () =>
      simulate(async (sim) => {
        const ada = await sim.spawn('ada', 'codex');
        const files = [path.join(sim.paths.home, 'pasted note')];
        writeFileSync(files[0], 'Note');
        const [read, waiting] = [await send(sim, { files }), await send(sim, { files })];
        const folder = path.join(sim.paths.attachments, ada.id);
        assert.deepEqual(readdirSync(path.join(folder, read.id)), ['1-pasted_note']);
        const long = new Date(Date.now() - 31 * 86_400_000);
        for (const { id } of [read, waiting]) utimesSync(path.join(folder, id), long, long);
        await sim.pass(125_000);
        assert.deepEqual(readdirSync(folder), [waiting.id]);
      }));
  });
});
