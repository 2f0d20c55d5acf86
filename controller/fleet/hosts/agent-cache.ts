import { In, type DataSource, type FindOptionsWhere } from 'typeorm';
import type { AgentView } from '../../../protocol/agents';
import { viewOf } from '../../state/agents/view';
import { Agent } from '../../entities/agent';

const MAX_KEPT = 10_000;

/** Not to be changed: every reader gets the same objects. */
export interface Seen {
  agent: Agent;
  view: AgentView;
}

/**
 * Other hosts' agents, of which a fleet can have a thousand. The database is asked each time which rows match,
 * and by which transaction each was last written; only those that have changed are read whole.
 */
export class AgentCache {
  private kept = new Map<string, Seen & { version: string }>();

  constructor(private readonly db: DataSource) {}

  /** Oldest first. */
  async find(where: FindOptionsWhere<Agent>[]): Promise<Seen[]> {
    const found = await this.db
      .createQueryBuilder(Agent, 'agent')
      .select("string_agg(id::text || ' ' || xmin::text, ',' ORDER BY created_at)", 'list')
      .where(where)
      .getRawOne<{ list: string | null }>();
    const versions = new Map(found?.list?.split(',').map((entry) => entry.split(' ') as [string, string]));
    if (this.kept.size > MAX_KEPT) this.kept = new Map();
    const { kept } = this;
    const ids = [...versions.keys()];
    const changed = ids.filter((id) => kept.get(id)?.version !== versions.get(id));
    for (let at = 0; at < changed.length; at += MAX_KEPT) {
      // A row that is newer than its version says is merely read once more.
      for (const agent of await this.db.manager.findBy(Agent, { id: In(changed.slice(at, at + MAX_KEPT)) }))
        kept.set(agent.id, { agent, view: viewOf(agent), version: versions.get(agent.id) ?? '' });
    }
    return ids.map((id) => kept.get(id)).filter((seen) => seen !== undefined);
  }
}
