import * as vscode from 'vscode';
import type { AgentView } from '../../../protocol/agents';
import { coalesce } from '../../../protocol/coalesce';
import type { GenieEvent } from '../../../protocol/events';
import { TEAM } from '../../../protocol/messages';
import type { ActivityMark } from '../../../protocol/runs';
import type { TeamView } from '../../../protocol/teams';
import { reviseInstead } from '../../commands/revision';
import { TEAM_ACTIONS, type Subject, type TeamBoard, type TeamContract } from '../../webviews/contracts';
import { openPath } from './open-path';
import { Panel, type Handlers, type PanelDependencies } from './panel';

const CHAT_LENGTH = 200;

export class TeamPanel extends Panel<TeamContract> {
  private readonly fetched: Pick<TeamBoard, 'details' | 'chat' | 'budget'> = {
    details: null,
    chat: [],
    budget: null,
  };
  private marks: ActivityMark[] = [];
  private hasLoaded = false;
  private selection: TeamBoard['selection'] = null;

  protected readonly handlers: Handlers<TeamContract> = {
    send: (draft) =>
      this.send(draft, { to: TEAM, team: this.name }).catch((error: unknown) =>
        reviseInstead(error, this.writeTo(), this.name, draft),
      ),
    openTranscript: ({ agentId }) =>
      vscode.commands.executeCommand('genie.openTranscript', { ...this.subject, id: agentId }),
    openPath: ({ path }) => openPath(path, [this.team?.worktree ?? this.subject.workspace], this.team),
    act: ({ action, group }) =>
      this.act(action, TEAM_ACTIONS, group === undefined ? undefined : { teamId: this.subject.id, group }),
  };

  private readonly readDetails = coalesce(async () => {
    this.fetched.details = await this.read('runs/details', { team: this.name });
  });
  private readonly readChat = coalesce(async () => {
    this.fetched.chat = (await this.read('chat/list', { team: this.name, last: CHAT_LENGTH })).lines;
  });
  private readonly readBudget = coalesce(async () => {
    this.fetched.budget = (await this.read('budgets/get', { team: this.name })).budget;
  });

  constructor(deps: PanelDependencies, tab: vscode.WebviewPanel, subject: Subject) {
    super(deps, tab, subject);
    this.owned.push(deps.connection.onEvent((event) => this.take(event)));
  }

  select(group: string): void {
    this.selection = { value: group, count: (this.selection?.count ?? 0) + 1 };
    this.refresh();
  }

  private get team(): TeamView | undefined {
    return this.deps.model.team(this.subject.id);
  }

  private get name(): string {
    return this.team?.name ?? '';
  }

  protected title(): string | undefined {
    return this.team && `Team ${this.name}`;
  }

  protected view(): TeamBoard | null | undefined {
    const { team, marks, selection, fetched } = this;
    const { model } = this.deps;
    // Before the first snapshot, a missing team is not gone.
    if (!team) return this.hasLoaded ? null : undefined;
    return {
      team,
      status: model.run(team.name) ?? null,
      members: this.members(),
      marks,
      selection,
      ...fetched,
    };
  }

  protected async follow(): Promise<void> {
    this.hasLoaded = true;
    if (!this.team) return;
    for (const read of [this.readDetails, this.readChat, this.readBudget]) this.inBackground(read());
    this.marks = await this.read('runs/timeline', { team: this.name });
    // The event log is written with a delay.
    for (const member of this.members()) this.mark(member);
  }

  private members(): AgentView[] {
    return this.deps.model.agents.filter((agent) => this.isMember(agent));
  }

  private isMember({ team, workspace }: AgentView): boolean {
    return team === this.name && workspace === this.team?.workspace;
  }

  private take(event: GenieEvent): void {
    if (!this.isFollowing || !this.team) return;
    if (event.type === 'run' && event.status.team === this.name) this.inBackground(this.readDetails());
    else if (event.type === 'chat' && event.chat.team === this.name) this.inBackground(this.readChat());
    else if (event.type === 'agent' && this.isMember(event.agent)) {
      this.mark(event.agent);
      this.inBackground(this.readBudget());
    }
  }

  private mark({ id, name, since, activity, status }: AgentView): void {
    const state = status === 'running' ? (activity ?? 'starting') : status;
    if (this.marks.findLast(({ agentId }) => agentId === id)?.state !== state)
      this.marks.push({ agentId: id, agent: name, at: since, state });
  }
}
