import * as vscode from 'vscode';
import type { Subject } from '../../webviews/contracts';
import { ApprovalsPanel } from './approvals-panel';
import { loadPage, type PageName } from './page';
import type { PanelDependencies } from './panel';
import { ReportPanel } from './report-panel';
import { TeamPanel } from './team-panel';
import { TranscriptPanel } from './transcript-panel';

const KINDS = {
  transcript: TranscriptPanel,
  approvals: ApprovalsPanel,
  team: TeamPanel,
  report: ReportPanel,
};
type PanelOf<Name extends PageName> = InstanceType<(typeof KINDS)[Name]>;

/** There is one for the whole window. */
const ALL_APPROVALS: Subject = { id: 'all', workspace: '' };

/** At most one panel per subject. Those that were open come back after a reload. */
export class Panels implements vscode.Disposable {
  private readonly open = new Map<string, PanelOf<PageName>>();
  private readonly focusChanges = new vscode.EventEmitter<void>();
  readonly onDidChangeFocus = this.focusChanges.event;
  private readonly registrations: vscode.Disposable;

  constructor(
    private readonly deps: PanelDependencies,
    private readonly extensionUri: vscode.Uri,
  ) {
    this.registrations = vscode.Disposable.from(
      this.focusChanges,
      ...(Object.keys(KINDS) as PageName[]).map((name) =>
        vscode.window.registerWebviewPanelSerializer(`genie.${name}`, {
          deserializeWebviewPanel: (tab, stored: { subject?: Subject } | undefined) => {
            const subject = stored?.subject;
            if (subject && !this.open.has(keyOf(name, subject))) this.adopt(name, tab, subject);
            else tab.dispose();
            return Promise.resolve();
          },
        }),
      ),
    );
  }

  /** The agent whose transcript is the active editor of a focused window. */
  get watchedAgentId(): string | undefined {
    const watched = this.watched();
    return watched instanceof TranscriptPanel ? watched.subject.id : undefined;
  }

  get areApprovalsWatched(): boolean {
    return this.watched() instanceof ApprovalsPanel;
  }

  showTranscript({ id, workspace }: Subject): TranscriptPanel {
    return this.show('transcript', { id, workspace }, this.deps.model.agent(id)?.name ?? 'Transcript');
  }

  showApprovals(): ApprovalsPanel {
    return this.show('approvals', ALL_APPROVALS, 'Approvals');
  }

  showReport(): ReportPanel {
    return this.show('report', { id: 'report', workspace: '' }, 'Report');
  }

  showTeam({ id, workspace }: Subject): TeamPanel {
    return this.show('team', { id, workspace }, `Team ${this.deps.model.team(id)?.name ?? ''}`);
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private watched(): PanelOf<PageName> | undefined {
    return vscode.window.state.focused ? [...this.open.values()].find(({ tab }) => tab.active) : undefined;
  }

  private show<Name extends PageName>(name: Name, subject: Subject, title: string): PanelOf<Name> {
    const existing = this.open.get(keyOf(name, subject)) as PanelOf<Name> | undefined;
    existing?.tab.reveal();
    if (existing) return existing;
    this.closeDormant(name, title);
    const tab = vscode.window.createWebviewPanel(`genie.${name}`, title, vscode.ViewColumn.Active, {
      // Going from agent to agent is the main thing that a user does, so it must be instant.
      retainContextWhenHidden: true,
    });
    return this.adopt(name, tab, subject);
  }

  /** After a reload, a tab in the background has no panel until it is shown, and nothing can show it. */
  private closeDormant(name: PageName, title: string): void {
    if ([...this.open.values()].some(({ tab }) => tab.title === title)) return;
    const { tabGroups } = vscode.window;
    const dormant = tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .filter(
        ({ input }) => input instanceof vscode.TabInputWebview && input.viewType.endsWith(`genie.${name}`),
      )
      // There is only one Approvals tab, so its view type identifies it whatever count its label shows.
      .filter(({ label }) => name === 'approvals' || label === title);
    if (dormant.length > 0) void tabGroups.close(dormant, true);
  }

  private adopt<Name extends PageName>(
    name: Name,
    tab: vscode.WebviewPanel,
    subject: Subject,
  ): PanelOf<Name> {
    const icon = (theme: string): vscode.Uri =>
      vscode.Uri.joinPath(this.extensionUri, `media/tabs/${name}-${theme}.svg`);
    tab.iconPath = { light: icon('light'), dark: icon('dark') };
    const panel = new KINDS[name](this.deps, tab, subject) as PanelOf<Name>;
    this.open.set(keyOf(name, subject), panel);
    tab.onDidChangeViewState(() => this.focusChanges.fire());
    tab.onDidDispose(() => this.open.delete(keyOf(name, subject)));
    loadPage(tab.webview, this.extensionUri, name);
    this.focusChanges.fire();
    return panel;
  }
}

function keyOf(name: PageName, { id }: Subject): string {
  return `${name} ${id}`;
}
