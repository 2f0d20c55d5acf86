import { createHash } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import type { TokenCounts } from '../../../protocol/transcripts';
import type { UsageRow } from '../../../protocol/usage';
import type { UsageRecord } from '../../domain/log-format';
import type { Store } from '../../system/store/store';
import { storableTime } from '../../support/times';
import { costAt, listCostOf, ownRates, type PriceSettings } from './prices';

/** What was used of one model. */
export type ModelTotal = Omit<UsageRow, 'agent' | 'team'>;

/** One agent's responses from one model, added up. */
interface Sum extends TokenCounts {
  agentId: string;
  model: string | null;
  responses: number;
  /** Null if the catalog lacked the model at the time of any of them. */
  listCostUsd: number | null;
}

/** Stores each response once; a later record of it replaces the earlier. */
export async function addResponses(
  db: EntityManager,
  agentId: string,
  records: UsageRecord[],
): Promise<void> {
  if (records.length === 0) return;
  const latest = new Map(records.map((record) => [record.responseId, record]));
  const rows = [...latest.values()].map((record) => ({
    agent_id: agentId,
    response_id: keyOf(record),
    model: record.model || null,
    at: storableTime(record.timestamp) ?? new Date(),
    input_tokens: record.inputTokens,
    output_tokens: record.outputTokens,
    cache_read_tokens: record.cacheReadTokens,
    cache_write_tokens: record.cacheWriteTokens,
    list_cost_usd: listCostOf(record),
  }));
  await db.query(
    `INSERT INTO model_responses SELECT * FROM json_populate_recordset(NULL::model_responses, $1)
     ON CONFLICT (agent_id, response_id) DO UPDATE SET
       model = excluded.model, list_cost_usd = excluded.list_cost_usd,
       input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens,
       cache_read_tokens = excluded.cache_read_tokens, cache_write_tokens = excluded.cache_write_tokens`,
    [JSON.stringify(rows)],
  );
}

/** An index refuses a very long key, and one bad line must not stop the rest of a log. */
function keyOf({ responseId }: UsageRecord): string {
  return responseId.length <= 200 ? responseId : createHash('sha256').update(responseId).digest('hex');
}

/** Adds up the stored responses. */
export class Ledger {
  private readonly sums = new Map<string, Promise<Sum[]>>();

  constructor(private readonly store: Store) {}

  /** The agent has new responses. */
  invalidate(agentId: string): void {
    this.sums.delete(agentId);
  }

  /** All that these agents have ever used. Budgets ask at every step, so it is kept until it changes. */
  async totalsOf(agentIds: string[], settings: PriceSettings): Promise<ModelTotal[]> {
    const sums = await Promise.all(agentIds.map((id) => this.sums.get(id) ?? this.load(id)));
    return sums.flat().map((sum) => priced(sum, settings));
  }

  async report(agentIds: string[], since: Date | null, settings: PriceSettings): Promise<ModelTotal[]> {
    return (await this.addUp(agentIds, since)).map((sum) => priced(sum, settings));
  }

  private load(agentId: string): Promise<Sum[]> {
    const sums = this.addUp([agentId], null);
    this.sums.set(agentId, sums);
    sums.catch(() => this.invalidate(agentId));
    return sums;
  }

  private addUp(agentIds: string[], since: Date | null): Promise<Sum[]> {
    return this.store.db.query<Sum[]>(
      `SELECT agent_id AS "agentId", model, count(*)::integer AS responses,
         sum(input_tokens) AS "inputTokens", sum(output_tokens) AS "outputTokens",
         sum(cache_read_tokens) AS "cacheReadTokens", sum(cache_write_tokens) AS "cacheWriteTokens",
         CASE WHEN count(list_cost_usd) = count(*) THEN sum(list_cost_usd) END AS "listCostUsd"
       FROM model_responses WHERE agent_id = ANY($1) AND at >= $2
       GROUP BY agent_id, model ORDER BY min(at), model`,
      [agentIds, since ?? '-infinity'],
    );
  }
}

function priced({ responses, listCostUsd, ...total }: Sum, settings: PriceSettings): ModelTotal {
  const own = ownRates(total.model, settings);
  const costUsd = own ? costAt(own, total) : (listCostUsd ?? listCostOf(total, responses));
  return { ...total, costUsd: costUsd === null ? null : Number(costUsd.toFixed(9)) };
}
