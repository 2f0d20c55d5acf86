import type { DataSource } from 'typeorm';
import { messageOf } from '../../../protocol/errors';
import type { GenieEvent } from '../../../protocol/events';
import { USER } from '../../../protocol/messages';
import { viewOf } from '../../state/agents/view';
import { approvalView } from '../../state/approvals/view';
import { Approval } from '../../entities/approval';
import { messageView } from '../../state/messages/mailbox';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import type { FleetLink } from './link';
import { isAt } from './locator';
import type { Perspective } from './perspective';
import type { Projects, Site } from './projects';
import type { RemoteRows } from './remote-rows';
import type { Roster } from './roster';
import type { Notice } from './wire';

export interface FeedDependencies {
  db: DataSource;
  link: FleetLink;
  roster: Roster;
  projects: Projects;
  rows: RemoteRows;
  log: Log;
}

type Listener = (event: GenieEvent) => void;

interface News {
  host: string;
  event: GenieEvent;
}

/** One client's stream of what happens in its project on other hosts. After any gap it reads the rows again. */
export class Feed {
  private sites: Site[] = [];
  /** The last word on each thing that has not ended, and how the client was told of it. */
  private readonly known = new Map<string, News & { told: string }>();
  private readonly steps = new KeyedQueue();
  private listener: Listener = () => undefined;

  constructor(
    private readonly deps: FeedDependencies,
    private readonly workspace: string,
    private readonly perspective: Perspective,
  ) {}

  /** Resolves once `onPresent` has had the present state, as events. Later ones go to `onChange`, until `signal` aborts. */
  async follow(onPresent: Listener, onChange: Listener, signal: AbortSignal): Promise<void> {
    const { link, roster } = this.deps;
    const catchUp = (): void => void this.inTurn(() => this.catchUp());
    const onNotice = (host: string, notice: Notice): void => {
      if (notice.type === 'changed') catchUp();
      if (notice.type === 'event') void this.inTurn(() => this.hear({ host, event: notice.event }));
    };
    if (signal.aborted) return;
    this.listener = onPresent;
    const first = this.inTurn(() => roster.refresh().then(() => this.catchUp()));
    void this.inTurn(() => void (this.listener = onChange));
    link.on('notice', onNotice);
    roster.on('change', catchUp);
    signal.addEventListener('abort', () => {
      link.off('notice', onNotice);
      roster.off('change', catchUp);
    });
    await first;
  }

  private inTurn(step: () => void | Promise<void>): Promise<void> {
    return this.steps
      .run('feed', step)
      .catch((error: unknown) =>
        this.deps.log.error("Could not read the other hosts' state", messageOf(error)),
      );
  }

  private hear(news: News): void {
    const { host, event } = news;
    if (!this.sites.some((site) => isAt(site, { host, workspace: event.workspace }))) return;
    const isUserMail = event.type === 'message' && event.message.to === USER;
    if (!isUserMail || this.deps.roster.find(host)?.acceptsRemote) this.pass(news);
  }

  private pass(news: News): void {
    const event = this.perspective.event(news.event, news.host);
    if (!event) return;
    const [key, told] = [keyOf(news), JSON.stringify(event)];
    if (key && this.known.get(key)?.told === told) return;
    if (key && hasEnded(event)) this.known.delete(key);
    else if (key) this.known.set(key, { ...news, told });
    this.listener(event);
  }

  private async catchUp(): Promise<void> {
    let present: News[];
    try {
      present = await this.read();
    } catch (error) {
      // Without the database nothing new is known, so the last news is sent again with its hosts shown as offline.
      for (const news of [...this.known.values()]) this.pass(news);
      throw error;
    }
    const keys = new Set(present.map(keyOf));
    for (const [key, { host, event }] of [...this.known]) {
      const end = keys.has(key) ? undefined : await this.endOf(event);
      if (end) this.pass({ host, event: end });
      if (!keys.has(key)) this.known.delete(key);
    }
    for (const news of present) this.pass(news);
  }

  private async read(): Promise<News[]> {
    const { projects, rows } = this.deps;
    const sites = (this.sites = await projects.sitesOf(this.workspace));
    const [agents, teams, approvals, mail] = await Promise.all([
      rows.agents(sites),
      rows.teams(sites),
      rows.approvals(sites),
      rows.userMail(sites),
    ]);
    const { workspace } = this;
    const at = (host: string | null, event: GenieEvent): News => ({ host: host ?? '', event });
    const runs = teams.map(async (team) =>
      at(team.host, { type: 'run', workspace, status: await rows.statusOf(team, agents) }),
    );
    return [
      ...teams.map((team) => at(team.host, { type: 'team', workspace, team: rows.teamView(team, agents) })),
      ...agents.map((agent) => at(agent.host, { type: 'agent', workspace, agent: viewOf(agent) })),
      ...approvals.map((row) => at(row.host, { type: 'approval', workspace, approval: approvalView(row) })),
      ...mail.map((row) => at(row.host, { type: 'message', workspace, message: messageView(row) })),
      ...(await Promise.all(runs)),
    ];
  }

  /** The event that takes something off a client's lists, where its end was missed or its host was forgotten. */
  private async endOf(event: GenieEvent): Promise<GenieEvent | undefined> {
    if (event.type === 'agent')
      return { ...event, agent: { ...event.agent, status: 'killed', activity: null } };
    if (event.type === 'team') return { ...event, team: { ...event.team, phase: 'disbanded' } };
    if (event.type === 'message') return { ...event, message: { ...event.message, state: 'delivered' } };
    if (event.type !== 'approval') return undefined;
    const row = await this.deps.db.manager.findOneBy(Approval, { id: event.approval.id });
    return {
      ...event,
      approval: row?.decision ? approvalView(row) : { ...event.approval, decision: 'deny' },
    };
  }
}

function keyOf({ host, event }: News): string | undefined {
  if (event.type === 'agent') return `agent ${event.agent.id}`;
  if (event.type === 'team') return `team ${event.team.id}`;
  if (event.type === 'approval') return `approval ${event.approval.id}`;
  if (event.type === 'run') return `run ${host} ${event.status.team}`;
  return event.type === 'message' && event.message.to === USER ? `mail ${event.message.id}` : undefined;
}

function hasEnded(event: GenieEvent): boolean {
  if (event.type === 'agent') return event.agent.status === 'killed';
  if (event.type === 'team') return event.team.phase === 'disbanded';
  if (event.type === 'approval') return event.approval.decision !== null;
  return event.type === 'message' && ['delivered', 'failed'].includes(event.message.state);
}
