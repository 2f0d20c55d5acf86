import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../../../protocol/errors';
import { oneLine } from '../../../../protocol/text';
import { GATE_PROOF, type BridgeRequests, type BridgeSpec, type BridgeState, type Verdict } from '../wire';
import { AgentProcess, type Session } from './agent-process';
import { Conversation, gateMissing } from './conversation';
import { Dialogs } from './dialogs';
import { needsSignIn } from './failures';
import { Journal } from './journal';
import { Permissions } from './permissions';
import { Prompts, type Prompt } from './prompts';
import { Reporter } from './reporter';
import { Terminal } from './terminal';
import { TypedPrompts } from './typed-prompts';

export type Handlers = {
  [Type in keyof BridgeRequests]: (
    params: BridgeRequests[Type]['params'],
  ) => BridgeRequests[Type]['result'] | Promise<BridgeRequests[Type]['result']>;
};

const STATUS: Record<BridgeState['state'], string> = {
  booting: 'starting',
  resting: '',
  busy: 'working, Esc interrupts',
  waiting: 'type a number, then Enter',
};
const MAX_RACES_LOST = 3;
const NOT_OPEN: Verdict = { isAllowed: false, message: 'The conversation is not open.' };

/** Holds one agent's connection, and stands between it, the pane and the controller. */
export class Bridge {
  private readonly terminal: Terminal;
  private readonly dialogs: Dialogs;
  private readonly journal: Journal;
  private readonly reporter: Reporter;
  private readonly prompts: Prompts;
  private readonly typed: TypedPrompts;
  /** What was typed before the conversation was open. */
  private readonly early: Prompt[] = [];
  private readonly warned = new Set<string>();
  private agent: AgentProcess | undefined;
  private conversation: Conversation | undefined;
  private unfit: string | null = null;

  readonly handlers: Handlers = {
    observe: () => this.state(),
    prompt: (prompt) => {
      this.submit(prompt);
      return null;
    },
    answer: ({ dialog, index }) => this.dialogs.answer(dialog, index),
    interrupt: () => {
      this.conversation?.interrupt();
      return null;
    },
    call: (call) => this.conversation?.onGateCall(call) ?? NOT_OPEN,
    question: (question) => this.conversation?.onGateQuestion(question) ?? NOT_OPEN,
    retry: ({ message, inMs }) => {
      this.conversation?.onRetry(message, inMs);
      return null;
    },
    usage: (usage) => {
      this.journal.usage(usage);
      return null;
    },
  };

  constructor(private readonly spec: BridgeSpec) {
    this.terminal = new Terminal({
      onLine: (text, begunAt) => {
        if (!this.dialogs.takes(text, begunAt)) this.submit(this.typed.add(text));
      },
      onInterrupt: () => this.conversation?.interrupt(),
    });
    this.dialogs = new Dialogs(this.terminal, () => this.redraw());
    this.journal = new Journal(spec.transcript, this.terminal);
    this.reporter = new Reporter(spec);
    this.prompts = new Prompts(spec);
    this.typed = new TypedPrompts(spec.folder);
    this.early.push(...this.typed.waiting);
  }

  async start(): Promise<void> {
    const { spec } = this;
    this.terminal.print(`${spec.label}, run by Genie Teams in ${spec.cwd}`, 'dim');
    for (let racesLost = 0; ;) {
      this.redraw();
      rmSync(path.join(spec.folder, GATE_PROOF), { force: true });
      const agent = (this.agent = this.startAgent());
      try {
        await this.converse(agent, await agent.open());
        return;
      } catch (error) {
        if (spec.lostRace?.some((sign) => messageOf(error).includes(sign)) && ++racesLost <= MAX_RACES_LOST) {
          agent.kill();
          continue;
        }
        if (!needsSignIn(error)) {
          this.giveUp(messageOf(error));
          return;
        }
        agent.kill();
        const text = `${spec.label} is not signed in. ${spec.signIn}\n${messageOf(error)}`;
        await this.dialogs.ask({ reason: 'dialog', text, options: ['Yes, I have signed in'] });
      }
    }
  }

  /** Says each kind of thing once. */
  warn(what: string, example: string): void {
    if (!this.warned.has(what))
      this.journal.notice(`${this.spec.label} ${what}, which is ignored: ${oneLine(example, 200)}`);
    this.warned.add(what);
  }

  close(): void {
    this.journal.flush();
    this.agent?.kill();
    for (const file of this.spec.leftovers ?? []) rmSync(file, { force: true });
  }

  private startAgent(): AgentProcess {
    return new AgentProcess(this.spec, {
      onUpdate: ({ update }) => {
        if (update.sessionUpdate === 'available_commands_update')
          this.prompts.offered(update.availableCommands.map(({ name }) => name));
        else if (this.conversation) this.conversation.onUpdate(update);
        // A conversation that is loaded is told again, and the transcript has it already.
        else if (update.sessionUpdate === 'user_message_chunk' && update.content.type === 'text')
          this.prompts.replayed(update.content.text);
      },
      onRequest: async (request) =>
        this.conversation?.onRequest(request) ?? { outcome: { outcome: 'cancelled' } },
      onEvent: (event) => this.conversation?.onEvent(event),
      onStray: (text) => this.warn('prints other text among its messages', text),
    });
  }

  private async converse(agent: AgentProcess, session: Session): Promise<void> {
    const { spec, journal, reporter, prompts } = this;
    if (spec.proof === 'at-start' && !existsSync(path.join(spec.folder, GATE_PROOF)))
      throw new Error(gateMissing(spec));
    await reporter.tell({
      acp: 'conversation',
      session: session.id,
      transcript: spec.transcript,
      model: session.model,
    });
    if (spec.session) this.terminal.print("The conversation goes on. 'genie read' shows all of it.", 'dim');
    this.conversation = new Conversation({
      spec,
      agent,
      session,
      journal,
      reporter,
      prompts,
      typed: this.typed,
      permissions: new Permissions(spec, reporter, this.dialogs),
      onChange: () => this.redraw(),
      onUnguarded: (reason) => this.giveUp(reason),
    });
    for (const prompt of this.early.splice(0)) this.submit(prompt);
    this.redraw();
    void agent.ended.then((cause) => {
      if (this.unfit !== null) return;
      journal.error(cause);
      // With 0, it would count as stopped by its user.
      process.exit(Math.max(agent.exitCode ?? 1, 1));
    });
  }

  private submit(prompt: Prompt): void {
    if (prompt.isTyped && this.state().state !== 'resting')
      this.terminal.print('It is sent once the agent is free.', 'dim');
    if (this.conversation) this.conversation.submit(prompt);
    else this.early.push(prompt);
  }

  /** The bridge stays, so that the controller can ask it for the reason. */
  private giveUp(reason: string): void {
    this.agent?.kill();
    if (this.unfit !== null) return;
    this.unfit = reason;
    this.conversation = undefined;
    this.journal.error(reason);
  }

  private state(): BridgeState {
    const { conversation, unfit } = this;
    const dialog = this.dialogs.current;
    const state = dialog ? 'waiting' : !conversation ? 'booting' : conversation.isBusy ? 'busy' : 'resting';
    const background = conversation?.background.isRunning ?? false;
    return { state, dialog, hasDraft: this.terminal.hasDraft, background, unfit };
  }

  /** Whatever shows in the pane also makes the controller look. */
  private redraw(): void {
    const { state, background } = this.state();
    this.terminal.show(STATUS[state] || (background ? 'working in the background' : ''));
  }
}
