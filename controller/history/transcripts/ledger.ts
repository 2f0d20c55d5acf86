import { createHash } from 'node:crypto';
import { In, type EntityManager } from 'typeorm';
import type { ProviderName } from '../../../protocol/agents';
import { highestReports, type CostReport, type UsageRecord } from '../../domain/log-format';
import { ReportedCost } from '../../entities/reported-cost';
import { providerOf } from '../../providers/providers';
import type { Store } from '../../system/store/store';
import { storableTime } from '../../support/times';
import { listCostOf, type ModelUsage, type PriceSettings } from './prices';
import { Tally, type ModelCost } from './tally';

/** What one agent used of one model. */
export interface ModelTotal extends ModelCost {
  agentId: string;
  costIsEstimate: boolean;
  usageIsLowerBound?: true;
}

/** Some of one agent's responses from one model, added up. */
interface Sum extends ModelUsage {
  agentId: string;
  provider: ProviderName | null;
  responses: number;
  /** Null if the catalog lacked the model at the time. */
  listCostUsd: number | null;
}

/** All that is stored of one agent's spending. */
interface Account {
  sums: Sum[];
  reports: CostReport[];
}

/** Responses without a list cost are summed in bands of prompt length. Prices rise at multiples of this. */
const BAND_TOKENS = 4000;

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
    response_id: keyOf(record.responseId),
    model: record.model || null,
    at: storableTime(record.timestamp) ?? new Date(),
    input_tokens: record.inputTokens,
    output_tokens: record.outputTokens,
    cache_read_tokens: record.cacheReadTokens,
    cache_write_tokens: record.cacheWriteTokens,
    hour_cache_write_tokens: record.hourCacheWriteTokens ?? 0,
    list_cost_usd: listCostOf(record),
  }));
  await db.query(
    `INSERT INTO model_responses SELECT * FROM json_populate_recordset(NULL::model_responses, $1)
     ON CONFLICT (agent_id, response_id) DO UPDATE SET
       model = excluded.model, list_cost_usd = excluded.list_cost_usd,
       input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens,
       cache_read_tokens = excluded.cache_read_tokens, cache_write_tokens = excluded.cache_write_tokens,
       hour_cache_write_tokens = excluded.hour_cache_write_tokens`,
    [JSON.stringify(rows)],
  );
}

/** Keeps the highest of each running total, in whatever order the logs are read. */
export async function addCostReports(
  db: EntityManager,
  agentId: string,
  reports: CostReport[],
): Promise<void> {
  if (reports.length === 0) return;
  const rows = highestReports(reports).map((report) => ({
    agent_id: agentId,
    report_id: keyOf(report.reportId),
    model: report.model,
    input_tokens: report.inputTokens,
    output_tokens: report.outputTokens,
    cache_read_tokens: report.cacheReadTokens,
    cache_write_tokens: report.cacheWriteTokens,
    cost_usd: report.costUsd,
  }));
  await db.query(
    `INSERT INTO reported_costs SELECT * FROM json_populate_recordset(NULL::reported_costs, $1)
     ON CONFLICT (agent_id, report_id) DO UPDATE SET
       cost_usd = excluded.cost_usd, input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens,
       cache_read_tokens = excluded.cache_read_tokens, cache_write_tokens = excluded.cache_write_tokens
     WHERE excluded.cost_usd > reported_costs.cost_usd`,
    [JSON.stringify(rows)],
  );
}

/** An index refuses a very long key, and one bad line must not stop the rest of a log. */
function keyOf(id: string): string {
  return id.length <= 200 ? id : createHash('sha256').update(id).digest('hex');
}

/** Adds up the stored responses. */
export class Ledger {
  private readonly accounts = new Map<string, Promise<Account[]>>();

  constructor(private readonly store: Store) {}

  /** The agent has new responses. */
  invalidate(agentId: string): void {
    this.accounts.delete(agentId);
  }

  /** All that these agents have ever used. Budgets ask at every step, so it is kept until it changes. */
  async totalsOf(agentIds: string[], settings: PriceSettings): Promise<ModelTotal[]> {
    const accounts = await Promise.all(agentIds.map((id) => this.accounts.get(id) ?? this.load(id)));
    return accounts.flat().flatMap((account) => priced(account, settings));
  }

