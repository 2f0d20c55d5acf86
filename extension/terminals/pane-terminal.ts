import * as vscode from 'vscode';
import type { AgentView, AttachCommand } from '../../protocol/agents';
import { callerEnvironment } from '../../protocol/client';
import { messageOf } from '../../protocol/errors';
import { visible } from '../../protocol/text';
import { terminalName } from '../wording/agent';
import type { NodePty, PtyProcess } from './node-pty';

/** Also leaves the alternate screen and mouse reporting, which a client that died could not. */
const RESET = '\x1bc';
const HIDE_CURSOR = '\x1b[?25l';

/** A tab that outlasts its agent's panes: it runs a tmux client for each, and explains the gaps between. */
export class PaneTerminal implements vscode.Pseudoterminal {
  private readonly output = new vscode.EventEmitter<string>();
  private readonly names = new vscode.EventEmitter<string>();
  readonly onDidWrite = this.output.event;
  readonly onDidChangeName = this.names.event;

  private size: vscode.TerminalDimensions = { columns: 80, rows: 24 };
  private isOpen = false;
  private client: PtyProcess | null = null;
  /** The pane that is attached or about to be. Its identity tells a late answer that it is late. */
  private target: { pane: string } | null = null;

  constructor(
    private agent: AgentView,
    private readonly nodePty: NodePty,
    private readonly attachCommand: () => Promise<AttachCommand>,
  ) {}

  open(size: vscode.TerminalDimensions | undefined): void {
    this.isOpen = true;
    this.size = size ?? this.size;
    this.follow();
  }

  /** Ends only the tmux client. */
  close(): void {
    this.isOpen = false;
    this.detach();
    this.output.dispose();
    this.names.dispose();
  }

  setDimensions(size: vscode.TerminalDimensions): void {
    this.size = size;
    this.client?.resize(size.columns, size.rows);
  }

  handleInput(data: string): void {
    if (this.client) {
      this.client.write(data);
      return;
    }
    if (data !== '\r') return;
    if (this.agent.status === 'running') this.follow();
    else void vscode.commands.executeCommand('genie.resume', this.agent.id);
  }

  update(agent: AgentView): void {
    if (agent === this.agent) return;
    this.agent = agent;
    if (this.isOpen) this.follow();
  }

  private follow(): void {
    const { name, status, statusDetail, pane, pid } = this.agent;
    this.names.fire(terminalName(this.agent));
    // A new tmux server hands out the same pane ids again.
    const current = pane && `${pane} ${pid ?? ''}`;
    if (current && current === this.target?.pane) return;
    this.detach();
    if (current) void this.attach({ pane: current });
    else if (status === 'running') this.explain(`${name} is starting…`);
    else {
      const headline = status === 'failed' ? `${name} has failed.` : `${name} is ${status}.`;
      this.explain(`${headline} ${statusDetail ?? ''}`, 'Press Enter to resume it.');
    }
  }

  private async attach(target: { pane: string }): Promise<void> {
    this.target = target;
    try {
      const command = await this.attachCommand();
      if (this.target === target) this.run(command);
    } catch (error) {
      if (this.target !== target) return;
      this.target = null;
      this.explain(messageOf(error), 'Press Enter to try again.');
    }
  }

  private run({ command, args }: AttachCommand): void {
    const client = this.nodePty.spawn(command, args, {
      name: 'xterm-256color',
      cols: this.size.columns,
      rows: this.size.rows,
      cwd: '/',
      env: callerEnvironment({
        ...process.env,
        TMUX: undefined,
        TMUX_PANE: undefined,
        COLORTERM: 'truecolor',
      }),
    });
    this.client = client;
    this.output.fire(RESET);
    client.onData((data) => {
      if (this.client === client) this.output.fire(data);
    });
    client.onExit(({ exitCode }) => {
      if (this.client !== client) return;
      this.client = this.target = null;
      const hint = 'Press Enter to attach again.';
      // When tmux failed, its last words stay on the screen.
      if (exitCode === 0) this.explain(`Detached from ${this.agent.name}.`, hint);
      else this.output.fire(`\r\n${hint}`);
    });
  }

  private detach(): void {
    const { client } = this;
    this.client = this.target = null;
    client?.kill();
  }

  private explain(message: string, hint = ''): void {
    const text = visible(message).replaceAll('\n', '\r\n  ');
    this.output.fire(`${RESET}${HIDE_CURSOR}\r\n  ${text}\r\n\r\n  \x1b[2m${hint}\x1b[0m`);
  }
}
