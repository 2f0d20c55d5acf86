import * as vscode from 'vscode';
import { coalesce } from '../../../protocol/coalesce';
import { GenieError, messageOf } from '../../../protocol/errors';
import { referenceTo } from '../../../protocol/hosts';
import { DEFAULT_SINCE, type Report, type ReportedNeed } from '../../../protocol/report';
import { confirm } from '../../ui/notify';
import type { ReportAction, ReportContract, ReportView, Subject } from '../../webviews/contracts';
import { Panel, type Handlers, type PanelDependencies } from './panel';
import { changeHandlers } from './request-changes';

/** Working agents send events all the time, and a report costs several queries. */
const RELOAD_MS = 3000;

/** The report over every repository and host. Only this window's send events, so the others are read anew with those. */
export class ReportPanel extends Panel<ReportContract> {
  private period = DEFAULT_SINCE;
  private report: Report | null = null;
  private problem: string | null = null;
  private timer: NodeJS.Timeout | undefined;

  protected readonly handlers: Handlers<ReportContract> = {
    ...changeHandlers(this.deps, this.tab),
    load: ({ period }) => this.showSince(period),
    act: async ({ id, action, choice = '' }) => {
      const need = this.report?.needsYou.find((each) => each.id === id);
      if (!need) throw new GenieError('not_found', 'That no longer waits for you.');
      await this.carryOut(need, action, choice).finally(() => void this.load());
    },
    openTeam: async ({ id }) => {
      const team = this.report?.teams.find((each) => each.id === id);
      if (this.deps.model.team(id)) await vscode.commands.executeCommand('genie.openTeam', id);
      else if (team) await openWindowOn(team.workspace);
    },
    openTranscript: (agent) => vscode.commands.executeCommand('genie.openTranscript', agent),
  };

  constructor(deps: PanelDependencies, tab: vscode.WebviewPanel, subject: Subject) {
    super(deps, tab, subject);
    const reloadSoon = (): void => {
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        if (this.isFollowing) void this.load();
      }, RELOAD_MS);
    };
    this.owned.push(
      deps.model.onDidChange(reloadSoon),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && reloadSoon()),
      { dispose: () => clearTimeout(this.timer) },
    );
  }

  /** `period` is a span or an ISO time. */
  showSince(period: string): Promise<void> {
    this.period = period;
    return this.load();
  }

  protected title(): string {
    return 'Report';
  }

  protected view(): ReportView | undefined {
    const { report, period, problem } = this;
    const { workspaces, teams, agents } = this.deps.model;
    if (!report && problem === null) return undefined;
    return { report, period, problem, open: [...workspaces, ...[...teams, ...agents].map(({ id }) => id)] };
  }

  protected follow(): Promise<void> {
    return this.load();
  }

  private get home(): string {
    return this.deps.connection.options.paths.home;
  }

  private readonly load = coalesce(async () => {
    try {
      this.report = await this.deps.connection.from(this.home)('report/get', { since: this.period });
      this.problem = null;
    } catch (error) {
      this.problem = messageOf(error);
    }
    this.refresh();
  });

  /** Ids, and teams' names with their hosts, mean the same from any folder. */
  private async carryOut(need: ReportedNeed, action: ReportAction, choice: string): Promise<unknown> {
    const { approval, prompt, messageId, agentId, teamId } = need;
    const agent = agentId ?? '';
    switch (action) {
      case 'allow':
      case 'deny':
        return this.writeTo(this.home)('approvals/resolve', { id: approval?.id ?? '', decision: action });
      case 'answer':
        return this.writeTo(this.home)('agents/answer', { agent, choice, prompt: prompt?.id });
      case 'markRead':
        return this.writeTo(this.home)('messages/markRead', { id: messageId ?? '' });
      case 'resume':
        return this.writeTo(this.home)('agents/resume', { agent });
      case 'continue':
        // The window's own command also asks for what the team waits for, such as a commit message.
        return this.deps.model.team(teamId ?? '')
          ? vscode.commands.executeCommand('genie.continueTeam', teamId)
          : this.writeTo(this.home)('runs/continue', {
              team: referenceTo({ ...need, name: need.team ?? '' }),
            });
      case 'startGroup':
      case 'openPullRequest':
      case 'reviseTeam':
        return vscode.commands.executeCommand(`genie.${action}`, teamId);
      case 'browse':
        return vscode.env.openExternal(vscode.Uri.parse(need.pullRequestUrl ?? ''));
      case 'show':
        if (this.deps.model.agent(agent))
          return vscode.commands.executeCommand('genie.openTranscript', agent);
        if (this.deps.model.team(teamId ?? ''))
          return vscode.commands.executeCommand('genie.openTeam', teamId);
        return openWindowOn(need.workspace);
      case 'copy':
        await vscode.env.clipboard.writeText(need.command);
        confirm('Copied the command.');
        return undefined;
    }
  }
}

function openWindowOn(folder: string): Thenable<unknown> {
  return vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(folder), {
    forceNewWindow: true,
  });
}
