// Saves an agent's checkout as each turn begins, and again as it ends.
import { messageOf } from '../../../protocol/errors';
import { openEnvelope } from '../../../protocol/messages';
import { oneLine } from '../../../protocol/text';
import type { Report } from '../../agents/driver/driver';
import type { AgentEvent } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import type { Checkpoint } from '../../entities/checkpoint';
import { providerOf } from '../../providers/providers';
import type { AgentRegistry } from '../../state/agents/registry';
import { receiptMark } from '../../state/messages/envelope';
import type { Mailbox } from '../../state/messages/mailbox';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { within } from '../../support/times';
import { changesBetween } from '../../system/git/snapshots/compare';
import { topOf } from '../../system/git/snapshots/repository';
import type { Snapshot } from '../../system/git/snapshots/store';
import { takeSnapshot } from '../../system/git/snapshots/take';
import { draftOf, savedAs, storeNameOf } from './draft';
import { Gate, type Reading } from './gate';
import type { CheckpointRows } from './rows';
import type { SnapshotStores } from './stores';

const CLOSING_MS = 2000;

const MISSED = {
  unheard: 'the turn began while no controller answered',
  cut: 'the controller stopped while it was saving them',
  late: 'the turn went on before they were read',
};

export interface RecorderDependencies {
  registry: AgentRegistry;
  mailbox: Mailbox;
  bus: EventBus;
  log: Log;
}

/** What is known of an agent's latest turn. */
interface Latest {
  agent: Agent;
  row: Checkpoint | null;
  /** Its end was heard of late, so the snapshot of its end may hold the work of a later turn. */
  endedUnheard: boolean;
}

type Prompt = Extract<AgentEvent, { type: 'prompt' }>;

export class Recorder {
  private readonly queue = new KeyedQueue();
  private readonly gate = new Gate();
  private readonly latest = new Map<string, Latest>();
  /** The agents whose last report came from the spool. */
  private readonly behind = new Set<string>();
  private readonly closed = new AbortController();

  constructor(
    private readonly deps: RecorderDependencies,
    private readonly rows: CheckpointRows,
    private readonly stores: SnapshotStores,
  ) {
    const { registry, bus } = deps;
    const unstarted = new WeakSet<Agent>();
    registry.onAddOrRemove((agent) => unstarted.add(agent));
    bus.subscribe((event) => {
      const agent = event.type === 'turn' && event.turn.state === 'ended' && registry.get(event.turn.agentId);
      if (agent) this.end(agent);
      const started = event.type === 'agent' && registry.get(event.agent.id);
      if (started && unstarted.delete(started)) this.prepare(started);
      if (event.type === 'agent' && event.agent.status === 'killed') {
        const { id } = event.agent;
        const killed = this.latest.get(id)?.agent;
        if (killed) this.end(killed);
        this.behind.delete(id);
        void this.queue.run(id, () => this.latest.delete(id));
      }
    }, this.closed.signal);
  }

  /** Ends the turns whose end the last controller did not get to save. */
  async start(): Promise<void> {
    const resting = this.deps.registry.all().filter(({ progress }) => progress.turn !== 'running');
    for (const agent of await this.rows.withOpenTurn(resting))
      if (agent.progress.turn !== 'running') this.end(agent);
  }

  async close(): Promise<void> {
    this.closed.abort();
    await within(CLOSING_MS, this.queue.drained());
  }

  /** Resolves once the agent may go on. Never rejects. */
  async onReport(report: Report): Promise<void> {
    const { agent, events, replayed } = report;
    if (replayed) this.behind.add(agent.id);
    else this.behind.delete(agent.id);
    for (const event of events) {
      if (event.type === 'prompt') {
        this.begin(report, event);
        // An agent that waits before each tool may ask its model meanwhile.
        if (!report.hold) await this.gate.pass(report);
      } else if (event.type === 'tool-starting' || event.type === 'permission') {
        await this.gate.pass(report);
        this.reopen(agent);
      } else if (event.type === 'tool-ended') this.gate.noteToolEnded(agent.id);
      else if (event.type === 'turn-ended' && report.launch === agent.launch) this.end(agent);
    }
  }

  /** Runs a task after all that is due for the agent. */
  inTurn<T>(agent: Agent, task: () => Promise<T>): Promise<T> {
    return this.queue.run(agent.id, task);
  }

  /** Brings the changes of a running turn up to date. Call it in `inTurn`. */
  async catchUp(agent: Agent): Promise<void> {
    const { row } = await this.latestOf(agent);
    if (agent.status !== 'killed' && row?.isOpen) await this.saveEnd(agent, row, true);
  }

  snapshotOf(agent: Agent, onRead?: () => void): Promise<Snapshot> {
    return takeSnapshot(this.stores.named(storeNameOf(agent)), agent.cwd, { onRead });
  }

