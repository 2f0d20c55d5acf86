import type { AgentView } from '../../protocol/agents';
import { COUNCIL_SOURCE } from '../../protocol/council';
import type { TeamView } from '../../protocol/teams';
import { obstacleOf, waitsOf, worksAlone } from '../../protocol/waiting';
import { Listeners } from './listeners';
import type { Model } from './model';
import { agentNeed, approvalNeed, isNews, mailNeed, teamNeed, type Need } from './need';

const MAX_REMEMBERED = 1000;
const WAITING_SINCE = 'waitingSince';

/** The part of VS Code's `Memento` that is used here. */
interface Memory {
  get<Value>(key: string, fallback: Value): Value;
  update(key: string, value: unknown): unknown;
}

/** What waits for the user. The view, its badge, the status bar and the notifications all count this list. */
export class Needs {
  /** Oldest first. */
  all: Need[] = [];
  private readonly listeners = new Listeners();
  private readonly seen: RememberedIds;
  private readonly announced: RememberedIds;
  private earlier = new Map<string, AgentView>();
  private readonly following: { dispose(): void };

  constructor(
    private readonly model: Model,
    private readonly memory: Memory,
  ) {
    this.seen = new RememberedIds(memory, 'seenNeeds');
    this.announced = new RememberedIds(memory, 'announcedNeeds');
    this.following = model.onDidChange(() => this.update());
  }

  onDidChange(listener: () => void): { dispose(): void } {
    return this.listeners.add(listener);
  }

  find(id: string): Need | undefined {
    return this.all.find((need) => need.id === id);
  }

  /** Clears those that only wanted to be noticed. */
  markSeen(needs: Need[]): void {
    const ids = needs.filter(isNews).map(({ id }) => id);
    if (ids.length === 0) return;
    this.seen.add(ids);
    this.update();
  }

  /** Whether its name alone could mean an agent of another team. */
  hasNamesake({ name, agent }: Need): boolean {
    return this.model.agents.some((other) => other.name === name && other !== agent);
  }

  get hasUnannounced(): boolean {
    return this.all.some(({ id }) => !this.announced.has(id));
  }

  /** Returns each need once, ever. */
  takeUnannounced(): Need[] {
    const fresh = this.all.filter(({ id }) => !this.announced.has(id));
    this.announced.add(fresh.map(({ id }) => id));
    return fresh;
  }

  dispose(): void {
    this.following.dispose();
  }

  private update(): void {
    const { agents, approvals, mail } = this.model;
    for (const agent of agents) this.noteChange(this.earlier.get(agent.id), agent);
    this.earlier = new Map(agents.map((agent) => [agent.id, agent]));
    const requests = approvals.map(({ approval }) => approval);
    this.all = [
      ...approvals.map((pending) => approvalNeed(pending, agents)),
      ...mail.map((unread) => mailNeed(unread, agents, (team) => this.model.run(team))),
      ...this.waitingTeams(agents),
      ...agents.flatMap((agent) => {
        if (agent.source === COUNCIL_SOURCE) return [];
        const obstacle = obstacleOf(agent, requests);
        return obstacle ? agentNeed(obstacle, agent) : (this.finishedTurnOf(agent) ?? []);
      }),
    ]
      .filter(({ id }) => !this.seen.has(id))
      .sort((one, other) => one.since.localeCompare(other.since));
    this.listeners.call();
  }

  /** A team does not say since when it waits, so the window remembers when it learned of it. */
  private waitingTeams(agents: AgentView[]): Need[] {
    const known = this.memory.get<Record<string, string>>(WAITING_SINCE, {});
    const keyOf = (kind: string, team: TeamView): string => `${kind}:${team.id}`;
    const waiting = this.model.teams.flatMap((team) => {
      const status = this.model.run(team.name);
      return waitsOf(team, status, agents).map((kind) =>
        teamNeed(kind, team, known[keyOf(kind, team)] ?? new Date().toISOString(), status),
      );
    });
    const times = Object.fromEntries(waiting.map(({ kind, team, since }) => [keyOf(kind, team), since]));
    if (JSON.stringify(times) !== JSON.stringify(known)) this.memory.update(WAITING_SINCE, times);
    return waiting;
  }

  private noteChange(before: AgentView | undefined, agent: AgentView): void {
    // A resumed agent comes back as done without having had a turn.
    if (before && agent.activity === 'done' && (before.activity ?? 'starting') === 'starting')
      this.seen.add([agentNeed('finished', agent).id]);
    if (before?.stalled && !agent.stalled) {
      // It can stall again in the same turn.
      const { id } = agentNeed('stalled', before);
      this.seen.delete(id);
      this.announced.delete(id);
    }
  }

  private finishedTurnOf(agent: AgentView): Need | undefined {
    const team = this.model.teams.find(({ name }) => name === agent.team);
    if (!worksAlone(agent, team)) return undefined;
    if (agent.activity === 'done') return agentNeed('finished', agent);
    // An agent is suspended just when nobody has come to look.
    const unseen = this.all.find((need) => need.kind === 'finished' && need.agent.id === agent.id);
    return unseen && agent.status === 'suspended' ? agentNeed('finished', agent, unseen.since) : undefined;
  }
}

/** The latest ids, kept across reloads. */
class RememberedIds {
  private readonly ids: Set<string>;

  constructor(
    private readonly memory: Memory,
    private readonly key: string,
  ) {
    this.ids = new Set(memory.get<string[]>(key, []));
  }

  has(id: string): boolean {
    return this.ids.has(id);
  }

  add(ids: string[]): void {
    for (const id of ids) this.ids.add(id);
    if (ids.length > 0) this.save();
  }

  delete(id: string): void {
    if (this.ids.delete(id)) this.save();
  }

  private save(): void {
    this.memory.update(this.key, [...this.ids].slice(-MAX_REMEMBERED));
  }
}
