import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EntityManager } from 'typeorm';
import { coalesce } from '../../../protocol/coalesce';
import { messageOf } from '../../../protocol/errors';
import type { Agent } from '../../entities/agent';
import { LogCursor } from '../../entities/log-cursor';
import type { LogFormat } from '../../domain/log-format';
import { providerOf } from '../../providers/providers';
import { passagesOf, type NewPassage } from './search/passages';
import { addPassages } from './search/search-index';
import type { Store } from '../../system/store/store';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { addCostReports, addResponses, type Ledger } from './ledger';
import type { AgentLogs } from '../../state/agents/agent-logs';
import { locateLog, LOG_START, readLog, type LogBatch } from '../../domain/log-reader';

/** The embedded database runs on the main thread, so a hook may have to wait while this much text is stored. */
const SLICE_CHARACTERS = 8000;
const SLICE_ROWS = 32;
const MAX_REST_MS = 20;
const REMEMBERED_CALLS = 200;
/** A killed agent's process has this long to log its last response. */
const LAST_WRITE_MS = 1000;

export interface IndexerDependencies {
  store: Store;
  ledger: Ledger;
  log: Log;
  logs: AgentLogs;
}

/** What is kept in memory about an agent whose logs are being read. */
interface Reading {
  run: () => Promise<void>;
  /** By file: its size and time when it was last read to the end. */
  stamps: Map<string, string>;
  /** The ids of the latest tool calls read. */
  calls: string[];
}

/** Copies what agents' logs hold into the database: their words for `search`, and their tokens for `usage`. */
export class Indexer {
  private readonly readings = new Map<string, Reading>();
  /** One slice at a time for all agents together, so that no other query queues behind many. */
  private readonly slices = new KeyedQueue();
  private restUntil = 0;
  private isClosed = false;

  constructor(private readonly deps: IndexerDependencies) {}

  /** Resolves when all that the agent's logs hold now is stored, or with false when that fails. Never rejects. */
  catchUp(agent: Agent): Promise<boolean> {
    let reading = this.readings.get(agent.id);
    if (!reading) {
      const fresh: Reading = {
        run: coalesce(() => this.readAll(agent, fresh)),
        stamps: new Map(),
        calls: [],
      };
      this.readings.set(agent.id, (reading = fresh));
    }
    return reading.run().then(
      () => !this.isClosed,
      (error: unknown) => {
        if (!this.isClosed) this.deps.log.error(`Could not index ${agent.name}`, messageOf(error));
        return false;
      },
    );
  }

  /** Whether the response that made this tool call has been read. */
  hasRead(agent: Agent, callId: string): boolean {
    return this.readings.get(agent.id)?.calls.includes(callId) ?? false;
  }

  async unreadableLines(agentIds: string[]): Promise<number> {
    const [row] = await this.deps.store.db.query<{ lines: number | null }[]>(
      'SELECT sum(unreadable)::integer AS lines FROM log_cursors WHERE agent_id = ANY($1)',
      [agentIds],
    );
    return row?.lines ?? 0;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.slices.drained();
  }

  private async readAll(agent: Agent, reading: Reading): Promise<void> {
    const format = providerOf(agent.provider).logFormat;
    if (!format || this.isClosed) return;
    // The current conversation first: its tokens are the ones that a budget waits for.
    const logs = this.deps.logs.logsOf(agent.id).toReversed();
    const located = logs.map((named) => locateLog(named, format) ?? named);
    for (const file of located.flatMap((main) => [main, ...format.subagentLogs(main)])) {
      const stamp = stampOf(file);
      if (stamp === null || reading.stamps.get(file) === stamp) continue;
      try {
        await this.read(agent, file, format, reading);
      } catch (error) {
        // A file that can't be opened must not keep the others from being read.
        if (!(error instanceof Error && 'syscall' in error)) throw error;
        this.deps.log.error(`Could not read ${file}`, error.message);
      }
      reading.stamps.set(file, stamp);
    }
  }

  private async read(agent: Agent, file: string, format: LogFormat, reading: Reading): Promise<void> {
    const key = { agentId: agent.id, file };
    const cursors = this.deps.store.db.getRepository(LogCursor);
    const saved = await cursors.findOneBy(key);
    let unreadable = saved?.unreadable ?? 0;
    for await (const batch of readLog(file, format, saved?.position ?? LOG_START)) {
      unreadable = (batch.restarted ? 0 : unreadable) + batch.unreadable;
      await this.save(
        withOwnSpending(batch, agent),
        cursors.create({ ...key, position: batch.position, unreadable }),
      );
      if (batch.usage.length + batch.costs.length > 0) this.deps.ledger.invalidate(agent.id);
      const calls = batch.entries.flatMap((entry) => entry.toolCall?.id ?? []);
      reading.calls = [...reading.calls, ...calls].slice(-REMEMBERED_CALLS);
    }
  }

  /** The cursor moves with the last slice. After a crash before that, the earlier ones are read again, to no effect. */
  private async save({ entries, usage, costs }: LogBatch, cursor: LogCursor): Promise<void> {
    let passages: NewPassage[] = [];
    let characters = 0;
    for (const passage of passagesOf(entries)) {
      if (characters >= SLICE_CHARACTERS || passages.length >= SLICE_ROWS) {
        await this.slice((db) => addPassages(db, cursor.agentId, passages));
        [passages, characters] = [[], 0];
      }
      passages.push(passage);
      characters += passage.text.length;
    }
    await this.slice(async (db) => {
      await addPassages(db, cursor.agentId, passages);
      await addResponses(db, cursor.agentId, usage);
      await addCostReports(db, cursor.agentId, costs);
      await db.upsert(LogCursor, cursor, ['agentId', 'file']);
    });
  }

  private slice(write: (db: EntityManager) => Promise<void>): Promise<void> {
    return this.slices.run('', async () => {
      await sleep(Math.max(0, this.restUntil - performance.now()));
      const start = performance.now();
      if (this.isClosed) throw new Error('The controller is stopping.');
      await this.deps.store.db.transaction(async (db) => {
        // No need to wait for the disk: what a power cut loses here is read from the log again.
        await db.query('SET LOCAL synchronous_commit = off');
        await write(db);
      });
      // Rest after each slice, because a request takes several turns of the event loop and each
      // would wait behind another slice.
      this.restUntil = performance.now() + Math.min(performance.now() - start, MAX_REST_MS);
    });
  }
}

/**
 * An adopted conversation is its user's before the agent starts, and while it has no process. The provider's running totals
 * cover those times too, so list prices stand in for them.
 */
function withOwnSpending(batch: LogBatch, { options, createdAt, status, since }: Agent): LogBatch {
  if (!options.isAdopted) return batch;
  const absences = [
    ...(options.absences ?? []),
    ...(status === 'killed' ? [{ from: since.getTime() + LAST_WRITE_MS, to: Infinity }] : []),
  ];
  const isOwn = (time: number): boolean =>
    createdAt.getTime() <= time && !absences.some(({ from, to = Infinity }) => from < time && time < to);
  return { ...batch, usage: batch.usage.filter(({ timestamp }) => isOwn(Date.parse(timestamp))), costs: [] };
}

/** Null for a file that is not there. */
function stampOf(file: string): string | null {
  try {
    const stats = statSync(file);
    return stats.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : null;
  } catch {
    return null;
  }
}