  /** The first snapshot of a checkout reads every file, which can be done while the agent boots. */
  private prepare(agent: Agent): void {
    // If it fails, so will the turn's own, which tells why.
    if (providerOf(agent.provider).converses) this.snapshotOf(agent).catch(() => undefined);
  }

  private begin(report: Report, event: Prompt): void {
    const { agent, events, signal } = report;
    try {
      if (topOf(agent.cwd) === null) return;
      const draft = {
        ...draftOf(agent, events.find((other) => other.type === 'conversation') ?? agent),
        prompt: this.promptOf(agent, event.text),
        turn: event.turn ?? null,
        isOpen: true,
      };
      const isHeard = !report.replayed && !(report.hold && signal.aborted);
      const reading = this.gate.shut(agent.id);
      this.inBackground(agent, () =>
        this.saveStart(agent, draft, isHeard ? reading : null).finally(reading.finish),
      );
    } catch (error) {
      this.deps.log.error(`Could not begin a checkpoint of ${agent.name}`, error);
    }
  }

  private async saveStart(
    agent: Agent,
    draft: Omit<Checkpoint, 'position'>,
    reading: Reading | null,
  ): Promise<void> {
    const latest = await this.latestOf(agent);
    const { row: previous, endedUnheard } = latest;
    // A prompt that joins a running turn begins none.
    if (draft.turn !== null && draft.turn === previous?.turn) return;
    const taking = reading
      ? this.snapshotOf(agent, reading.finish)
          .finally(reading.finish)
          .then(
            (snapshot) => (reading.isLate ? MISSED.late : snapshot),
            (error: unknown) => oneLine(messageOf(error), 500),
          )
      : MISSED.unheard;
    // Stored at once, so that a kill leaves the truth.
    const row = await this.rows.add({ ...draft, missed: MISSED.cut });
    Object.assign(latest, { row, endedUnheard: false });
    const taken = await taking;
    await this.rows.update(agent, row, typeof taken === 'string' ? { missed: taken } : savedAs(taken));
    if (previous && (previous.isOpen || (endedUnheard && !reading)))
      await this.noteEnd(agent, previous, typeof taken === 'string' ? null : taken, false);
  }

  private end(agent: Agent): void {
    if (!providerOf(agent.provider).converses) return;
    const isUnheard = this.behind.has(agent.id);
    this.inBackground(agent, async () => {
      if (!this.latest.has(agent.id) && topOf(agent.cwd) === null) return;
      const latest = await this.latestOf(agent);
      if (!latest.row?.isOpen) return;
      latest.endedUnheard = isUnheard;
      await this.saveEnd(agent, latest.row, false);
    });
  }

  /** A Stop hook or a subagent can make a turn go on after its end. */
  private reopen(agent: Agent): void {
    if (this.latest.get(agent.id)?.row?.isOpen === undefined) return;
    this.inBackground(agent, async () => {
      const { row } = await this.latestOf(agent);
      if (row && !row.isOpen) await this.rows.update(agent, row, { isOpen: true });
    });
  }

  private async saveEnd(agent: Agent, row: Checkpoint, isOpen: boolean): Promise<void> {
    const end = row.snapshot === null ? null : await this.snapshotOf(agent).catch(() => null);
    if (isOpen && (end === null || end.id === row.endSnapshot)) return;
    await this.noteEnd(agent, row, end, isOpen);
  }

  private async noteEnd(agent: Agent, row: Checkpoint, end: Snapshot | null, isOpen: boolean): Promise<void> {
    const store = this.stores.named(row.store);
    const start = row.snapshot !== null && store.has(row.snapshot) ? store.read(row.snapshot) : null;
    const isKnown = end !== null && start?.prefix === end.prefix;
    const changes = isKnown ? await changesBetween(store, start, end) : [];
    await this.rows.update(agent, row, { isOpen, endSnapshot: isKnown ? end.id : null, changes });
  }

  private async latestOf(agent: Agent): Promise<Latest> {
    const latest = this.latest.get(agent.id) ?? {
      agent,
      row: await this.rows.lastBeforeTurn(agent),
      endedUnheard: false,
    };
    if (agent.status !== 'killed') this.latest.set(agent.id, latest);
    return latest;
  }

  private promptOf(agent: Agent, text: string): Checkpoint['prompt'] {
    const message = this.deps.mailbox
      .unsettledFor(agent)
      .find((one) => one.mode !== 'aside' && text.includes(receiptMark(one)));
    return { text: message?.body ?? openEnvelope(text).body, messageId: message?.id ?? null };
  }

  private inBackground(agent: Agent, task: () => Promise<void>): void {
    this.inTurn(agent, task).catch((error: unknown) => {
      if (!this.closed.signal.aborted)
        this.deps.log.error(`Could not store a checkpoint of ${agent.name}`, error);
    });
  }
}
