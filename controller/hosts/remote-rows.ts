import { In, IsNull, Not, type DataSource, type FindOptionsWhere } from 'typeorm';
import type { TeamStatus } from '../../protocol/runs';
import type { TeamView } from '../../protocol/teams';
import { Agent } from '../entities/agent';
import { Approval } from '../entities/approval';
import { Message } from '../entities/message';
import { Team } from '../entities/team';
import { WishRun } from '../entities/wish-run';
import type { Store } from '../store/store';
import { teamView } from '../teams/teams';
import type { TeamRun } from '../wishes/context';
import { RunStore } from '../wishes/run-store';
import { statusOf } from '../wishes/status';
import type { Site } from './projects';
import type { Roster } from './roster';

/** A whole host, or one of its checkouts. */
export type Place = Pick<Site, 'host'> & Partial<Site>;

const LIVING = { status: Not('killed' as const) };
const OLDEST_FIRST = { createdAt: 'ASC' } as const;

/** Reads what other hosts have stored, which needs neither their consent nor their controllers. */
export class RemoteRows {
  private readonly db: DataSource;

  constructor(
    private readonly store: Store,
    private readonly roster: Roster,
  ) {
    this.db = store.db;
  }

  agents(
    places: Place[],
    { killed = false, team }: { killed?: boolean; team?: string } = {},
  ): Promise<Agent[]> {
    return this.find(Agent, places, { ...(!killed && LIVING), ...(team !== undefined && { team }) });
  }

  teams(places: Place[], { disbanded = false } = {}): Promise<Team[]> {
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
  async approvals(places: Place[], last?: number): Promise<Approval[]> {
    if (last === undefined) return this.find(Approval, places, { decision: IsNull() });
    if (places.length === 0) return [];
    const take = Number.isFinite(last) ? last : undefined;
    return this.db.manager.find(Approval, { where: places, order: { createdAt: 'DESC' }, take });
  }

  /** A host that takes no requests keeps its mail to itself, since nobody else could mark it as read. */
  userMail(places: Place[], { read = false } = {}): Promise<Message[]> {
    const shared = places.filter(({ host }) => this.roster.find(host)?.acceptsRemote);
    return this.find(Message, shared, {
      recipientId: IsNull(),
      ...(!read && { state: In(['queued', 'sent']) }),
    });
  }

  async runOf(team: Team): Promise<TeamRun | undefined> {
    const head = await this.db.manager.findOne(WishRun, { where: { teamId: team.id }, select: { id: true } });
    return head ? { ...(await new RunStore(this.store, team.host).load(head.id)), team } : undefined;
  }

  async statusOf(team: Team, agents: Agent[]): Promise<TeamStatus> {
    const registry = { get: (id: string | null | undefined) => agents.find((agent) => agent.id === id) };
    return statusOf(team, await this.runOf(team), registry, () => null);
  }

  private async find<Row extends Agent | Team | Approval | Message>(
    entity: new () => Row,
    places: Place[],
    condition: FindOptionsWhere<Row>,
  ): Promise<Row[]> {
    // An empty list of conditions would match every row.
    if (places.length === 0) return [];
    const where = places.map(({ host, workspace }) => ({
      ...condition,
      host,
      ...(workspace && { workspace }),
    }));
    return this.db.manager.find<Row>(entity, { where, order: OLDEST_FIRST as never });
  }
}
