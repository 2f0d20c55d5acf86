import { In, type DataSource } from 'typeorm';
import { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import type { Ledger, ModelTotal } from '../../history/transcripts/ledger';
import type { PriceSettings } from '../../history/transcripts/prices';

export type Spender = Pick<Agent, 'id' | 'name' | 'host' | 'workspace' | 'team' | 'status' | 'createdAt'>;

export interface Cost {
  costUsd: number;
  costIsEstimate: boolean;
  usageIsLowerBound?: true;
}

/** Who has spent what, on every host. Killed agents count too. */
export class Costs {
  private readonly teamIds = new Map<string, string | undefined>();

  private constructor(
    private readonly spenders: Spender[],
    teams: Team[],
    private readonly recent: ModelTotal[],
    private readonly totalsOf: (ids: string[]) => Promise<ModelTotal[]>,
  ) {
    // A name is free again after a disband, so an agent belongs to the last team that had it when the agent came.
    for (const { id, host, team: name, createdAt } of spenders.filter(({ team }) => team !== null)) {
      const own = teams.findLast(
        (team) => team.name === name && team.host === host && team.createdAt <= createdAt,
      );
      this.teamIds.set(id, own?.id);
    }
  }

  /** `teams` is oldest first. */
  static async read(
    { db, ledger, prices }: { db: DataSource; ledger: Ledger; prices: PriceSettings },
    where: { hosts: string[]; workspace: string | undefined },
    teams: Team[],
    since: Date,
  ): Promise<Costs> {
    const { hosts, workspace } = where;
    const spenders: Spender[] = await db.manager.find(Agent, {
      where: { host: In(hosts), ...(workspace !== undefined && { workspace }) },
      select: {
        id: true,
        name: true,
        host: true,
        workspace: true,
        team: true,
        status: true,
        createdAt: true,
      },
      order: { createdAt: 'ASC' },
    });
    const active = await db.query<{ id: string }[]>(
      'SELECT DISTINCT agent_id AS id FROM model_responses WHERE agent_id = ANY($1) AND at >= $2',
      [spenders.map(({ id }) => id), since],
    );
    const recent = await ledger.report(
      active.map(({ id }) => id),
      since,
      prices,
    );
    return new Costs(spenders, teams, recent, (ids) => ledger.report(ids, null, prices));
  }

  get inPeriod(): Cost {
    return sumOf(this.recent);
  }

  /** The ids of the teams that have spent something in the period. */
  activeTeams(): Set<string | undefined> {
    return new Set(this.recent.map(({ agentId }) => this.teamIds.get(agentId)));
  }

  /** All that each of these teams has ever cost. */
  async ofTeams(ids: string[]): Promise<(id: string) => Cost> {
    const wanted = new Set<string | undefined>(ids);
    const members = this.spenders.filter(({ id }) => wanted.has(this.teamIds.get(id)));
    const totals = await this.totalsOf(members.map(({ id }) => id));
    return (id) => sumOf(totals.filter(({ agentId }) => this.teamIds.get(agentId) === id));
  }

  /** What the agents without a team have spent in the period. */
  ofLoneAgents(): (Cost & { agent: Spender })[] {
    const active = new Set(this.recent.map(({ agentId }) => agentId));
    return this.spenders
      .filter(({ id }) => active.has(id) && this.teamIds.get(id) === undefined)
      .map((agent) => ({ agent, ...sumOf(this.recent.filter(({ agentId }) => agentId === agent.id)) }));
  }
}

export function sumOf(costs: Cost[]): Cost {
  return {
    costUsd: Number(costs.reduce((sum, { costUsd }) => sum + costUsd, 0).toFixed(9)),
    costIsEstimate: costs.some(({ costIsEstimate }) => costIsEstimate),
    ...(costs.some(({ usageIsLowerBound }) => usageIsLowerBound) && { usageIsLowerBound: true }),
  };
}
