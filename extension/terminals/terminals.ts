import * as vscode from 'vscode';
import type { AgentView, AttachCommand } from '../../protocol/agents';
import { messageOf } from '../../protocol/errors';
import type { Connection } from '../connection/connection';
import type { Model } from '../model/model';
import { terminalName } from '../wording/agent';
import { refuseIfRemote } from '../wording/host';
import { loadNodePty, type NodePty } from './node-pty';
import { PaneTerminal } from './pane-terminal';

const OPEN_TABS = 'openTerminals';

export interface TerminalDependencies {
  connection: Connection;
  model: Model;
  log: vscode.LogOutputChannel;
  distDir: string;
  memory: vscode.Memento;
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
  /** Undefined until the first terminal needs it. */
  private nodePty: NodePty | null | undefined;
  private readonly listeners: vscode.Disposable;

  constructor(private readonly deps: TerminalDependencies) {
    this.toRestore = deps.memory.get<string[]>(OPEN_TABS, []);
    this.listeners = vscode.Disposable.from(
      this.shown,
      deps.model.onDidChange(() => this.update()),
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
    (await this.open(agent)).show();
    this.shown.fire(agent.id);
  }

  dispose(): void {
    this.listeners.dispose();
    for (const { pane } of this.tabs.values()) pane?.close();
  }

  private async open(agent: AgentView): Promise<vscode.Terminal> {
    const { connection, distDir, log } = this.deps;
    const attachCommand = (): Promise<AttachCommand> =>
      connection.from(agent.workspace)('agents/attach', { agent: agent.id, bare: true });
    const existing = this.tabs.get(agent.id);
    if (existing) return existing.terminal;

    if (this.nodePty === undefined) this.nodePty = loadNodePty(distDir, log);
    if (this.nodePty) {
      const pane = new PaneTerminal(agent, this.nodePty, attachCommand);
      return this.add(agent, { name: terminalName(agent), pty: pane }, pane);
    }
    const { command, args } = await attachCommand();
    const env = { TMUX: null, TMUX_PANE: null };
    // A double click gets here twice.
    const opened = this.tabs.get(agent.id)?.terminal;
    return opened ?? this.add(agent, { name: agent.name, shellPath: command, shellArgs: args, env });
  }

  private add(
    agent: AgentView,
    options: vscode.TerminalOptions | vscode.ExtensionTerminalOptions,
    pane?: PaneTerminal,
  ): vscode.Terminal {
    const inPanel = vscode.workspace.getConfiguration('genie').get('terminal.location') === 'panel';
    const terminal = vscode.window.createTerminal({
      ...options,
      iconPath: new vscode.ThemeIcon('hubot'),
      location: inPanel
        ? vscode.TerminalLocation.Panel
        : { viewColumn: vscode.ViewColumn.Active, preserveFocus: true },
      // The editor would revive it with an attach command that has expired.
      isTransient: true,
    });
    this.tabs.set(agent.id, { terminal, pane });
    this.remember();
    return terminal;
  }

  private update(): void {
    const { model, log } = this.deps;
    for (const [id, { terminal, pane }] of this.tabs) {
      const agent = model.agent(id);
      if (agent) pane?.update(agent);
      else terminal.dispose();
    }
    if (!vscode.workspace.isTrusted) return;
    for (const id of this.toRestore.splice(0)) {
      const agent = model.agent(id);
      if (agent) this.open(agent).catch((error: unknown) => log.info(messageOf(error)));
    }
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
