import type { AgentView } from '../../protocol/agents';
import type { GenieEvent } from '../../protocol/events';
import type { Snapshot } from '../../protocol/methods/workspace';
import type { TeamView } from '../../protocol/teams';

/** A folder of this window, and the workspace that the controller says it belongs to. */
export interface Folder {
  path: string;
  workspace: string;
}

/** What the controller has said about this window's workspaces. Every view draws from it. */
export class Model {
  folders: Folder[] = [];
  private readonly agentsById = new Map<string, AgentView>();
  private readonly teamsById = new Map<string, TeamView>();
  private readonly listeners = new Set<() => void>();

  /** Several folders can be worktrees of one workspace. */
  get workspaces(): string[] {
    return [...new Set(this.folders.map(({ workspace }) => workspace))];
  }

  /** Oldest first, so that rows keep their places. */
  get agents(): AgentView[] {
    return [...this.agentsById.values()].sort((one, other) => one.createdAt.localeCompare(other.createdAt));
  }

  get teams(): TeamView[] {
    return [...this.teamsById.values()].sort((one, other) => one.name.localeCompare(other.name));
  }

  /** Whoever has waited longest comes first. */
  get needingYou(): AgentView[] {
    return this.agents
      .filter(({ activity }) => activity === 'needs-you')
      .sort((one, other) => one.since.localeCompare(other.since));
  }

  agent(id: string): AgentView | undefined {
    return this.agentsById.get(id);
  }

  onDidChange(listener: () => void): { dispose(): void } {
    this.listeners.add(listener);
    return { dispose: () => void this.listeners.delete(listener) };
  }

  /** `overtaking` are the events that arrived while the snapshots were on their way. */
  reset(snapshots: Map<string, Snapshot>, overtaking: GenieEvent[] = []): void {
    this.folders = Array.from(snapshots, ([path, { workspace }]) => ({ path, workspace }));
    this.agentsById.clear();
    this.teamsById.clear();
    for (const { agents, teams } of snapshots.values()) {
      for (const agent of agents) this.putAgent(agent);
      for (const team of teams) this.putTeam(team);
    }
    for (const event of overtaking) this.take(event);
    this.announce();
  }

  apply(event: GenieEvent): void {
    if (this.take(event)) this.announce();
  }

  private take(event: GenieEvent): boolean {
    if (!this.folders.some(({ workspace }) => workspace === event.workspace)) return false;
    if (event.type === 'agent') this.putAgent(event.agent);
    else if (event.type === 'team') this.putTeam(event.team);
    else return false;
    return true;
  }

  private putAgent(agent: AgentView): void {
    if (agent.status === 'killed') this.agentsById.delete(agent.id);
    else this.agentsById.set(agent.id, agent);
  }

  private putTeam(team: TeamView): void {
    if (team.phase === 'disbanded') this.teamsById.delete(team.id);
    else this.teamsById.set(team.id, team);
  }

  private announce(): void {
    for (const listener of this.listeners) listener();
  }
}
