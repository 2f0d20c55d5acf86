import type { AgentView } from '../../protocol/agents';
import type { ApprovalView } from '../../protocol/approvals';
import type { GenieEvent } from '../../protocol/events';
import { USER, type MessageView, type Receipt } from '../../protocol/messages';
import type { Snapshot } from '../../protocol/methods/workspace';
import type { TeamStatus } from '../../protocol/runs';
import type { TeamView } from '../../protocol/teams';
import { Listeners } from './listeners';
import type { PendingApproval, UnreadMail } from './need';

/** A folder of this window, and the workspace that the controller says it belongs to. */
export interface Folder {
  path: string;
  workspace: string;
  /** The user's checkout that it is in, then the main one. */
  checkouts: string[];
}

/** What the controller has said about this window's workspaces. Every view draws from it. */
export class Model {
  folders: Folder[] = [];
  private readonly agentsById = new Map<string, AgentView>();
  private readonly teamsById = new Map<string, TeamView>();
  private readonly runsByTeam = new Map<string, TeamStatus>();
  private readonly approvalsById = new Map<string, PendingApproval>();
  private readonly mailById = new Map<string, UnreadMail>();
  private readonly listeners = new Listeners();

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

  get approvals(): PendingApproval[] {
    return [...this.approvalsById.values()];
  }

  get mail(): UnreadMail[] {
    return [...this.mailById.values()];
  }

  agent(id: string): AgentView | undefined {
    return this.agentsById.get(id);
  }

  team(id: string): TeamView | undefined {
    return this.teamsById.get(id);
  }

  /** Where the team of this name stands with its wish. */
  run(team: string): TeamStatus | undefined {
    return this.runsByTeam.get(team);
  }

  onDidChange(listener: () => void): { dispose(): void } {
    return this.listeners.add(listener);
  }

  /** `overtaking` are the events that arrived while the snapshots were on their way. */
  reset(snapshots: Map<string, Snapshot>, overtaking: GenieEvent[] = []): void {
    this.folders = Array.from(snapshots, ([path, { workspace, checkouts }]) => ({
      path,
      workspace,
      checkouts,
    }));
    this.agentsById.clear();
    this.teamsById.clear();
    this.runsByTeam.clear();
    this.approvalsById.clear();
    this.mailById.clear();
    for (const { workspace, agents, teams, runs, approvals, mail } of snapshots.values()) {
      for (const agent of agents) this.putAgent(agent);
      for (const team of teams) this.putTeam(team);
      for (const status of runs) this.runsByTeam.set(status.team, status);
      for (const approval of approvals) this.putApproval(workspace, approval);
      for (const message of mail) this.putMail(workspace, message);
    }
    for (const event of overtaking) this.take(event);
    this.listeners.call();
  }

  apply(event: GenieEvent): void {
    if (this.take(event)) this.listeners.call();
  }

  /** Events carry no bodies. Mail that has been read since these were asked for stays read. */
  addBodies(workspace: string, messages: MessageView[]): void {
    for (const message of messages) if (this.mailById.has(message.id)) this.putMail(workspace, message);
    this.listeners.call();
  }

  private take(event: GenieEvent): boolean {
    if (!this.folders.some(({ workspace }) => workspace === event.workspace)) return false;
    if (event.type === 'agent') this.putAgent(event.agent);
    else if (event.type === 'team') this.putTeam(event.team);
    else if (event.type === 'run') this.runsByTeam.set(event.status.team, event.status);
    else if (event.type === 'approval') this.putApproval(event.workspace, event.approval);
    else if (event.type === 'message' && event.message.to === USER)
      this.putMail(event.workspace, event.message);
    else return false;
    return true;
  }

  private putAgent(agent: AgentView): void {
    if (agent.status === 'killed') this.agentsById.delete(agent.id);
    else this.agentsById.set(agent.id, agent);
  }

  private putTeam(team: TeamView): void {
    if (team.phase !== 'disbanded') this.teamsById.set(team.id, team);
    // Its name may be another team's by now.
    else if (this.teamsById.delete(team.id)) this.runsByTeam.delete(team.name);
  }

  private putApproval(workspace: string, approval: ApprovalView): void {
    if (approval.decision) this.approvalsById.delete(approval.id);
    else this.approvalsById.set(approval.id, { workspace, approval });
  }

  private putMail(workspace: string, message: Receipt | MessageView): void {
    const body = this.mailById.get(message.id)?.message.body ?? null;
    if (message.state === 'delivered' || message.state === 'failed') this.mailById.delete(message.id);
    else this.mailById.set(message.id, { workspace, message: { body, ...message } });
  }
}
