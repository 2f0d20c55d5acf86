import { In, IsNull, Not, type DataSource, type FindOptionsWhere } from 'typeorm';
import type { TeamStatus } from '../../../protocol/runs';
import type { TeamView } from '../../../protocol/teams';
import type { Agent } from '../../entities/agent';
import { Approval } from '../../entities/approval';
import { Message } from '../../entities/message';
import { Team } from '../../entities/team';
import type { Store } from '../../system/store/store';
import { OPEN_STATES } from '../../state/messages/mailbox';
import { teamView } from '../../state/teams/view';
import type { TeamRun } from '../../work/wishes/context';
import { RunStore } from '../../work/wishes/run-store';
import { statusOf } from '../../work/wishes/status';
import { AgentCache, type Seen } from './agent-cache';
import type { Site } from './projects';
import type { Roster } from './roster';

/** A whole host, or one of its checkouts. */
export type HostScope = Pick<Site, 'host'> & Partial<Site>;

interface AgentChoice {
  killed?: boolean;
  team?: string;
}

const LIVING = { status: Not('killed' as const) };
const OLDEST_FIRST = { createdAt: 'ASC' } as const;

/** Reads what other hosts have stored, which needs neither their consent nor their controllers. */
export class RemoteRows {
  private readonly db: DataSource;
  private readonly cache: AgentCache;

  constructor(
    private readonly store: Store,
    private readonly roster: Roster,
  ) {
    this.db = store.db;
    this.cache = new AgentCache(store.db);
  }

  async agents(places: HostScope[], choice?: AgentChoice): Promise<Agent[]> {
    return (await this.seenAgents(places, choice)).map(({ agent }) => agent);
  }

  async seenAgents(places: HostScope[], { killed, team }: AgentChoice = {}): Promise<Seen[]> {
    const condition = { ...(!killed && LIVING), ...(team !== undefined && { team }) };
    return places.length === 0 ? [] : this.cache.find(within(places, condition));
  }

  teams(places: HostScope[], { disbanded = false } = {}): Promise<Team[]> {
    return this.find(Team, places, { ready: true, ...(!disbanded && { phase: Not('disbanded' as const) }) });
  }

  /** `agents` holds at least its living members. */
  teamView(team: Team, agents: Agent[]): TeamView {
    const members = agents.filter((agent) => agent.host === team.host && agent.team === team.name);
    return teamView(
      team,
      members.map(({ name }) => name),
    );
  }

  /** With `last`, decided ones too: so many of the latest. */
  async approvals(places: HostScope[], last?: number): Promise<Approval[]> {
    if (last === undefined) return this.find(Approval, places, { decision: IsNull() });
    if (places.length === 0) return [];
    const take = Number.isFinite(last) ? last : undefined;
    return this.db.manager.find(Approval, { where: places, order: { createdAt: 'DESC' }, take });
  }

  /** A host that takes no requests keeps its mail to itself, since nobody else could mark it as read. */
  userMail(places: HostScope[], { read = false } = {}): Promise<Message[]> {
    const shared = places.filter(({ host }) => this.roster.find(host)?.acceptsRemote);
    return this.find(Message, shared, {
      recipientId: IsNull(),
      ...(!read && { state: In(OPEN_STATES) }),
    });
  }

  async runOf(team: Team): Promise<TeamRun | undefined> {
    const stored = await new RunStore(this.store, team.host).ofTeam(team.id);
    return stored ? { ...stored, team } : undefined;
  }

  async statusOf(team: Team, agents: Agent[]): Promise<TeamStatus> {
    const registry = { get: (id: string | null | undefined) => agents.find((agent) => agent.id === id) };
    return statusOf(team, await this.runOf(team), registry, () => null);
  }

  private async find<Row extends Team | Approval | Message>(
    entity: new () => Row,
    places: HostScope[],
    condition: FindOptionsWhere<Row>,
  ): Promise<Row[]> {
    // An empty list of conditions would match every row.
    if (places.length === 0) return [];
    return this.db.manager.find<Row>(entity, {
      where: within(places, condition),
      order: OLDEST_FIRST as never,
    });
  }
}

function within<Condition extends object>(places: HostScope[], condition: Condition): Condition[] {
  return places.map(({ host, workspace }) => ({ ...condition, host, ...(workspace && { workspace }) }));
}
