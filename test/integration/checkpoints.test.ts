import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Report } from '../../controller/agents/driver/driver';
import type { AgentEvent } from '../../controller/domain/provider-signals';
import { Agent } from '../../controller/entities/agent';
import { AgentRegistry } from '../../controller/state/agents/registry';
import { EventBus } from '../../controller/support/event-bus';
import { DAY_MS } from '../../controller/support/times';
import type { Store } from '../../controller/system/store/store';
import { Checkpoints } from '../../controller/work/checkpoints/checkpoints';
import { Gate } from '../../controller/work/checkpoints/gate';
import { CHECKPOINT_RETENTION, CheckpointRetention } from '../../controller/work/checkpoints/retention';
import { checkpointView } from '../../controller/work/checkpoints/view';
import { geniePaths } from '../../protocol/paths';
import { TestDatabase } from '../rig/simulation/database';
import { Fuse } from '../rig/simulation/fuse';
import { Scene } from './snapshots-fixture';

const TOOL: AgentEvent = { type: 'tool-starting', call: { tool: 'Bash', input: {} } };
const END: AgentEvent = { type: 'turn-ended', background: false, interrupted: false, reply: null };

describe('the checkpoints of an agent', () => {
  let database: TestDatabase;
  let store: Store;
  let scene: Scene;
  let agent: Agent;
  let registry: AgentRegistry;
  let checkpoints: Checkpoints;

  async function startController(): Promise<void> {
    const bus = new EventBus(console);
    registry = new AgentRegistry(store, bus, 'here');
    await registry.load();
    agent = registry.get(agent.id) ?? agent;
    const paths = geniePaths({ GENIE_HOME: path.join(scene.root, 'home') });
    const mailbox: any = { unsettledFor: () => [] };
    checkpoints = new Checkpoints({ paths, store, registry, mailbox, bus, log: console });
  }
  const reportOf = (event: AgentEvent, more: Partial<Report> = {}) =>
    ({
      agent,
      launch: 1,
      events: [event],
      replayed: false,
      signal: new AbortController().signal,
      ...more,
    }) as Report;
  const report = (event: AgentEvent, more?: Partial<Report>) =>
    checkpoints.recorder.onReport(reportOf(event, more));
  const prompt = (text: string, more?: Partial<Report>, turn = text) =>
    report({ type: 'prompt', text, turn }, more);
  const views = async () => (await checkpoints.list(agent)).map((row) => checkpointView(row));
  const turns = async () =>
    (await views()).map((one) => [one.prompt, one.areChangesKnown ? one.files : one.missed]);
  async function turn(text: string, script: string): Promise<void> {
    await prompt(text);
    scene.sh(script);
    await report(END);
    await views();
  }

  before(async () => {
    database = await TestDatabase.open();
    store = await database.connect(new Fuse(), console);
  });
  after(() => database.close());
  beforeEach(async () => {
    scene = new Scene();
    scene.sh('echo one > a; git add a; git commit -qm start');
    agent = await store.db.getRepository(Agent).save({
      ...{
        id: randomUUID(),
        host: 'here',
        workspace: scene.repo,
        cwd: scene.repo,
        name: 'ada',
        provider: 'claude',
      },
      ...{
        options: { extraArgs: [] },
        status: 'running',
        progress: { turn: 'none' },
        readout: {},
        launch: 1,
        crashes: 0,
      },
      ...{ since: new Date(), createdAt: new Date() },
    } as any);
    await startController();
  });
  afterEach(() => scene.dispose());

  it('take a prompt that joins a turn, and work after its end, for that turn', async () => {
    await prompt('first');
    scene.sh('echo > b');
    await prompt('also this', {}, 'first');
    await report(END);
    await report(TOOL);
    scene.sh('echo > c');
    await report(END);
    await views();
    scene.sh('echo > mine');
    await turn('second', 'rm b');
    assert.deepEqual(await turns(), [
      ['first', ['b', 'c']],
      ['second', ['b']],
    ]);
  });

  it('never take a later state for the end of one turn or the start of the next', async () => {
    await prompt('first');
    await views();
    scene.sh('echo > first; echo > second');
    await startController();
    await report(END, { replayed: true });
    await prompt('second', { replayed: true });
    assert.deepEqual(await turns(), [
      ['first', null],
      ['second', 'the turn began while no controller answered'],
    ]);
  });

  it('are not saved if the hook of a tool gave up waiting', async () => {
    const hold = () => undefined;
    await prompt('first', { hold });
    await report(TOOL, { hold, signal: AbortSignal.abort() });
    assert.deepEqual(await turns(), [['first', 'the turn went on before they were read']]);
  });

  it('hold a turn only for so long', async () => {
    const gate = new Gate(1);
    const reading = gate.shut(agent.id);
    await gate.pass(reportOf(TOOL));
    assert.equal(reading.isLate, true);
  });

  it('are taken once for a reason, and found by the start of their id', async () => {
    const id = randomUUID();
    const taken = await checkpoints.take(agent, 'before a rewind', id);
    scene.sh('echo > b');
    assert.equal((await checkpoints.take(agent, 'before a rewind', id)).snapshot, taken.snapshot);
    assert.equal((await checkpoints.find(agent, id.slice(0, 8))).branch, 'refs/heads/main');
    assert.equal((await checkpoints.ownerOf(id.slice(0, 8)))?.id, agent.id);
    await assert.rejects(checkpoints.find(agent, ''), { code: 'not_found' });
  });

  it('go by count, by age and a day after the kill, and free their space', async () => {
    const { folder } = checkpoints.storeOf(agent);
    const kilobytes = () => Number.parseInt(scene.sh(`du -sk ${folder}`));
    const daysAgo = (days: number) => new Date(Date.now() - days * DAY_MS - 60_000);
    async function prune(): Promise<string[]> {
      await startController();
      await new CheckpointRetention(
        { store, host: 'here', registry, log: console } as any,
        checkpoints.stores,
      ).prune();
      return (await views()).map((one) => one.prompt);
    }
    await turn('oldest', 'head -c 2000000 /dev/urandom > noise');
    await turn('old', 'rm noise');
    await turn('new', 'echo > b');
    const [, old, latest] = await checkpoints.list(agent);
    const copies = Array.from({ length: CHECKPOINT_RETENTION.count - 2 }, (_, at) => ({
      ...latest,
      id: randomUUID(),
      position: 4 + at,
    }));
    await store.db.getRepository('checkpoints').insert(copies);
    assert.deepEqual((await prune()).slice(0, 2), ['old', 'new']);
    assert.ok(kilobytes() > 1900);

    await store.db.query('UPDATE checkpoints SET created_at = $2 WHERE id = $1', [
      old.id,
      daysAgo(CHECKPOINT_RETENTION.days),
    ]);
    assert.equal((await prune())[0], 'new');
    assert.ok(kilobytes() < 500);

    const kill = (since: Date) =>
      store.db.query("UPDATE agents SET status = 'killed', since = $2 WHERE id = $1", [agent.id, since]);
    await kill(new Date());
    assert.equal((await prune())[0], 'new');
    await kill(daysAgo(CHECKPOINT_RETENTION.daysAfterKill));
    assert.deepEqual([await prune(), existsSync(folder)], [[], false]);
  });
});