  async report(agentIds: string[], since: Date | null, settings: PriceSettings): Promise<ModelTotal[]> {
    const accounts = await this.read(agentIds);
    if (since === null) return accounts.flatMap((account) => priced(account, settings));
    const recent = byAgent(await this.addUp(agentIds, since));
    return accounts.flatMap((account) =>
      pricedPart(recent.get(account.sums[0]?.agentId ?? '') ?? [], account, settings),
    );
  }

  private load(agentId: string): Promise<Account[]> {
    const accounts = this.read([agentId]);
    this.accounts.set(agentId, accounts);
    accounts.catch(() => this.invalidate(agentId));
    return accounts;
  }

  private async read(agentIds: string[]): Promise<Account[]> {
    const sums = byAgent(await this.addUp(agentIds, null));
    if (sums.size === 0) return [];
    const reports = byAgent(
      await this.store.db.manager.findBy(ReportedCost, { agentId: In([...sums.keys()]) }),
    );
    return [...sums].map(([agentId, own]) => ({ sums: own, reports: reports.get(agentId) ?? [] }));
  }

  private addUp(agentIds: string[], since: Date | null): Promise<Sum[]> {
    return this.store.db.query<Sum[]>(
      `SELECT agent_id AS "agentId", (SELECT provider FROM agents WHERE id = agent_id) AS provider,
         model, count(*)::integer AS responses,
         sum(input_tokens) AS "inputTokens", sum(output_tokens) AS "outputTokens",
         sum(cache_read_tokens) AS "cacheReadTokens", sum(cache_write_tokens) AS "cacheWriteTokens",
         sum(hour_cache_write_tokens) AS "hourCacheWriteTokens", sum(list_cost_usd) AS "listCostUsd"
       FROM model_responses WHERE agent_id = ANY($1) AND at >= $2
       GROUP BY agent_id, model, CASE WHEN list_cost_usd IS NULL
         THEN ceil((input_tokens + cache_read_tokens + cache_write_tokens) / ${BAND_TOKENS}) END
       ORDER BY min(at), model`,
      [agentIds, since ?? '-infinity'],
    );
  }
}

function byAgent<Row extends { agentId: string }>(rows: Row[]): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  for (const row of rows) {
    const group = groups.get(row.agentId);
    if (group) group.push(row);
    else groups.set(row.agentId, [row]);
  }
  return groups;
}

function priced({ sums, reports }: Account, settings: PriceSettings): ModelTotal[] {
  const [first] = sums;
  if (!first) return [];
  const provider = first.provider ? providerOf(first.provider) : undefined;
  const tally = new Tally(settings, provider?.logFormat?.maker);
  for (const sum of sums) tally.add(sum, sum.responses, sum.listCostUsd);
  return tally.totals(reports).map((total) => ({
    agentId: first.agentId,
    ...total,
    costUsd: rounded(total.costUsd),
    costIsEstimate: total.estimatedFrom !== null,
    ...(provider?.usageIsLowerBound && { usageIsLowerBound: true as const }),
  }));
}

/** A provider's figure does not say when it was spent, so a period gets its share of the whole. */
function pricedPart(sums: Sum[], account: Account, settings: PriceSettings): ModelTotal[] {
  const parts = priced({ sums, reports: [] }, settings);
  if (account.reports.length === 0) return parts;
  const [without, whole] = [priced({ ...account, reports: [] }, settings), priced(account, settings)];
  return parts.map((part) => {
    const [before, after] = [without, whole].map((totals) =>
      totals.find(({ model }) => model === part.model),
    );
    if (!before || !after || before.costUsd === 0) return part;
    const { costIsEstimate, estimatedFrom } = after;
    const costUsd = rounded((after.costUsd * part.costUsd) / before.costUsd);
    return { ...part, costUsd, costIsEstimate, estimatedFrom };
  });
}

function rounded(usd: number): number {
  return Number(usd.toFixed(9));
}
