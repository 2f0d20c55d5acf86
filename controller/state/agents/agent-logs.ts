import type { Repository } from 'typeorm';
import type { Agent } from '../../entities/agent';
import { AgentLog } from '../../entities/agent-log';
import type { Store } from '../../system/store/store';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';

/** Remembers every log that an agent has written to: /clear and /new each start another. */
export class AgentLogs {
  private readonly byAgent = new Map<string, AgentLog[]>();
  private readonly rows: Repository<AgentLog>;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(private readonly deps: { store: Store; bus: EventBus; log: Log }) {
    this.rows = deps.store.db.getRepository(AgentLog);
  }

  /** Call it before any other listener asks for an agent's logs. */
  async load(living: Agent[]): Promise<void> {
    for (const row of await this.rows.find({ order: { position: 'ASC' } })) {
      this.byAgent.set(row.agentId, [...(this.byAgent.get(row.agentId) ?? []), row]);
    }
    // The controller may have died between storing an agent's new log and storing it here.
    for (const agent of living) this.remember(agent.id, agent.transcript);
    this.deps.bus.subscribe((event) => {
      if (event.type === 'agent') this.remember(event.agent.id, event.agent.transcript);
    });
  }

  /** The current log last. They are the paths that the provider named: a log may since have moved or gone. */
  logsOf(agentId: string): string[] {
    return (this.byAgent.get(agentId) ?? []).map(({ file }) => file);
  }

  /** Resolves when everything remembered so far is stored. */
  async settled(): Promise<void> {
    await this.writing;
  }

  private remember(agentId: string, file: string | null): void {
    const known = this.byAgent.get(agentId) ?? [];
    const current = known.at(-1);
    if (file === null || file === current?.file) return;
    const row = this.rows.create({ agentId, file, position: (current?.position ?? 0) + 1 });
    this.byAgent.set(agentId, [...known.filter((other) => other.file !== file), row]);
    this.writing = this.writing
      .then(() => this.rows.upsert(row, ['agentId', 'file']))
      .catch((error: unknown) => this.deps.log.error(`Could not remember the log ${file}`, error));
  }
}
