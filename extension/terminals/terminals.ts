import * as vscode from 'vscode';
import type { AgentView, AttachCommand } from '../../protocol/agents';
import { messageOf } from '../../protocol/errors';
import type { Connection } from '../connection/connection';
import type { Model } from '../model/model';
import { terminalName } from '../wording/agent';
import { refuseIfRemote } from '../wording/host';
import { openBehind, replaceFailedTabs } from './front-tab';
import { loadNodePty, type NodePty } from './node-pty';
import { PaneTerminal } from './pane-terminal';

const OPEN_TABS = 'openTerminals';
const IS_IN_FRONT = 'isTerminalInFront';

interface TerminalDependencies {
  connection: Connection;
  model: Model;
  log: vscode.LogOutputChannel;
  distDir: string;
  memory: vscode.Memento;
}

/** A `show` that comes while the tab is still opening changes nothing, so a new tab is told this itself. */
interface Focus {
  preserveFocus: boolean;
}

interface Tab {
  terminal: vscode.Terminal;
  /** Missing in a plain terminal, which closes with its pane. */
  pane?: PaneTerminal;
}

/** At most one terminal per agent. Those that were open come back after a reload. */
export class AgentTerminals implements vscode.Disposable {
  private readonly shown = new vscode.EventEmitter<string>();
  /** With the agent's id, when the user opens its terminal. */
  readonly onDidShow = this.shown.event;
  private readonly tabs = new Map<string, Tab>();
  private readonly toRestore: string[];
  private readonly wasInFront: boolean;
  /** Undefined until the first terminal needs it. */
  private nodePty: NodePty | null | undefined;
  private readonly listeners: vscode.Disposable;

  constructor(private readonly deps: TerminalDependencies) {
    this.toRestore = deps.memory.get<string[]>(OPEN_TABS, []);
    this.wasInFront = deps.memory.get(IS_IN_FRONT, false);
    this.listeners = vscode.Disposable.from(
      this.shown,
      deps.model.onDidChange(() => this.update()),
      vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
        this.rememberFront();
        void replaceFailedTabs(
          opened,
          Array.from(this.tabs.values(), ({ terminal }) => terminal),
        );
      }),
      vscode.window.onDidCloseTerminal((terminal) => this.forget(terminal)),
    );
  }

  /** The agent whose terminal is the active editor of a focused window. A panel does not tell if it shows. */
  get watchedAgentId(): string | undefined {
    const { state, tabGroups, activeTerminal } = vscode.window;
    const tab = tabGroups.activeTabGroup.activeTab;
    const isInFront = tab?.input instanceof vscode.TabInputTerminal && tab.label === activeTerminal?.name;
    return state.focused && isInFront ? this.agentIdOf(activeTerminal) : undefined;
  }

  async show(agent: AgentView): Promise<void> {
    refuseIfRemote(
      agent,
      `The terminal of ${agent.name}`,
      'From here, open its transcript or send it a message.',
    );
    const terminal = await this.open(agent, { preserveFocus: false });
    terminal.show();
    // A new terminal can't take the keyboard until VS Code has drawn it, which it does before it starts the process.
    void terminal.processId.then(() => {
      if (vscode.window.activeTerminal === terminal && (opensInPanel() || isTerminalInFront()))
        terminal.show();
    });
    this.shown.fire(agent.id);
  }

  dispose(): void {
    this.listeners.dispose();
    for (const { pane } of this.tabs.values()) pane?.close();
  }

  private async open(agent: AgentView, focus: Focus): Promise<vscode.Terminal> {
    const { connection, distDir, log } = this.deps;
    const attachCommand = (): Promise<AttachCommand> =>
      connection.from(agent.workspace)('agents/attach', { agent: agent.id, bare: true });
    const existing = this.tabs.get(agent.id);
    if (existing) return existing.terminal;

    if (this.nodePty === undefined) this.nodePty = loadNodePty(distDir, log);
    if (this.nodePty) {
      const pane = new PaneTerminal(agent, this.nodePty, attachCommand);
      return this.add(agent, { name: terminalName(agent), pty: pane }, focus, pane);
    }
    const { command, args } = await attachCommand();
    const env = { TMUX: null, TMUX_PANE: null };
    // A double click gets here twice.
    const opened = this.tabs.get(agent.id)?.terminal;
    return opened ?? this.add(agent, { name: agent.name, shellPath: command, shellArgs: args, env }, focus);
  }

  private add(
    agent: AgentView,
    options: vscode.TerminalOptions | vscode.ExtensionTerminalOptions,
    focus: Focus,
    pane?: PaneTerminal,
  ): vscode.Terminal {
    const terminal = vscode.window.createTerminal({
      ...options,
      iconPath: new vscode.ThemeIcon('hubot'),
      location: opensInPanel()
        ? vscode.TerminalLocation.Panel
        : { viewColumn: vscode.ViewColumn.Active, ...focus },
      // The editor would revive it with an attach command that has expired.
      isTransient: true,
    });
    this.tabs.set(agent.id, { terminal, pane });
    this.remember();
    return terminal;
  }

  private update(): void {
    const { model } = this.deps;
    for (const [id, { terminal, pane }] of this.tabs) {
      const agent = model.agent(id);
      if (agent) pane?.update(agent);
      else terminal.dispose();
    }
    if (!vscode.workspace.isTrusted || this.toRestore.length === 0) return;
    const agents = this.toRestore.splice(0).flatMap((id) => model.agent(id) ?? []);
    if (this.wasInFront || opensInPanel()) void this.restore(agents);
    else void openBehind(() => this.restore(agents));
  }

  /** Resolves with the number of terminals that opened. */
  private async restore(agents: AgentView[]): Promise<number> {
    const opened = await Promise.all(
      agents.map((agent) =>
        this.open(agent, { preserveFocus: true }).catch((error: unknown) =>
          this.deps.log.info(messageOf(error)),
        ),
      ),
    );
    return opened.filter(Boolean).length;
  }

  private rememberFront(): void {
    const { memory } = this.deps;
    const isInFront = isTerminalInFront();
    if (memory.get(IS_IN_FRONT) !== isInFront) void memory.update(IS_IN_FRONT, isInFront);
  }

  private forget(terminal: vscode.Terminal): void {
    const id = this.agentIdOf(terminal);
    if (id === undefined || terminal.exitStatus?.reason === vscode.TerminalExitReason.Shutdown) return;
    this.tabs.delete(id);
    this.remember();
  }

  private agentIdOf(terminal: vscode.Terminal | undefined): string | undefined {
    return [...this.tabs].find(([, tab]) => tab.terminal === terminal)?.[0];
  }

  private remember(): void {
    void this.deps.memory.update(OPEN_TABS, [...this.tabs.keys()]);
  }
}

function isTerminalInFront(): boolean {
  return vscode.window.tabGroups.activeTabGroup.activeTab?.input instanceof vscode.TabInputTerminal;
}

function opensInPanel(): boolean {
  return vscode.workspace.getConfiguration('genie').get('terminal.location') === 'panel';
}
