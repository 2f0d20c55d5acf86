import type { AgentLine, AgentView } from '../../../protocol/agents';
import type { ApprovalView } from '../../../protocol/approvals';
import type { GenieEvent } from '../../../protocol/events';
import { atHost } from '../../../protocol/hosts';
import type { Caller } from '../../../protocol/methods/define';
import { asUnread } from '../../../protocol/pull-requests';
import type { Changes } from '../../../protocol/review';
import type { TeamStatus } from '../../../protocol/runs';
import type { TeamView } from '../../../protocol/teams';
import { lineOf } from '../../state/agents/view';
import type { Roster } from './roster';

/**
 * How one client sees what belongs to other hosts. The editor keys its views on workspace and team name,
 * so for it they lie in its own workspace, and a team's name carries its host.
 */
export class Perspective {
  constructor(
    private readonly roster: Pick<Roster, 'presenceOf' | 'self'>,
    private readonly kind: Caller['kind'],
    private readonly workspace: string,
  ) {}

  teamName(name: string, host: string): string {
    return this.kind === 'editor' ? atHost(name, host) : name;
  }

  agent(view: AgentView): AgentView {
    const team = view.team && this.teamName(view.team, view.host);
    return { ...view, team, startedHere: view.spawnedFrom === this.roster.self, ...this.placeOf(view) };
  }

  /** Without a copy of the whole view, since there can be a thousand. */
  line(view: AgentView): AgentLine {
    return Object.assign(lineOf(view), this.placeOf(view));
  }

  team(view: TeamView): TeamView {
    const pullRequest = this.pullRequestOf(view, view.host);
    return { ...view, name: this.teamName(view.name, view.host), pullRequest, ...this.placeOf(view) };
  }

  approval(view: ApprovalView, host: string): ApprovalView {
    return { ...view, host, remote: this.roster.presenceOf(host) };
  }

  status(status: TeamStatus, host: string): TeamStatus {
    const [team, pullRequest] = [this.teamName(status.team, host), this.pullRequestOf(status, host)];
    return { ...status, team, pullRequest, host, remote: this.roster.presenceOf(host) };
  }

  /** Null for the kinds that mean something only on their own host. */
  event(event: GenieEvent, host: string): GenieEvent | null {
    const { workspace } = this;
    switch (event.type) {
      case 'agent':
        return { type: 'agent', workspace, agent: this.agent(event.agent) };
      case 'team':
        return { type: 'team', workspace, team: this.team(event.team) };
      case 'approval':
        return { type: 'approval', workspace, approval: this.approval(event.approval, host) };
      case 'run':
        return { type: 'run', workspace, status: this.status(event.status, host) };
      case 'chat':
        return { ...event, workspace, chat: { ...event.chat, team: this.teamName(event.chat.team, host) } };
      case 'message':
      case 'checkpoints':
        return { ...event, workspace };
      default:
        return null;
    }
  }

  /** A forwarded method's result is a view, or holds some in its own fields. */
  result(value: unknown, host: string, isOutermost = true): unknown {
    if (Array.isArray(value)) return value.map((item) => this.result(item, host, false));
    if (typeof value !== 'object' || value === null) return value;
    if ('link' in value && 'provider' in value) return this.agent(value as AgentView);
    if ('members' in value && 'worktree' in value) return this.team(value as TeamView);
    if ('tool_input_preview' in value) return this.approval(value as ApprovalView, host);
    if ('groups' in value && 'phase' in value) return this.status(value as TeamStatus, host);
    if ('subject' in value && 'files' in value) return this.changes(value as Changes, host);
    if (!isOutermost) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [key, this.result(field, host, false)]),
    );
  }

  private changes(changes: Changes, host: string): Changes {
    const { subject } = changes;
    return 'team' in subject ? { ...changes, subject: { team: this.teamName(subject.team, host) } } : changes;
  }

  private pullRequestOf({ pullRequest }: TeamView | TeamStatus, host: string): TeamView['pullRequest'] {
    if (!pullRequest || this.roster.presenceOf(host) !== 'offline') return pullRequest;
    return asUnread(pullRequest, { kind: 'offline', message: `${host}, which follows it, is offline.` });
  }

  private placeOf(view: AgentView | TeamView): Pick<AgentView, 'workspace' | 'remote'> {
    const workspace = this.kind === 'editor' ? this.workspace : view.workspace;
    return { workspace, remote: this.roster.presenceOf(view.host) };
  }
}
