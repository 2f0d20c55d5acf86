import { In, MoreThanOrEqual } from 'typeorm';
import { NOBODY_HOME, TIMEOUT } from '../../../protocol/approvals';
import { messageOf } from '../../../protocol/errors';
import { oneLine, revealed } from '../../../protocol/text';
import { Agent } from '../../entities/agent';
import { Approval } from '../../entities/approval';
import type { Refusal, Team } from '../../entities/team';
import type { AgentRegistry } from '../../state/agents/registry';
import { subjectOf } from '../../state/approvals/view';
import type { Teams } from '../../state/teams/teams';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { withoutCredentials } from '../../system/secrets/credentials';
import type { Store } from '../../system/store/store';
import type { WishEngine } from './engine';
import type { RunLookup } from './lookup';
import { masked } from './publish-guard';

/** More would not fit in a pull request. The rest are counted. */
const MAX_LISTED = 100;
const MAX_SHOWN_LENGTH = 200;
/** Far more is scanned than is shown, so that the cut leaves no part of a secret. */
const MAX_SCANNED_LENGTH = 20_000;
const REFUSERS = [TIMEOUT, NOBODY_HOME];

export interface RefusalDependencies {
  store: Store;
  registry: AgentRegistry;
  teams: Teams;
  engine: WishEngine;
  lookup: RunLookup;
  bus: EventBus;
  log: Log;
}

/** Copies the requests that nobody was there for from the audit trail to their team, without secrets. */
export class Refusals {
  private readonly turns = new KeyedQueue();
  private readonly closing = new AbortController();
  /** The ids of the teams that clients know to be without anybody home. */
  private readonly announced = new Set<string>();

  constructor(private readonly deps: RefusalDependencies) {}

  start(): void {
    const { bus, registry, teams } = this.deps;
    bus.subscribe((event) => {
      const team = event.type === 'team' ? teams.find(event.team.name) : undefined;
      if (team && this.announced.has(team.id) !== (team.nobodyHomeSince !== null)) this.announce(team);
      if (event.type !== 'approval' || !REFUSERS.includes(event.approval.decided_by ?? '')) return;
      const { kind, agent_id: agentId } = event.approval;
      const own = kind === 'request' ? undefined : registry.get(agentId ?? undefined)?.team;
      const concerned = (each: Team): boolean =>
        own ? each.name === own : each.workspace === event.workspace;
      for (const each of teams.all().filter(concerned)) this.catchUp(each);
    }, this.closing.signal);
    // The last controller may have died between a refusal and its copy.
    for (const team of teams.all().filter(({ nobodyHomeSince }) => nobodyHomeSince)) {
      this.announced.add(team.id);
      this.catchUp(team);
    }
  }

  close(): Promise<void> {
    this.closing.abort();
    return this.turns.drained();
  }

  private catchUp(team: Team): void {
    this.turns
      .run(team.id, () => this.copy(team))
      .catch((error: unknown) =>
        this.deps.log.error(`Could not list the refusals of the team ${team.name}`, messageOf(error)),
      );
  }

  private async copy(team: Team): Promise<void> {
    const { store, teams } = this.deps;
    if (this.closing.signal.aborted) return;
    const { host, name, createdAt } = team;
    const members = await store.db.manager.find(Agent, {
      where: { host, team: name, createdAt: MoreThanOrEqual(createdAt) },
      select: { id: true },
    });
    const ids = In(members.map(({ id }) => id));
    const refused = { workspace: team.workspace, decision: 'deny' as const, decidedBy: In(REFUSERS) };
    const [rows, total] = await store.db.manager.findAndCount(Approval, {
      where: [
        { ...refused, kind: In(['permission', 'action']), agentId: ids },
        { ...refused, kind: 'request', requesterId: ids },
      ],
      order: { decidedAt: 'ASC' },
      take: MAX_LISTED,
    });
    const listed = [...(team.refusals?.listed ?? [])];
    const fresh = rows.filter((row) => !listed.some(({ id }) => id === row.id));
    for (const row of fresh.slice(0, MAX_LISTED - listed.length)) listed.push(await this.describe(team, row));
    const count = Math.max(total, listed.length);
    if (count <= (team.refusals?.count ?? 0)) return;
    await teams.update(team, { refusals: { listed, count } });
    this.announce(team);
  }

  private async describe(team: Team, approval: Approval): Promise<Refusal> {
    const { registry, teams, lookup } = this.deps;
    const { id, call, kind, decidedBy } = approval;
    const agent = await registry.lookUp((kind === 'request' ? approval.requesterId : approval.agentId) ?? '');
    const task = agent && lookup.assignmentOf(agent)?.task;
    const whole = `${call.tool}: ${subjectOf(call)}`.slice(0, MAX_SCANNED_LENGTH);
    // What could not be scanned is not shown.
    const safe = await masked(teams, team, whole).then(
      withoutCredentials,
      () => `approval ${id.slice(0, 8)}`,
    );
    return {
      id,
      agent: agent?.name ?? approval.agentName,
      group: task && task.kind !== 'review' ? task.id : null,
      request: oneLine(revealed(safe), MAX_SHOWN_LENGTH),
      timedOut: decidedBy === TIMEOUT,
    };
  }

  private announce(team: Team): void {
    const { bus, engine } = this.deps;
    if (team.nobodyHomeSince) this.announced.add(team.id);
    else this.announced.delete(team.id);
    bus.publish({ type: 'run', workspace: team.workspace, status: engine.statusOf(team) });
  }
}
